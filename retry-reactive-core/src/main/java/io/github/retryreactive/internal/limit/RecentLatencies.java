package io.github.retryreactive.internal.limit;

import io.github.retryreactive.internal.Nanos;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Finds the time that only a given share of recent answers took longer than. Times are nanoseconds.
 *
 * <p>The latest latencies are kept as they are, in a ring, so the result is exact at any scale. "Recent" means the last
 * few seconds, or longer if there are too few answers in those to tell which are slow. Nothing is locked: a reader may
 * see the old content of a slot that is being written, which is one sample among many.
 */
final class RecentLatencies {
    private static final int CAPACITY = 1024;
    private static final long WINDOW = 3_000_000_000L;
    private static final long REFRESH_EVERY = 100_000_000;

    /** The window is stretched until it is likely to hold this many slow answers. */
    private static final int FEWEST_SLOW = 5;

    private final double slowShare;
    private final AtomicLongArray latencies = new AtomicLongArray(CAPACITY);
    private final AtomicLongArray times = new AtomicLongArray(CAPACITY);
    private final AtomicLong added = new AtomicLong();

    /** How many latencies had been added at the last refresh. The thread that advances it does the next one. */
    private final AtomicLong considered = new AtomicLong();

    private volatile long refreshedAt;
    private volatile long threshold = HedgeTiming.NEVER;

    RecentLatencies(double slowShare) {
        this.slowShare = slowShare;
    }

    void add(long now, long latency) {
        int slot = slotOf(added.getAndIncrement());
        latencies.lazySet(slot, latency);
        times.lazySet(slot, now);
    }

    /** Returns the time, or {@link HedgeTiming#NEVER} while there are too few answers. */
    long threshold(long now) {
        long before = considered.get();
        long count = added.get();
        if (count > before && isDue(now, before, count) && considered.compareAndSet(before, count)) {
            refreshedAt = now;
            threshold = compute(count);
        }
        return threshold;
    }

    long latestThreshold() {
        return threshold;
    }

    /** Sorting is costly, so it waits until time has passed or the ring has much that is new. */
    private boolean isDue(long now, long before, long count) {
        if (count < CAPACITY && slowAmong(count) == 0) {
            return false;
        }
        return count - before >= Math.min(before, CAPACITY) || Math.abs(now - refreshedAt) >= REFRESH_EVERY;
    }

    private long compute(long count) {
        long[] recent = new long[(int) Math.min(count, CAPACITY)];
        long newest = times.get(slotOf(count - 1));
        int size = 0;
        while (size < recent.length) {
            int slot = slotOf(count - 1 - size);
            if (slowAmong(size) >= FEWEST_SLOW && Math.abs(newest - times.get(slot)) > WINDOW) {
                break;
            }
            recent[size++] = latencies.get(slot);
        }
        Arrays.sort(recent, 0, size);
        // Just above it, so that a service whose answers all take the same time is not hedged.
        return Nanos.plus(recent[size - Math.max(1, slowAmong(size))], 1);
    }

    /** A new answer is slower than the k-th slowest of n with a chance of k / (n + 1). Returns the k for the share. */
    private int slowAmong(long samples) {
        return (int) (slowShare * (samples + 1));
    }

    private static int slotOf(long index) {
        return (int) (index % CAPACITY);
    }
}
