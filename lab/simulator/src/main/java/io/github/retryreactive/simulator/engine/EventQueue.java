package io.github.retryreactive.simulator.engine;

import java.time.Duration;
import java.util.Arrays;

/**
 * Virtual time. Events at the same instant run in an order that is arbitrary, but the same in every run.
 *
 * <p>A four-way heap with its times in a {@code long[]}: a {@code PriorityQueue} would miss the cache at every
 * comparison once a million clients wait.
 */
public final class EventQueue {
    private static final int WAYS = 4;
    private static final long END_OF_TIME = Duration.ofDays(36_500).toNanos();

    private long[] times = new long[64];
    private Runnable[] events = new Runnable[64];
    private int size;
    private long now;

    /** Nanoseconds since the run began. */
    public long now() {
        return now;
    }

    public void after(long delay, Runnable event) {
        if (delay > END_OF_TIME - now) {
            throw new NoConvergenceException("calls were still waiting after 100 simulated years");
        }
        if (size == times.length) {
            times = Arrays.copyOf(times, size * 2);
            events = Arrays.copyOf(events, size * 2);
        }
        long time = now + delay;
        int hole = size++;
        while (hole > 0 && times[(hole - 1) / WAYS] > time) {
            hole = fill(hole, (hole - 1) / WAYS);
        }
        times[hole] = time;
        events[hole] = event;
    }

    /** Runs events, and those that they add, until none is left. */
    public void drain() {
        while (size > 0) {
            now = times[0];
            Runnable event = events[0];
            removeFirst();
            event.run();
        }
    }

    /** Drops all events that are yet to run. */
    public void clear() {
        size = 0;
    }

    private void removeFirst() {
        int last = --size;
        int hole = 0;
        for (int first = 1; first < size; first = hole * WAYS + 1) {
            int earliest = first;
            for (int child = first + 1; child < Math.min(first + WAYS, size); child++) {
                earliest = times[child] < times[earliest] ? child : earliest;
            }
            if (times[earliest] >= times[last]) {
                break;
            }
            hole = fill(hole, earliest);
        }
        fill(hole, last);
    }

    private int fill(int hole, int from) {
        times[hole] = times[from];
        events[hole] = events[from];
        return from;
    }
}
