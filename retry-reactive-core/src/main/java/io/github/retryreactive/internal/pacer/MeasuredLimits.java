package io.github.retryreactive.internal.pacer;

/**
 * The learned limits that a {@link Share} gets its part of. A share cannot take a part of the current pace or
 * window, because they keep rising until the service refuses. A limit shows only when it is used up. So, as in BBR, short times
 * of measuring, in which shares may use all of it, alternate with long times in which the result holds. Not thread-safe.
 */
final class MeasuredLimits {
    /** After a shorter round, the cuts are still on their way down to the limit. */
    private static final int SHORTEST_ROUND = 16;

    /** The first round uses what the service had saved up, so only the second shows the limit. */
    private static final int ROUNDS_TO_MEASURE = 2;

    /** In a shorter round, one pause can hide what the service is able to do. */
    private static final long SHORTEST_TIME_FOR_MEAN = 5_000_000_000L;

    private static final int ROUNDS_TO_HOLD = 30;
    private static final long LONGEST_HOLD = 1_800_000_000_000L;

    private double perSecond;
    private double inFlight;
    private long heldUntil;
    private long roundBeganAt;
    private int rounds;
    private boolean neverIdle;

    MeasuredLimits(long now) {
        roundBeganAt = now;
    }

    void onStart(boolean othersAreOpen) {
        neverIdle &= othersAreOpen;
    }

    /** Takes in a cut, and the limits after it. A cut that ends a long round while a result holds shows that the result is out of date. */
    void onRoundEnd(long now, long starts, double pace, double window) {
        heldUntil = starts >= SHORTEST_ROUND ? 0 : heldUntil;
        if (starts >= SHORTEST_ROUND && ++rounds == ROUNDS_TO_MEASURE) {
            rounds = 0;
            // A limit by the minute allows any pace until it is used up, so only the round's mean shows it.
            boolean showsMean = neverIdle && now - roundBeganAt >= SHORTEST_TIME_FOR_MEAN;
            perSecond = showsMean ? Math.min(pace, 1e9 * starts / (1 + now - roundBeganAt)) : pace;
            inFlight = window;
            heldUntil = now + ROUNDS_TO_HOLD * Math.min(now - roundBeganAt, LONGEST_HOLD / ROUNDS_TO_HOLD);
        }
        roundBeganAt = now;
        neverIdle = true;
    }

    /** Returns when a share may start another attempt, given its own last start and attempts in flight. */
    long dueAt(long now, double fraction, long sharesLastStart, int sharesInFlight) {
        boolean hasRoom = sharesInFlight == 0 || sharesInFlight + 1 <= fraction * inFlight;
        return hasRoom ? Math.min(heldUntil, sharesLastStart + gap(now, fraction)) : heldUntil;
    }

    /** Returns the time between a share's starts. */
    long gap(long now, double fraction) {
        return now < heldUntil ? (long) Math.min(1e9 / (fraction * perSecond), LONGEST_HOLD) : 0;
    }
}
