package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.close;
import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.partly;
import static io.github.retryreactive.reactor.webclient.Reply.silence;
import static io.github.retryreactive.reactor.webclient.Reply.stalled;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryAfterMode;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.StopReason;
import java.io.EOFException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.codec.DecodingException;
import org.springframework.core.io.buffer.DataBufferLimitException;
import org.springframework.http.HttpMethod;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.web.reactive.function.UnsupportedMediaTypeException;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;
import reactor.test.scheduler.VirtualTimeScheduler;

class ServerSentEventsTest extends SocketTest {
    private static final Reply END = (request, response) -> Mono.empty();
    private static final Reply NO_MORE =
            (request, response) -> response.status(204).send();

    record Price(int number, String name) {}

    private static Reply stream(String text) {
        return ok(text).with("Content-Type", "text/event-stream;charset=UTF-8");
    }

    private Flux<String> data(WebClientRetry retry, WebClient client) {
        return retry.serverSentEvents(client::get, String.class).mapNotNull(ServerSentEvent::data);
    }

    private Flux<String> data() {
        return data(WebClientRetry.of(policy().build()), client().build());
    }

    @OnEveryTransport
    void nothingRepeatsOrGoesMissingWhereverTheStreamIsCut(Transport over) {
        List<Price> prices = IntStream.range(0, 200)
                .mapToObj(number -> new Price(number, "bl\u00e5b\u00e6r"))
                .toList();
        Random random = new Random(11);
        serve(over, (request, response) -> {
            String lastId = request.header("Last-Event-ID");
            int next = lastId == null ? 0 : Integer.parseInt(lastId) + 1;
            if (next == prices.size()) {
                return NO_MORE.to(request, response);
            }
            byte[] rest = prices.stream()
                    .skip(next)
                    .map(price -> "id: %d\ndata: {\"number\": %1$d,\r\ndata: \"name\": \"%s\"}\n\r\n"
                            .formatted(price.number(), price.name()))
                    .collect(Collectors.joining())
                    .getBytes(UTF_8);
            byte[] sent = Arrays.copyOf(rest, Math.min(rest.length, 1 + random.nextInt(600)));
            return partly(200, sent, random.nextBoolean() ? close() : END)
                    .with("Content-Type", "text/event-stream")
                    .to(request, response);
        });
        RetryPolicy policy = policy().unlimitedAttempts().build();
        WebClient client = client().build();

        Flux<ServerSentEvent<Price>> stream =
                WebClientRetry.of(policy).serverSentEvents(() -> client.get().uri("/prices"), Price.class);

        assertThat(stream.map(ServerSentEvent::data).toIterable(3)).containsExactlyElementsOf(prices);
        assertThat(server.requests()).hasSizeGreaterThan(30);
    }

    @OnBothConnectors
    void anEventCutByACleanCloseIsNotDelivered(Transport over) {
        serve(over, stream("id: 1\ndata: one\n\nid: 2\ndata: tw"), stream("id: 2\ndata: two\n"), NO_MORE);

        assertThat(data().toIterable()).containsExactly("one");
        assertThat(server.header("Last-Event-ID")).containsExactly(null, "1", "1");
        assertThat(server.header("Accept")).containsOnly("text/event-stream");
    }

    @Test
    void theServersRetryFieldSetsEveryLaterWait() {
        serve(
                Transport.NETTY_HTTP1,
                stream("retry: 40\n\ndata: one\n\n"),
                stream("retry: soon\ndata: two\n\n"),
                NO_MORE);
        RetryPolicy policy = policy().retryAfterMode(RetryAfterMode.AT_LEAST).build();

        assertThat(data(WebClientRetry.of(policy), client().build()).toIterable())
                .containsExactly("one", "two");
        assertThat(retries()).extracting(event -> event.delay().toMillis()).containsExactly(40L, 40L);
    }

