package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.internal.Nanos;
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
        RELEASED
    }

    private static final AtomicIntegerFieldUpdater<Turn> ANSWERED =
            AtomicIntegerFieldUpdater.newUpdater(Turn.class, "answered");

    /** The attempt's number in its call. This and the next are capped to fit a byte, since a million calls may wait. */
    final byte attempt;

    /** Counts this one, and is zero if there is no limit. */
    final byte attemptsLeft;

    final Runnable wake;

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

    private final Line line;
    private volatile int answered;

    Turn(Line line, int attempt, int attemptsLeft, Runnable wake) {
        this.line = line;
        this.attempt = (byte) Math.min(attempt, MOST_COUNTED);
        this.attemptsLeft = (byte) (attemptsLeft == Line.UNLIMITED_ATTEMPTS ? 0 : Math.min(attemptsLeft, MOST_COUNTED));
        this.wake = wake;
    }

    /** Returns one of the constants, or the nanoseconds after which to poll again if the call is not woken first. */
    public long poll(CallContext call) {
        return state == State.UNCOUNTED ? GO : line.update(call, this, () -> line.decide(this));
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
            boolean waits = inner.isWaiting() && !line.lacksSlot(inner);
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
        if (line.isQuiet() && !line.congestion.queue.seesQueue()) {
            markAnswered();
        } else {
            report(
                    call,
                    now -> line.congestion.onSuccess(now, judged(), latency, inFlightWithThis(), line.waiting() > 0));
        }
    }

    /** Reports that the service refused the attempt, failed it or did not answer. */
    public void onFailure(CallContext call, Failure failure) {
        double draw = call.random();
        report(call, now -> {
            if (failure.pause > 0) {
                line.onPause();
            }
            line.congestion.onFailure(now, judged(), failure, inFlightWithThis(), draw);
        });
    }

    private int inFlightWithThis() {
        return Math.max(1, line.unanswered.intValue() + answered);
    }

    /** Reports what the response's rate-limit headers say. This is not an outcome, and comes before it. */
    public void onQuota(CallContext call, long remaining, long resetsIn) {
        report(call, now -> {
            markAnswered();
            line.congestion.quota.onReport(now, number, remaining, resetsIn);
        });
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
                line.congestion.quota.onNoReport(line.now(), number);
            }
            return 0;
        });
    }

    /** Stops counting the attempt among those that the server has yet to answer. Returns false if that was done. */
    public boolean markAnswered() {
        if (answered != 0 || !ANSWERED.compareAndSet(this, 0, 1)) {
            return false;
        }
        line.unanswered.decrement();
        return true;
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
