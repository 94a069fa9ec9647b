package io.github.retryreactive.internal.limit;

import io.github.retryreactive.Pacer;

/** What the service's answers say about when the next attempt may start. Not thread-safe. */
final class Congestion {
    /** The longest that one answer can stop every call for. */
    private static final long LONGEST_PAUSE = 3_600_000_000_000L;

    private static final int FAILURES_IN_AN_OUTAGE = 8;
    private static final double FIRST_RATE = 20;
    private static final double RECOVERY_RATE = 100;

    final Outage outage = new Outage();

    private final Quota quota = new Quota();
    private final LearnedRate refusals = new LearnedRate(FIRST_RATE, new Noise(4, 0.25));
    private final LearnedRate failures = new LearnedRate(RECOVERY_RATE, new Noise(FAILURES_IN_AN_OUTAGE, 1.5));

    private long starts;
    private long pausedUntil;
    private int failuresInARow;
    private long firstFailureAt;
    private boolean newCallFailed;

    /** Returns true if nothing is held back, and a success would change nothing. */
    boolean isQuiet() {
        return refusals.isQuiet() && failures.isQuiet() && !outage.isOn() && !quota.isKnown() && failuresInARow == 0;
    }

    /** Returns true if the pacer is choosing when attempts start. */
    boolean isPacing() {
        return refusals.isOn() || failures.isOn() || outage.isOn();
    }

    /** Returns true if the next attempt will probably be wasted. */
    boolean isProbing() {
        return outage.isOn() || refusals.isBlocked() || failures.isBlocked();
    }

    Pacer.State state(long now) {
        if (now < pausedUntil || quota.isUsedUp(now)) {
            return Pacer.State.PAUSED;
        }
        if (outage.isOn()) {
            return Pacer.State.PROBING;
        }
        return isPacing() ? Pacer.State.PACING : Pacer.State.HEALTHY;
    }

    double perSecond(long now) {
        if (state(now) == Pacer.State.PAUSED) {
            return 0;
        }
        return Math.min(refusals.perSecond(), outage.isOn() ? outage.probesPerSecond() : failures.perSecond());
    }

    /** Returns the time before which no attempt will start, whatever answers come in the meantime. */
    long closedUntil(long now) {
        return Math.max(pausedUntil, quota.isUsedUp(now) ? quota.dueAt(0) : 0);
    }

    long dueAt(long unanswered) {
        long paced = Math.max(refusals.dueAt(), outage.isOn() ? 0 : failures.dueAt());
        return Math.max(paced, Math.max(pausedUntil, quota.dueAt(unanswered)));
    }

    /** Returns the attempt's number, from 1. An attempt that starts while all is quiet is not counted, and has 0. */
    long onStart(long now, boolean othersWait) {
        starts++;
        quota.onStart(now);
        refusals.onStart(now, starts, othersWait);
        failures.onStart(now, starts, othersWait || outage.isOn());
        if (outage.isOn()) {
            outage.onProbe(now);
        }
        return starts;
    }

    void onSuccess(long now, long number, long latency) {
        if (outage.isOn()) {
            outage.end();
            failures.resume(now);
        }
        failuresInARow = 0;
        newCallFailed = false;
        refusals.onSuccess(now, number, latency);
        failures.onSuccess(now, number, latency);
    }

    void onPushback(long now, long number, long latency, long hint) {
        long pause = Math.max(0, Math.min(hint, LONGEST_PAUSE));
        pausedUntil = Math.max(pausedUntil, now + pause);
        if (refusals.isOn()) {
            refusals.onBadAnswer(now, number, latency, pause);
        } else if (refusals.isCongested() || pause > 0) {
            refusals.begin(now, pause);
        }
    }

    void onFailure(long now, long number, long latency, boolean isRetry, double draw) {
        outage.onFailure(now, draw);
        // Retries that fail where the last new call succeeded point to a fault in those calls, not in the service.
        newCallFailed |= !isRetry;
        if (outage.isOn() || !failures.isNews(number) || (!newCallFailed && !failures.isOn())) {
            return;
        }
        if (failuresInARow++ == 0) {
            firstFailureAt = now;
        }
        if (failures.isOn()) {
            failures.onBadAnswer(now, number, latency, 0);
            if (failures.isBlocked() && failuresInARow >= FAILURES_IN_AN_OUTAGE) {
                outage.begin(now, firstFailureAt);
            }
        } else if (failures.isCongested()) {
            failures.begin(now, 0);
            outage.begin(now, firstFailureAt);
        }
    }

    void onQuota(long now, long number, long remaining, long resetsIn) {
        quota.onReport(number, starts, remaining, now + Math.max(0, Math.min(resetsIn, LONGEST_PAUSE)));
    }

    void onNoQuota(long now, long number) {
        quota.onNoReport(now, number);
    }
}
