package io.github.retryreactive.simulator.replicas;

import io.github.retryreactive.simulator.input.RunOptions;
import io.github.retryreactive.simulator.output.Results;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** The replicas model's command. */
@Command(
        name = "replicas",
        description = "Calls across several targets: do they avoid the slow, broken and rate-limited ones?",
        usageHelpWidth = 100)
public final class Replicas implements Runnable {
    @Mixin
    private final RunOptions options = new RunOptions();

    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Override
    public void run() {
        int runs = options.runs();
        long seed = options.seed();
        Results results = new Results();
        results.add(DialogueTable.of(runs, seed));
        results.add(FaultTable.of(runs, seed));
        results.add(RateLimitTable.of(runs, seed));
        spec.commandLine().getOut().append(results.markdown()).flush();
    }
}
