package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.close;
import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.silence;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.StopReason;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;
import reactor.util.context.Context;

class FilterTest extends SocketTest {

    @OnEveryTransport
    void ridesOutErrorStatusesAndClosedConnections(Transport over) {
        serve(over, status(503), close(), ok("sunny"));

        assertThat(text(filtered(policy()).put().bodyValue("a")).block()).isEqualTo("sunny");
        assertThat(server.requests())
                .hasSize(3)
                .extracting(Server.Request::protocol)
                .containsOnly(over.isHttp2() ? "HTTP/2.0" : "HTTP/1.1");
    }

    @OnEveryTransport
    void theLastResponseReachesTheCallerWhole(Transport over) {
        String body = "last ".repeat(30_000);
        serve(over, status(503), status(503), status(502, body).with("X-Trace", "7"));

        ResponseEntity<String> last = filtered(policy().wrapFinalError())
                .get()
                .exchangeToMono(response -> response.toEntity(String.class))
                .block();

        assertThat(last.getStatusCode().value()).isEqualTo(502);
        assertThat(last.getHeaders().getFirst("X-Trace")).isEqualTo("7");
        assertThat(last.getBody()).isEqualTo(body);
        assertThat(stops()).containsExactly(StopReason.ATTEMPTS_EXHAUSTED);
    }

    @OnBothConnectors
    void aResponseThatNoRuleRetriesPassesThrough(Transport over) {
        serve(over, status(404, "no such city"), status(302, "moved"), status(799, "odd"));
        Mono<String> call = filtered(policy()).get().exchangeToMono(response -> response.bodyToMono(String.class));

        assertThat(call.repeat(2).collectList().block()).containsExactly("no such city", "moved", "odd");
        assertThat(retries()).isEmpty();
    }

    @OnBothConnectors
    void rulesAndListenersSeeAFailedResponseWithItsStatusAndHeaders(Transport over) {
        serve(over, status(500).with("X-Cause", "deadlock").with("retry-after-ms", "20"), ok("sunny"));
        RetryRule deadlock = RetryRule.when(error -> error instanceof WebClientResponseException response
                && "deadlock".equals(response.getHeaders().getFirst("X-Cause")));

        assertThat(text(filtered(policy().alsoRetry(deadlock)).get()).block()).isEqualTo("sunny");
        assertThat(retries().get(0).status()).hasValue(500);
        assertThat(retries().get(0).delay()).isGreaterThan(Duration.ofMillis(20));
    }

    @OnBothConnectors
    void aMalformedHeaderNeverFailsACall(Transport over) {
        Reply garbled = status(503)
                .with("Retry-After", "7abc")
                .with("retry-after-ms", "NaN")
                .with("Date", "yesterday")
                .with("Content-Type", "no/such;;=type/");
        serve(over, garbled, ok("sunny"));

        assertThat(text(filtered(policy()).get()).block()).isEqualTo("sunny");
        assertThat(retries()).extracting(RetryEvent::delay).containsExactly(Duration.ofMillis(1));
    }

    @OnEveryTransport
    void theGuardOnMethodsHoldsWhenTheAttemptTimesOut(Transport over) {
        serve(over, silence(), silence(), ok("done"));
        VirtualTimeScheduler time = VirtualTimeScheduler.create();
        RetryPolicy policy = policy().attemptTimeout(Duration.ofSeconds(5)).build();
        WebClient client = client().filter(WebClientRetry.filter(policy, time)).build();

        CompletableFuture<String> post = text(client.post().bodyValue("post")).toFuture();
        await(() -> server.requests().size() == 1);
        time.advanceTimeBy(Duration.ofSeconds(6));
        CompletableFuture<String> put = text(client.put().bodyValue("put")).toFuture();
        await(() -> server.requests().size() == 2);
        time.advanceTimeBy(Duration.ofSeconds(6));

        assertThatThrownBy(post::join).hasCauseInstanceOf(TimeoutException.class);
        assertThat(put.join()).isEqualTo("done");
        assertThat(server.bodies()).containsExactly("post", "put", "put");
    }

