package io.github.retryreactive.manual;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.reactor.ReactorRetry;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;
import reactor.util.retry.Retry;

/** The translations on the migration page keep what the old code promised. */
class MigratingTest {

    @Test
    void theMigratedPolicyMakesTheSameAttempts() {
        Retry before = Retry.backoff(3, ofMillis(200)).maxBackoff(ofSeconds(5));

        RetryPolicy after = RetryPolicy.builder()
                .maxAttempts(4)
                .backoff(Backoff.equalJitter(ofMillis(300), ofSeconds(5)).withFloor(ofMillis(200)))
                .retryOnly(RetryRule.on(Exception.class))
                .afterItem(AfterItem.CONTINUE)
                .build();

        assertThat(attemptsUnder(ReactorRetry.spec(after)))
                .isEqualTo(attemptsUnder(before))
                .isEqualTo(4);
    }

    @ParameterizedTest(name = "backoff({0} ms).maxBackoff({1} ms).jitter({2})")
    @CsvSource({"100, 500, 0.9", "200, 5000, 0.5", "400, 500, 0.9", "500, 500, 1", "100, 500, 0.1"})
    void theMigratedBackoffStaysBetweenTheOldLimits(long minMillis, long maxMillis, double jitter) {
        Duration min = ofMillis(minMillis);
        Duration max = ofMillis(maxMillis);
        Duration base = ofMillis(Math.min(maxMillis, Math.round(minMillis * (1 + jitter))));
        Backoff migrated = Backoff.equalJitter(base, max).withFloor(min);
        Random random = new Random(7);

        for (int call = 0; call < 200; call++) {
            assertThat(migrated.delays(random::nextDouble).limit(10))
                    .allSatisfy(delay -> assertThat(delay).isBetween(min, max));
        }
    }

    @Test
    void theMigratedTimeoutsEndAStreamThatGoesSilentAtAnyPoint() {
        RetryPolicy policy = RetryPolicy.builder()
                .attemptTimeout(ofSeconds(2))
                .idleTimeout(ofSeconds(2))
                .afterItem(AfterItem.CONTINUE)
                .build();

        for (Flux<String> silent : List.of(Flux.<String>never(), Flux.just("a").concatWith(Flux.never()))) {
            AtomicInteger attempts = new AtomicInteger();
            StepVerifier.withVirtualTime(() -> silent.doOnSubscribe(attempt -> attempts.incrementAndGet())
                            .transform(ReactorRetry.transformer(policy))
                            .ignoreElements())
                    .thenAwait(ofSeconds(30))
                    .expectError(TimeoutException.class)
                    .verify(ofSeconds(10));
            assertThat(attempts).hasValue(4);
        }
    }

    private static int attemptsUnder(Retry retry) {
        AtomicInteger attempts = new AtomicInteger();
        Mono<String> failing = Mono.error(() -> new IllegalStateException("attempt " + attempts.incrementAndGet()));
        StepVerifier.withVirtualTime(() -> failing.retryWhen(retry))
                .thenAwait(ofSeconds(30))
                .verifyError();
        return attempts.get();
    }
}
