package io.github.retryreactive.internal.pacer;

/**
 * The learned limit on starts per second, which spaces them evenly. As in TCP's CUBIC, it begins in slow start, in
 * which it doubles in each round trip. After a cut it returns slowly to the rate that was refused, and then speeds up
 * to find the new limit. The refused rate is at most what callers used, or twice that if the refusal cost a pause.
 *
 * <p>The pace does not age, because bursts of calls would then meet a rate limit afresh each time. Not thread-safe.
 */
final class Pace {
    static final double FIRST = 100;

    /** A limit is idle, and stops growing, once it is this many times what callers use. */
    static final double IDLE = 4;

    /** The way back from a cut takes this many successes, so a steady limit refuses about three attempts in a hundred. */
    private static final double SUCCESSES_TO_RETURN = 35;

    private static final double ACCELERATION = 10;
    private static final double STEEPEST_RISE = 1.02;
    private static final double DEEPEST_CUT = 0.25;

    /** Timers run late. An attempt may make up this much of it, or no pace above 1,000 a second could be kept. */
    private static final long TIMER_SLACK = 2_000_000;

    double perSecond;
    long roundTrip;

    private long slot;
    private double usedGap;
    private double refused = Double.POSITIVE_INFINITY;
    private double share = 1;
    private double timeToReturn = 1;
    private long grownAt;

    /** Minus one at a cut, and zero when the pace is back at the refused rate. */
    private double progress;

    Pace(long now, double perSecond) {
        this.perSecond = perSecond;
        slot = now;
        usedGap = (double) gap();
    }

    long gap() {
        return (long) (1e9 / perSecond);
    }

    long dueAt() {
        return slot + gap();
    }

    /** Returns zero at a cut, and one or more once the pace is back at the refused rate. */
    double wayBack() {
        return 1 + progress;
    }

    boolean isIdle() {
        return usedGap >= IDLE * gap();
    }

    /** Returns true if this many attempts start within half of a round trip. */
    boolean bunches(int attempts) {
        return 2 * gap() * attempts < roundTrip;
    }

    /** Takes in a start, and the time since the one before it; or a negative time if a pause came between the two. */
    void onStart(long now, long sinceLast) {
        usedGap += sinceLast < 0 ? 0 : (Math.min((double) sinceLast, 2 * IDLE * gap()) - usedGap) / 16;
        slot = slotOf(now, dueAt());
    }

    /** Returns the time from which the gap after a start counts: when it was due, unless that is too long ago or yet to come. */
    static long slotOf(long now, long dueAt) {
        return Math.max(Math.min(dueAt, now), now - TIMER_SLACK);
    }

    /** A success adds at most one attempt in flight, so that the pace cannot outrun slow answers. */
    void onSuccess(long now, long latency) {
        roundTrip = latency;
        if (!isIdle()) {
            progress += Math.min(1 / SUCCESSES_TO_RETURN, Math.max(0, now - grownAt) / timeToReturn);
            grownAt = Math.max(now, grownAt);
            double curve = progress < 0 ? Math.pow(share, -progress) : Math.exp(ACCELERATION * progress * progress);
            double steepest = perSecond * (Double.isInfinite(refused) ? 2 : STEEPEST_RISE);
            perSecond = Math.min(Math.min(refused * curve, steepest), perSecond + 1e9 / Math.max(1, latency));
        }
    }

    void slowStart() {
        refused = Double.POSITIVE_INFINITY;
    }

    /**
     * Cuts a third of the way to the delivered rate, on a log scale. That rate is too low if pauses wasted time. The time to
     * return is zero unless the refusal cost a pause.
     */
    void cut(double delivered, long pausedUntil, long timeToReturn) {
        // The average of the gaps lags, and a cut that is kept for many pauses is costly if it starts too low.
        refused = Math.min(perSecond, (timeToReturn > 0 ? 2e9 : 1e9) / usedGap);
        share = Math.max(DEEPEST_CUT, Math.min(1, Math.cbrt(delivered / refused)));
        perSecond = Math.max(refused * share, 1e9 / Failure.LONGEST_PAUSE);
        progress = -1;
        grownAt = pausedUntil;
        this.timeToReturn = 1 + share * timeToReturn; // A deep cut is a rough guess, and costly to keep.
    }
}
