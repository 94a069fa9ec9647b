package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.doubling;
import static io.github.retryreactive.DrivenCall.everySecond;
import static io.github.retryreactive.DrivenCall.start;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.spi.Decision;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetryRuleTest {
    private static boolean retries(RetryPolicy.Builder policy, Throwable error) {
        return start(policy).call.onFailure(error) instanceof Decision.Retry;
    }

    @Test
    void onMatchesAnyOfItsTypesOrASubtypeAnywhereInTheCauseChain() {
        RetryPolicy.Builder policy =
                everySecond().retryOnly(RetryRule.on(ArithmeticException.class, IllegalArgumentException.class));

        assertThat(retries(policy, new ArithmeticException())).isTrue();
        assertThat(retries(policy, new Exception(new Exception(new NumberFormatException()))))
                .isTrue();
        assertThat(retries(policy, new IllegalStateException())).isFalse();
    }

    @Test
    void whenSeesOnlyTheErrorAsRaised() {
        RetryPolicy.Builder policy = everySecond().retryOnly(RetryRule.when(ArithmeticException.class::isInstance));

        assertThat(retries(policy, new ArithmeticException())).isTrue();
        assertThat(retries(policy, new Exception(new ArithmeticException()))).isFalse();
    }

    @Test
    void onStatusMatchesItsStatusesInAnyOrder() {
        RetryPolicy.Builder policy = everySecond().retryOnly(RetryRule.onStatus(507, 404, 500));

        assertThat(IntStream.range(100, 600).filter(status -> retries(policy, HttpError.get(status))))
                .containsExactly(404, 500, 507);
        assertThat(retries(policy, new IOException())).isFalse();
    }

    @Test
    void alsoRetryKeepsTheDefaultAndRetryOnlyReplacesIt() {
        RetryPolicy.Builder policy = everySecond().alsoRetry(RetryRule.onStatus(500));
        assertThat(retries(policy, HttpError.get(500))).isTrue();
        assertThat(retries(policy, HttpError.get(503))).isTrue();

        policy.retryOnly(RetryRule.onStatus(404));
        assertThat(retries(policy, HttpError.get(500))).isTrue();
        assertThat(retries(policy, HttpError.get(503))).isFalse();
    }

    @Test
    void neverRetryVetoesEveryOtherRule() {
        RetryPolicy.Builder policy =
                everySecond().neverRetry(RetryRule.onStatus(503)).alsoRetry(RetryRule.onStatus(503));

        assertThat(start(policy).stopReason(HttpError.get(503))).isEqualTo(StopReason.NOT_RETRYABLE);
        assertThat(retries(policy, HttpError.get(502))).isTrue();
    }

    @Test
    void ownRulesLeaveTheGuardOnMethodsAndTheServersHintsInForce() {
        RetryPolicy.Builder policy = everySecond().retryOnly(RetryRule.onStatus(500));

        assertThat(start(policy).stopReason(HttpError.post(500))).isEqualTo(StopReason.NOT_IDEMPOTENT);
        assertThat(start(policy).stopReason(HttpError.get(500, "x-should-retry: false")))
                .isEqualTo(StopReason.SERVER_REFUSED);
        assertThat(start(policy).retry(HttpError.get(500, "Retry-After: 9"))).isGreaterThan(ofSeconds(9));
    }

    @ParameterizedTest
    @CsvSource({"0,0", "1,1", "2,2", "9,3"})
    void aRulesLimitHoldsWithinTheOneAttemptCountAndBeforeTheDefaultRule(int limit, int retries) {
        DrivenCall call = start(everySecond().alsoRetry(RetryRule.onStatus(503).atMost(limit)));

        assertThat(call.failAlways(HttpError.get(503))).hasSize(retries);
        assertThat(call.lastEvent().stopReason()).contains(StopReason.ATTEMPTS_EXHAUSTED);
    }

    @Test
    void aRulesLimitCountsOnlyItsOwnRetriesInThisCall() {
        RetryPolicy.Builder policy =
                doubling().alsoRetry(RetryRule.onStatus(500).atMost(1));
        start(policy).failAlways(HttpError.get(500));
        DrivenCall call = start(policy);

        assertThat(call.retry()).isEqualTo(ofSeconds(1));
        assertThat(call.retry(HttpError.get(500))).isEqualTo(ofSeconds(2));
        assertThat(call.retry()).isEqualTo(ofSeconds(4));
        assertThat(call.stopReason(HttpError.get(500))).isEqualTo(StopReason.ATTEMPTS_EXHAUSTED);
    }

    @Test
    void aRulesBackoffGrowsApartFromThePolicys() {
        DrivenCall call = start(doubling()
                .alsoRetry(RetryRule.onStatus(429).withBackoff(Backoff.exponential(ofSeconds(10), ofHours(1)))));

        assertThat(Stream.of(503, 429, 503, 429)
                        .map(status -> call.retry(HttpError.get(status)).toSeconds()))
                .containsExactly(1L, 10L, 2L, 20L);
    }

    @Test
    void aFailureThatHadNoEffectIsRepeatedEvenForAWrite() {
        RetryPolicy.Builder policy = everySecond()
                .idempotency(Idempotency.NEVER)
                .alsoRetry(RetryRule.onStatus(401).hadNoEffect());

        assertThat(retries(policy, HttpError.post(401))).isTrue();
    }

    @Test
    void aFailureThatIsNotTheServicesFaultCostsNoBudgetAndNoGateCountsIt() {
        SpyBudget budget = new SpyBudget();
        SpyGate gate = new SpyGate();

        start(everySecond()
                        .budget(budget)
                        .gate(gate)
                        .alsoRetry(RetryRule.onStatus(401).notServiceFault()))
                .waitAfter(HttpError.get(401));

        assertThat(budget.heard).containsExactly("call");
        assertThat(gate.heard).containsExactly("acquired", "ignored");
    }

    @Test
    void aRulesOptionsAddUpInAnyOrder() {
        Backoff slow = Backoff.fixed(ofSeconds(7));
        RetryRule rule = RetryRule.onStatus(401);
        for (RetryRule refresh : List.of(
                rule.atMost(1).withBackoff(slow).hadNoEffect().notServiceFault(),
                rule.notServiceFault().hadNoEffect().withBackoff(slow).atMost(1))) {
            DrivenCall call = start(everySecond().budget(any -> false).alsoRetry(refresh));

            assertThat(call.failAlways(HttpError.post(401))).containsExactly(ofSeconds(7));
        }
    }
}
