package io.github.retryreactive.internal.loop;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.Gate;
import io.github.retryreactive.internal.limit.Line;
import io.github.retryreactive.internal.log.Log;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An attempt's turn in a pacer's line and its permit from a gate. Each hears one outcome only.
 *
 * <p>The first call inside the attempt that has the same pacer or gate borrows them. Otherwise it would wait for the slot,
 * or be refused for the breaker's probe, that its own outer layer holds.
 */
public final class Permissions {
    private final CallContext call;
    private @Nullable Grant<Line.Turn> turn;
    private @Nullable Grant<Gate.Permit> permit;

    public Permissions(CallContext call) {
        this.call = call;
    }

    /** Takes over the turn of an attempt around this one, and returns whether there was one. */
    public boolean borrowTurn(Line line, @Nullable AttemptRecord enclosing) {
        turn = borrow(line, enclosing, held -> held.turn);
        return turn != null;
    }

    public void setTurn(Line line, Line.Turn value) {
        turn = new Grant<>(line, value);
    }

    /** Takes a turn only if it needs no wait, and returns whether it did. */
    public boolean takeTurnAtOnce(Line line) {
        Line.Turn free = line.tryTake(call);
        if (free != null) {
            setTurn(line, free);
        }
        return free != null;
    }

    /** Asks the line again. A borrowed turn has already come. */
    public long pollTurn() {
        return turn == null || turn.borrowed ? Line.Turn.GO : turn.value.poll(call);
    }

    public boolean wasPaced() {
        return turn != null && turn.value.wasPaced();
    }

    /** Borrows a permit or asks the gate for one, and returns whether the attempt may go. */
    public boolean acquirePermit(Gate gate, @Nullable AttemptRecord enclosing) {
        permit = borrow(gate, enclosing, held -> held.permit);
        if (permit == null) {
            permit = gate.tryAcquire(call)
                    .map(granted -> new Grant<>(gate, granted))
                    .orElse(null);
        }
        return permit != null;
    }

    private static <T> @Nullable Grant<T> borrow(
            Object issuer, @Nullable AttemptRecord enclosing, Function<Permissions, @Nullable Grant<T>> kind) {
        Function<AttemptRecord, @Nullable Grant<T>> grantOf = at -> {
            Grant<T> grant = at.permissions == null ? null : kind.apply(at.permissions);
            return grant != null && grant.issuer == issuer ? grant : null;
        };
        AttemptRecord lender = enclosing == null ? null : enclosing.nearest(at -> grantOf.apply(at) != null);
        Grant<T> grant = lender == null ? null : grantOf.apply(lender);
        return grant == null ? null : grant.lend();
    }

    public void onSuccess() {
        settle(permit, held -> held.onSuccess(call));
        settle(turn, held -> held.onSuccess(call));
    }

    public void onFailure(Throwable failure) {
        settle(permit, held -> held.onFailure(call, failure));
        settle(turn, held -> held.onFailure(call));
    }

    /** Tells the pacer that the service asked for a slower pace. The gate's outcome follows separately. */
    public void onPushback(long hint, boolean isRateLimit) {
        settle(turn, held -> held.onPushback(call, hint, isRateLimit));
    }

    public void onIgnored() {
        settle(permit, held -> held.onIgnored(call));
        settle(turn, held -> {});
    }

    /** Passes on what a response's rate-limit headers say. Thread-safe. */
    public void onQuota(long remaining, long resetsIn) {
        if (turn != null) {
            turn.value.onQuota(call, remaining, resetsIn);
        }
    }

    public boolean hasTurn() {
        return turn != null;
    }

    /** Keeps the pacer's slot after the attempt ends, and returns what releases it. That may be run more than once. */
    public Runnable holdTurn() {
        Grant<Line.Turn> held = turn;
        if (held == null || !held.handedOn.compareAndSet(false, true)) {
            return () -> {};
        }
        AtomicBoolean released = new AtomicBoolean();
        return () -> {
            if (released.compareAndSet(false, true)) {
                held.value.release(call);
            }
        };
    }

    /** Gives everything up. A borrowed permit stays open: the lender may be cancelling because it timed out. */
    public void release() {
        if (permit != null && !permit.borrowed) {
            settle(permit, held -> held.onIgnored(call));
        }
        if (turn != null && turn.handedOn.compareAndSet(false, true)) {
            turn.value.release(call);
        }
    }

    private static <T> void settle(@Nullable Grant<T> grant, Consumer<T> outcome) {
        if (grant != null && !grant.settled.get() && grant.settled.compareAndSet(false, true)) {
            try {
                outcome.accept(grant.value);
            } catch (Throwable error) {
                Log.ignored("A gate's permit", error);
            }
        }
    }

    /** One layer's share in a turn or a permit. */
    private static final class Grant<T> {
        final Object issuer;
        final T value;
        final boolean borrowed;

        /** Common to the lender and the borrower. */
        final AtomicBoolean settled;

        /** Whether this layer has lent or released its share. */
        final AtomicBoolean handedOn = new AtomicBoolean();

        Grant(Object issuer, T value) {
            this(issuer, value, false, new AtomicBoolean());
        }

        private Grant(Object issuer, T value, boolean borrowed, AtomicBoolean settled) {
            this.issuer = issuer;
            this.value = value;
            this.borrowed = borrowed;
            this.settled = settled;
        }

        /** A stream's turn is lent even after its outcome, because the stream still holds the slot. */
        @Nullable
        Grant<T> lend() {
            boolean spent = settled.get() && !(value instanceof Line.Turn);
            return !spent && handedOn.compareAndSet(false, true) ? new Grant<>(issuer, value, true, settled) : null;
        }
    }
}
