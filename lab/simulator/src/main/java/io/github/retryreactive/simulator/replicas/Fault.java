package io.github.retryreactive.simulator.replicas;

import static io.github.retryreactive.simulator.replicas.Replica.failing;
import static io.github.retryreactive.simulator.replicas.Replica.hanging;
import static io.github.retryreactive.simulator.replicas.Replica.healthy;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What is wrong with a service of three replicas, from the first call to the last. */
enum Fault {
    ONE_REFUSES("One refuses"),
    ONE_FAILS_HALF("One fails half"),
    ONE_HANGS("One hangs"),
    ALL_DOWN("All are down"),
    ALL_FAIL_SOME("All fail 30%");

    final String label;

    Fault(String label) {
        this.label = label;
    }

    Cluster newCluster() {
        return switch (this) {
            case ONE_REFUSES -> Cluster.of(failing(1), healthy(), healthy());
            case ONE_FAILS_HALF -> Cluster.of(failing(0.5), healthy(), healthy());
            case ONE_HANGS -> Cluster.of(hanging(), healthy(), healthy());
            case ALL_DOWN -> Cluster.of(failing(1), failing(1), failing(1));
            case ALL_FAIL_SOME -> Cluster.of(failing(0.3), failing(0.3), failing(0.3));
        };
    }

    /** Returns the timeout that clients need to get past this fault, if any. */
    @Nullable
    Duration attemptTimeout() {
        return this == ONE_HANGS ? Duration.ofSeconds(1) : null;
    }
}
