package io.github.retryreactive.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds a shared pacer to its targets, on virtual time with fixed seeds. */
class SharingTest {
    private static final String TIME = "Batch's time";

    private static void assertRow(Output output, String row, double served, double time) {
        assertThat(output.figure(row, "People served")).as(row).isGreaterThanOrEqualTo(served);
        assertThat(output.figure(row, "In one queue")).as(row).isLessThan(20);
        assertThat(output.figure(row, TIME)).as(row).isLessThanOrEqualTo(time);
        assertThat(output.figure(row, "Batch lost")).as(row).isZero();
    }

    private static void assertMeetsTheTargets(int seed) {
        Output output = Output.ofSuccessful("share --runs 1 --seed " + seed);

        assertRow(output, "Known, 10 a second", 100, 1.05);
        assertRow(output, "Unknown, a bucket of 20 a second", 95, 1.15);
        assertRow(output, "Unknown, a window of 20 a second", 95, 1.15);
        assertRow(output, "Unknown, 4 at once", 95, 1.15);
        assertRow(output, "Known, 600 a minute, upTo(0.8)", 100, 1.01);
        assertRow(output, "100,000 tokens a minute, upTo(0.8)", 100, 1.25);
        assertRow(output, "Unknown, 600 a minute, upTo(0.5)", 85, 1.3);
        // A batch that ignored its share would take half of this time.
        assertThat(output.figure("Unknown, a bucket of 20 a second, upTo(0.5)", TIME))
                .isBetween(0.7, 1.3);
        assertThat(output.figure("Unknown, 4 at once, upTo(0.5)", TIME)).isBetween(0.7, 1.3);

        String alone = "100,000 tokens a minute, the batch alone";
        assertThat(output.figure(alone, TIME)).isLessThanOrEqualTo(1.25);
        assertThat(output.figure(alone, "Batch lost")).isZero();

        String dialogue = "Dialogue's steady and bursty clients";
        assertThat(output.figure(dialogue, "Their time (s)")).isLessThanOrEqualTo(0.2);
        assertThat(output.figure(dialogue, "People served")).isEqualTo(100);
        assertThat(output.figure(dialogue, "Batch lost")).isLessThanOrEqualTo(3.1);
    }

    @Test
    void peopleAreServedAndTheBatchUsesWhatTheyLeave() {
        assertMeetsTheTargets(1);
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(ints = {2, 3, 4, 5, 6, 7, 8, 9, 10})
    void thatHoldsForOtherSeeds(int seed) {
        assertMeetsTheTargets(seed);
    }
}
