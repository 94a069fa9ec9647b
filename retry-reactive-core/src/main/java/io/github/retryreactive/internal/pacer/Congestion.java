package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.Pacer.State;
import io.github.retryreactive.internal.Nanos;

/**
 * Congestion control: what the service's answers say about when the next attempt may start. This package's description
 * explains it. A <em>round</em> is the attempts that have started since the last cut. Only their
 * answers can cut the pace or raise a limit, so a burst of refusals makes one cut. Not thread-safe.
 */
final class Congestion {
    /** From this attempt on, a call waits until there is room for it, or new calls could take that room every time. */
    static final int STARVING_ATTEMPT = 5;

    private static final int GAPS_FOR_STARVING = 3;
    private static final long LONGEST_WAIT_FOR_ROOM = 1_000_000_000L;
    private static final long SHORTEST_SILENCE = 10_000_000_000L;

    /** With more in flight than this, chance brings two starts close together often enough to show a rate limit. */
    private static final int FEW = 8;

    final QueueDetector queue = new QueueDetector();
    final ReportedLimits reported;
    final Outage outage = new Outage();
    private final NoiseFilter noise = new NoiseFilter();
    private final BadItems badItems = new BadItems();
    Window window = new Window();
    MeasuredLimits measured = new MeasuredLimits(0);
    private Pace pace = new Pace(0, Pace.FIRST);
    private Throughput throughput = new Throughput(0, 0);

    /** Never {@code PAUSED}, since a pause is a time and the pacer keeps its state through it. */
    private State state = State.HEALTHY;

    /** How many answers have asked for a pause. */
    long pauses;

    private long starts;
    private long startsBeforeRound;
    private long recoveredAt = Long.MIN_VALUE;
    private long lastStartAt;
    private long lastSuccessAt = Long.MIN_VALUE;
    private long pausedUntil;
    private long pacedUntil;

    /** Four round trips. It rises by steps, so that one very late answer cannot stop the line for hours. */
    private long silence = SHORTEST_SILENCE;

    Congestion(long starts, long spent) {
        this.starts = starts;
        this.startsBeforeRound = starts;
        this.reported = new ReportedLimits(starts, spent);
    }

    /** Returns one that has learned nothing. The running totals go on, because attempts in flight refer to them. */
    Congestion afresh() {
        return new Congestion(starts, reported.spent());
    }

    /** Returns true if nothing is held back, and a quick success would change nothing. */
    boolean isQuiet(long now) {
        return !isPacing() && now >= pausedUntil && noise.isQuiet() && !reported.areKnown();
    }

    boolean isPacing() {
        return state != State.HEALTHY;
    }

    boolean isProbing() {
        return state == State.PROBING;
    }

    /** Returns the state as users see it, for whom a rate limit that is used up is no outage. */
    State state(long now) {
        return now < shutUntil() ? State.PAUSED : isProbing() && outage.cause.isPushback() ? State.PACING : state;
    }

    double perSecond(long now) {
        double paced = Math.min(
                pace.perSecond, isProbing() ? 1e9 / outage.gap(outage.longestGap()) : Double.POSITIVE_INFINITY);
        return now < shutUntil() ? 0 : isPacing() ? paced : Double.POSITIVE_INFINITY;
    }

    /** Returns when the call may start, if it is next and nothing changes. */
    long dueAt(long now, Turn call, int inFlight) {
        long allowed = Math.max(pausedUntil, reported.dueAt(now, call, inFlight));
        long due = Math.max(allowed, isPacing() ? pace.dueAt() : 0);
        if (isProbing()) {
            return Math.max(due, outage.dueAt(now, call));
        }
        if (call.attempt >= STARVING_ATTEMPT) {
            boolean isAsFull = call.inFlight > 0 && inFlight >= call.inFlight;
            due = Math.max(due, isAsFull ? call.since + Math.min(LONGEST_WAIT_FOR_ROOM, call.patience() / 2) : 0);
            due = Math.max(due, isPacing() ? pace.dueAt() + GAPS_FOR_STARVING * pace.gap() : 0);
        }
        if (inFlight < FEW && window.isUnproven(inFlight + 1)) {
            // Too close to the last start, a rate limit would refuse it and pass for a full service.
            due = Math.max(due, lastStartAt + (Math.min(pace.roundTrip, silence) >> inFlight));
        }
        return inFlight < window.size() ? due : Math.max(due, silentAt());
    }

