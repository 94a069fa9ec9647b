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
        usageHelpWidth = 100)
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
