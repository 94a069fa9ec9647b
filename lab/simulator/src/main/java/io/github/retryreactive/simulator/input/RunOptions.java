package io.github.retryreactive.simulator.input;

import picocli.CommandLine.Option;

/** The options of a model whose rows are fixed, and are each a mean of several runs. */
public final class RunOptions {
    @Option(names = "--runs", paramLabel = "N", description = "Runs of each row. Default: ${DEFAULT-VALUE}.")
    private int runs = 5;

    @Option(names = "--seed", paramLabel = "N", description = "Sets the random seed. Default: ${DEFAULT-VALUE}.")
    private long seed = 1;

    public int runs() {
        return Values.within("--runs", runs, 1, 1_000);
    }

    public long seed() {
        return seed;
    }
}
