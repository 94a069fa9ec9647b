package io.github.retryreactive.internal.pacer;

/**
 * The learned limits that a {@link Share} gets its part of. The pace and the window would not do, since they rise until the
 * service refuses, and a part of them would rise with them. A limit shows only when it is used up. So, as in BBR, short times
 * of measuring, in which shares may use all of it, alternate with long times in which the result holds. Not thread-safe.
 */
final class MeasuredLimits {
    /** After a shorter round, the cuts are still on their way down to the limit. */
    private static final int SHORTEST_ROUND = 16;

    /** The first round uses what the service had saved up, so only the second shows the limit. */
    private static final int ROUNDS_TO_MEASURE = 2;

    private static final int ROUNDS_TO_HOLD = 30;
    private static final long LONGEST_HOLD = 1_800_000_000_000L;

    private double perSecond;
    private double inFlight;
    private long heldUntil;
    private long roundBeganAt;
    private int rounds;

    /** Takes in a cut, and the limits after it. A cut while a result holds shows that the result is out of date. */
    void onRoundEnd(long now, long starts, double pace, double window) {
        heldUntil = 0;
        if (starts >= SHORTEST_ROUND && ++rounds == ROUNDS_TO_MEASURE) {
            rounds = 0;
            perSecond = pace;
            inFlight = window;
            heldUntil = now + ROUNDS_TO_HOLD * Math.min(now - roundBeganAt, LONGEST_HOLD / ROUNDS_TO_HOLD);
        }
        roundBeganAt = now;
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
