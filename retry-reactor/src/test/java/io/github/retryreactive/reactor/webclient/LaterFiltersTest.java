package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryRule;
import io.github.retryreactive.StopReason;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.BodyInserters;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.ExchangeStrategies;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A later filter may send several requests in one attempt. One's refusal does not show that another had no effect. */
class LaterFiltersTest extends SocketTest {
    private WebClient retrying() {
        return clientFollowingRedirects()
                .filter(WebClientRetry.filter(policy().build()))
                .build();
    }

    private static ClientRequest moved(ClientRequest request, String address) {
        return ClientRequest.from(request).url(request.url().resolve(address)).build();
    }

    /** Has a later filter make two requests, and return the second's response. */
    private WebClient sendingTwo(UnaryOperator<ClientRequest> first, UnaryOperator<ClientRequest> second) {
        return retrying()
                .mutate()
                .filter((request, next) -> next.exchange(first.apply(request))
                        .flatMap(ClientResponse::releaseBody)
                        .then(Mono.defer(() -> next.exchange(second.apply(request)))))
                .build();
    }

    @OnEveryConnector
    void aPostIsNotRepeatedForTheFailureOfAnotherRequestThatALaterFilterWentOnTo(Transport over) {
        List<Function<ClientRequest, ClientRequest.Builder>> ways = List.of(
                post -> ClientRequest.from(post).url(post.url().resolve("/receipt")),
                post -> ClientRequest.from(post).url(URI.create(post.url() + "?receipt")),
                post -> ClientRequest.from(post).method(HttpMethod.PUT),
                post -> ClientRequest.create(HttpMethod.GET, post.url().resolve("/receipt")),
                post -> ClientRequest.create(HttpMethod.POST, post.url().resolve("/audit")));

        for (Function<ClientRequest, ClientRequest.Builder> way : ways) {
            serve(over, ok("placed"), status(429));
            WebClient client = sendingTwo(post -> post, post -> way.apply(post).build());
            assertFailsWithStatus(429, text(client.post().uri("/order")));
            assertThat(server.requests()).hasSize(2);
        }

        assertThat(stops()).hasSameSizeAs(ways).containsOnly(StopReason.NOT_IDEMPOTENT);
    }

    @OnEveryConnector
    void aReadThatALaterFilterSendsAheadDoesNotKeepARefusedPostFromItsRetry(Transport over) {
        serve(over, ok("token"), status(429), ok("token"), ok("placed"));
        WebClient client = sendingTwo(
                post -> ClientRequest.from(post).method(HttpMethod.GET).build(), post -> moved(post, "/v2"));

        assertThat(text(client.post()).block()).isEqualTo("placed");
    }

    @OnEveryConnector
    void norDoesATokenRequestWithABodyOfItsOwn(Transport over) {
        serve(over, ok("token"), status(429), ok("token"), ok("placed"));
        WebClient client = sendingTwo(
                post -> ClientRequest.from(moved(post, "/token"))
                        .body(BodyInserters.fromValue("grant"))
                        .build(),
                post -> moved(post, "/v2"));

        assertThat(text(client.post().bodyValue("order")).block()).isEqualTo("placed");
    }

    @OnEveryConnector
    void norDoesWritingItsBodyToMemoryToSignIt(Transport over) {
        serve(over, status(429), ok("placed"));
        WebClient client = retrying().mutate().filter(LaterFiltersTest::signing).build();

        assertThat(text(client.post().bodyValue("order")).block()).isEqualTo("placed");
        assertThat(server.bodies()).containsExactly("order", "order");
    }

    @OnEveryConnector
    void notEvenAfterAnotherRequest(Transport over) {
        serve(over, ok("token"), status(429), ok("token"), ok("placed"));
        WebClient client = sendingTwo(
                        post -> ClientRequest.from(post).method(HttpMethod.GET).build(), post -> post)
                .mutate()
                .filter(LaterFiltersTest::signing)
                .build();

        assertThat(text(client.post().bodyValue("order")).block()).isEqualTo("placed");
    }

    private static Mono<ClientResponse> signing(ClientRequest request, ExchangeFunction next) {
        return Mono.defer(() -> request.writeTo(new RequestInMemory(request), ExchangeStrategies.withDefaults()))
                .then(Mono.defer(() -> next.exchange(moved(request, "/?signature=s"))));
    }

    @ParameterizedTest
    @EnumSource(names = {"NETTY_HTTP1", "JETTY"})
    void aLaterFiltersOwnErrorDoesNotHideARedirect(Transport over) {
        serve(over, RedirectTest.SEE_RECEIPT, status(403));
        RetryRule loggedOut = RetryRule.on(IllegalStateException.class).hadNoEffect();
        WebClient client = clientFollowingRedirects()
                .filter(WebClientRetry.filter(policy().retryOnly(loggedOut).build()))
                .filter((post, next) -> next.exchange(post)
                        .flatMap(ClientResponse::releaseBody)
                        .then(Mono.error(new IllegalStateException("Logged out"))))
                .build();

        failureOf(text(client.post()));

        assertThat(server.requests())
                .filteredOn(request -> request.method().equals("POST"))
                .hasSize(1);
    }

