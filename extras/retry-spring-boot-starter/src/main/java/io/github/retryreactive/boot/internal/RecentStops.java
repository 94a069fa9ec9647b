package io.github.retryreactive.boot.internal;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.internal.log.SilentListener;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongSupplier;

/** Counts one policy's stops by reason, in a ring of buckets. A stop is forgotten up to one bucket early. Thread-safe. */
final class RecentStops implements SilentListener {
    static final Duration WINDOW = Duration.ofMinutes(5);

    private static final int BUCKETS = 30;
    private static final long BUCKET_NANOS = WINDOW.toNanos() / BUCKETS;
    private static final StopReason[] REASONS = StopReason.values();

    private final LongSupplier nanoTime;
    private final long origin;
    private final long[][] counts = new long[BUCKETS][REASONS.length];

    /** The number of the current bucket, counted from the origin. */
    private long newest;

    RecentStops(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        this.origin = nanoTime.getAsLong();
    }

    @Override
    public void onEvent(RetryEvent event) {
        event.stopReason().ifPresent(this::count);
    }

    @SuppressWarnings("EnumOrdinal") // The counts never leave this process.
    private synchronized void count(StopReason reason) {
        dropOldBuckets();
        counts[(int) (newest % BUCKETS)][reason.ordinal()]++;
    }

    /** Returns the counts that are not zero. */
    synchronized Map<String, Long> byReason() {
        dropOldBuckets();
        Map<String, Long> totals = new TreeMap<>();
        for (long[] bucket : counts) {
            for (int reason = 0; reason < REASONS.length; reason++) {
                if (bucket[reason] > 0) {
                    totals.merge(Names.dashed(REASONS[reason].name()), bucket[reason], Long::sum);
                }
            }
        }
        return totals;
    }

    private void dropOldBuckets() {
        long now = (nanoTime.getAsLong() - origin) / BUCKET_NANOS;
        for (long bucket = Math.max(newest, now - BUCKETS) + 1; bucket <= now; bucket++) {
            Arrays.fill(counts[(int) (bucket % BUCKETS)], 0);
        }
        newest = Math.max(newest, now);
    }
}
