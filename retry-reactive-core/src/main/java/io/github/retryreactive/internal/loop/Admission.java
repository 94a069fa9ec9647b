package io.github.retryreactive.internal.loop;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.Gate;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.internal.Fatal;
import io.github.retryreactive.internal.log.Log;
import io.github.retryreactive.internal.pacer.Failure;
import io.github.retryreactive.internal.pacer.Line;
import io.github.retryreactive.internal.pacer.Turn;
import io.github.retryreactive.internal.routing.Visit;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Admits one attempt or hedge, in one order: time, gate, line, budget. It then holds the attempt's permit from the gate,
 * its turn from the pacer and its place at a target. Each hears one outcome only.
 *
 * <p>The first call inside the attempt that has the same gate borrows the permit. Otherwise it would be refused for the
 * breaker's probe that its own outer layer holds. Calls that have the same pacer borrow the slot, and report in its place.
 */
public final class Admission {
    // What has been done, as bits.
    private static final int TURN_SETTLED = 1;
    private static final int PERMIT_SETTLED = 2;
    /** The turn has been released, or that is left to a response's body. */
    private static final int TURN_HANDED_ON = 4;

    private static final int PERMIT_LENT = 8;

    private static final AtomicIntegerFieldUpdater<Admission> DONE =
            AtomicIntegerFieldUpdater.newUpdater(Admission.class, "done");

    private final CallContext call;
    private final @Nullable Gate gate;
    final @Nullable Line line;

    private Gate.@Nullable Permit permit;

    /** The layer that got the permit from the gate, on which its outcome is noted. */
    private Admission permitOwner = this;

    private @Nullable Turn turn;
    private @Nullable Admission slotOwner;
    private @Nullable Visit visit;
    private long wait;
    private volatile int done;

    public Admission(CallContext call, @Nullable Gate gate, @Nullable Line line) {
        this.call = call;
        this.gate = gate;
        this.line = line;
    }

    /**
     * Returns why the attempt may not start; or null if it may, or {@linkplain #mustWait must wait} and ask again.
     *
     * @param outer the work that the call is made for
     * @param isFirst whether this is the call's first attempt, which the outer attempt's permit covers
     * @param budget what the attempt must be paid from, unless a learned pace chose its time
     */
    public @Nullable StopReason ask(
            long timeLeft, @Nullable Scope outer, boolean isFirst, Joiner joiner, @Nullable RetryBudget budget) {
        if (timeLeft == 0) {
            return turn != null ? StopReason.TURN_TOO_LATE : StopReason.TIME_EXHAUSTED;
        }
        if (turn == null && !passGate(isFirst ? outer : null)) {
            return StopReason.REJECTED;
        }
        boolean hasWaited = turn != null;
        if (line != null) {
            wait = askLine(line, timeLeft, outer, joiner);
            if (wait != Turn.GO) {
                returnPermit();
                return mustWait() ? null : refusalOfLine();
            }
        }
        // The gate may have shut while the attempt waited.
        boolean isShut = !passGate(null)
                || (hasWaited
                        && permitOwner != this
                        && Objects.requireNonNull(gate).staysShutFor(call, Duration.ZERO));
        StopReason refusal = isShut ? StopReason.REJECTED : pay(budget) ? null : StopReason.BUDGET_EXHAUSTED;
        if (refusal != null && turn != null) {
            turn.onUnused(call);
        }
        return refusal;
    }

    private StopReason refusalOfLine() {
        if (wait == Turn.TOO_COSTLY) {
            return StopReason.NOT_RETRYABLE;
        }
        return wait == Turn.TOO_LATE ? StopReason.TURN_TOO_LATE : StopReason.LINE_FULL;
    }

    /** Returns true if the attempt has a permit, or has now borrowed one or got one from the gate. */
    private boolean passGate(@Nullable Scope outer) {
        if (gate == null || permit != null) {
            return true;
        }
        Admission lender = admissionOf(nearest(outer, held -> held.gate == gate));
        if (lender != null && (lender.permitOwner.done & PERMIT_SETTLED) == 0 && lender.claim(PERMIT_LENT)) {
            permit = lender.permit;
            permitOwner = lender.permitOwner;
        } else {
            permit = gate.tryAcquire(call).orElse(null);
        }
        return permit != null;
    }

    /** A call that waits must not keep a breaker's only probe. */
    private void returnPermit() {
        Gate.Permit own = permitOwner == this ? permit : null;
        if (own != null) {
            permit = null;
            tell(own, Gate.Permit::onIgnored);
        }
    }

