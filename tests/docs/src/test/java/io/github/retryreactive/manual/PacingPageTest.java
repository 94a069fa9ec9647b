package io.github.retryreactive.manual;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/** Runs the examples of {@code docs/pacing.md}. */
class PacingPageTest {
    @Test
    void aBatchFinishesThoughTheServiceFailsAtFirst() throws IOException {
        try (ScriptedServer server = new ScriptedServer(503, 503, 503, 200)) {
            WebClient client = server.client().build();
            Flux<String> cities = Flux.just("oslo", "lima", "pune");

            RetryPolicy policy = RetryPolicy.bulk().name("archive").build();

            Flux<String> reports = cities.flatMap(
                    city -> client.get()
                            .uri("/archive/{city}", city)
                            .retrieve()
                            .bodyToMono(String.class)
                            .transform(ReactorRetry.transformer(policy)),
                    64);

            assertThat(reports.collectList().block(ofMinutes(1))).hasSize(3);
            assertThat(server.requests()).isEqualTo(6);
        }
    }

    @Test
    void knownLimitsHoldBackTheCallsBeyondThem() {
        Pacer pacer = Pacer.builder()
                .maxRate(500, ofMinutes(1))
                .maxConcurrency(32)
                .maxWaiting(10_000)
                .build();
        RetryPolicy policy = RetryPolicy.bulk().pacer(pacer).build();

        StepVerifier.withVirtualTime(
                        () -> Flux.range(0, 501).flatMap(i -> Mono.just(i).transform(ReactorRetry.transformer(policy))))
                .expectNextCount(500)
                .expectNoEvent(ofMinutes(1))
                .expectNext(500)
                .expectComplete()
                .verify(ofMinutes(1));
    }

    @Test
    void theFifthExpensiveCallWaitsForTheNextMinute() {
        Mono<String> summarize = Mono.just("short");

        Pacer pacer = Pacer.builder().maxCost(100_000, ofMinutes(1)).build();
        ReactorRetry retry = ReactorRetry.of(RetryPolicy.bulk().pacer(pacer).build());

        Mono<String> summary = summarize.transform(retry.cost(24_000).transformer());

        StepVerifier.withVirtualTime(() -> summary.repeat(4))
                .expectNextCount(4)
                .expectNoEvent(ofMinutes(1))
                .expectNext("short")
                .expectComplete()
                .verify(ofMinutes(1));
    }

    @Test
    void chatIsServedAtOnceWhileTheBatchWaitsForItsShare() {
        Pacer pacer = Pacer.builder().maxRate(600, ofMinutes(1)).build();
        RetryPolicy chat = RetryPolicy.interactive().name("chat").pacer(pacer).build();
        RetryPolicy nightly =
                RetryPolicy.bulk().name("nightly").pacer(pacer.upTo(0.8)).build();

        StepVerifier.withVirtualTime(() -> Flux.merge(
                        Flux.range(0, 481).flatMap(i -> Mono.just("item").transform(ReactorRetry.transformer(nightly))),
                        Mono.just("chat").transform(ReactorRetry.transformer(chat))))
                .expectNextCount(480)
                .expectNext("chat")
                .expectNoEvent(ofMinutes(1))
                .expectNext("item")
                .expectComplete()
                .verify(ofMinutes(1));
    }

    @Test
    void anyPolicyCanHaveAPacer() {
        RetryPolicy policy = RetryPolicy.interactive().pacer(Pacer.adaptive()).build();

        assertThat(policy.pacer().orElseThrow().status().state()).isEqualTo(Pacer.State.HEALTHY);
    }
}
