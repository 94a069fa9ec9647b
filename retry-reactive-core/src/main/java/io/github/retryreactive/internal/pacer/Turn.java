package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.http.RateLimit;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One attempt's place in a pacer's line, and then its permission to run. It hears at most one outcome. The line's lock
 * guards the fields that change.
 */
public final class Turn {
    /** From {@link #poll}: make the attempt. */
    public static final long GO = 0;

    /** From {@link #poll}: the turn will not come in time. */
    public static final long TOO_LATE = -1;

    /** From {@link #poll}: too many calls are waiting. */
    public static final long LINE_FULL = -2;

    /** From {@link #poll}: the attempt costs more than a whole period allows. */
    public static final long TOO_COSTLY = -3;

    /** From {@link #poll}: wait to be woken. */
    public static final long UNTIL_WOKEN = Long.MAX_VALUE;

    private static final int MOST_COUNTED = Long.SIZE - 1;

    enum State {
        /** Started while the line was quiet, without its lock. */
        UNCOUNTED,
        WAITING,
        /** Did not come when its turn did, so the others pass it until it polls again. */
        ABSENT,
        STARTED,
        TOO_LATE,
        LINE_FULL,
        TOO_COSTLY,
        RELEASED
    }

    private static final AtomicIntegerFieldUpdater<Turn> ANSWERED =
            AtomicIntegerFieldUpdater.newUpdater(Turn.class, "answered");

    /** The attempt's number in its call. This and the next are capped to fit a byte, since a million calls may wait. */
    final byte attempt;

    /** Counts this one, and is zero if there is no limit. */
    final byte attemptsLeft;

    final Runnable wake;
    final Share share;
    private final Line line;

    /** Turns whose policies are equal wait in one lane. */
    final Object policy;

    public final long cost;

    State state = State.UNCOUNTED;

    /** When it joined the line, and later when it started. */
    long since;

    long deadline = Nanos.UNLIMITED;

    /** When the call is expected to poll again. */
    long pollAt;

    boolean woken;
    boolean paced;

    /** Its place among all starts, from 1; or 0 if it is not counted. */
    long number;

    /** The cost of all starts up to and including its own. */
    long spentAtStart;

    /** How many attempts were in flight when it joined the line, and later when it started. */
    int inFlight;

    /** Its queue while it waits, and its neighbours there. */
    @Nullable
    Chain queue;

    @Nullable
    Turn before;

    @Nullable
    Turn after;

    /** The turn of the attempt around this one. See {@link Slots}. */
    @Nullable
    Turn outer;

    boolean borrowsSlot;
    boolean lendsSlot;
    boolean hasInnerCall;

    /** The inner call whose turn this attempt is timed from. It may be read without the lock. */
    private volatile @Nullable Turn queuedInner;

    /** How many attempts in a row, this one last, have started on the strength of the turn around them. */
    byte lineSkips;

    @Nullable
    Set<Turn> waitingForSlot;

    private volatile int answered;

    /**
     * Makes a turn for {@link Line#join}. An attempt that runs inside another is a part of its work. So it has that one's
     * share unless its own lies inside that, and that one's cost unless it has its own.
     *
     * @param attempt the number of the attempt, from 1
     * @param attemptsLeft counts this one; {@link Line#UNLIMITED_ATTEMPTS} if there is no limit
     * @param wake asks the call to poll again soon. It may be run on any thread and at any time, but not under a lock
     */
    public Turn(
            Share share,
            Object policy,
            OptionalLong cost,
            int attempt,
            int attemptsLeft,
            Runnable wake,
            @Nullable Turn around) {
        this.share = around == null || share.isWithin(around.share) ? share : around.share;
        this.line = share.line;
        this.policy = policy;
        this.cost = cost.orElse(around == null ? 1 : around.cost);
        this.attempt = (byte) Math.min(attempt, MOST_COUNTED);
        this.attemptsLeft = (byte) (attemptsLeft == Line.UNLIMITED_ATTEMPTS ? 0 : Math.min(attemptsLeft, MOST_COUNTED));
        this.wake = wake;
    }

    /** Returns one of the constants, or the nanoseconds after which to poll again if the call is not woken first. */
    public long poll(CallContext call) {
        return state == State.UNCOUNTED ? GO : line.update(call, this, () -> line.decide(this));
    }

    /** Returns a turn that may go at once, for a hedge of this attempt; or null if it would have to wait. */
    public @Nullable Turn tryHedge(CallContext call) {
        Turn hedge = new Turn(share, policy, OptionalLong.of(cost), 2, Line.UNLIMITED_ATTEMPTS, () -> {}, null);
        return line.tryStart(call, hedge) ? hedge : null;
    }

    /** Says why the answer was {@link #TOO_COSTLY}. */
    public String describeCost() {
        Allowance most = Objects.requireNonNull(share.limits.cost);
        return "cost must be at most " + most.amount + ", which is "
                + (share.parent == null ? "the pacer's maxCost" : "the share of maxCost that upTo allows")
                + ", but was " + cost;
    }

    /** Gives a waiting call more time, if its limit has been lifted since it joined. */
    public void extendDeadline(CallContext call, long timeLeft) {
        line.update(call, this, () -> deadline = Math.max(deadline, Nanos.plus(line.now(), timeLeft)));
    }

    /** Returns the nanoseconds after which a waiting call should poll anyway, in case the call before it is stuck. */
    public long recheckIn() {
        return line.recheckIn(this);
    }