    @Test
    void theIdOutlivesEventsWithoutOneUntilTheServerClearsIt() {
        serve(
                Transport.NETTY_HTTP1,
                stream("id: \u00e5\ndata: a\n\ndata: b\n\n"),
                stream("id: no\0header\ndata: c\n\n"),
                stream("id:\ndata: d\n\n"),
                NO_MORE);

        assertThat(data().toIterable()).containsExactly("a", "b", "c", "d");
        String utf8 = new String("\u00e5".getBytes(UTF_8), ISO_8859_1);
        assertThat(server.header("Last-Event-ID")).containsExactly(null, utf8, utf8, null);
    }

    @Test
    void aStreamUsesTheRefreshOfItsClientsFilter() {
        serve(
                Transport.NETTY_HTTP1,
                stream("id: 1\ndata: one\n\n"),
                (request, response) -> response.status(401).send(),
                stream("id: 2\ndata: two\n\n"),
                NO_MORE);
        AtomicInteger refreshes = new AtomicInteger();
        WebClient client = client().filter(WebClientRetry.of(policy().build())
                        .refreshOn(RetryRule.onStatus(401), Mono.fromRunnable(refreshes::incrementAndGet))
                        .filter())
                .build();

        assertThat(data(WebClientRetry.of(policy().build()), client).toIterable())
                .containsExactly("one", "two");
        assertThat(refreshes).hasValue(1);
    }

    @Test
    void eachSubscriberStartsFromTheBeginning() {
        serve(Transport.NETTY_HTTP1, stream("id: 1\ndata: one\n\n"), NO_MORE, stream("id: 1\ndata: one\n\n"), NO_MORE);

        assertThat(data().repeat(1).toIterable()).containsExactly("one", "one");
        assertThat(server.header("Last-Event-ID")).containsExactly(null, "1", null, "1");
    }

    @Test
    void connectionsThatBringOnlyHeartbeatsUseUpTheAttempts() {
        serve(Transport.NETTY_HTTP1, stream(": still here\n\n"));

        assertThat(failureOf(data())).hasCauseInstanceOf(EOFException.class);
        assertThat(server.requests()).hasSize(3);
    }

    @Test
    void theClientsFilterStandsAside() {
        serve(Transport.NETTY_HTTP1, status(503), status(503), stream("data: one\n\n"), status(404));
        WebClient client = filtered(policy().name("filter").maxAttempts(2));

        StepVerifier.create(data(WebClientRetry.of(policy().name("stream").build()), client))
                .expectNext("one")
                .verifyError(WebClientResponseException.NotFound.class);
        assertThat(events).extracting(RetryEvent::policyName).containsOnly("stream");
    }

    @Test
    void aKeylessPostIsNotRepeated() {
        serve(Transport.NETTY_HTTP1, stream("id: 1\ndata: one\n\n"));

        failureOf(WebClientRetry.of(policy().build()).serverSentEvents(client().build()::post, String.class));

        assertThat(stops()).containsExactly(StopReason.NOT_IDEMPOTENT);
    }

    @OnBothConnectors
    void aKeylessPostIsNotRepeatedAfterATimeoutEither(Transport over) {
        serve(over, silence());
        VirtualTimeScheduler time = VirtualTimeScheduler.create();
        WebClientRetry retry = WebClientRetry.of(
                        policy().attemptTimeout(Duration.ofSeconds(5)).build())
                .scheduler(time);

        StepVerifier.create(retry.serverSentEvents(client().build()::post, String.class))
                .then(() -> await(() -> server.requests().size() == 1))
                .then(() -> time.advanceTimeBy(Duration.ofSeconds(6)))
                .verifyError(TimeoutException.class);
        assertThat(stops()).containsExactly(StopReason.NOT_IDEMPOTENT);
    }

    /** A filter that sends a request with each method in turn, and returns the second's response. */
    private static ExchangeFilterFunction sending(HttpMethod first, HttpMethod second) {
        return (request, next) -> next.exchange(
                        ClientRequest.from(request).method(first).build())
                .flatMap(ClientResponse::releaseBody)
                .then(Mono.defer(() ->
                        next.exchange(ClientRequest.from(request).method(second).build())));
    }

