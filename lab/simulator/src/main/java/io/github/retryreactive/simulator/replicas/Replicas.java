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
        usageHelpWidth = 100,
        footer = """

                Each client process has its own policy and its own targets.

                The first table rebuilds nine scenarios from the simulation of Palantir's Dialogue. Each of Dialogue's \
                published figures is from a single run. Our columns use Targets.spread, Pacer.adaptive() and 5 \
                attempts with full jitter from 250 ms, with no timeout and no budget. As in Dialogue, a 503 is always \
                retried, and a 500 only for a GET. Only slowdown_and_error_thresholds makes GETs.

                A call that is still open when its scenario is aborted has not succeeded, and is left out of the mean \
                latency. Its requests count. Dialogue's report counts responses instead, so for black_hole the table \
                shows one request for each call. DialogueScenarioTest checks the rebuild against the published \
                UNLIMITED_ROUND_ROBIN rows.

                In the second table, one process makes GETs at random times, for ten minutes or 24,000 calls, \
                whichever is less. The fault lasts for the whole run. A success takes about 50 ms, and a failure is a \
                503 after 5 ms. Where a replica hangs, every column has an attemptTimeout of 1 s. "No targets" and \
                Retry.backoff pick a random replica for each attempt. Retry.backoff has 3 attempts, waits from 200 ms \
                to 1 s, and no budget.

                In the third table, one process keeps 64 calls open. Each limit is a token bucket that holds one \
                second's requests. "With hints" means that a 429 comes with Retry-After: 1, and a dead target answers \
                503. The ideal time is what the summed limits allow, and every request that does not succeed is \
                wasted. In the inOrder rows, the calls come at a steady rate instead, and the ideal time is the time \
                that they take to arrive.""")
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
