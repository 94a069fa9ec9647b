package io.github.retryreactive.simulator.replicas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.simulator.engine.Run;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Checks the rebuilt scenarios against the rows for {@code UNLIMITED_ROUND_ROBIN} in Dialogue's report at commit 6291a1d. */
@Tag("long")
class DialogueScenarioTest {

    /**
     * Each published row is a single run, so a tolerance is about as wide as single runs stray from their mean. It is in
     * points for success, and in percent for the other two. The requests of the black hole include the unanswered ones.
     */
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            # Scenario                    | success | +/- | latency   | +/-  | requests | +/-
            SIMPLEST_POSSIBLE_CASE        | 100     | 0   | 0.785758  | 0.4  | 13200    | 0
            SLOWDOWN_AND_ERROR_THRESHOLDS | 3.6     | 0.5 | 21.551691 | 0.4  | 49335    | 0.3
            SLOW_503S_THEN_REVERT         | 100     | 0   | 0.088829  | 4    | 3031     | 0.3
            FAST_503S_THEN_REVERT         | 100     | 0   | 0.120107  | 0.1  | 45040    | 0.01
            SHORT_OUTAGE_ON_ONE_NODE      | 99.625  | 0   | 1.9925    | 0.01 | 1600     | 0
            DRASTIC_SLOWDOWN              | 100     | 0   | 0.251970  | 5    | 4000     | 0
            ALL_NODES_500                 | 50      | 0   | 0.6       | 0.01 | 2000     | 0
            BLACK_HOLE                    | 91.4    | 0.3 | 0.6       | 0.01 | 2000     | 0
            LIVE_RELOADING                | 86.92   | 3   | 2.802124  | 1    | 2500     | 0
            """)
    void aRetellingOfItsStrategyGetsThePublishedFigures(
            DialogueScenario scenario,
            double success,
            double successTolerance,
            double latency,
            double latencyTolerance,
            double requests,
            double requestsTolerance) {
        Outcome outcome = Outcome.meanOf(10, 1, seed -> {
            Run run = Traffic.newRun(RetryPolicy::builder, 1, seed);
            return scenario.play(run, cluster -> new UnlimitedDialogue(run, cluster, scenario.method()));
        });

        assertThat(100 * outcome.succeeded() / outcome.calls()).isCloseTo(success, within(successTolerance));
        assertThat(outcome.latency()).isCloseTo(latency, withinPercentage(latencyTolerance));
        assertThat(outcome.requests()).isCloseTo(requests, withinPercentage(requestsTolerance));
    }
}
