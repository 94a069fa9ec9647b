package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.close;
import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.partly;
import static io.github.retryreactive.reactor.webclient.Reply.reset;
import static io.github.retryreactive.reactor.webclient.Reply.silence;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.Targets;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What targets do on each transport, and for event streams. The rules that Retrofit shares are in the conformance tests. */
class TargetsTest extends SocketTest {
    private static final Reply NO_MORE =
            (request, response) -> response.status(204).send();

    /** Keeps a relative URL that was not routed from going to a connector's default host. */
    private static final ExchangeFilterFunction ONLY_ABSOLUTE = (request, next) -> {
        assertThat(request.url().getHost()).isEqualTo("127.0.0.1");
        return next.exchange(request);
    };

    private Targets<URI> targets;

    @AfterEach
    void nothingIsLeftInFlight() {
        await(() -> targets.status().stream().allMatch(status -> status.inFlight() == 0));
    }

    private Server another(Reply... script) {
        return closeLater(new Server(transport.isHttp2(), script));
    }

    private String refusing() throws IOException {
        return transport.isHttp2() ? closedPort().replace("http:", "https:") : closedPort();
    }

    private WebClientRetry across(RetryPolicy.Builder policy, String... bases) {
        targets = Targets.inOrder(Stream.of(bases).map(URI::create).toList());
        return WebClientRetry.of(policy.build()).targets(targets);
    }

    private List<Long> failures() {
        return targets.status().stream().map(Targets.Status::failures).toList();
    }

    private static Flux<String> data(WebClientRetry retry, WebClient client) {
        return retry.serverSentEvents(() -> client.get().uri("/prices?from=1"), String.class)
                .mapNotNull(ServerSentEvent::data);
    }

    private static Reply events(String text, Reply rest) {
        return partly(200, text, rest).with("Content-Type", "text/event-stream");
    }

    @OnTransports({
        Transport.NETTY_HTTP1,
        Transport.NETTY_HTTP2,
        Transport.JDK_HTTP1,
        Transport.JDK_HTTP2,
        Transport.JETTY,
        Transport.APACHE
    })
    void aReadMovesOnWithItsPathAndQueryByteForByte(Transport over) throws IOException {
        serve(over, status(503));
        Server backup = another(ok("backup"));
        String rest = "/a%2Fb/caf%C3%a9;v=1?q=a%26b+c%20d&flag";
        WebClient client = filtered(
                across(policy(), refusing(), server.url() + "/v1", backup.url().toUpperCase(Locale.ROOT) + "/eu/"));

        assertThat(text(client.get().uri(URI.create(server.url() + "/v1" + rest)))
                        .block())
                .isEqualTo("backup");
        assertThat(server.uris()).containsExactly("/v1" + rest);
        assertThat(backup.uris()).containsExactly("/eu" + rest);
    }

    @OnEveryConnector
    void aRelativeUrlIsForTheTargets(Transport over) {
        serve(over, ok("found"));
        WebClient client = client().baseUrl("")
                .filter(across(policy(), server.url() + "/v1/").filter())
                .filter(ONLY_ABSOLUTE)
                .build();

        text(client.get().uri("/stock/{item}?q={q}", "a/b", "c&d")).block();
        text(client.get().uri("stock")).block();
        text(client.get().uri("?q=1")).block();
        text(client.get()).block();

        assertThat(server.uris()).containsExactly("/v1/stock/a%2Fb?q=c%26d", "/v1/stock", "/v1?q=1", "/v1");
    }

    @Test
    void aUrlWithASchemeButNoHostIsNotTakenForARelativeOne() {
        serve(Transport.NETTY_HTTP1, ok("found"));
        WebClient client = client().filter(across(policy(), server.url()).filter())
                .filter(ONLY_ABSOLUTE)
                .build();

        failureOf(text(client.get().uri(URI.create("https:/other.invalid/stock"))));

        assertThat(server.requests()).isEmpty();
    }

    @OnEveryConnector
    void aPostMovesOnWithItsWholeBodyAfterARefusedConnection(Transport over) throws IOException {
        serve(over, ok("placed"));
        WebClient client = filtered(across(policy(), refusing(), server.url()));

        text(client.post().bodyValue("order")).block();

        assertThat(server.bodies()).containsExactly("order");
        assertThat(failures()).containsExactly(1L, 0L);
    }

    /** Jetty and Apache take a stream even if they cannot connect. */
    @OnTransports({Transport.NETTY_HTTP1, Transport.NETTY_HTTP2, Transport.JDK_HTTP1, Transport.JDK_HTTP2})
    void aStreamedPostMovesOnAfterARefusedConnection(Transport over) throws IOException {
        serve(over, ok("placed"));
        WebClient client = filtered(across(policy(), refusing(), server.url()));

        text(client.post().body(Flux.just("a ", "stream"), String.class)).block();

        assertThat(server.bodies()).containsExactly("a stream");
    }

    @OnEveryConnector
    void aPostThatMayHaveBeenDoneMovesOnOnlyWithAKey(Transport over) {
        serve(over, reset());
        Server backup = another(ok("placed"));
        WebClient client = filtered(across(policy(), server.url(), backup.url()));

        failureOf(text(client.post().bodyValue("without")));
        text(client.post().header("Idempotency-Key", "7").bodyValue("with")).block();

        assertThat(stops()).containsExactly(StopReason.NOT_IDEMPOTENT);
        assertThat(backup.bodies()).containsExactly("with");
        assertThat(backup.header("Idempotency-Key")).containsExactly("7");
    }

