package io.github.retryreactive.simulator.engine;

import io.github.retryreactive.RetryPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;

/** The policies of a contender's client processes. Not thread-safe. */
public final class Fleet {
    private final List<List<RetryPolicy>> processes = new ArrayList<>();

    public Fleet(Contender contender, int size, DoubleSupplier jitter) {
        processes.add(newProcess(contender, jitter));
        RetryPolicy sample = processes.get(0).get(0);
        // Without a budget, a gate or a pacer a policy has no state, so one can stand for all.
        boolean hasState = sample.budget().isPresent()
                || sample.gate().isPresent()
                || sample.pacer().isPresent();
        while (hasState && processes.size() < size) {
            processes.add(newProcess(contender, jitter));
        }
    }

    /** A process's policies, outermost layer first. */
    public List<RetryPolicy> layersOf(int process) {
        return processes.get(process % processes.size());
    }

    private static List<RetryPolicy> newProcess(Contender contender, DoubleSupplier jitter) {
        return Stream.generate(() -> contender.recipe().get().random(jitter).build())
                .limit(contender.layers())
                .toList();
    }
}
