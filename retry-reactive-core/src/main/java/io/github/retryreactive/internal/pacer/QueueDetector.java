package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.Nanos;

/**
 * Sees a queue at the service before attempts time out in it. As in CoDel, a queue shows in that every answer is slow,
 * however much their times vary. Times are kept as shares of the timeout, so that policies can share a pacer.
 *
 * <p>Successes report without the line's lock. A race may lose one of them, which does not change the picture.
 */
final class QueueDetector {
    /** An answer is slow if it takes this share of its timeout, and this many times as long as answers used to. */
    private static final float LATE = 1 / 3f;

    private static final float SLOWER = 1.5f;
    private static final int RUN = 16;
    private static final float SMOOTHING = 1 / 32f;

    /** The HTTP client's timeout, which shows only when an attempt runs into it. */
    volatile long seenTimeout = Nanos.UNLIMITED;

    private float latest;
    private float mean = 1;
    private float lowestMean = 1;
    private int slowInARow;

    void onAnswer(long latency, long ownTimeout) {
        if (latency > seenTimeout) {
            seenTimeout = Nanos.UNLIMITED; // That was another timeout, such as the one for connecting.
        }
        long timeout = Math.min(seenTimeout, ownTimeout);
        float share = timeout == Nanos.UNLIMITED ? 0 : (float) latency / timeout;
        // Nearly every answer of a healthy service ends here, without a write that threads would compete for.
        if (isQuick() && 2 * share < LATE && (timeout == Nanos.UNLIMITED || SLOWER * lowestMean < LATE)) {
            return;
        }
        latest = share;
        mean += SMOOTHING * (share - mean);
        lowestMean = Math.min(lowestMean, mean);
        slowInARow = isLate() && share > SLOWER * lowestMean ? slowInARow + 1 : 0;
    }

    /** Returns true if the latest answer came close enough to its timeout that a queue would explain a timeout. */
    boolean isLate() {
        return latest > LATE;
    }

    boolean isQuick() {
        return 2 * latest < LATE;
    }

    boolean isSlow() {
        return slowInARow > 0;
    }

    boolean seesQueue() {
        return slowInARow >= RUN;
    }

    /** Takes the present time for the usual one. If a queue caused it, the cut brings it down again. */
    void onCut() {
        mean = latest;
        lowestMean = latest;
        slowInARow = 0;
    }
}