    @OnEveryConnector
    void aStreamThatOneTargetHasReadGoesToAnotherOnlyIfItIsReplayable(Transport over) {
        serve(over, status(503));
        Server backup = another(ok("stored"));
        WebClient client = filtered(across(policy(), server.url(), backup.url()));

        assertFailsWithStatus(503, text(client.put().body(Flux.just("only ", "once"), String.class)));
        text(client.put().attributes(WebClientRetry.replayableBody()).body(Flux.just("and ", "again"), String.class))
                .block();

        assertThat(stops()).containsExactly(StopReason.BODY_NOT_REPLAYABLE);
        assertThat(backup.bodies()).containsExactly("and again");
    }

    @Test
    void aReplayableStreamThatComesOutShorterIsNotTheNextTargetsFault() {
        serve(Transport.NETTY_HTTP1, status(503));
        WebClient client =
                filtered(across(policy(), server.url(), another(ok("stored")).url()));
        Iterator<String> once = List.of("only ", "once").iterator();

        failureOf(text(client.put()
                .attributes(WebClientRetry.replayableBody())
                .body(Flux.fromIterable(() -> once).hide(), String.class)));

        assertThat(retries()).hasSize(1);
        assertThat(failures()).containsExactly(1L, 0L);
    }

    @OnEveryConnector
    void aPostDoesNotMoveOnWhenTheConnectionAfterItsRedirectIsRefused(Transport over) throws IOException {
        serve(over, status(303).with("Location", closedPort()));
        Server backup = another(ok("placed"));
        WebClient client = clientFollowingRedirects()
                .filter(across(policy(), server.url(), backup.url()).filter())
                .build();

        failureOf(text(client.post().bodyValue("order")));

        assertThat(server.bodies()).containsExactly("order");
        assertThat(backup.requests()).isEmpty();
    }

    @OnEveryTransport
    void aHedgeGoesToAnotherTarget(Transport over) {
        serve(over, silence());
        Server backup = another(ok("backup"));
        RetryPolicy.Builder hedging = policy().hedge(Hedge.after(Duration.ofMillis(20), 1));

        assertThat(text(filtered(across(hedging, server.url(), backup.url())).get())
                        .block())
                .isEqualTo("backup");
    }

    @OnEveryTransport
    void anEventStreamResumesOnAnotherTargetAfterItsLastEvent(Transport over) throws IOException {
        serve(over, events("id: 1\ndata: one\n\n", (request, response) -> Mono.empty()));
        Server backup = another(events("id: 2\ndata: two\n\n", silence()));
        WebClientRetry retry =
                across(policy().afterItem(AfterItem.CONTINUE), refusing(), server.url(), backup.url() + "/eu");

        assertThat(data(retry, filtered(retry)).take(2).collectList().block()).containsExactly("one", "two");
        assertThat(backup.uris()).containsExactly("/eu/prices?from=1");
        assertThat(backup.header("Last-Event-ID")).containsExactly("1");
    }

    @Test
    void anEventStreamIsInFlightUntilItEndsAndAnyFilterOfOursCanRouteIt() {
        serve(Transport.NETTY_HTTP1, events("data: one\n\n", silence()));
        WebClient client = client().baseUrl("")
                .filter(WebClientRetry.filter(policy().build()))
                .filter(ONLY_ABSOLUTE)
                .build();

        Integer inFlight = data(across(policy(), server.url()), client)
                .map(event -> targets.status().get(0).inFlight())
                .blockFirst();

        assertThat(inFlight).isEqualTo(1);
    }

    @Test
    void anEventStreamIsRoutedAgainWhenAnEarlierFilterRepeatsItsRequest() {
        serve(Transport.NETTY_HTTP1, NO_MORE);
        Server target = another(status(401), NO_MORE);
        WebClientRetry retry = across(policy(), target.url() + "/eu", server.url());
        WebClient client = client().filter((request, next) -> next.exchange(request)
                        .flatMap(unauthorized -> unauthorized.releaseBody().then(next.exchange(request))))
                .filter(retry.filter())
                .filter(retry.filter())
                .build();

        data(retry, client).blockLast();

        assertThat(target.uris()).containsExactly("/eu/prices?from=1", "/eu/prices?from=1");
    }

    @OnBothConnectors
    void anEventStreamFromAnotherHostStaysThereAndSaysNothingAboutTheTargets(Transport over) {
        Reply limited = status(503).with("x-ratelimit-remaining", "0").with("x-ratelimit-reset-after", "0.001");
        serve(over, limited, events("data: one\n\n", (request, response) -> Mono.empty()), NO_MORE);
        Server target = another(close());
        WebClientRetry retry = across(policy().afterItem(AfterItem.CONTINUE), target.url());

        assertThat(data(retry, filtered(retry)).collectList().block()).containsExactly("one");
        assertThat(target.requests()).isEmpty();
        assertThat(failures()).containsExactly(0L);
        assertThat(targets.status().get(0).state()).isEqualTo(Targets.State.HEALTHY);
    }

    @OnEveryConnector
    void anEventStreamWithTargetsNeedsAFilter(Transport over) {
        serve(over, NO_MORE);

        assertThat(failureOf(data(across(policy(), server.url()), client().build())))
                .hasMessageContaining("only if its WebClient has a filter from WebClientRetry");
        assertThat(retries()).isEmpty();
        assertThat(server.requests()).isEmpty();
        assertThat(failures()).containsExactly(0L);
    }

    @Test
    void anEventStreamForTheFiltersTargetsMustBeGivenThemToo() {
        serve(Transport.NETTY_HTTP1, NO_MORE);
        WebClientRetry withOthers = across(policy(), another(NO_MORE).url());
        WebClient client = filtered(across(policy(), server.url()));

        for (WebClientRetry retry : List.of(WebClientRetry.of(policy().build()), withOthers)) {
            assertThat(failureOf(data(retry, client)))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("give the same targets");
        }
        assertThat(retries()).isEmpty();
        assertThat(server.requests()).isEmpty();
    }
}
