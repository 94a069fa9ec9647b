package io.github.retryreactive.simulator.replicas;

import io.github.retryreactive.Targets;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** How a process chooses the replica for each attempt. */
enum Choice {
    RANDOM,
    SPREAD,
    IN_ORDER;

    /** Returns the targets for one process, or null if it does without. */
    @Nullable
    Targets<Integer> newTargets(Supplier<List<Integer>> listed) {
        return switch (this) {
            case RANDOM -> null;
            case SPREAD -> Targets.spread(listed);
            case IN_ORDER -> Targets.inOrder(listed.get());
        };
    }
}
