package io.github.retryreactive.simulator.replicas;

import static io.github.retryreactive.simulator.replicas.Replica.failing;
import static io.github.retryreactive.simulator.replicas.Replica.healthy;
import static io.github.retryreactive.simulator.replicas.Replica.limited;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.output.Table;
import io.github.retryreactive.simulator.output.Text;
import java.util.List;

/** Shows how well {@code bulk()} uses targets that each have a rate limit of their own. */
final class RateLimitTable {
    private static final int CALLS = 5_000;
    private static final int OPEN_CALLS = 64;
    private static final int STEADY_PER_SECOND = 60;

    private RateLimitTable() {}

    /** The targets of one row. */
    enum Limits {
        THREE_EQUAL("Three of 20/s", 60),
        UNEQUAL("5/s and 50/s", 55),
        ONE_DEAD("One dead, two of 20/s", 40),
        PRIMARY("inOrder, 20/s and unlimited, steady 60/s", 20);

        private final String label;

        /** The sum of the limits, which is also the sum of the bursts. */
        private final int perSecond;

        Limits(String label, int perSecond) {
            this.label = label;
            this.perSecond = perSecond;
        }

        private Cluster newCluster(int retryAfter) {
            return switch (this) {
                case THREE_EQUAL ->
                    Cluster.of(limited(20, retryAfter), limited(20, retryAfter), limited(20, retryAfter));
                case UNEQUAL -> Cluster.of(limited(5, retryAfter), limited(50, retryAfter));
                case ONE_DEAD -> Cluster.of(failing(1), limited(20, retryAfter), limited(20, retryAfter));
                case PRIMARY -> Cluster.of(limited(20, retryAfter), healthy());
            };
        }

        /** Returns the least time in which the calls can all be served. */
        double idealSeconds() {
            return this == PRIMARY ? (double) CALLS / STEADY_PER_SECOND : (double) (CALLS - perSecond) / perSecond;
        }
    }

    static Outcome play(Limits limits, boolean hints, int runs, long seed) {
        return Outcome.meanOf(runs, seed, runSeed -> {
            boolean isOrdered = limits == Limits.PRIMARY;
            Run run = Traffic.newRun(RetryPolicy::bulk, 1, runSeed);
            Cluster cluster = limits.newCluster(hints ? 1 : 0);
            Clients clients =
                    new LibraryClients(run, cluster, isOrdered ? Choice.IN_ORDER : Choice.SPREAD, "GET", null);
            Traffic traffic = new Traffic(run, cluster, clients, 1, CALLS);
            return isOrdered ? traffic.evenly(STEADY_PER_SECOND) : traffic.asBatch(OPEN_CALLS);
        });
    }

    static Table of(int runs, long seed) {
        Table table = new Table(
                Text.format(
                        "%,d calls under bulk() to targets with rate limits. The time is against the ideal. Means of %d runs.",
                        CALLS, runs),
                "Targets",
                List.of("Time", "Wasted per 100 calls", "Lost", "Primary served", "Primary could serve"));
        for (Limits limits : Limits.values()) {
            table.add(limits.label, cells(limits, play(limits, false, runs, seed)));
            table.add(limits.label + ", with hints", cells(limits, play(limits, true, runs, seed)));
        }
        return table;
    }

    private static List<String> cells(Limits limits, Outcome outcome) {
        boolean hasPrimary = limits == Limits.PRIMARY;
        double couldServe = limits.perSecond * (1 + limits.idealSeconds());
        return List.of(
                Text.format("%.2f", outcome.duration() / limits.idealSeconds()),
                Text.format("%.1f", 100 * (outcome.requests() - outcome.succeeded()) / CALLS),
                // Lost calls are rounded up, so that zero means none.
                Text.format("%,.0f", Math.ceil(outcome.lost())),
                hasPrimary ? Text.format("%.1f%%", 100 * outcome.servedByFirst() / CALLS) : "-",
                hasPrimary ? Text.format("%.1f%%", 100 * couldServe / CALLS) : "-");
    }
}
