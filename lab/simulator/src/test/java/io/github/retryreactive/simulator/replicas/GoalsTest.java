package io.github.retryreactive.simulator.replicas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import io.github.retryreactive.simulator.replicas.DialogueTable.Published;
import io.github.retryreactive.simulator.replicas.RateLimitTable.Limits;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds targets to their goals. The figures are those of {@code lab/simulate replicas --runs 10}, before rounding. */
@Tag("long")
class GoalsTest {
    private static final int RUNS = 10;
    private static final long SEED = 1;
    private static final Map<DialogueScenario, Outcome> PLAYED = new EnumMap<>(DialogueScenario.class);

    /** Kept here, because a logger that nothing refers to loses its level. */
    private static final Logger LIBRARY_LOG = Logger.getLogger("io.github.retryreactive");

    @BeforeAll
    static void silenceTheSimulatedProcesses() {
        LIBRARY_LOG.setLevel(Level.OFF);
    }

    private static synchronized Outcome ours(DialogueScenario scenario) {
        return PLAYED.computeIfAbsent(scenario, unplayed -> DialogueTable.ours(unplayed, RUNS, SEED));
    }

    static List<Integer> rates() {
        return FaultTable.RATES;
    }

    static Stream<Arguments> oneBadAtEachRate() {
        return Stream.of(Fault.ONE_REFUSES, Fault.ONE_FAILS_HALF, Fault.ONE_HANGS)
                .flatMap(fault -> rates().stream().map(rate -> Arguments.of(fault, rate)));
    }

    @ParameterizedTest
    @EnumSource
    void eachScenarioGoesAboutAsWellAsWithDialogue(DialogueScenario scenario) {
        Published theirs = DialogueTable.published(scenario);
        Outcome ours = ours(scenario);

        assertSoftly(softly -> {
            // Theirs is one run's count, so our mean is rounded to a count too.
            softly.assertThat(Math.round(ours.succeeded()))
                    .as("%s: successes", scenario)
                    .isGreaterThanOrEqualTo(theirs.succeeded());
            softly.assertThat(ours.latency()).as("%s: latency", scenario).isLessThanOrEqualTo(1.1 * theirs.latency());
            softly.assertThat(ours.requests())
                    .as("%s: requests", scenario)
                    .isLessThanOrEqualTo(1.01 * theirs.requests());
        });
    }

    @Test
    void overAllScenariosCallsAreFasterThanWithDialogue() {
        double meanLog = Stream.of(DialogueScenario.values())
                .mapToDouble(scenario -> Math.log(ours(scenario).latency()
                        / DialogueTable.published(scenario).latency()))
                .average()
                .orElseThrow();

        assertThat(Math.exp(meanLog))
                .as("the geometric mean of the latency ratios")
                .isLessThanOrEqualTo(0.85);
    }

    @ParameterizedTest
    @MethodSource("oneBadAtEachRate")
    void oneBadReplicaCostsNoCallsAndFewRequests(Fault fault, int rate) {
        Outcome outcome = FaultTable.withTargets(fault, rate, RUNS, SEED);

        assertThat(outcome.lost()).as("%s at %d/s: lost", fault, rate).isZero();
        assertThat(outcome.requestsPerCall())
                .as("%s at %d/s: requests per call", fault, rate)
                .isLessThanOrEqualTo(1.03);
    }

    /** The budget may run out while a few failovers are in flight, which are at most two for each replica. */
    @ParameterizedTest
    @MethodSource("rates")
    void targetsAddNoSteadyLoadWhenAllReplicasAreDown(int rate) {
        assertThat(FaultTable.withTargets(Fault.ALL_DOWN, rate, RUNS, SEED).requests())
                .as("requests at %d/s", rate)
                .isLessThanOrEqualTo(6
                        + FaultTable.withoutTargets(Fault.ALL_DOWN, rate, RUNS, SEED)
                                .requests());
    }

    @ParameterizedTest
    @EnumSource
    void rateLimitsCostABatchNoCalls(Limits limits) {
        assertThat(RateLimitTable.play(limits, false, RUNS, SEED).lost())
                .as("%s: lost", limits)
                .isZero();
        assertThat(RateLimitTable.play(limits, true, RUNS, SEED).lost())
                .as("%s with hints: lost", limits)
                .isZero();
    }
}