    @OnBothConnectors
    void norIfALaterFilterAnswersItWithAGet(Transport over) {
        WebClientRetry retry = WebClientRetry.of(policy().build());

        for (Reply answer : List.of(stream("data: one\n\n"), status(429), status(503))) {
            serve(over, ok("submitted"), answer, ok("submitted"), answer, NO_MORE);
            for (WebClient.Builder builder : List.of(client(), client().filter(retry.filter()))) {
                WebClient client =
                        builder.filter(sending(HttpMethod.POST, HttpMethod.GET)).build();
                failureOf(retry.serverSentEvents(client::post, String.class));
            }
            assertThat(server.requests()).hasSize(4);
        }

        assertThat(stops()).hasSize(6).containsOnly(StopReason.NOT_IDEMPOTENT);
    }

    @OnBothConnectors
    void aGetReconnectsAlthoughALaterFilterPostsForATokenFirst(Transport over) {
        serve(over, ok("token"), status(503), ok("token"), stream("data: one\n\n"), ok("token"), NO_MORE);
        WebClientRetry retry = WebClientRetry.of(policy().build());
        WebClient client = client().filter(retry.filter())
                .filter(sending(HttpMethod.POST, HttpMethod.GET))
                .build();

        Flux<ServerSentEvent<String>> events = retry.serverSentEvents(client::get, String.class);

        assertThat(events.map(ServerSentEvent::data).toIterable()).containsExactly("one");
    }

    @OnBothConnectors
    void aRefusedPostIsRepeatedAlthoughAFilterReadsFirst(Transport over) {
        serve(over, ok("token"), status(429), ok("token"), NO_MORE);
        WebClient client =
                client().filter(sending(HttpMethod.GET, HttpMethod.POST)).build();

        WebClientRetry.of(policy().build())
                .serverSentEvents(client::post, String.class)
                .blockLast();

        assertThat(server.requests()).hasSize(4);
    }

    @OnBothConnectors
    void butAnAcceptedOneIsNotIfItIsFollowedByARead(Transport over) {
        serve(over, ok("token"), ok("submitted"), ok("token"), ok("submitted"), NO_MORE);
        WebClient client = client().filter((post, next) -> Flux.just(HttpMethod.GET, HttpMethod.POST, HttpMethod.GET)
                        .concatMap(method -> next.exchange(
                                        ClientRequest.from(post).method(method).build())
                                .flatMap(ClientResponse::releaseBody))
                        .then(Mono.<ClientResponse>error(new EOFException())))
                .build();

        failureOf(WebClientRetry.of(policy().build()).serverSentEvents(client::post, String.class));

        assertThat(server.requests()).hasSize(3);
    }

    @Test
    void aPostThatIsDeclaredIdempotentReconnects() {
        serve(Transport.NETTY_HTTP1, stream("id: 1\ndata: [1, 2]\n\n"), close(), NO_MORE);
        WebClient client = client().build();

        Flux<ServerSentEvent<List<Long>>> stream = WebClientRetry.of(policy().build())
                .serverSentEvents(
                        () -> client.post()
                                .attributes(WebClientRetry.idempotent())
                                .bodyValue("query"),
                        new ParameterizedTypeReference<List<Long>>() {});

        assertThat(stream.map(ServerSentEvent::data).toIterable()).containsExactly(List.of(1L, 2L));
        assertThat(server.bodies()).containsExactly("query", "query", "query");
    }

    @Test
    void aPageThatIsNoEventStreamFailsAndSaysSo() {
        serve(Transport.NETTY_HTTP1, ok("<h1>Please log in</h1>").with("Content-Type", "text/html"));

        assertThat(failureOf(data())).hasMessageContainingAll("text/event-stream", "text/html");
        assertThat(stops()).containsExactly(StopReason.NOT_RETRYABLE);
    }

