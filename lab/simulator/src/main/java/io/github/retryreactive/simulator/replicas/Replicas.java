package io.github.retryreactive.simulator.replicas;

import io.github.retryreactive.simulator.input.Values;
import io.github.retryreactive.simulator.output.Results;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The replicas model's command. */
@Command(
        name = "replicas",
        description = "Calls across several targets: do they avoid the slow, broken and rate-limited ones?",
        usageHelpWidth = 100)
public final class Replicas implements Runnable {
    @Option(names = "--runs", paramLabel = "N", description = "Runs of each row. Default: ${DEFAULT-VALUE}.")
    private int runs = 5;

    @Option(names = "--seed", paramLabel = "N", description = "Sets the random seed. Default: ${DEFAULT-VALUE}.")
    private long seed = 1;

    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Override
    public void run() {
        Values.within("--runs", runs, 1, 1_000);
        Results results = new Results();
        results.add(DialogueTable.of(runs, seed));
        results.add(FaultTable.of(runs, seed));
        results.add(RateLimitTable.of(runs, seed));
        spec.commandLine().getOut().append(results.markdown()).flush();
    }
}