    /** Returns true if a call that cannot start now should stop waiting, although it has time left. */
    boolean turnsAway(long now, Turn call) {
        return Math.max(shutUntil(), reported.tokensDueAt(call)) >= call.deadline
                || (isProbing() && outage.turnsAway(now, call));
    }

    /** Returns the attempt's number, from 1. Here and below, the attempts in flight include this one. */
    long onStart(long now, int inFlight, boolean othersWait) {
        reported.onStart(now, ++starts);
        if (isPacing()) {
            measured.onStart(othersWait || inFlight > 1);
            throughput.onStart();
            pace.onStart(now, isProbing() || lastStartAt < pausedUntil ? -1 : now - lastStartAt);
        }
        if (isProbing()) {
            outage.onProbe(now);
        } else if (isPacing() && !othersWait && now >= pacedUntil && pace.isIdle() && window.isIdle(inFlight)) {
            state = State.HEALTHY;
            window = new Window();
            measured = new MeasuredLimits(now);
            noise.reset(false);
            queue.seenTimeout = Nanos.UNLIMITED;
        } else if (Double.isFinite(window.size()) && now >= silentAt()) {
            window.onSilence(now, inFlight);
        }
        lastStartAt = now;
        return starts;
    }

    void onSuccess(long now, Turn turn, long latency, int inFlight, boolean othersWait) {
        noise.onSuccess(turn.attempt);
        badItems.onSuccess(now, turn.attempt, turn.since);
        throughput.onSuccess(turn.number, latency);
        lastSuccessAt = now;
        silence = Math.max(SHORTEST_SILENCE, 4 * Math.min(latency, silence));
        boolean isOfRound = isOfRound(turn);
        // An answer from before the trouble proves nothing.
        if (isProbing() && isOfRound) {
            state = State.PACING;
            recoveredAt = now - latency;
            if (!outage.cause.isPushback()) {
                measured = new MeasuredLimits(now); // The time of an outage says nothing about a limit.
            }
            if (outage.wasDown(recoveredAt, latency)) {
                noise.reset(false); // That the service was away does not make its scattered faults a sign of load.
            }
            // If failures take long to come, the pace alone would let in a crowd before the first of them.
            if (2 * outage.cause.latency >= latency || Double.isFinite(window.size())) {
                window.slowStart(inFlight - 1 + Window.FIRST);
            }
        }
        // An attempt that ends in a pause shared its time with one that was refused.
        int served = Math.min(turn.inFlight, inFlight) - (now < pausedUntil ? 1 : 0);
        window.onSuccess(now, served, isOfRound && !queue.isSlow(), queue.isQuick());
        if (isOfRound && queue.seesQueue()) {
            if (!isPacing()) {
                startPacing(now, Math.max(Pace.FIRST, 2e9 * inFlight / Math.max(1, latency)));
            }
            window.onQueue(inFlight, othersWait);
            queue.onCut();
            endRound(now);
        } else if (isOfRound && isPacing()) {
            pace.onSuccess(now, latency);
        }
    }

