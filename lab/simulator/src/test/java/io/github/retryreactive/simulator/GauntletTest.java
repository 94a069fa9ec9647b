package io.github.retryreactive.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the pacer to its targets. Everything but the live batch runs on virtual time with fixed seeds. */
class GauntletTest {
    private static final String LOST = "Lost";
    private static final String PACER = "pacer: interactive pacer=adaptive";

    private static void assertMeetsTheTargets(Output output) {
        assertThat(Cell.of(output, "All", "bulk").time()).isLessThanOrEqualTo(1.10);
        assertThat(Cell.of(output, "All", "bulk").wasted()).isLessThanOrEqualTo(4);
        assertThat(Cell.of(output, "Worst of each", "bulk").time()).isLessThanOrEqualTo(1.5);
        assertThat(Cell.of(output, "Worst of each", "bulk").lost()).isZero();
    }

    @Test
    void bulkLosesNothingAndIsNearlyAsQuickAsAClientThatKnowsTheLimit() {
        assertMeetsTheTargets(Output.ofSuccessful("gauntlet --runs 1 --policy bulk"));
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(ints = {2, 3, 4, 5, 6})
    void thatHoldsForOtherSeeds(int seed) {
        assertMeetsTheTargets(Output.ofSuccessful("gauntlet --policy bulk --seed " + seed));
    }

    @Tag("long")
    @Test
    void bulkBeatsAwsOnTimeAndOnRefusals() {
        Output output = Output.ofSuccessful("gauntlet");

        assertThat(Cell.of(output, "All", "bulk()").time())
                .isLessThan(Cell.of(output, "All", "AWS adaptive").time());
        assertThat(Cell.of(output, "All", "bulk()").wasted())
                .isLessThan(Cell.of(output, "All", "AWS adaptive").wasted());
    }

    @Tag("long")
    @Test
    void bulkLosesNothingToServicesDrawnAtRandom() {
        Output output = Output.ofSuccessful("gauntlet --random 200 --seed 7 --policy bulk");

        assertThat(Cell.of(output, "Worst of each", "bulk").lost()).isZero();
        assertThat(Cell.of(output, "All", "bulk").time()).isLessThan(1.15);
        assertThat(output.figure("Over 1.5 times the ideal", "bulk")).isLessThanOrEqualTo(7);
    }

    @Test
    void thePeersAndBackgroundGetThroughTheFirstRow() {
        Output output = Output.ofSuccessful("gauntlet --row 1 --runs 1");

        assertThat(Cell.of(output, "All", "Retry.backoff").wasted()).isCloseTo(33, within(4.0));
        assertThat(Cell.of(output, "All", "AWS adaptive").time()).isCloseTo(1.05, within(0.05));
        assertThat(Cell.of(output, "All", "background()").lost()).isLessThanOrEqualTo(20);
    }

    @ParameterizedTest
    @CsvSource({"1, Away 0.3 s, 0", "2, Away 1.5 s, 6"})
    void steadyTrafficRidesOutABlip(int row, String name, int mostLost) {
        Output output = Output.ofSuccessful("gauntlet --steady --row " + row, "--policy", PACER);

        assertThat(output.figure(name + ": pacer", LOST)).isLessThanOrEqualTo(mostLost);
    }

    @Tag("long")
    @Test
    void inALongOutageThePacerIsAsGentleAsABreakerAndRandomFailuresDoNotUpsetIt() {
        Output output = Output.ofSuccessful("gauntlet --steady");

        assertThat(output.figure("Away 300 s: Pacer", "Load in outage")).isLessThanOrEqualTo(0.005);
        assertThat(output.figure("Away 300 s: Pacer", "Fail within 100 ms")).isGreaterThan(90);
        assertThat(output.figure("Away 300 s: Pacer", "Lost 5 s after")).isZero();
        String fleet = "4,000/s from 100 processes, away 30 s: Pacer";
        assertThat(output.figure(fleet, "Load in outage")).isLessThanOrEqualTo(0.1);
        assertThat(output.figure(fleet, "Lost 5 s after")).isZero();
        for (String name : List.of("3% fail", "20% fail", "40% fail")) {
            String p99 = "p99 of successes (ms)";
            assertThat(output.figure(name + ": Pacer", LOST))
                    .isLessThanOrEqualTo(1.1 * output.figure(name + ": Budget alone", LOST));
            assertThat(output.figure(name + ": Pacer", p99))
                    .isLessThanOrEqualTo(1.5 * output.figure(name + ": Budget alone", p99));
        }
    }

    @Test
    void thePacerClearsTheHerdAlmostAsWellAsAPerfectSchedule() {
        Output output = Output.ofSuccessful("herd --runs 10 --policy pacer=adaptive");

        assertThat(output.figure("pacer=adaptive", "Requests")).isLessThanOrEqualTo(4_490);
        assertThat(output.figure("pacer=adaptive", "Done (s)")).isLessThanOrEqualTo(1.2);
        assertThat(output.figure("pacer=adaptive", "Succeeded")).isEqualTo(2_000);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "budget --clients 20",
                "waves --clients 20 --runs 1",
                "meltdown --runs 1",
                "contention --clients 20 --runs 1",
                "layers",
                "storm --rate 20 --processes 2"
            })
    void everyModelTakesAPacer(String model) {
        Output without = Output.ofSuccessful(model + " --csv", "--policy", "mine: pacer=none");
        Output with = Output.ofSuccessful(model + " --csv", "--policy", "mine: pacer=limits:1:2s:1");

        assertThat(with.out()).isNotEqualTo(without.out());
    }

    @Tag("realtime")
    @Test
    void aBatchOnRealSocketsLosesNothing() {
        Cell live = Cell.of(Output.ofSuccessful("gauntlet --live --policy bulk"), "bulk", "On sockets");

        assertThat(live.lost()).isZero();
        assertThat(live.wasted()).isLessThan(10);
    }
}
