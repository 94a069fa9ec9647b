package io.github.retryreactive;

import io.github.retryreactive.Diagnosis.Blame;
import io.github.retryreactive.Diagnosis.Trait;
import io.github.retryreactive.internal.Fatal;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.log.Log;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.routing.Tried;
import io.github.retryreactive.internal.routing.Visit;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One call's way across its {@link Targets}: where it has been, and whether its next attempt is a failover. A
 * <em>failover</em> is a retry on a target that is well and untried. It has no backoff, and is paid for only if it fails.
 */
final class Route {
    /** In an outage, a call with many attempts and many targets would otherwise use them all up at once. */
    private static final int MOST_FAILOVERS = 3;

    /** The attempt that an event is about, unless it is a success. */
    @Nullable
    Visit latest;

    /** Null until a target has failed the call or been slow. Until then, each attempt is placed as a new call's is. */
    @Nullable
    Tried tried;

    /** The attempt whose failure is being decided on, if that was its target's fault. */
    private @Nullable Visit faulty;

    /** Whether that failure says nothing about the service as a whole, so that the gate and the pacer skip it. */
    boolean isOneTargetsTrouble;

    /** When that failure came. Every rule for it uses this one reading of the clock. */
    private long failedAt;

    private int failovers;
    private boolean nextIsFailover;
    private @Nullable Visit failover;

    void onStart(Visit visit, boolean isHedge) {
        latest = visit;
        if (!isHedge) {
            failover = nextIsFailover ? visit : null;
            nextIsFailover = false;
        }
    }

    /** Keeps a hedge away from the slow attempt's target. */
    void onSlow(Visit visit, long now) {
        tried().add(visit, now, 0);
    }

    /**
     * Tells a target about its failed attempt.
     *
     * @param lasted whether it was a stream that had been healthy for long. All its clients lose it together, so they back off
     * @param budget what a retry of this failure is paid from, if anything
     */
    void onFailure(
            AttemptRecord attempt, FailedAttempt failed, boolean lasted, @Nullable RetryBudget budget, long now) {
        Visit visit = Objects.requireNonNull(attempt.visit());
        CallContext call = attempt.call;
        latest = visit;
        faulty = null;
        failedAt = now;
        isOneTargetsTrouble = false;
        Diagnosis failure = failed.diagnosis;
        if (failed.wasCutShort()) {
            visit.onCutShort(now, null);
        } else if (visit.counts() && !lasted && isTargetsFault(failure)) {
            faulty = visit;
            visit.onFault(now, failure.is(Trait.RATE_LIMIT));
            visit.pause(now, failed.pause());
            RetryHint hint = failed.hint();
            tried().add(visit, now, hint == null ? 0 : Nanos.of(hint.wait));
            if (failure.is(Trait.LASTING_AT_TARGET)) {
                tried().ruleOut(visit);
            }
            boolean wasPaced = Objects.requireNonNull(attempt.admission).wasPaced();
            isOneTargetsTrouble = visit.isAloneInTrouble(wasPaced, now);
            if (!isOneTargetsTrouble && !failure.is(Trait.RATE_LIMIT)) {
                visit.set.onCommonTrouble(now);
            }
            if (visit == failover) {
                visit.set.onFailedFailover(budget == null || wasPaced || pay(budget, call));
            }
        } else if (failure.blame == Blame.REQUEST || failure.blame == Blame.EXCUSED) {
            visit.onHealthyReply(call);
        }
    }

    private static boolean pay(RetryBudget budget, CallContext call) {
        try {
            return budget.onFailure(call) && budget.tryRetry(call);
        } catch (Throwable error) {
            Fatal.rethrow(error);
            Log.ignored("A retry budget that was asked to pay for a failover", error);
            return false;
        }
    }

    /** Tells a target that its attempt was cancelled. Takes whether a hedge has started beside it. */
    void onAbandoned(AttemptRecord attempt, boolean wasHedged, boolean mayStaySilent, long now) {
        Visit visit = Objects.requireNonNull(attempt.visit());
        if (usedUpOuterTimeout(attempt, now)) {
            visit.onFault(now, false);
        } else if (!mayStaySilent) {
            visit.onCutShort(now, wasHedged ? latest : null);
        }
        latest = visit;
    }

    /** An outer layer's timeout is the target's fault if this attempt took most of it, and no caller's deadline shortened it. */
    private static boolean usedUpOuterTimeout(AttemptRecord attempt, long now) {
        AttemptRecord outer = attempt.nearest(AttemptRecord.class, at -> at != attempt && at.isTimedOut());
        return outer != null
                && !outer.cutByCaller
                && !attempt.hasDelivered()
                && now - attempt.startedAt > attempt.startedAt - outer.startedAt;
    }

    void onStop() {
        if (faulty != null) {
            faulty.onCallLost();
        }
    }

    /** An inner breaker or a full pool that belongs to one target fails fast, and must not attract traffic either. */
    private static boolean isTargetsFault(Diagnosis failure) {
        return failure.blame == Blame.SERVICE
                || (failure.blame == Blame.LOCAL && (failure.is(Trait.REJECTED_INSIDE) || !failure.is(Trait.ABORTED)));
    }

    /** Returns how many targets the last failure stands for. */
    int failingTargets() {
        return faulty == null ? 1 : faulty.set.countIfAllFail();
    }

    /** Returns how long no target at all should be called, given what the last failure asked for. */
    long pauseOfAll(long asked) {
        return faulty == null ? asked : Math.min(asked, faulty.set.shortestPause(null, failedAt));
    }

    /** Returns true if a target is left after the last one has been ruled out. */
    boolean hasTargetLeft() {
        return faulty != null && faulty.set.hasTargetLeft(tried());
    }

    /** Decides whether a retry of the last failure is a failover. Takes whether that attempt had delivered an item. */
    boolean plansFailover(boolean delivered) {
        // An item can count afresh, so a stream that keeps breaking after one would otherwise never back off.
        boolean keepsBreaking = delivered && faulty == failover;
        nextIsFailover = faulty != null
                && !keepsBreaking
                && failovers < MOST_FAILOVERS
                && faulty.set.hasWellTarget(tried(), failedAt);
        failovers += nextIsFailover ? 1 : 0;
        return nextIsFailover;
    }

    /** Returns what the targets together ask of a retry: the wait until one is free, in place of the last one's hint. */
    @Nullable
    RetryHint hintOfAll(@Nullable RetryHint last) {
        if (faulty == null) {
            return last;
        }
        long wait = nextIsFailover ? 0 : faulty.set.shortestPause(tried, failedAt);
        if (last != null && Nanos.of(last.wait) == wait) {
            return last;
        }
        return wait == 0 ? null : RetryHint.after(Duration.ofNanos(wait));
    }

    /** Counts afresh, but still avoids the target that has just failed. */
    void restart() {
        failovers = 0;
        if (faulty == null) {
            tried = null;
        } else {
            tried().keepOnly(faulty);
        }
    }

    /** Returns how much longer the next attempt must wait, as it may if the target that it was meant for has left the list. */
    long waitLeft(long now) {
        return tried == null || latest == null ? 0 : latest.set.waitAfterChange(tried, now);
    }

    private Tried tried() {
        if (tried == null) {
            tried = new Tried();
        }
        return tried;
    }
}
