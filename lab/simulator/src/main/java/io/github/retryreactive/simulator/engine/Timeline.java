package io.github.retryreactive.simulator.engine;

import java.time.Duration;
import java.util.Arrays;

/** Requests and successful calls over time. Its buckets widen rather than let a long run fill the heap. */
public final class Timeline {
    private static final int MOST_BUCKETS = 1 << 16;

    private long width;
    private long[] requests = new long[64];
    private long[] successes = new long[64];
    private int size;

    public Timeline(Duration bucket) {
        this.width = bucket.toNanos();
    }

    public void addRequest(long time) {
        int bucket = bucketAt(time);
        requests[bucket]++;
    }

    public void addSuccess(long time) {
        int bucket = bucketAt(time);
        successes[bucket]++;
    }

    /** Lengthens the timeline to hold this time, even if nothing happens then. */
    public void extendTo(long time) {
        size = Math.max(size, bucketAt(time) + 1);
    }

    public int size() {
        return size;
    }

    public double startSeconds(int bucket) {
        return bucket * width / 1e9;
    }

    public double requestsPerSecond(int bucket) {
        return requests[bucket] * 1e9 / width;
    }

    public double successesPerSecond(int bucket) {
        return successes[bucket] * 1e9 / width;
    }

    private int bucketAt(long time) {
        while (time / width >= MOST_BUCKETS) {
            requests = merged(requests);
            successes = merged(successes);
            size = (size + 1) / 2;
            width *= 2;
        }
        int bucket = (int) (time / width);
        if (bucket >= requests.length) {
            requests = Arrays.copyOf(requests, 2 * bucket);
            successes = Arrays.copyOf(successes, 2 * bucket);
        }
        size = Math.max(size, bucket + 1);
        return bucket;
    }

    private static long[] merged(long[] counts) {
        long[] pairs = new long[counts.length];
        for (int i = 0; i < counts.length; i++) {
            pairs[i / 2] += counts[i];
        }
        return pairs;
    }
}