    private long askLine(Line asked, long timeLeft, @Nullable Scope outer, Joiner joiner) {
        if (turn != null) {
            turn.extendDeadline(call, timeLeft);
        } else {
            AttemptRecord lender = nearest(outer, held -> held.line == asked && (held.done & TURN_HANDED_ON) == 0);
            slotOwner = admissionOf(lender);
            turn = joiner.join(asked, lender);
        }
        return turn == null ? Turn.TOO_LATE : turn.poll(call);
    }

    private boolean pay(@Nullable RetryBudget budget) {
        return budget == null || wasPaced() || (budget.onFailure(call) && budget.tryRetry(call));
    }

    private static @Nullable AttemptRecord nearest(@Nullable Scope outer, Predicate<Admission> test) {
        return outer == null
                ? null
                : outer.nearest(AttemptRecord.class, at -> at.admission != null && test.test(at.admission));
    }

    private static @Nullable Admission admissionOf(@Nullable AttemptRecord attempt) {
        return attempt == null ? null : attempt.admission;
    }

    public boolean mustWait() {
        return wait > 0;
    }

    /** Returns the line's last answer, as {@link Turn#poll} gave it. */
    public long lastAnswer() {
        return wait;
    }

    public @Nullable Turn turn() {
        return turn;
    }

    /** Holds the attempt's place at its target. That is chosen last, when what is known of the targets is newest. */
    public void sendTo(Visit chosen) {
        visit = chosen;
    }

    public @Nullable Visit visit() {
        return visit;
    }

    /** Returns true if the pacer needs the attempt's latency even when the policy has no timeout. */
    public boolean wasPaced() {
        return turn != null && turn.wasPaced();
    }

    /** Takes what {@link Turn#onSuccess} does. */
    public void onSuccess(long latency, long timeout) {
        settleTurn((held, context) -> held.onSuccess(context, latency, timeout));
        settlePermit(Gate.Permit::onSuccess);
    }

    /** Reports a fault of the service. */
    public void onFailure(Throwable error, Failure failure) {
        settleTurn((held, context) -> held.onFailure(context, failure));
        settlePermit((held, context) -> held.onFailure(context, error));
    }

    public void onIgnored() {
        settleTurn((held, context) -> {});
        settlePermit(Gate.Permit::onIgnored);
    }

    /** Keeps the pacer's slot after the attempt ends, and returns what releases it. That may be run more than once. */
    Runnable holdTurn() {
        Turn held = turn;
        if (held == null || !claim(TURN_HANDED_ON)) {
            return () -> {};
        }
        AtomicBoolean released = new AtomicBoolean();
        return () -> {
            if (released.compareAndSet(false, true)) {
                held.release(call);
            }
        };
    }

    /** Gives everything up. A borrowed permit stays open: the lender may be cancelling because it timed out. */
    public void release() {
        if (visit != null) {
            visit.end();
        }
        if (permitOwner == this) {
            settlePermit(Gate.Permit::onIgnored);
        }
        if (turn != null && claim(TURN_HANDED_ON)) {
            turn.release(call);
        }
    }

    private void settlePermit(BiConsumer<Gate.Permit, CallContext> outcome) {
        if (permit != null && permitOwner.claim(PERMIT_SETTLED)) {
            tell(permit, outcome);
        }
    }

    private void settleTurn(BiConsumer<Turn, CallContext> outcome) {
        if (turn != null && claim(TURN_SETTLED)) {
            Admission outer = slotOwner;
            while (outer != null && outer.claim(TURN_SETTLED)) {
                outer = outer.slotOwner;
            }
            tell(turn, outcome);
        }
    }

    private <T> void tell(T listener, BiConsumer<T, CallContext> outcome) {
        try {
            outcome.accept(listener, call);
        } catch (Throwable error) {
            if (Fatal.is(error)) {
                release();
            }
            Fatal.rethrow(error);
            Log.ignored("A gate's permit", error);
        }
    }

    /** Sets a bit, and returns whether this was the first to do so. */
    private boolean claim(int bit) {
        for (int seen = done; (seen & bit) == 0; seen = done) {
            if (DONE.compareAndSet(this, seen, seen | bit)) {
                return true;
            }
        }
        return false;
    }

    /** Takes a place in a line, or returns null for a hedge that would have to wait. */
    public interface Joiner {
        @Nullable
        Turn join(Line line, @Nullable AttemptRecord lender);
    }
}
