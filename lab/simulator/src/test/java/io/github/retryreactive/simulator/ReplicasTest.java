package io.github.retryreactive.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The command of the replicas model. The tests in its package hold the library to its goals. */
class ReplicasTest {
    @Test
    void theTablesShowWhatCanBeWorkedOutByHand() {
        Output output = Output.ofSuccessful("replicas --runs 1");

        assertThat(output.cell("black_hole", "Our latency")).isEqualTo("0.600");
        // A POST that gets a 500 is not repeated, but a GET is.
        assertThat(output.figure("all_nodes_500", "Our requests")).isEqualTo(2_000);
        assertThat(output.figure("slowdown_and_error_thresholds", "Our requests"))
                .isGreaterThan(10_000);
        // Three random attempts all meet the one bad replica in one call of 27.
        assertThat(output.figure("One refuses, 200/s", "Retry.backoff")).isCloseTo(100.0 / 27, within(0.4));
        assertThat(output.figure("One hangs, 200/s", "Retry.backoff")).isCloseTo(100.0 / 27, within(0.4));
        assertThat(output.cell("All are down, 10/s", "Retry.backoff")).isEqualTo("100.00% / 3.0000");
        assertThat(output.figure("Three of 20/s", "Time")).isGreaterThanOrEqualTo(1);
    }

    @Test
    void noRunsIsABadOption() {
        Output output = Output.of("replicas --runs 0");

        assertThat(output.status()).isEqualTo(2);
        assertThat(output.err()).contains("--runs must be from 1");
    }

    @Tag("long")
    @Test
    void theSeedAloneDecidesTheOutput() {
        assertThat(Output.ofSuccessful("replicas --runs 1 --seed 7"))
                .isEqualTo(Output.ofSuccessful("replicas --runs 1 --seed 7"))
                .isNotEqualTo(Output.ofSuccessful("replicas --runs 1 --seed 8"));
    }
}
