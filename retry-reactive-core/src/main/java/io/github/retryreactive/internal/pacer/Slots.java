package io.github.retryreactive.internal.pacer;

import java.util.LinkedHashSet;
import org.jspecify.annotations.Nullable;

/**
 * Who holds the slots of {@code maxConcurrency}, which each {@link Share} counts. An attempt lends its slot to one inner call
 * at a time, which would otherwise wait for the slot that its own outer layer holds. The slot is free again when both have
 * ended. The line's lock must be held.
 */
final class Slots {
    private Slots() {}

    /** Gives a turn the slot of the attempt around it, or a claim on that slot for when it is returned. */
    static void borrow(Turn turn, Turn outer) {
        turn.outer = outer;
        if (!outer.lendsSlot) {
            outer.lendsSlot = true;
            turn.borrowsSlot = true;
        } else {
            outer.waitingForSlot = outer.waitingForSlot == null ? new LinkedHashSet<>() : outer.waitingForSlot;
            outer.waitingForSlot.add(turn);
        }
    }

    static void onStart(Turn turn) {
        if (!turn.borrowsSlot) {
            dropClaim(turn);
            turn.share.countSlots(1);
        }
    }

    /** Takes back what a turn holds, and returns the waiting turn that it has been lent to instead, if any. */
    static @Nullable Turn onLeft(Turn turn, boolean hadStarted) {
        if (!hadStarted && !turn.borrowsSlot) {
            dropClaim(turn);
            return null;
        }
        Turn holder = turn;
        while (!holder.lendsSlot) {
            Turn lender = holder.outer;
            if (lender == null || !holder.borrowsSlot) {
                holder.share.countSlots(-1);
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

    private static @Nullable Turn lendAgain(Turn lender) {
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
