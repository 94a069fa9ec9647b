package io.github.retryreactive.simulator.replicas;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.engine.EventQueue;
import io.github.retryreactive.simulator.engine.Run;
import java.util.Random;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Starts the calls of one run, each in a random process, and counts how they end. */
final class Traffic {
    private static final long MOST_REQUESTS = 10_000_000;

    private final EventQueue events;
    private final Cluster cluster;
    private final Clients clients;
    private final int processes;
    private final int calls;

    /** It is apart from the replicas' luck, so that all contenders meet the same calls. */
    private final Random luck;

    private int started;
    private int ended;
    private int succeeded;
    private long totalLatency;
    private long lastEndedAt;

    Traffic(Run run, Cluster cluster, Clients clients, int processes, int calls) {
        this.events = run.events();
        this.cluster = cluster;
        this.clients = clients;
        this.processes = processes;
        this.calls = calls;
        this.luck = new Random(run.world().nextLong());
    }

    static Run newRun(Supplier<RetryPolicy.Builder> policy, int processes, long seed) {
        return new Run(new Contender("replicas", 1, policy), processes, seed, MOST_REQUESTS, going -> {});
    }

    /** Starts the calls at equal intervals. */
    Outcome evenly(int perSecond) {
        arrive(() -> 1_000_000_000L / perSecond);
        return finish();
    }

    /** Starts the calls independently of each other, as people do. */
    Outcome randomly(int perSecond) {
        arrive(() -> (long) (luck.nextExponential() * 1e9 / perSecond));
        return finish();
    }

    /** Keeps this many calls open. */
    Outcome asBatch(int open) {
        for (int i = 0; i < open; i++) {
            takeNext();
        }
        return finish();
    }

    private void arrive(LongSupplier gap) {
        if (started < calls) {
            start(() -> {});
            events.after(gap.getAsLong(), () -> arrive(gap));
        }
    }

    private void takeNext() {
        if (started < calls) {
            start(() -> events.after(0, this::takeNext));
        }
    }

    private void start(Runnable afterwards) {
        long startedAt = events.now();
        started++;
        clients.call(luck.nextInt(processes), success -> {
            ended++;
            succeeded += success ? 1 : 0;
            lastEndedAt = events.now();
            totalLatency += lastEndedAt - startedAt;
            afterwards.run();
        });
    }

    private Outcome finish() {
        events.drain();
        return new Outcome(
                calls,
                succeeded,
                (double) cluster.requests(),
                totalLatency / 1e9 / ended,
                lastEndedAt / 1e9,
                cluster.servedBy(0));
    }
}