    @ParameterizedTest
    @EnumSource(names = {"NETTY_HTTP1", "JETTY"})
    void norDoesARequestThatItSendsAfterwards(Transport over) {
        serve(over, RedirectTest.SEE_RECEIPT, status(429));
        WebClient client = retrying()
                .mutate()
                .filter((post, next) -> next.exchange(post)
                        .delayUntil(ClientResponse::releaseBody)
                        .map(refusal ->
                                refusal.mutate().body(unread -> Flux.empty()).build())
                        .delayUntil(refusal -> next.exchange(ClientRequest.from(post)
                                        .method(HttpMethod.GET)
                                        .build())
                                .flatMap(ClientResponse::releaseBody)))
                .build();

        assertFailsWithStatus(429, text(client.post()));

        assertThat(server.requests())
                .filteredOn(request -> request.method().equals("POST"))
                .hasSize(1);
    }

    @OnEveryConnector
    void aRuleForALaterFiltersOwnErrorDoesNotVouchForThePostBeforeIt(Transport over) {
        serve(over, ok("placed"));
        RetryRule spent = RetryRule.on(IllegalStateException.class).hadNoEffect();
        WebClient client = clientFollowingRedirects()
                .filter(WebClientRetry.filter(policy().retryOnly(spent).build()))
                .filter((post, next) -> Flux.just(post, moved(post, "/receipt"))
                        .concatMap(request -> next.exchange(request).flatMap(ClientResponse::releaseBody))
                        .then(Mono.error(new IllegalStateException("The quota is spent"))))
                .build();

        failureOf(text(client.post()));

        assertThat(server.requests()).hasSize(2);
    }

    @OnEveryConnector
    void aCopyOfThePostThatALaterFilterSentAheadIsNotRepeated(Transport over) {
        serve(over, ok("copied"), status(429), ok("copied"), status(429));
        WebClient client = sendingTwo(post -> moved(post, "/copy"), post -> post);

        assertFailsWithStatus(429, text(client.post().bodyValue("order")));
        assertFailsWithStatus(429, text(client.post()));

        assertThat(server.bodies()).containsExactly("order", "order", "", "");
        assertThat(stops()).containsExactly(StopReason.NOT_IDEMPOTENT, StopReason.NOT_IDEMPOTENT);
    }

    @ParameterizedTest
    @EnumSource(names = {"NETTY_HTTP1", "JDK_HTTP1", "JETTY", "APACHE"})
    void norIsOneToAnotherHost(Transport over) throws IOException {
        Server mirror = closeLater(new Server(false, ok("copied")));
        serve(over, status(429));
        WebClient client = sendingTwo(post -> moved(post, mirror.url()), post -> post);

        assertFailsWithStatus(429, text(client.post().bodyValue("refused")));
        failureOf(text(client.post().uri(closedPort()).bodyValue("unreachable")));

        assertThat(mirror.bodies()).containsExactly("refused", "unreachable");
    }

    @OnEveryConnector
    void aResponseThatNamesNoRequestIsJudgedByWhatTheConnectorGot(Transport over) {
        serve(over, ok("placed"), status(429));
        WebClient client = sendingTwo(post -> post, post -> moved(post, "/receipt"))
                .mutate()
                .filter((request, next) -> next.exchange(request)
                        .flatMap(response -> response.releaseBody()
                                .thenReturn(ClientResponse.create(response.statusCode())
                                        .build())))
                .build();

        assertFailsWithStatus(429, text(client.post()));
        assertThat(server.requests()).hasSize(2);
    }

    @Test
    void aConnectorThatAddsAQueryParameterIsNoRedirect() {
        serve(Transport.NETTY_HTTP1, status(429), ok("placed"));
        ClientHttpConnector netty = new ReactorClientHttpConnector(netty());
        WebClient client = clientOn((method, uri, send) -> netty.connect(method, URI.create(uri + "?key=k"), send))
                .filter(WebClientRetry.filter(policy().build()))
                .build();

        assertThat(text(client.post().uri("/order")).block()).isEqualTo("placed");
    }

    @OnEveryConnector
    void aConnectorsOwnSpellingOfAnAddressIsNoRedirect(Transport over) {
        serve(over, status(429));
        String host = "http://" + URI.create(server.url()).getRawAuthority();
        List<String> paths = List.of("", "?", "?a=%20", "/a%2Fb;c=d?e=%C3%A9&f", "/a/./b/../c", "/a#b", "//");
        WebClient rewriting = retrying()
                .mutate()
                .filter((post, next) ->
                        next.exchange(moved(post, host + post.headers().getFirst("Path"))))
                .build();

        for (String path : paths) {
            assertFailsWithStatus(429, text(retrying().post().uri(URI.create(host + path))));
            assertFailsWithStatus(429, text(rewriting.post().uri("/old").header("Path", path)));
        }

        assertThat(stops()).hasSize(2 * paths.size()).containsOnly(StopReason.ATTEMPTS_EXHAUSTED);
    }

    /** A load balancer's filter builds a new request in this way, without the callback of the old one. */
    @Test
    void aRedirectIsSeenBehindALaterFilterThatRebuildsTheRequest() {
        serve(Transport.NETTY_HTTP1, RedirectTest.SEE_RECEIPT, status(429), RedirectTest.SEE_RECEIPT, status(429));
        WebClient client = retrying()
                .mutate()
                .filter((request, next) -> next.exchange(ClientRequest.create(request.method(), request.url())
                        .body(request.body())
                        .build()))
                .build();

        assertFailsWithStatus(429, text(client.post().bodyValue("order")));
        assertFailsWithStatus(429, text(client.post()));
        assertThat(server.requests())
                .filteredOn(request -> request.method().equals("POST"))
                .hasSize(2);
    }
}
