package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.everySecond;
import static io.github.retryreactive.DrivenCall.start;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.FailureClassifier.Verdict;
import io.github.retryreactive.http.HttpFailure;
import java.net.ConnectException;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whether a service is healthy is not the same question as whether to retry. */
class ServiceHealthTest {
    private final SpyGate gate = new SpyGate();
    private final RetryPolicy.Builder policy = everySecond().gate(gate);

    @ParameterizedTest
    @CsvSource({"500, failure", "503, failure", "429, failure", "501, success", "404, success"})
    void aStatusCountsWhetherOrNotARuleRetriesIt(int status, String heard) {
        start(policy.retryOnly(RetryRule.onStatus(418))).stop(HttpError.get(status));

        assertThat(gate.heard).containsExactly("acquired", heard);
    }

    @Test
    void aRefusedConnectionCountsAlthoughNoRuleRetriesIt() {
        start(policy.retryOnly(RetryRule.onStatus(429))).stop(new ConnectException());

        assertThat(gate.heard).containsExactly("acquired", "failure");
    }

    @Test
    void aFailureInsideTheClientCountsNeitherWay() {
        start(policy).stop(HttpError.get(504).with(HttpFailure.Fact.LOCAL));

        assertThat(gate.heard).containsExactly("acquired", "ignored");
    }

    @Test
    void aConflictCountsNeitherWayAndCostsNoBudget() {
        Verdict conflict = Verdict.transientFailure().hadNoEffect().notServiceFault();

        start(policy.budget(call -> false).classifier(error -> Optional.of(conflict)))
                .waitAfter(new IllegalStateException());

        assertThat(gate.heard).containsExactly("acquired", "ignored");
    }

    @Test
    void underTheBackgroundPresetA429CountsButCostsNoBudget() {
        DrivenCall call = start(RetryPolicy.background().gate(gate).budget(any -> false));

        call.retry(HttpError.get(429));

        assertThat(gate.heard).startsWith("acquired", "failure");
        assertThat(call.stopReason(HttpError.get(503))).isEqualTo(StopReason.BUDGET_EXHAUSTED);
    }
}
