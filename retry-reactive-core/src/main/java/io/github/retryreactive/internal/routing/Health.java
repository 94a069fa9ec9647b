package io.github.retryreactive.internal.routing;

import static io.github.retryreactive.internal.routing.Span.SECOND;

import io.github.retryreactive.Targets.State;

/**
 * What one target's answers say about it. This is outlier detection with slow start, as in Envoy: a target that keeps
 * failing rests, single probes test it, and after a success its share of the traffic grows back. A rate limit halves the
 * share instead, so that the target goes on serving what it can. Thread-safe.
 *
 * <p>A <em>round</em> is the attempts that have started since the share was last cut. Only their answers change the state,
 * so a burst of failures makes one cut, and an answer from before the trouble heals nothing.
 */
final class Health {
    enum Fault {
        RATE_LIMIT,
        /** A stream or a body failed after it had counted as a success. */
        BROKEN_ANSWER,
        OTHER
    }

    /** A fault adds this to the strain and a success takes one off, so a target may fail one attempt in six. */
    private static final int FAULT = 5;

    /** With fewer than two recent faults, a target is well. */
    private static final int UNWELL = 2 * FAULT;

    private static final int SICK = 3 * FAULT;

    /** A busy target meets runs of faults by chance, so a recovery before its rest has grown allows it one more, up to this. */
    private static final int MOST_TOLERATED = 9 * FAULT;

    /** Each rest is three times as long as the last. With jitter, none lasts over 30 s. */
    private static final long FIRST_REST = SECOND;

    private static final long LONGEST_REST = 20 * SECOND;
    private static final int REST_GROWTH = 3;

    /** Longer than any rest, so only a target that nobody needs goes this long without news. */
    private static final long MEMORY = 60 * SECOND;

    /** How long the share takes to grow from nothing to all. */
    private static final long SLOW_START = 10 * SECOND;

    private static final double LEAST_SHARE = 1.0 / 32;

    /** True while there is nothing to remember, so that attempts at a healthy target take no lock. */
    private volatile boolean flawless = true;

    private volatile int round;
    private State state = State.HEALTHY;
    private int strain;
    private int sickAt = SICK;
    private boolean lastFailed;
    private boolean hasFailed;
    private long faults;
    private long faultAt;
    private double share = 1;

    /** The share grows from the first success after a cut. */
    private boolean grows;

    /** Whether it is recovering from sickness, and not from a rate limit. */
    private boolean wasSick;

    private long growsFrom;
    private long restLength;
    private long passes;
    private Span rest = Span.NONE;
    private Span pause = Span.NONE;

    /** The set's count of recoveries when this target last failed. */
    private int recoveriesSeen;

    boolean isFlawless() {
        return flawless;
    }

    int round() {
        return round;
    }

    synchronized long faults() {
        return faults;
    }

    /** Returns the state as of the last attempt that considered this target. */
    synchronized State state() {
        return pause == Span.NONE ? state : State.PAUSED;
    }

    /** Returns true if a first attempt may go here, given a random number from [0, 1). */
    synchronized boolean admits(long now, double draw) {
        return pauseLeft(now) == 0 && state != State.SICK && draw < shareAt(now);
    }

    /**
     * Returns true if the attempt is to be a probe. The next rest starts now, in case the probe is never answered.
     *
     * @param fewestPasses how many attempts must have passed the target over during its rest
     */
    synchronized boolean tryProbe(long now, int fewestPasses, double jitter) {
        if (state != State.SICK || passes++ < fewestPasses || pauseLeft(now) > 0 || rest.left(now) > 0) {
            return false;
        }
        startRest(now, jitter);
        return true;
    }

    /** Returns true if an attempt here is likely to succeed. */
    synchronized boolean isWell(long now) {
        return pauseLeft(now) == 0 && state != State.SICK && strain < UNWELL;
    }

    /** Returns true if the target was not well, but so long ago that it may be now. */
    synchronized boolean isForgiven(long now) {
        return hasFailed && pauseLeft(now) == 0 && Span.since(faultAt, now) >= MEMORY;
    }

    synchronized boolean isSick() {
        return state == State.SICK;
    }

    /** Returns true if the last outcome here was a fault. */
    synchronized boolean isFailing() {
        return lastFailed;
    }

    /** Returns true if the target has stayed sick while others succeeded, and that is not old news. */
    synchronized boolean isDown(long now) {
        return state == State.SICK && restLength > FIRST_REST && Span.since(faultAt, now) < MEMORY;
    }

    synchronized long pauseLeft(long now) {
        long left = pause.left(now);
        pause = left > 0 ? pause : Span.NONE;
        return left;
    }

    synchronized void pause(long now, long nanos) {
        flawless = false;
        pause = pause.orLonger(now, nanos);
    }

    synchronized void onSuccess(long now, int ofRound) {
        strain = Math.max(0, strain - 1);
        lastFailed = false;
        if (ofRound == round && state != State.HEALTHY && !grows) {
            wasSick = state == State.SICK;
            if (wasSick && restLength == FIRST_REST) {
                sickAt = Math.min(sickAt + FAULT, MOST_TOLERATED);
            }
            state = State.RECOVERING;
            grows = true;
            growsFrom = now;
        } else if (shareAt(now) == 1) {
            state = State.HEALTHY;
        }
        flawless = pauseLeft(now) == 0 && state == State.HEALTHY && strain == 0;
    }

    /** Takes the set's count of recoveries. Rests grow only while others succeed, so all return soon after a common outage. */
    synchronized void onFault(long now, int ofRound, Fault fault, double jitter, int recoveries) {
        flawless = false;
        faults++;
        hasFailed = true;
        lastFailed = true;
        faultAt = now;
        boolean othersSucceed = recoveries != recoveriesSeen;
        recoveriesSeen = recoveries;
        strain = Math.min(sickAt, strain + FAULT);
        // A probe whose answer broke off has not succeeded after all.
        boolean relapses = fault == Fault.BROKEN_ANSWER
                && state == State.RECOVERING
                && wasSick
                && ofRound == round
                && strain >= SICK;
        if (state == State.SICK || relapses) {
            if (ofRound == round && othersSucceed) {
                restLength = Math.min(REST_GROWTH * restLength, LONGEST_REST);
                sickAt = SICK;
            }
            round += relapses ? 1 : 0;
            state = State.SICK;
            startRest(now, jitter);
        } else if (ofRound == round && strain == sickAt) {
            round++;
            wasSick = false;
            state = fault == Fault.RATE_LIMIT && shareAt(now) > LEAST_SHARE ? State.RECOVERING : State.SICK;
            restLength = FIRST_REST;
            startRest(now, jitter);
        }
    }

    synchronized void reset() {
        round++;
        state = State.HEALTHY;
        strain = 0;
        sickAt = SICK;
        lastFailed = false;
        hasFailed = false;
        share = 1;
        grows = false;
        pause = Span.NONE;
        flawless = true;
    }

    /** The jitter keeps a fleet of clients from returning to a target all at once. */
    private void startRest(long now, double jitter) {
        rest = new Span(now, (long) (restLength * (0.5 + jitter)));
        share = Math.max(LEAST_SHARE, shareAt(now) / 2);
        grows = false;
        passes = 0;
    }

    private double shareAt(long now) {
        return grows ? Math.min(1, share + (double) Span.since(growsFrom, now) / SLOW_START) : share;
    }
}
