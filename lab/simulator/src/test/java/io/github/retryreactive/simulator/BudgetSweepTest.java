package io.github.retryreactive.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import org.junit.jupiter.api.Test;

/** The expected figures are worked out from the failure rate p, for a budget of a tenth of the calls. */
class BudgetSweepTest {
    private static final Output SWEEP = Output.ofSuccessful(
            "budget --sweep --clients 3,000 --policy budget=window:0.1:0 --policy budget=refunding:0.1:0 --preset interactive");

    @Test
    void aWindowBudgetRetriesATenthOfTheCallsAtAnyFailureRate() {
        assertThat(SWEEP.figure("budget=window:0.1:0", "Worst load")).isCloseTo(1.1, within(0.01));
        // Two thirds of 1.1 requests succeed.
        assertThat(SWEEP.figure("budget=window:0.1:0", "Served, 1 in 3 failing"))
                .isCloseTo(73.3, within(3.0));
    }

    @Test
    void aRefundingBudgetRetriesUntilATenthOfTheCallsHaveHadAFailedRetry() {
        String row = "budget=refunding:0.1:0";

        // It allows 0.1 / p retries a call, and three attempts ask for p + p * p. The two meet at p = 0.28.
        assertThat(SWEEP.figure(row, "Worst load")).isCloseTo(1.36, within(0.05));
        assertThat(SWEEP.figure(row, "First at")).isCloseTo(28, within(4.0));
        assertThat(SWEEP.figure(row, "Served, 1 in 3 failing")).isCloseTo(86.7, within(4.0));
        assertThat(SWEEP.figure(row, "Load, all failing")).isCloseTo(1.1, within(0.015));
    }
}
