package io.github.retryreactive.simulator.replicas;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.simulator.engine.ReactorBackoff;
import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.output.Table;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Shows what each {@link Fault} costs the GETs of one process, with and without targets. */
final class FaultTable {
    static final List<Integer> RATES = List.of(1, 10, 200);

    private static final int SECONDS = 600;

    /** Ends the busiest rows after two minutes, so that a run stays quick. */
    private static final int MOST_CALLS = 24_000;

    private FaultTable() {}

    static Outcome withoutTargets(Fault fault, int perSecond, int runs, long seed) {
        return Outcome.meanOf(
                runs, seed, runSeed -> play(fault, perSecond, RetryPolicy::interactive, Choice.RANDOM, runSeed));
    }

    static Outcome withTargets(Fault fault, int perSecond, int runs, long seed) {
        return Outcome.meanOf(
                runs, seed, runSeed -> play(fault, perSecond, RetryPolicy::interactive, Choice.SPREAD, runSeed));
    }

    static Outcome withReactor(Fault fault, int perSecond, int runs, long seed) {
        return Outcome.meanOf(
                runs, seed, runSeed -> play(fault, perSecond, FaultTable::reactor, Choice.RANDOM, runSeed));
    }

    /** Stands for {@code Retry.backoff} with the attempts and the range of waits that {@code interactive()} has. */
    private static RetryPolicy.Builder reactor() {
        return RetryPolicy.builder()
                .maxAttempts(3)
                .backoff(new ReactorBackoff(Duration.ofMillis(200), Duration.ofSeconds(1), 0.5));
    }

    private static Outcome play(
            Fault fault, int perSecond, Supplier<RetryPolicy.Builder> policy, Choice choice, long seed) {
        Duration timeout = fault.attemptTimeout();
        Run run = Traffic.newRun(timeout == null ? policy : () -> policy.get().attemptTimeout(timeout), 1, seed);
        Cluster cluster = fault.newCluster();
        Clients clients = new LibraryClients(run, cluster, choice, "GET", timeout);
        return new Traffic(run, cluster, clients, 1, Math.min(perSecond * SECONDS, MOST_CALLS)).randomly(perSecond);
    }

    static Table of(int runs, long seed) {
        Table table = new Table(
                Text.format(
                        "Three replicas under interactive(): calls lost / requests per call. Means of %d runs.", runs),
                "Fault, and calls a second",
                List.of("No targets", "Retry.backoff", "Targets.spread"));
        for (Fault fault : Fault.values()) {
            for (int rate : RATES) {
                table.add(
                        fault.label + ", " + rate + "/s",
                        Stream.of(
                                        withoutTargets(fault, rate, runs, seed),
                                        withReactor(fault, rate, runs, seed),
                                        withTargets(fault, rate, runs, seed))
                                .map(FaultTable::cell)
                                .toList());
            }
        }
        return table;
    }

    /** Lost calls are rounded up, so that zero means none. */
    private static String cell(Outcome outcome) {
        double lost = Math.ceil(10_000 * outcome.lost() / outcome.calls()) / 100;
        return Text.format("%.2f%% / %.4f", lost, outcome.requestsPerCall());
    }
}
