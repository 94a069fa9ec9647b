package io.github.retryreactive.simulator.overload;

import io.github.retryreactive.simulator.engine.EventQueue;
import io.github.retryreactive.simulator.engine.Luck;
import io.github.retryreactive.simulator.engine.Run;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Random;
import java.util.function.IntConsumer;

/** A pool of workers behind a queue. It works on a request even if its caller has left, which makes a storm last. */
final class Server {
    static final int OK = 200;

    private static final long REFUSAL_TIME = 5_000_000;

    private final Capacity capacity;
    private final EventQueue events;
    private final Random luck;
    private final Queue<IntConsumer> queue = new ArrayDeque<>();
    private int busy;

    Server(Capacity capacity, Run run) {
        this.capacity = capacity;
        this.events = run.events();
        this.luck = run.world();
    }

    /** Takes a request, and tells the caller its status if it is ever answered. */
    void take(IntConsumer caller) {
        if (luck.nextDouble() < capacity.drops()) {
            return;
        }
        if (busy < workers() || queue.size() < capacity.queue()) {
            queue.add(caller);
            fillWorkers();
            return;
        }
        switch (capacity.excess()) {
            case STATUS_503 -> events.after(REFUSAL_TIME, () -> caller.accept(503));
            case STATUS_429 -> events.after(REFUSAL_TIME, () -> caller.accept(429));
            case LATE_503 -> work(caller);
            case NEVER_ANSWERED -> {}
        }
    }

    private void fillWorkers() {
        while (busy < workers() && !queue.isEmpty()) {
            work(queue.remove());
        }
    }

    private void work(IntConsumer caller) {
        busy++;
        double slowdown = 1 + capacity.thrashing() * queue.size() / workers();
        double seconds = slowdown * Luck.work(luck, capacity.median());
        events.after((long) (seconds * 1e9), () -> {
            boolean crowded = capacity.excess() == Capacity.Excess.LATE_503 && busy > workers();
            busy--;
            fillWorkers();
            caller.accept(crowded ? 503 : OK);
        });
    }

    private int workers() {
        return capacity.workersAt(events.now() / 1e9);
    }
}
