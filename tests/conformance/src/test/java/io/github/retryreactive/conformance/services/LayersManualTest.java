package io.github.retryreactive.conformance.services;

import static io.github.retryreactive.conformance.services.Services.send;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;
import reactor.util.context.Context;

/** The examples of docs/layers.md. */
class LayersManualTest {
    private final RetryPolicy policy = RetryPolicy.builder()
            .maxAttempts(4)
            .backoff(Backoff.fixed(ofMillis(1)))
            .noBudget()
            .build();
    private final AtomicInteger requests = new AtomicInteger();

    @Test
    void anOuterLayerDoesNotRepeatWhatAnInnerOneHasRetried() {
        Mono<String> request = Mono.error(() -> new IOException("request " + requests.incrementAndGet()));

        Mono<String> price = request.transform(ReactorRetry.transformer(policy))
                .onErrorMap(error -> new IOException("No price"))
                .transform(ReactorRetry.transformer(policy)); // 4 requests in all, not 16

        StepVerifier.create(price).verifyError(IOException.class);
        assertThat(requests).hasValue(4);
    }

    @Test
    void onlyAClientThatPropagatesSendsTheHeaders() {
        try (Services services = new Services()) {
            String last = services.start(exchange -> {
                if (exchange.getRequest().getHeaders().getFirst("x-retry-time-left-ms") != null) {
                    requests.incrementAndGet();
                }
                return Services.answer(exchange, HttpStatus.OK);
            });
            WebClient inventory = WebClient.builder()
                    .filter(WebClientRetry.of(policy).propagate().filter())
                    .build();
            String url = services.start(exchange -> inventory
                    .get()
                    .uri(last)
                    .retrieve()
                    .bodyToMono(Void.class)
                    .then(Services.call(last, WebClientRetry.of(policy))));

            assertThat(send(url, headers -> headers.set("expect-within", "60")).getStatusCode())
                    .isEqualTo(HttpStatus.OK);
            assertThat(requests).hasValue(1);
        }
    }

    @Test
    void aDeadlineCoversSeveralCalls() {
        StepVerifier.withVirtualTime(() -> {
                    Mono<Long> reserve = Mono.delay(ofMillis(1500)).transform(ReactorRetry.transformer(policy));
                    Mono<Long> confirm = Mono.delay(ofMillis(1500)).transform(ReactorRetry.transformer(policy));
                    return reserve.then(confirm).contextWrite(ReactorRetry.deadline(Duration.ofSeconds(2)));
                })
                .thenAwait(ofSeconds(2))
                .expectError(TimeoutException.class)
                .verify(Services.PATIENCE);
    }

    @Test
    void sharedWorkCanLeaveTheDeadlineBehind() {
        Mono<String> fetchToken = Mono.just("token").transform(ReactorRetry.transformer(policy));

        Mono<String> token = fetchToken.contextWrite(context -> Context.empty()).cache();

        StepVerifier.create(token.contextWrite(ReactorRetry.deadline(Duration.ZERO)))
                .expectNext("token")
                .verifyComplete();
    }
}
