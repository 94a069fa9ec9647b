package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.internal.Nanos;

/**
 * What the service's answers say about when the next attempt may start. A 429 or a hint is a <em>refusal</em>, and any
 * other fault of the service is a <em>failure</em>. Each kind has its own pace, so that background failures do not slow a
 * client that is under a rate limit. Not thread-safe.
 */
final class Congestion {
    private static final int REFUSALS_IN_A_RUN = 4;
    private static final int FAILURES_IN_A_RUN = 8;

    /** A success makes up for this many refusals, so that up to about a fifth of all answers can be stray ones. */
    private static final double REFUSAL_PAYMENT = 0.25;
    /** Failures must be over three fifths of all answers. Below that, retries and the budget deal with them. */
    private static final double FAILURE_PAYMENT = 1.5;

    private final Outage outage = new Outage();
    private final RequestedWaits pauses = new RequestedWaits();
    private final Quota quota = new Quota();
    private final LearnedRate refusals = new LearnedRate(new Noise(REFUSALS_IN_A_RUN, REFUSAL_PAYMENT));
    private final LearnedRate failures = new LearnedRate(new Noise(FAILURES_IN_A_RUN, FAILURE_PAYMENT));

    private long starts;
    private int failuresInARow;
    private long firstFailureAt;
    private boolean newCallFailed;

    /** Returns true if nothing is held back, and a success would change nothing. */
    boolean isQuiet(long now) {
        return refusals.isQuiet()
                && failures.isQuiet()
                && !outage.isOn()
                && !quota.isKnown()
                && pauses.isQuiet(now)
                && failuresInARow == 0;
    }

    /** Returns true if the pacer is choosing when attempts start. */
    boolean isPacing() {
        return refusals.isOn() || failures.isOn() || outage.isOn();
    }

    /** Returns true if the next attempt will probably be wasted. */
    boolean isProbing() {
        return outage.isOn() || refusals.isClosed() || failures.isClosed();
    }

    Pacer.State state(long now) {
        if (now < pauses.until() || quota.isUsedUp(now)) {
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

    /** Called when a call finds the line empty. */
    void onIdle(long now) {
        outage.forgetIfIdle(now);
    }

    /** Returns when the call may start, if it is next and nothing changes. */
    long dueAt(long now, Turn call, long unanswered) {
        if (call.isRetry && call.mayGiveUp() && pauses.isHopeless(now)) {
            return Nanos.UNLIMITED;
        }
        long failing = outage.isOn() ? outage.dueAt(call) : failures.dueAt(call.longestGap());
        long refusing = Math.max(pauses.until(), refusals.dueAt(call.longestGap()));
        return Math.max(Math.max(failing, refusing), quota.dueAt(unanswered));
    }

    /** Returns when a call that cannot start should stop waiting, if that is before its deadline. */
    long givesUpAt(long now, Turn call) {
        long shutUntil = Math.max(pauses.until(), quota.isUsedUp(now) ? quota.dueAt(0) : 0);
        boolean stillShut = call.isRetry || now < Math.max(shutUntil, refusals.testDueAt());
        if (shutUntil >= call.deadline || (call.mayGiveUp() && pauses.isHopeless(now) && stillShut)) {
            return now;
        }
        return outage.givesUpAt(now, call);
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
        pauses.onSuccess();
        failuresInARow = 0;
        newCallFailed = false;
        refusals.onSuccess(now, number, latency);
        failures.onSuccess(now, number, latency);
    }

    void onPushback(long now, long number, long latency, long hint, boolean isRateLimit) {
        long pause = Math.max(0, Math.min(hint, RequestedWaits.LONGEST));
        pauses.onPushback(now, pause, isRateLimit);
        if (refusals.isOn()) {
            refusals.onBadAnswer(now, number, latency, pause);
        } else if (refusals.isCongested() || pause > 0) {
            refusals.begin(now, pause, pause == 0);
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
            if (failures.isClosed() && failuresInARow >= FAILURES_IN_A_RUN) {
                outage.begin(now, firstFailureAt);
            }
        } else if (failures.isCongested()) {
            failures.begin(now, 0, false);
            outage.begin(now, firstFailureAt);
        }
    }

    void onQuota(long now, long number, long remaining, long resetsIn) {
        quota.onReport(number, starts, remaining, now + Math.max(0, Math.min(resetsIn, RequestedWaits.LONGEST)));
    }

    void onNoQuota(long now, long number) {
        quota.onNoReport(now, number);
    }
}
