package io.github.retryreactive.internal.pacer;

import java.util.LinkedHashSet;
import org.jspecify.annotations.Nullable;

/**
 * The limit on attempts that run at once. An attempt lends its slot to one inner call at a time, which would otherwise
 * wait for the slot that its own outer layer holds. The slot is free again when both have ended. Not thread-safe.
 */
final class Slots {
    private final int limit;
    private int held;

    /** A limit of zero stands for none. */
    Slots(int limit) {
        this.limit = limit;
    }

    boolean isLimited() {
        return limit != 0;
    }

    boolean areAllHeld() {
        return limit != 0 && held >= limit;
    }

    /** Gives a turn the slot of the attempt around it, or a claim on that slot for when it is returned. */
    void borrow(Turn turn, Turn outer) {
        turn.outer = outer;
        if (!outer.lendsSlot) {
            outer.lendsSlot = true;
            turn.borrowsSlot = true;
        } else {
            outer.waitingForSlot = outer.waitingForSlot == null ? new LinkedHashSet<>() : outer.waitingForSlot;
            outer.waitingForSlot.add(turn);
        }
    }

    void onStart(Turn turn) {
        if (!turn.borrowsSlot) {
            dropClaim(turn);
            held++;
        }
    }

    /** Takes back what a turn holds, and returns the waiting turn that it has been lent to instead, if any. */
    @Nullable
    Turn onLeft(Turn turn, boolean hadStarted) {
        if (!hadStarted && !turn.borrowsSlot) {
            dropClaim(turn);
            return null;
        }
        Turn holder = turn;
        while (!holder.lendsSlot) {
            Turn lender = holder.outer;
            if (lender == null || !holder.borrowsSlot) {
                held--;
                return null;
            }
            holder.borrowsSlot = false;
            lender.lendsSlot = false;
            if (lender.state == Turn.State.STARTED) {
                return lendAgain(lender);
            }
            holder = lender;
        }
        return null;
    }

    private @Nullable Turn lendAgain(Turn lender) {
        if (lender.waitingForSlot == null || lender.waitingForSlot.isEmpty()) {
            return null;
        }
        Turn next = lender.waitingForSlot.iterator().next();
        dropClaim(next);
        borrow(next, lender);
        return next;
    }

    private static void dropClaim(Turn turn) {
        if (turn.outer != null && turn.outer.waitingForSlot != null) {
            turn.outer.waitingForSlot.remove(turn);
        }
        turn.outer = null;
    }
}
