package io.github.retryreactive.manual;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

class ReadmeTest {
    // Make one policy for each service that you call.
    static final RetryPolicy POLICY = RetryPolicy.interactive().name("weather").build();

    @BeforeEach
    void forgetEarlierTests() {
        POLICY.reset();
    }

    @Test
    void aMockServerIsTestedOnTheRealClock() throws IOException {
        try (ScriptedServer server = new ScriptedServer(503, 503, 200)) {
            WebClient.Builder builder = server.client();

            RetryPolicy quick =
                    POLICY.toBuilder().backoff(Backoff.fixed(ofMillis(1))).build();
            WebClient client = builder.filter(WebClientRetry.filter(quick)).build();

            StepVerifier.create(client.get().retrieve().bodyToMono(String.class))
                    .expectNext("sunny")
                    .expectComplete()
                    .verify(ofSeconds(30));

            assertThat(server.requests()).isEqualTo(3);
        }
    }

    @Test
    void theWebClientLineRetriesA503() throws IOException {
        try (ScriptedServer server = new ScriptedServer(503, 200)) {
            WebClient client = server.client().build();

            Mono<String> forecast = client.get()
                    .uri("/forecast")
                    .retrieve()
                    .bodyToMono(String.class)
                    .retryWhen(ReactorRetry.spec(POLICY));

            assertThat(forecast.block()).isEqualTo("sunny");
            assertThat(server.requests()).isEqualTo(2);
        }
    }

    @Test
    void theFilterLineRetriesA503() throws IOException {
        try (ScriptedServer server = new ScriptedServer(503, 200)) {
            WebClient.Builder builder = server.client();

            WebClient client = builder.filter(WebClientRetry.filter(POLICY)).build();

            assertThat(client.get().retrieve().bodyToMono(String.class).block()).isEqualTo("sunny");
            assertThat(server.requests()).isEqualTo(2);
        }
    }

    @Test
    void theRxJavaLineRetriesAnIoError() {
        AtomicInteger attempts = new AtomicInteger();
        Single<String> call = Single.defer(
                () -> attempts.incrementAndGet() < 2 ? Single.error(new IOException()) : Single.just("ok"));

        Single<String> retried = call.compose(RxRetry.transformer(POLICY));

        assertThat(retried.blockingGet()).isEqualTo("ok");
    }

    @Test
    void theVirtualTimeTestPasses() {
        Mono<String> down = Mono.error(new IOException("reset"));
        StepVerifier.withVirtualTime(() -> down.retryWhen(ReactorRetry.spec(POLICY)))
                .thenAwait(ofSeconds(3))
                .verifyError(IOException.class);
    }

    @Test
    void aWriteIsRetriedWithOneKey() throws IOException {
        try (ScriptedServer server = new ScriptedServer(503, 200)) {
            WebClient client = server.client().build();
            String order = "one umbrella";

            Mono<String> receipt = client.post()
                    .uri("/orders")
                    .header("Idempotency-Key", UUID.randomUUID().toString())
                    .bodyValue(order)
                    .retrieve()
                    .bodyToMono(String.class)
                    .retryWhen(ReactorRetry.spec(POLICY));

            assertThat(receipt.block()).isEqualTo("sunny");
            assertThat(server.keys())
                    .hasSize(2)
                    .containsOnly(server.keys().get(0))
                    .doesNotContain("");
        }
    }
}
