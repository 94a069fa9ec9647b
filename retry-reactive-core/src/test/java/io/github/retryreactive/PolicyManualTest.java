package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.start;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Runs the examples of docs/policy.md. */
class PolicyManualTest {
    @Test
    void theFirstExampleRetriesThreeTimes() {
        RetryPolicy forecast = RetryPolicy.builder()
                .name("forecast")
                .maxAttempts(4)
                .backoff(Backoff.fullJitter(ofMillis(200), ofSeconds(5)))
                .maxElapsed(ofSeconds(3))
                .budget(RetryBudget.ratio(0.1, 10))
                .build();

        assertThat(start(forecast.toBuilder()).failAlways(HttpError.get(503))).hasSize(3);
    }

    @Test
    void theRulesExampleDoesWhatItSays() {
        RetryPolicy policy = RetryPolicy.interactive()
                .alsoRetry(RetryRule.onStatus(500).atMost(1))
                .alsoRetry(RetryRule.onStatus(423).atMost(1).hadNoEffect().notServiceFault())
                .neverRetry(RetryRule.on(UnknownHostException.class))
                .build();

        assertThat(start(policy.toBuilder()).failAlways(HttpError.get(500))).hasSize(1);
        assertThat(start(policy.toBuilder()).failAlways(HttpError.post(423))).hasSize(1);
        assertThat(start(policy.toBuilder()).failAlways(new UnknownHostException()))
                .isEmpty();
    }

    @Test
    void theBackoffExampleGivesFiveDelaysAboveItsFloor() {
        List<Duration> delays = Backoff.fullJitter(ofMillis(200), ofSeconds(5))
                .withMultiplier(3)
                .withFloor(ofMillis(50))
                .delays(new Random(7)::nextDouble)
                .limit(5)
                .toList();

        assertThat(delays).hasSize(5).allSatisfy(delay -> assertThat(delay).isBetween(ofMillis(50), ofSeconds(5)));
    }

    @Test
    void theHintExampleWaitsForTheQuota() {
        RetryPolicy policy = RetryPolicy.background()
                .alsoRetry(RetryRule.on(QuotaException.class))
                .hintFrom(error -> error instanceof QuotaException quota
                        ? Optional.of(RetryHint.after(quota.resetsIn()))
                        : Optional.empty())
                .build();

        assertThat(start(policy.toBuilder()).retry(new QuotaException())).isBetween(ofSeconds(90), ofSeconds(109));
    }

    private static final class QuotaException extends Exception {
        private static final long serialVersionUID = 1L;

        Duration resetsIn() {
            return ofSeconds(90);
        }
    }
}
