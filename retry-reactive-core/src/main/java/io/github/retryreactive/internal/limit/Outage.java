package io.github.retryreactive.internal.limit;

import io.github.retryreactive.internal.Nanos;

/** A time in which nothing succeeds: when to send the next probe, and who should stop waiting. Not thread-safe. */
final class Outage {
    private static final long SECOND = 1_000_000_000L;
    private static final long SHORTEST_GAP = SECOND / 100;
    private static final long LONGEST_GAP = 3 * SECOND;

    /** After this long, a call with a limited number of attempts no longer waits for the service. */
    private static final long PATIENCE = 17 * 60 * SECOND;

    /** If no call has come for this long, nobody knows whether the service was away all that time. */
    private static final long FORGOTTEN_AFTER = 2 * 60 * SECOND;

    private boolean on;
    private long since;
    private long lastFailureAt;
    private long lastProbeAt;
    private long gap;
    private double jitter;

    boolean isOn() {
        return on;
    }

    double probesPerSecond() {
        return (double) SECOND / gap;
    }

    void begin(long now, long firstFailureAt) {
        on = true;
        since = firstFailureAt;
        onProbe(now);
    }

    void end() {
        on = false;
    }

    void onFailure(long now, double draw) {
        lastFailureAt = now;
        jitter = draw - 0.5;
    }

    /** The gaps are a tenth of the outage so far, so waiting for a probe adds about a tenth to any outage. */
    void onProbe(long now) {
        lastProbeAt = now;
        gap = (long) (Math.max(SHORTEST_GAP, Math.min((now - since) / 10, LONGEST_GAP)) * (1 + jitter / 2));
    }

    /** Called when a call finds the line empty. */
    void forgetIfIdle(long now) {
        if (on && now - Math.max(lastFailureAt, lastProbeAt) > FORGOTTEN_AFTER) {
            since = now;
        }
    }

    /** Returns when a call may probe. One that is running out of attempts saves them, so that they outlast the outage. */
    long dueAt(long joinedAt, long deadline, int attemptsLeft, boolean isRetry) {
        if (!on) {
            return 0;
        }
        long horizon = Math.min(Math.min(deadline, since + PATIENCE) - joinedAt, 16 * (joinedAt - since));
        long saved = isRetry && attemptsLeft < Long.SIZE ? Math.max(0, horizon) >> attemptsLeft : 0;
        return Math.max(lastProbeAt + gap, joinedAt + saved);
    }

    /** Returns the time at which a waiting call gives up on the service. */
    long givesUpAt(long now, long joinedAt, long deadline, int attemptsLeft) {
        // Old news proves nothing: the probe that is on its way may well succeed.
        if (!on || now - lastFailureAt > 2 * LONGEST_GAP) {
            return Nanos.UNLIMITED;
        }
        // An outage that has already lasted longer than a call can wait is unlikely to end in time for it.
        if (joinedAt - since > Math.max(deadline - joinedAt, SECOND)) {
            return now;
        }
        return attemptsLeft == Line.UNLIMITED_ATTEMPTS ? Nanos.UNLIMITED : since + PATIENCE;
    }
}
