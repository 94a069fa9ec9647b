package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.Nanos;

/** A time in which nothing succeeds: when to send the next probe, and who should stop waiting. Not thread-safe. */
final class Outage {
    private static final long SECOND = 1_000_000_000L;
    private static final long SHORTEST_GAP = SECOND / 100;
    private static final long LONGEST_GAP = 20 * SECOND;

    /** After this long, a call with a limited number of attempts no longer waits for the service. */
    static final long PATIENCE = 17 * 60 * SECOND;

    /** If no call has come for this long, nobody knows whether the service was away all that time. */
    private static final long FORGOTTEN_AFTER = 2 * 60 * SECOND;

    private boolean on;
    private long since;
    private long lastFailureAt;
    private long lastProbeAt;
    private long lastGap;
    private double jitter;

    boolean isOn() {
        return on;
    }

    double probesPerSecond() {
        return (double) SECOND / Math.max(SHORTEST_GAP, lastGap);
    }

    void begin(long now, long firstFailureAt) {
        on = true;
        since = firstFailureAt;
        lastProbeAt = now;
        lastGap = 0;
    }

    void end() {
        on = false;
    }

    void onFailure(long now, double draw) {
        lastFailureAt = now;
        jitter = draw - 0.5;
    }

    void onProbe(long now) {
        lastGap = now - lastProbeAt;
        lastProbeAt = now;
    }

    /** Called when a call finds the line empty. */
    void forgetIfIdle(long now) {
        if (on && now - Math.max(lastFailureAt, lastProbeAt) > FORGOTTEN_AFTER) {
            since = now;
        }
    }

    /** Returns when a call may probe. One that is running out of attempts saves them, so that they outlast the outage. */
    long dueAt(Turn call) {
        if (!on) {
            return 0;
        }
        long horizon = Math.min(Math.min(call.deadline, since + PATIENCE) - call.since, 16 * (call.since - since));
        long saved = call.isRetry && call.attemptsLeft < Long.SIZE ? Math.max(0, horizon) >> call.attemptsLeft : 0;
        // Gaps of a tenth of the outage so far add about a tenth to its length.
        long gap = Math.max(SHORTEST_GAP, Math.min((lastProbeAt - since) / 10, longestGap(call)));
        return Math.max(lastProbeAt + (long) (gap * (1 + jitter / 2)), call.since + saved);
    }

    /** Returns the time at which a waiting call gives up on the service. */
    long givesUpAt(long now, Turn call) {
        // Old news proves nothing: the probe that is on its way may well succeed.
        if (!on || now - lastFailureAt > 2 * longestGap(call)) {
            return Nanos.UNLIMITED;
        }
        // An outage that has already lasted longer than a call can wait is unlikely to end in time for it.
        if (call.since - since > Math.max(call.patience(), SECOND)) {
            return now;
        }
        return call.mayGiveUp() ? since + PATIENCE : Nanos.UNLIMITED;
    }

    private static long longestGap(Turn call) {
        return Math.min(call.longestGap(), LONGEST_GAP);
    }
}
