package io.github.retryreactive.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the pacer to its targets for services that run out of capacity, on virtual time with fixed seeds. */
class OverloadTest {
    private static final String OUTPUT = "Output in the trouble";
    private static final String FAILING = "Calls fail for (s)";

    private static void assertMeetsTheTargets(String options) {
        Output output = Output.ofSuccessful("overload --policy bulk " + options);

        assertThat(Cell.of(output, "All", "bulk").time()).isLessThanOrEqualTo(1.15);
        assertThat(Cell.of(output, "All", "bulk").wasted()).isLessThanOrEqualTo(7);
        assertThat(Cell.of(output, "Worst of each", "bulk").time()).isLessThanOrEqualTo(1.3);
        assertThat(Cell.of(output, "Worst of each", "bulk").lost()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"--runs 1", "--runs 1 --client-timeout"})
    void bulkLosesNothingAndKeepsTheWorkersBusy(String options) {
        assertMeetsTheTargets(options);
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(ints = {2, 3, 4, 5, 6})
    void thatHoldsForOtherSeeds(int seed) {
        assertMeetsTheTargets("--seed " + seed);
        assertMeetsTheTargets("--client-timeout --seed " + seed);
    }

    @Tag("long")
    @Test
    void bulkBeatsEachOfNetflixsLimitersOnTimeAndOnWaste() {
        Output output = Output.ofSuccessful("overload");
        Cell bulk = Cell.of(output, "All", "bulk()");

        for (String peer : List.of("Netflix AIMD", "Netflix Vegas")) {
            assertThat(bulk.time()).isLessThan(Cell.of(output, "All", peer).time());
            assertThat(bulk.wasted()).isLessThan(Cell.of(output, "All", peer).wasted());
        }
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"--seed 7", "--seed 7 --client-timeout"})
    void bulkLosesNothingToServicesDrawnAtRandom(String options) {
        Output output = Output.ofSuccessful("overload --random 200 --policy bulk " + options);

        assertThat(Cell.of(output, "Worst of each", "bulk").lost()).isZero();
        assertThat(Cell.of(output, "All", "bulk").time()).isLessThanOrEqualTo(1.15);
    }

    @Test
    void withoutALimitTheQueueGrowsUntilMostCallsAreLost() {
        Output output = Output.ofSuccessful("overload --row 3 --runs 1");

        assertThat(Cell.of(output, "All", "Retry.backoff").lost()).isGreaterThan(2_500);
        assertThat(Cell.of(output, "All", "Netflix AIMD").lost()).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1 | Load from 0.7 to 2
            2 | The same, ten processes
            3 | Load 0.95, 15 workers away
            """)
    void peopleGetMostOfWhatTheServiceCanDoAndRecoverWithIt(int row, String trouble) {
        Output output = Output.ofSuccessful(
                "overload --people --row " + row,
                "--policy",
                "budget: interactive",
                "--policy",
                "pacer: interactive pacer=adaptive");

        assertThat(output.figure(trouble + ": budget", OUTPUT)).isLessThan(10);
        assertThat(output.figure(trouble + ": pacer", OUTPUT)).isGreaterThanOrEqualTo(85);
        assertThat(output.figure(trouble + ": pacer", FAILING)).isLessThanOrEqualTo(5);
    }

    @Test
    void aRunOfBadItemsCostsNoGoodItem() {
        Output output = Output.ofSuccessful("overload --bad-items --runs 1 --policy bulk");

        assertThat(Cell.of(output, "Worst of each", "bulk").lost()).isZero();
    }
}