    @OnBothConnectors
    void laterFiltersRunAgainForEachAttemptAndSeeTheContext(Transport over) {
        serve(over, status(503), ok("sunny"));
        AtomicInteger tokens = new AtomicInteger();
        WebClient client = client().filter(WebClientRetry.of(policy().build())
                        .attemptHeader("X-Attempt")
                        .filter())
                .filter((request, next) -> {
                    int token = tokens.incrementAndGet();
                    return Mono.deferContextual(context -> next.exchange(ClientRequest.from(request)
                            .header("Authorization", context.get("user") + "-" + token)
                            .build()));
                })
                .build();

        text(client.get()).contextWrite(Context.of("user", "ada")).block();

        assertThat(server.header("Authorization")).containsExactly("ada-1", "ada-2");
        assertThat(server.header("X-Attempt")).containsExactly("1", "2");
    }

    @Test
    void anImpossibleHeaderNameIsRefusedAtOnce() {
        assertThatThrownBy(() -> WebClientRetry.of(policy().build()).attemptHeader("X Attempt"))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("attemptHeader", "'X Attempt'");
    }

    @OnBothConnectors
    void aCallIsOneObservationWithItsLastOutcome(Transport over) {
        serve(over, status(503), ok("sunny"), status(503), close());
        List<String> observed = new CopyOnWriteArrayList<>();
        ObservationRegistry registry = ObservationRegistry.create();
        registry.observationConfig().observationHandler(new ObservationHandler<>() {
            @Override
            public boolean supportsContext(Observation.Context context) {
                return true;
            }

            @Override
            public void onStop(Observation.Context context) {
                observed.add(context.getLowCardinalityKeyValue("uri").getValue() + " "
                        + context.getLowCardinalityKeyValue("status").getValue());
            }
        });
        WebClient client =
                filtered(policy()).mutate().observationRegistry(registry).build();

        text(client.get().uri("/forecast/{city}", "Oslo")).block();
        failureOf(text(client.put().uri("/alert")));

        await(() -> observed.size() >= 2);
        assertThat(observed).containsExactlyInAnyOrder("/forecast/{city} 200", "/alert CLIENT_ERROR");
    }

    @OnBothConnectors
    void aRequestCanChooseItsPolicyOrNoRetriesOrDeclareItselfIdempotent(Transport over) {
        serve(over, status(503));
        WebClient client = filtered(policy());
        RetryPolicy patient = policy().maxAttempts(5).build();

        failureOf(
                text(client.put().attributes(WebClientRetry.usePolicy(patient)).bodyValue("p")));
        failureOf(text(client.put().attributes(WebClientRetry.noRetries()).bodyValue("n")));
        failureOf(text(client.post().attributes(WebClientRetry.idempotent()).bodyValue("i")));
        failureOf(text(client.post().bodyValue("k")));

        assertThat(String.join("", server.bodies())).isEqualTo("pppppniiik");
    }

    @OnEveryTransport
    void aKeyIsMadeOncePerSubscriptionAndKeptAcrossAttempts(Transport over) {
        serve(over, status(503), status(409), ok("first"), status(503), ok("second"));
        Mono<String> post = text(filtered(WebClientRetry.of(policy().build()).idempotencyKeys())
                .post()
                .bodyValue("a"));

        assertThat(post.repeat(1).collectList().block()).containsExactly("first", "second");

        List<String> keys = server.header("Idempotency-Key");
        assertThat(keys.subList(0, 3)).containsOnly(keys.get(0));
        assertThat(keys.subList(3, 5)).containsOnly(keys.get(3)).doesNotContain(keys.get(0));
        assertThat(UUID.fromString(keys.get(0)))
                .extracting(UUID::version, UUID::variant)
                .containsExactly(4, 2);
    }

    @Test
    void noKeyIsMadeForARequestThatHasOneOrNeedsNone() {
        serve(Transport.NETTY_HTTP1, ok("done"));
        WebClient client = filtered(WebClientRetry.of(policy().build()).idempotencyKeys());

        text(client.post().header("Idempotency-Key", "mine")).block();
        text(client.get()).block();

        assertThat(server.header("Idempotency-Key")).containsExactly("mine", null);
    }

