package io.github.retryreactive.internal.loop;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.Gate;
import io.github.retryreactive.internal.limit.Line;
import io.github.retryreactive.internal.log.Log;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * An attempt's turn in a pacer's line and its permit from a gate. Each hears one outcome only.
 *
 * <p>The first call inside the attempt that has the same pacer or gate borrows them. Otherwise it would wait for the slot,
 * or be refused for the breaker's probe, that its own outer layer holds.
 */
public final class Permissions {
    // What has been done, as bits. An outcome is noted on the layer that first got the turn or the permit.
    private static final int TURN_SETTLED = 1;
    private static final int PERMIT_SETTLED = 2;
    /** This layer has released the turn, or left that to a borrower or to a response's body. */
    private static final int TURN_HANDED_ON = 4;

    private static final int PERMIT_LENT = 8;

    private static final AtomicIntegerFieldUpdater<Permissions> DONE =
            AtomicIntegerFieldUpdater.newUpdater(Permissions.class, "done");

    private final CallContext call;
    private @Nullable Line line;
    private Line.@Nullable Turn turn;
    private Permissions turnOwner = this;
    private @Nullable Gate gate;
    private Gate.@Nullable Permit permit;
    private Permissions permitOwner = this;
    private volatile int done;

    public Permissions(CallContext call) {
        this.call = call;
    }

    /**
     * Takes over the turn of an attempt around this one, and returns whether there was one. A stream's turn is lent even
     * after its outcome, because the stream still holds the slot.
     */
    public boolean borrowTurn(Line wanted, @Nullable AttemptRecord enclosing) {
        Permissions lender = enclosing == null ? null : nearest(enclosing, held -> held.line == wanted);
        if (lender == null || !lender.claim(TURN_HANDED_ON)) {
            return false;
        }
        line = wanted;
        turn = lender.turn;
        turnOwner = lender.turnOwner;
        return true;
    }

    public void setTurn(Line from, Line.@Nullable Turn value) {
        line = value == null ? null : from;
        turn = value;
    }

    /** Takes a turn only if it needs no wait, and returns whether it did. */
    public boolean takeTurnAtOnce(Line from) {
        setTurn(from, from.tryTake(call));
        return hasTurn();
    }

    public boolean hasTurn() {
        return turn != null;
    }

    /** Asks the line again. A borrowed turn has already come. */
    public long pollTurn() {
        return turn == null || turnOwner != this ? Line.Turn.GO : turn.poll(call);
    }

    public boolean wasPaced() {
        return turn != null && turn.wasPaced();
    }

    /** Borrows a permit or asks the gate for one, and returns whether the attempt may go. */
    public boolean acquirePermit(Gate wanted, @Nullable AttemptRecord enclosing) {
        Permissions lender = enclosing == null ? null : nearest(enclosing, held -> held.gate == wanted);
        if (lender != null && (lender.permitOwner.done & PERMIT_SETTLED) == 0 && lender.claim(PERMIT_LENT)) {
            permit = lender.permit;
            permitOwner = lender.permitOwner;
        } else {
            permit = wanted.tryAcquire(call).orElse(null);
        }
        gate = wanted;
        return permit != null;
    }

    private static @Nullable Permissions nearest(AttemptRecord enclosing, Predicate<Permissions> test) {
        AttemptRecord found = enclosing.nearest(at -> at.permissions != null && test.test(at.permissions));
        return found == null ? null : found.permissions;
    }

    public void onSuccess() {
        settlePermit(Gate.Permit::onSuccess);
        settleTurn(Line.Turn::onSuccess);
    }

    public void onFailure(Throwable failure) {
        settlePermit((held, context) -> held.onFailure(context, failure));
        settleTurn(Line.Turn::onFailure);
    }

    /** Tells the pacer that the service asked for a slower pace. The gate's outcome follows separately. */
    public void onPushback(long hint, boolean isRateLimit) {
        settleTurn((held, context) -> held.onPushback(context, hint, isRateLimit));
    }

    public void onIgnored() {
        settlePermit(Gate.Permit::onIgnored);
        turnOwner.claim(TURN_SETTLED);
    }

    /** Passes on what a response's rate-limit headers say. Thread-safe. */
    public void onQuota(long remaining, long resetsIn) {
        if (turn != null) {
            turn.onQuota(call, remaining, resetsIn);
        }
    }

    /** Keeps the pacer's slot after the attempt ends, and returns what releases it. That may be run more than once. */
    public Runnable holdTurn() {
        Line.Turn held = turn;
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

    private void settleTurn(BiConsumer<Line.Turn, CallContext> outcome) {
        if (turn != null && turnOwner.claim(TURN_SETTLED)) {
            tell(turn, outcome);
        }
    }

    private <T> void tell(T listener, BiConsumer<T, CallContext> outcome) {
        try {
            outcome.accept(listener, call);
        } catch (Throwable error) {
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
}