    @OnBothConnectors
    void anEndlessEventStopsAtTheCodecsLimit(Transport over) {
        serve(over, partly(200, "data: " + "x".repeat(1 << 20), silence()));

        assertThat(failureOf(data())).hasCauseInstanceOf(DataBufferLimitException.class);
        assertThat(stops()).containsExactly(StopReason.NOT_RETRYABLE);
    }

    @OnEveryTransport
    void cancellingClosesTheConnection(Transport over) {
        serve(over, partly(200, "data: one\n\n", silence()));

        assertThat(data().blockFirst()).isEqualTo("one");
        await(() -> server.abandonedReplies() > 0);
    }

    private Flux<Long> reconnectingForEver() {
        RetryPolicy policy = RetryPolicy.reconnecting()
                .backoff(Backoff.fixed(Duration.ofMillis(1)))
                .listener(events::add)
                .build();
        return WebClientRetry.of(policy)
                .serverSentEvents(client().build()::get, Long.class)
                .mapNotNull(ServerSentEvent::data);
    }

    @OnBothConnectors
    void aFaultThatEveryConnectionWouldMeetEndsEvenAStreamThatReconnectsForEver(Transport over) {
        serve(
                over,
                stalled(200).with("Content-Type", "text/html"),
                stream("data: 1\n\ndata: one\n\n"),
                stream("data: 1\n\ndata: " + "1".repeat(300_000) + "\n\n"));

        StepVerifier.create(reconnectingForEver()).verifyError(UnsupportedMediaTypeException.class);
        StepVerifier.create(reconnectingForEver()).expectNext(1L).verifyError(DecodingException.class);
        StepVerifier.create(reconnectingForEver())
                .expectNext(1L)
                .verifyErrorMatches(error -> error.getCause() instanceof DataBufferLimitException);

        assertThat(server.requests()).hasSize(3);
        assertThat(stops()).hasSize(3).containsOnly(StopReason.NOT_RETRYABLE);
        await(() -> server.abandonedReplies() > 0);
    }

    @Test
    void aByteOrderMarkABareFieldAndABareCarriageReturnAreReadAsTheStandardSays() {
        serve(
                Transport.NETTY_HTTP1,
                stream("\uFEFFdata: first\nid: 7\n\n"),
                stream("id\rdata\rdata:  indented\r\r"),
                NO_MORE);

        assertThat(data().toIterable()).containsExactly("first", "\n indented");
        assertThat(server.header("Last-Event-ID")).containsExactly(null, "7", null);
    }

    @OnEveryConnector
    void anIdGoesBackIntactOrTheStreamFails(Transport over) {
        String id = "Z\u00fcrich-\u20ac7";
        serve(over, stream("id: " + id + "\ndata: one\n\n"), NO_MORE);
        StepVerifier.Step<String> stream = StepVerifier.create(data()).expectNext("one");

        if (over == Transport.JDK_HTTP1 || over == Transport.APACHE) {
            stream.verifyErrorSatisfies(
                    error -> assertThat(error).hasMessageContainingAll("cannot resume", "non-ASCII"));
            assertThat(server.requests()).hasSize(1);
        } else {
            stream.verifyComplete();
            assertThat(server.header("Last-Event-ID"))
                    .containsExactly(null, new String(id.getBytes(UTF_8), ISO_8859_1));
        }
    }

    @OnBothConnectors
    void a503WhoseBodyStallsIsRetried(Transport over) {
        serve(over, stalled(503), stream("data: one\n\n"));
        VirtualTimeScheduler time = VirtualTimeScheduler.create();
        RetryPolicy policy = policy().backoff(Backoff.fixed(Duration.ZERO)).build();

        CompletableFuture<String> first = data(WebClientRetry.of(policy).scheduler(time), client().build())
                .next()
                .toFuture();
        await(() -> time.getScheduledTaskCount() == 1);
        time.advanceTimeBy(Duration.ofSeconds(1));

        assertThat(first.join()).isEqualTo("one");
        assertThat(retries().get(0).status()).hasValue(503);
        await(() -> server.abandonedReplies() > 0);
    }
}