    void onFailure(long now, Turn turn, Failure failure, int inFlight, double draw) {
        if (failure.isPushback()) {
            reported.onRefused(now, turn);
        }
        pauses += failure.pause > 0 ? 1 : 0;
        pausedUntil = Math.max(pausedUntil, now + failure.pause);
        // A burst that the service saves up during the pause must not pass for good health.
        pacedUntil = Math.max(pacedUntil, now + 2 * failure.pause);
        throughput.onFailure(turn.number, failure);
        if (failure.isTimeout() && now - failure.latency < recoveredAt) {
            return; // It was lost in an outage that is over.
        }
        int crowd = Math.max(turn.inFlight, inFlight);
        // Calls that are refused for want of a worker also keep failing while others succeed.
        boolean isFull = isPacing() && window.explains(crowd) && !failure.isTimeout();
        boolean isBadItem =
                badItems.explain(now, failure, turn.attempt, noise.seesRateLimit()) && !isProbing() && !isFull;
        boolean isCongestion = !isBadItem && noise.isCongestion(failure);
        if (isCongestion && failure.isTimeout()) {
            queue.seenTimeout = failure.latency;
        }
        if (isCongestion && state == State.HEALTHY) {
            startPacing(now, Pace.FIRST);
            startProbing(Math.max(lastSuccessAt, now - failure.failingFor()), now);
        } else if (isCongestion && state == State.PACING) {
            cut(now, turn, failure, inFlight, crowd);
        }
        if (turn.attempt >= STARVING_ATTEMPT && (failure.pause > 0 || turn.attemptsLeft == 1)) {
            pace.slowStart(); // A lower pace has not helped this call, so the cuts that it caused may be mistakes.
            if (isBadItem && !badItems.goodCallsFail(now, failure)) {
                noise.onBadItem(failure);
            }
        }
        if (isProbing()) {
            outage.onFailure(now, isCongestion ? failure : outage.cause, draw);
        }
    }

    /** Cuts the window if the service was crowded, and otherwise the pace. A timeout says nothing about the rate. */
    private void cut(long now, Turn turn, Failure failure, int inFlight, int crowd) {
        boolean isFirstOfRound = turn.number == startsBeforeRound + 1;
        boolean isShut = isFirstOfRound && lastSuccessAt <= turn.since;
        boolean cutsDoNotHelp = false;
        // A rate limit that allows no burst refuses the second of two close starts, just as a single worker does.
        boolean wasClose = !isOfRound(turn) || (pace.bunches(crowd) && !isFirstOfRound);
        boolean isBurst = failure.isPushback() && Double.isInfinite(window.size()) && wasClose;
        if (failure.isTimeout()) {
            cutsDoNotHelp = turn.inFlight == 1 && window.size() == 1 && !queue.isLate();
            window.shrink(inFlight, pausedUntil);
        } else if (window.explains(crowd) && !isBurst) {
            isShut &= failure.latency >= silence; // A busy service refuses sooner than that.
            window.shrink(crowd, pausedUntil + throughput.timeToReturn(failure.pause));
        } else if (isOfRound(turn)) {
            boolean isNoise = !failure.isPushback() && noise.doubtsCut(pace.wayBack());
            pace.cut(throughput.measure(now), pausedUntil, throughput.timeToReturn(failure.pause));
            if (isNoise) {
                pace.slowStart();
            }
            window.slowStart(Double.POSITIVE_INFINITY);
            cutsDoNotHelp = throughput.hasCollapsed(pace.perSecond, failure);
        }
        if (isOfRound(turn)) {
            endRound(now);
        }
        if (isShut) {
            startProbing(now, now);
        } else if (cutsDoNotHelp) {
            // Under a rate limit the new slow start begins low, since other clients may have taken our share.
            startPacing(now, failure.isPushback() ? pace.perSecond : Math.max(Pace.FIRST, pace.perSecond));
            window.slowStart(inFlight - 1 + Window.FIRST);
            noise.reset(true);
        }
    }

    private boolean isOfRound(Turn turn) {
        return !isPacing() || turn.number > startsBeforeRound;
    }

    private void startPacing(long now, double perSecond) {
        state = State.PACING;
        pace = new Pace(now, perSecond);
        throughput = new Throughput(now, starts);
        window = new Window();
        endRound(now);
        measured = new MeasuredLimits(now);
    }

    private void startProbing(long firstFailureAt, long now) {
        state = State.PROBING;
        outage.begin(firstFailureAt, now);
    }

    private void endRound(long now) {
        measured.onRoundEnd(now, starts - startsBeforeRound, pace.perSecond, window.size());
        startsBeforeRound = starts;
        window.onRoundEnd();
    }

    /** From this time the window is out of date: there have been no calls, or those in flight may never be answered. */
    private long silentAt() {
        return Math.max(Math.max(lastStartAt, lastSuccessAt), pausedUntil) + silence;
    }

    private long shutUntil() {
        return Math.max(pausedUntil, reported.usedUpUntil());
    }
}
