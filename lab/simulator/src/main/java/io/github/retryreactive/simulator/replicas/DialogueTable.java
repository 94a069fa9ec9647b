package io.github.retryreactive.simulator.replicas;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.output.Table;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.List;

/** Compares this library with the figures that Dialogue publishes for its own scenarios. */
final class DialogueTable {
    private static final List<String> COLUMNS = List.of(
            "Dialogue's success",
            "Our success",
            "Dialogue's latency",
            "Our latency",
            "Latency ratio",
            "Dialogue's requests",
            "Our requests");

    private DialogueTable() {}

    /** One row of Dialogue's {@code simulation/src/test/resources/report.md}. The latency is in seconds. */
    record Published(int succeeded, double latency, int requests) {}

    /** Returns the row for {@code CONCURRENCY_LIMITER_ROUND_ROBIN} at commit 6291a1d. */
    static Published published(DialogueScenario scenario) {
        return switch (scenario) {
            case SIMPLEST_POSSIBLE_CASE -> new Published(13_200, 0.785758, 13_200);
            case SLOWDOWN_AND_ERROR_THRESHOLDS -> new Published(10_000, 178.655205, 12_003);
            case SLOW_503S_THEN_REVERT -> new Published(3_000, 0.088829, 3_031);
            case FAST_503S_THEN_REVERT -> new Published(45_000, 0.120107, 45_040);
            case SHORT_OUTAGE_ON_ONE_NODE -> new Published(1_590, 4.351031, 1_600);
            case DRASTIC_SLOWDOWN -> new Published(4_000, 0.251970, 4_000);
            case ALL_NODES_500 -> new Published(1_481, 3.347395, 2_000);
            // The report counts 1,830 responses. The other 170 calls are taken to have sent one request each.
            case BLACK_HOLE -> new Published(1_830, 0.600005, 2_000);
            case LIVE_RELOADING -> new Published(2_323, 5.351498, 2_500);
        };
    }

    static Outcome ours(DialogueScenario scenario, int runs, long seed) {
        return Outcome.meanOf(runs, seed, runSeed -> {
            Run run = Traffic.newRun(DialogueTable::policy, scenario.processes, runSeed);
            return scenario.play(
                    run, cluster -> new LibraryClients(run, cluster, Choice.SPREAD, scenario.method(), null));
        });
    }

    /** Retries what Dialogue does: a 503 always, and a 500 only if the method is safe to repeat. */
    private static RetryPolicy.Builder policy() {
        return RetryPolicy.builder()
                .maxAttempts(5)
                .backoff(Backoff.fullJitter(Duration.ofMillis(250), Duration.ofHours(1)))
                .retryOnly(RetryRule.onStatus(503).hadNoEffect(), RetryRule.onStatus(500))
                .pacer(Pacer.adaptive());
    }

    static Table of(int runs, long seed) {
        Table table = new Table(
                Text.format(
                        "The scenarios of Palantir's Dialogue, with its published figures (CONCURRENCY_LIMITER_ROUND_ROBIN,"
                                + " commit 6291a1d). Ours are means of %d runs. Latency is in seconds.",
                        runs),
                "Scenario",
                COLUMNS);
        double product = 1;
        for (DialogueScenario scenario : DialogueScenario.values()) {
            Published theirs = published(scenario);
            Outcome ours = ours(scenario, runs, seed);
            double ratio = ours.latency() / theirs.latency();
            product *= ratio;
            table.add(
                    scenario.label(),
                    List.of(
                            percent(theirs.succeeded(), ours.calls()),
                            percent(ours.succeeded(), ours.calls()),
                            Text.format("%.3f", theirs.latency()),
                            Text.format("%.3f", ours.latency()),
                            Text.format("%.3f", ratio),
                            Text.format("%,d", theirs.requests()),
                            Text.format("%,.0f", ours.requests())));
        }
        double mean = Math.pow(product, 1.0 / DialogueScenario.values().length);
        table.add("Geometric mean", List.of("-", "-", "-", "-", Text.format("%.3f", mean)));
        return table;
    }

    /** Rounds down, so that 100% means every call. */
    private static String percent(double succeeded, int calls) {
        return Text.format("%.2f%%", Math.floor(10_000 * succeeded / calls) / 100);
    }
}
