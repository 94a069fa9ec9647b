package io.github.retryreactive.simulator.share;

import io.github.retryreactive.simulator.input.RunOptions;
import io.github.retryreactive.simulator.output.Results;
import io.github.retryreactive.simulator.output.Table;
import io.github.retryreactive.simulator.output.Text;
import io.github.retryreactive.simulator.share.Traffic.Outcome;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.ToDoubleFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** The sharing model's command. */
@Command(
        name = "share",
        description = "A batch and people on one pacer: are the people served, and how long does the batch take?",
        usageHelpWidth = 100,
        footer = """

                A batch under bulk() keeps 256 of its 4,800 calls open, beside one interactive() call every 2 s. Both \
                have the same pacer, which is told the known limits. Work takes about 200 ms, the network takes no \
                time, and a 429 names no wait. "In one queue" is how many people are served if both policies have one \
                name and no share.

                The batch's time is against the ideal for what the people and its share leave it. A time under 1 means \
                that the batch used more than its share, which it does while the pacer measures a learned limit. For \
                the unknown limit by the minute, the batch has 24,000 calls.

                In the token rows, the batch has 1,000 calls of 2 s. One in five costs 24,000 tokens and the others \
                1,000, as does a person's call, which comes every 4 s. Calls keep their order, so tokens go unused \
                when the next call does not fit. At worst that is nearly a whole expensive call in each minute.

                The last row is steady_vs_bursty_client from the simulation of Palantir's Dialogue, at its commit \
                6291a1d. A burst of 10,000 calls and one call a second meet a server that takes one request of 5 ms at \
                a time, and each call has 5 attempts. Dialogue's own report gives 0.45 s for the steady caller, with \
                3.1%% of all calls lost.""")
public final class Sharing implements Runnable {
    private static final List<String> COLUMNS = List.of(
            "People served", "In one queue", "Their time (s)", "Batch's time", "Batch lost", "Refusals per 100 calls");

    @Mixin
    private final RunOptions options = new RunOptions();

    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Override
    public void run() {
        Table table = new Table(
                Text.format("Means of %d runs. The batch's time is against the ideal for its share.", options.runs()),
                "Limit",
                COLUMNS);
        for (Scenario scenario : Scenario.listed()) {
            List<Outcome> outcomes = play(scenario, false);
            table.add(
                    scenario.name(),
                    List.of(
                            mean("%.1f%%", outcomes, outcome -> 100 * outcome.served()),
                            mean("%.1f%%", play(scenario, true), outcome -> 100 * outcome.served()),
                            mean("%.2f", outcomes, Outcome::peoplesTime),
                            mean("%.2f", outcomes, Outcome::time),
                            mean("%.2f%%", outcomes, outcome -> 100 * outcome.lost()),
                            mean("%.1f", outcomes, outcome -> 100 * outcome.refusals())));
        }
        Results results = new Results();
        results.add(table);
        spec.commandLine().getOut().append(results.markdown()).flush();
    }

    private List<Outcome> play(Scenario scenario, boolean oneQueue) {
        return new SplittableRandom(options.seed())
                .longs(options.runs())
                .mapToObj(runSeed -> new Traffic(scenario, oneQueue, runSeed).play())
                .toList();
    }

    private static String mean(String format, List<Outcome> outcomes, ToDoubleFunction<Outcome> figure) {
        double mean = outcomes.stream().mapToDouble(figure).average().orElseThrow();
        return Double.isNaN(mean) ? "-" : Text.format(format, mean);
    }
}
