package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.close;
import static io.github.retryreactive.reactor.webclient.Reply.cut;
import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.partly;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.reactor.ReactorRetry;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.hc.client5.http.impl.async.HttpAsyncClients;
import org.junit.jupiter.api.Test;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.http.client.reactive.HttpComponentsClientHttpConnector;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.StepVerifier;

/** Runs the snippets of docs/webclient.md, and the WebClient example of docs/tokens.md. */
class RecipesTest extends SocketTest {

    @Test
    void oneLineCoversEveryCallOfAClient() {
        serve(Transport.NETTY_HTTP1, status(503), ok("sunny"), status(503), ok("found"));
        String baseUrl = server.url();
        String query = "rain";

        RetryPolicy policy = RetryPolicy.interactive().name("forecast").build();
        WebClient client = WebClient.builder()
                .baseUrl(baseUrl)
                .filter(WebClientRetry.filter(policy))
                .build();
        assertThat(text(client.get()).block()).isEqualTo("sunny");

        Mono<String> results = client.post()
                .uri("/search")
                .attributes(WebClientRetry.idempotent())
                .bodyValue(query)
                .retrieve()
                .bodyToMono(String.class);
        assertThat(results.block()).isEqualTo("found");
    }

    @Test
    void theLongFormAddsKeysAttemptNumbersAndABudgetPerHost() {
        serve(Transport.NETTY_HTTP1, status(503), ok("placed"));
        RetryPolicy policy = policy().build();

        ExchangeFilterFunction filter = WebClientRetry.of(policy)
                .idempotencyKeys()
                .attemptHeader("X-Attempt")
                .policyPerDestination(destination ->
                        policy.toBuilder().budget(RetryBudget.ratio(0.1, 10)).build())
                .filter();

        assertThat(text(client().filter(filter).build().post()).block()).isEqualTo("placed");
        assertThat(server.header("X-Attempt")).containsExactly("1", "2");
    }

    @Test
    void anEventStreamReconnectsUntilTheServerSaysNoMore() {
        serve(
                Transport.NETTY_HTTP1,
                ok("id: 1\ndata: 42\n\n").with("Content-Type", "text/event-stream"),
                status(204, ""));
        WebClient client = client().build();

        RetryPolicy policy = RetryPolicy.reconnecting().name("prices").build();
        Flux<ServerSentEvent<Long>> prices =
                WebClientRetry.of(policy).serverSentEvents(() -> client.get().uri("/prices"), Long.class);

        assertThat(prices.map(ServerSentEvent::data).toIterable()).containsExactly(42L);
        assertThat(server.header("Last-Event-ID")).containsExactly(null, "1");
    }

    @OnBothConnectors
    void a401RefreshesTheTokenOnceAndRepeatsThePost(Transport over) {
        serve(over, status(401), ok("placed"), status(401));
        WebClient.Builder builder = client();
        RetryPolicy policy = policy().build();
        AtomicReference<String> token = new AtomicReference<>("token-1");
        AtomicInteger issued = new AtomicInteger(1);
        Mono<String> fetchToken = Mono.fromSupplier(() -> "token-" + issued.incrementAndGet());

        WebClient client = builder.filter(WebClientRetry.of(policy)
                        .refreshOn(RetryRule.onStatus(401), fetchToken.doOnNext(token::set))
                        .filter())
                .filter((request, next) -> next.exchange(ClientRequest.from(request)
                        .headers(headers -> headers.setBearerAuth(token.get()))
                        .build()))
                .build();

        assertThat(text(client.post().bodyValue("first")).block()).isEqualTo("placed");
        assertFailsWithStatus(401, text(client.post().bodyValue("second")));
        assertThat(server.bodies()).containsExactly("first", "first", "second", "second");
        assertThat(server.header("Authorization"))
                .containsExactly("Bearer token-1", "Bearer token-2", "Bearer token-2", "Bearer token-3");
    }

    @Test
    void aRetryWaitsForTheBeforeRetryHook() {
        serve(Transport.NETTY_HTTP1, status(503), ok("sunny"));
        Sinks.Empty<Void> hook = Sinks.empty();
        WebClient client = filtered(WebClientRetry.of(policy().build()).beforeRetry(event -> hook.asMono()));

        CompletableFuture<String> call = text(client.get()).toFuture();
        await(() -> hook.currentSubscriberCount() == 1);
        assertThat(server.requests()).hasSize(1);
        hook.tryEmitEmpty().orThrow();

        assertThat(call.join()).isEqualTo("sunny");
    }

    @OnBothConnectors
    void aStreamedCompletionRidesOut429sAndNeverShowsATokenTwice(Transport over) {
        Sinks.Empty<Void> shown = Sinks.empty();
        Reply busy = status(429).with("retry-after-ms", "10");
        Reply cutAfterTwo = partly(
                200,
                "data: It\n\ndata: rains\n\n",
                (request, response) -> shown.asMono().thenEmpty(close().to(request, response)));
        serve(over, busy, busy, status(503), cutAfterTwo.with("Content-Type", "text/event-stream"));
        WebClient client = client().build();
        String prompt = "Weather?";

        RetryPolicy policy = RetryPolicy.builder()
                .backoff(Backoff.fullJitter(Duration.ofMillis(100), Duration.ofSeconds(10)))
                .maxAttempts(6)
                .idempotency(Idempotency.ALWAYS)
                .attemptTimeout(Duration.ofSeconds(30))
                .build();
        Flux<String> completion = client.post()
                .uri("/completions")
                .bodyValue(prompt)
                .retrieve()
                .bodyToFlux(String.class)
                .transform(ReactorRetry.transformer(policy));

        StepVerifier.create(completion)
                .expectNext("It", "rains")
                .then(shown::tryEmitEmpty)
                .verifyError(WebClientResponseException.class);
        assertThat(server.bodies()).hasSize(4).containsOnly(prompt);
    }

    @Test
    void aTransformerWithTheFiltersPolicyRetriesACutBody() {
        serve(Transport.NETTY_HTTP1, cut(200), status(503), ok("whole"));
        RetryPolicy policy = policy().build();
        WebClient client = filtered(WebClientRetry.of(policy));

        Mono<String> report = client.get()
                .uri("/report")
                .retrieve()
                .bodyToMono(String.class)
                .transform(ReactorRetry.transformer(policy));

        assertThat(report.block()).isEqualTo("whole");
    }

    @Test
    void apachesOwnRetriesCanBeTurnedOff() {
        serve(Transport.APACHE, status(503));
        assertFailsWithStatus(
                503, text(clientOn(apache(HttpAsyncClients.custom())).build().get()));
        assertThat(server.requests()).hasSize(2);

        ClientHttpConnector connector = new HttpComponentsClientHttpConnector(
                HttpAsyncClients.custom().disableAutomaticRetries().build());
        closeLater((HttpComponentsClientHttpConnector) connector);

        assertFailsWithStatus(503, text(clientOn(connector).build().get()));
        assertThat(server.requests()).hasSize(3);
    }
}