    @Test
    void aKeyFromALaterFilterDoesNotCountSinceItMayChange() {
        serve(Transport.NETTY_HTTP1, status(503));
        WebClient client = filtered(policy())
                .mutate()
                .filter((request, next) -> next.exchange(ClientRequest.from(request)
                        .header("Idempotency-Key", UUID.randomUUID().toString())
                        .build()))
                .build();

        assertFailsWithStatus(503, text(client.post()));
        assertThat(stops()).containsExactly(StopReason.NOT_IDEMPOTENT);
    }

    @Test
    void eachDestinationHasItsOwnBudget() {
        serve(Transport.NETTY_HTTP1, status(503));
        Server other = closeLater(new Server(false, status(503), ok("sunny")));
        WebClient client = filtered(WebClientRetry.of(policy().build())
                .policyPerDestination(destination -> policy().name(destination)
                        .budget(RetryBudget.ratio(0.01, 1))
                        .build()));

        failureOf(text(client.get().uri("/a")));
        failureOf(text(client.get().uri("/b")));

        assertThat(text(client.get().uri(other.url())).block()).isEqualTo("sunny");
        assertThat(retries()).extracting(RetryEvent::policyName).containsExactly(server.url(), other.url());
    }

    @ParameterizedTest
    @CsvSource({
        "HTTPS://user:secret@Example.test/a?b=c:1, https://example.test:443",
        "http://order_service:8080/a, http://order_service:8080",
        "http://[::1]/a, http://[::1]:80",
        "/relative, default"
    })
    void aDestinationIsSchemeHostAndPort(URI url, String policyName) {
        ExchangeFilterFunction filter = WebClientRetry.of(policy().build())
                .policyPerDestination(destination -> policy().name(destination).build())
                .filter();

        filter.filter(
                        ClientRequest.create(HttpMethod.GET, url).build(),
                        request ->
                                Mono.just(ClientResponse.create(HttpStatus.OK).build()))
                .block();

        assertThat(events).extracting(RetryEvent::policyName).containsExactly(policyName);
    }

    @Test
    void aQuotedKeyIsTheSameOnEachAttempt() {
        serve(Transport.NETTY_HTTP1, status(503), ok("placed"));

        text(filtered(WebClientRetry.of(policy().build()).quotedIdempotencyKeys())
                        .post())
                .block();

        List<String> keys = server.header("Idempotency-Key");
        assertThat(keys).hasSize(2).containsOnly(keys.get(0));
        assertThat(keys.get(0)).matches("\"[0-9a-f-]{36}\"");
    }

    @Test
    void onlyWithPropagateDoesARequestSayItsTimeLeftAndThatItIsARetry() {
        Reply noMoreEvents = status(204, "");
        serve(Transport.NETTY_HTTP1, status(503), ok("quiet"), status(503), ok("told"), status(503), noMoreEvents);
        RetryPolicy policy = policy().backoff(Backoff.fixed(Duration.ZERO))
                .totalTimeout(Duration.ofSeconds(7))
                .build();
        WebClientRetry retry = WebClientRetry.of(policy).scheduler(VirtualTimeScheduler.create());

        text(filtered(retry).get()).block();
        text(filtered(retry.propagate()).get()).block();
        retry.propagate().serverSentEvents(client().build()::get, String.class).blockLast();

        assertThat(server.header("x-retry-time-left-ms")).containsExactly(null, null, "7000", "7000", "7000", "7000");
        assertThat(server.header("x-is-retry")).containsExactly(null, null, null, "true", null, "true");
    }

    @Test
    void aLaterFilterThatThrowsOneConstantErrorIsRetriedOnEveryCall() {
        RuntimeException constant = new UncheckedIOException(new IOException("down"));
        AtomicInteger attempts = new AtomicInteger();
        WebClient client = WebClient.builder()
                .filter(WebClientRetry.filter(policy().build()))
                .exchangeFunction(request -> {
                    attempts.incrementAndGet();
                    throw constant;
                })
                .build();

        assertThat(failureOf(text(client.get()))).isSameAs(constant);
        assertThat(failureOf(text(client.get()))).isSameAs(constant);
        assertThat(attempts).hasValue(6);
    }
}
