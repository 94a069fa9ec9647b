package io.github.retryreactive.internal.pacer;

/**
 * How many attempts a second the service accepts, measured from one cut of the pace to the next, as in TCP Westwood.
 *
 * <p>If cuts take the pace far below the best throughput, the failures do not come from load, and the pacer undoes the
 * cuts. Other processes that take our share look the same, and a wrong undo pushes them into one of their own. So the
 * more refusals the {@link NoiseFilter} would let through, the deeper the fall must be: to a half for hints, 40% for
 * 429s and 10% for other failures.
 *
 * <p>Not thread-safe.
 */
final class Throughput {
    /** The weight that earlier measurements keep. One alone may span only a part of the service's window. */
    private static final double FADE = 0.8;

    private static final double FEWEST_PAUSES = 3;
    private static final double MOST_PAUSES = 20;
    private static final double STEADY = 0.02;

    private static final double COLLAPSE_BY_HINTS = 0.5;
    private static final double COLLAPSE_BY_429S = 0.4;
    private static final double COLLAPSE_BY_FAULTS = 0.1;

    private final long earlierStarts;

    /** Starts less failures, since the last measurement. */
    private long accepted;

    /** The successes of attempts that were in flight when pacing began. */
    private long burst;

    private long roundTrip = 1;
    private long since;
    private double best;
    private double pastAccepted;
    private double pastTime;
    private double latest;
    private double pauses = MOST_PAUSES;

    Throughput(long now, long earlierStarts) {
        this.earlierStarts = earlierStarts;
        since = now;
    }

    void onStart() {
        accepted++;
    }

    void onSuccess(long number, long latency) {
        burst += number > earlierStarts ? 0 : 1;
        roundTrip = Math.max(1, latency);
    }

    /** Takes back an attempt that was counted. Earlier 429s count too, or a limit's first allowance would pass for its rate. */
    void onFailure(long number, Failure failure) {
        accepted -= number > earlierStarts || failure.kind == Failure.Kind.RATE_LIMIT ? 1 : 0;
    }

    /**
     * Returns true if cuts have gone so far below the best throughput that such failures are probably noise. Other clients
     * may also have taken our share, so it takes a deeper fall where a wrong guess lets more refusals through.
     */
    boolean hasCollapsed(double pace, Failure failure) {
        // Scattered faults look like a run if they come sooner than the successes beside them, so those count too.
        return failure.isPushback()
                ? pace < best * (failure.pause > 0 ? COLLAPSE_BY_HINTS : COLLAPSE_BY_429S)
                : pace < Math.max(best, burst * 1e9 / roundTrip) * COLLAPSE_BY_FAULTS;
    }

    /** Ends a measurement, and returns the rate that the service has shown that it can deliver. */
    double measure(long now) {
        double rate = Math.max(0, accepted) * 1e9 / (1 + now - since);
        pastAccepted = FADE * pastAccepted + Math.max(0, accepted);
        pastTime = FADE * pastTime + (now - since);
        double mean = pastAccepted * 1e9 / (1 + pastTime);
        boolean isSteady = Math.abs(rate - latest) < STEADY * rate;
        pauses = isSteady ? Math.max(FEWEST_PAUSES, pauses / 2) : Math.min(MOST_PAUSES, 2 * pauses);
        best = Math.max(best, mean);
        latest = rate;
        since = now;
        accepted = 0;
        return Math.max(rate, mean);
    }

    /**
     * Returns how long to stay below a limit whose refusals cost this pause. A token bucket saves up during a pause, so its
     * throughput is steady and a test is free. Any other limit wastes the pause, and is tested seldom.
     */
    long timeToReturn(long pause) {
        return (long) (pauses * pause);
    }
}