    /** Returns true, once, if this call has waited long for a line in which every slot is held and nothing moves. */
    public boolean findsStandstill() {
        return line.findsStandstill(this);
    }

    /**
     * Returns the nanoseconds since an inner call last got its turn after a wait: zero while it waits, and {@code
     * Nanos.UNLIMITED} if none has waited. A wait is allowed for only until this attempt's own deadline in the line, and not
     * while it is for a slot, which a call beside it may never give back.
     */
    public long sinceInnerTurn(CallContext call) {
        Turn inner = queuedInner;
        if (inner == null) {
            return Nanos.UNLIMITED;
        }
        return line.update(call, this, () -> {
            boolean waits = inner.isWaiting() && !inner.lacksSlot();
            return line.now() - Math.min(waits ? line.now() : inner.since, deadline);
        });
    }

    /** Has the attempts around this one timed from its turn, unless another call that they lent their slot to still waits. */
    void timeOuterAttempts() {
        for (Turn around = isRetry() ? null : outer; around != null; around = around.sharedStart()) {
            Turn other = around.queuedInner;
            if (other == null || !other.borrowsSlot || !other.isWaiting()) {
                around.queuedInner = this;
            }
        }
    }

    boolean lacksSlot() {
        return !borrowsSlot && share.hasNoFreeSlot();
    }

    private boolean isWaiting() {
        return state == State.WAITING || state == State.ABSENT;
    }

    /** Returns true if the pacer had learned a pace, which then bounds the load in place of the budget. */
    public boolean wasPaced() {
        return paced;
    }

    /**
     * Reports that the service answered as a healthy one does.
     *
     * @param latency in nanoseconds. It may be zero if the attempt had no timeout and {@linkplain #wasPaced no pace}
     * @param timeout the policy's limit on that, or {@code Nanos.UNLIMITED}
     */
    public void onSuccess(CallContext call, long latency, long timeout) {
        if (latency > 0) {
            line.congestion.queue.onAnswer(latency, timeout);
        }
        if (!line.adapts || (line.isQuiet() && !line.congestion.queue.seesQueue())) {
            markAnswered();
        } else {
            report(
                    call,
                    now -> line.congestion.onSuccess(now, judged(), latency, inFlightWithThis(), line.waiting() > 0));
        }
    }

    /** Reports that the service refused the attempt, failed it or did not answer. */
    public void onFailure(CallContext call, Failure failure) {
        if (line.adapts) {
            double draw = call.random();
            report(call, now -> line.congestion.onFailure(now, judged(), failure, inFlightWithThis(), draw));
        }
    }

    private int inFlightWithThis() {
        return Math.max(1, line.whole.unanswered.intValue() + answered);
    }

    /** Reports what the response's rate-limit headers say. This is not an outcome, and comes before it. */
    public void onQuota(CallContext call, @Nullable RateLimit requests, @Nullable RateLimit tokens, long longestWait) {
        if (line.adapts && (requests != null || tokens != null)) {
            report(call, now -> {
                boolean wasAwaited = markAnswered();
                line.congestion.reported.onHeaders(now, this, requests, tokens, longestWait);
                if (wasAwaited) { // The figure of a stream or of an outer layer may be older than all the others.
                    checkAllAnswered();
                }
            });
        }
    }

    private void checkAllAnswered() {
        if (line.whole.unanswered.intValue() == 0) {
            line.congestion.reported.onAllAnswered(line.now());
        }
    }

    /** Reports that the attempt was refused after its turn came, so that another may have its start. */
    public void onUnused(CallContext call) {
        if (state == State.STARTED) {
            line.update(call, this, () -> line.takeBackStart(this));
        }
    }

    /** Leaves the line, or gives up the slot of an attempt that has ended. Called exactly once. */
    public void release(CallContext call) {
        if (state == State.UNCOUNTED && (answered != 0 || line.isQuiet())) {
            markAnswered();
        } else {
            report(call, now -> line.leave(this, State.RELEASED));
        }
    }

    private void report(CallContext call, LongConsumer change) {
        line.update(call, this, () -> {
            boolean started = state == State.STARTED || state == State.UNCOUNTED;
            change.accept(line.now());
            if (started && markAnswered()) {
                line.congestion.reported.onHeaders(line.now(), this, null, null, 0);
                checkAllAnswered();
            }
            return 0;
        });
    }

    /** Stops counting the attempt among those that the server has yet to answer. Returns false if that was done. */
    public boolean markAnswered() {
        if (answered != 0 || !ANSWERED.compareAndSet(this, 0, 1)) {
            return false;
        }
        countUnanswered(-1);
        return true;
    }

    void countUnanswered(int change) {
        for (Share counted = share; counted != null; counted = counted.parent) {
            counted.unanswered.add(change);
        }
    }

    /** Returns the turn around this one if the two were one start. */
    @Nullable
    Turn sharedStart() {
        return outer != null && outer.number == number ? outer : null;
    }

    /** Under a layer that shares its start, a call with a single attempt is repeated by that layer, so its count applies. */
    private Turn judged() {
        Turn around = attempt == 1 && attemptsLeft == 1 ? sharedStart() : null;
        return around == null ? this : around;
    }

    /** Returns how long it was willing to wait when it joined. */
    long patience() {
        return deadline - since;
    }

    boolean mayGiveUp() {
        return attemptsLeft != 0;
    }

    boolean isRetry() {
        return attempt > 1;
    }
}
