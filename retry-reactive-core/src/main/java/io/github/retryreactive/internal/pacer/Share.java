package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.Resettable;
import io.github.retryreactive.internal.Nanos;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * A part of a line's limits, and how much of it is in use. Shares form a tree, whose root is the whole pacer. An attempt
 * counts against its own share and every share above it. The line's lock guards the fields that change.
 */
public final class Share implements Resettable {
    public final Line line;
    public final Limits limits;

    /** This share's fraction of the whole pacer. */
    public final double fraction;

    final @Nullable Share parent;
    final Waiters waiters;

    /** The attempts that the server has yet to answer. It needs no lock. */
    final LongAdder unanswered = new LongAdder();

    /** When a slot was last taken or freed, or {@code Nanos.UNLIMITED} once a standstill has been reported. */
    long movedAt;

    private final List<StartLimit> startLimits = new ArrayList<>();
    private int slotsHeld;

    /** When the last start was due. It is a little before that start if a timer ran late, which the next start makes up for. */
    private long lastDueAt;

    Share(Line line, Limits limits, double fraction, @Nullable Share parent) {
        this.line = line;
        this.limits = limits;
        this.fraction = fraction;
        this.parent = parent;
        this.waiters = new Waiters(this, parent == null ? null : parent.waiters);
        forgetStarts();
    }

    /** Resets the whole line, and forgets the starts of this share and of those above it. */
    @Override
    public void reset() {
        line.reset(this);
    }

    void forgetStarts() {
        lastDueAt = Long.MIN_VALUE;
        startLimits.clear();
        limits.rates.forEach(rate -> startLimits.add(new StartLimit(rate, false)));
        if (limits.cost != null) {
            startLimits.add(new StartLimit(limits.cost, true));
        }
    }

    /** Returns a new share inside this one. Nothing here refers to it, except while its calls wait. */
    public Share upTo(double part) {
        return new Share(line, limits.times(part), fraction * part, this);
    }

    /** Returns when this share alone would let the attempt start. */
    long dueAt(long now, Turn turn) {
        if (areOwnSlotsHeld() && !turn.borrowsSlot) {
            return Nanos.UNLIMITED;
        }
        return Math.max(ownRoomAt(now, turn, 0), learnedDueAt(now, turn));
    }

    private long learnedDueAt(long now, Turn turn) {
        if (!line.adapts) {
            return 0;
        }
        Congestion learned = line.congestion;
        int inFlight = unanswered.intValue();
        if (parent == null) {
            return learned.dueAt(now, turn, inFlight);
        }
        long reported = learned.reported.shareDueAt(turn, line.whole.unanswered.intValue(), fraction, lastDueAt);
        return Math.max(reported, learned.measured.dueAt(now, fraction, lastDueAt, inFlight));
    }

    /** Returns when the user's limits on rate and cost, here and above, have room for the attempt after this many others. */
    long roomAt(long now, Turn turn, int ahead) {
        return Math.max(ownRoomAt(now, turn, ahead), parent == null ? now : parent.roomAt(now, turn, ahead));
    }

    private long ownRoomAt(long now, Turn turn, int ahead) {
        long due = now;
        for (int i = 0; i < startLimits.size(); i++) {
            due = Math.max(due, startLimits.get(i).dueAt(now, turn.cost, ahead));
        }
        return due;
    }

    /** Returns true if nobody waits for this share or one above it, short of the whole, and each lets the attempt start. */
    boolean admitsAtOnce(long now, Turn turn) {
        return parent == null || (waiters.size() == 0 && dueAt(now, turn) <= now && parent.admitsAtOnce(now, turn));
    }

    /** Returns the share that a call of this one is waiting for: the nearest that is closed, or else the whole. */
    Share awaited() {
        return parent != null && waiters.isOpen() ? parent.awaited() : this;
    }

    /** Returns true if this is the other share, or lies inside it. */
    boolean isWithin(Share other) {
        return this == other || (parent != null && parent.isWithin(other));
    }

    void onStart(long now, Turn turn) {
        for (Share share = this; share != null; share = share.parent) {
            for (int i = 0; i < share.startLimits.size(); i++) {
                share.startLimits.get(i).onStart(now, turn.cost);
            }
            share.lastDueAt = Pace.slotOf(now, share.lastDueAt + line.congestion.measured.gap(now, share.fraction));
            share.movedAt = now;
        }
    }

    /** Forgets a start that sent nothing. */
    void takeBack(Turn turn) {
        for (Share share = this; share != null; share = share.parent) {
            share.startLimits.forEach(limit -> limit.takeBack(turn.since, turn.cost));
        }
    }

    void onEnd(long now) {
        for (Share share = this; share != null; share = share.parent) {
            share.movedAt = now;
        }
    }

    void countSlots(int change) {
        for (Share share = this; share != null; share = share.parent) {
            share.slotsHeld += change;
        }
    }

    /** Returns true if all slots are held, here or above. */
    boolean hasNoFreeSlot() {
        return nearestWithoutSlot() != null;
    }

    @Nullable
    Share nearestWithoutSlot() {
        return areOwnSlotsHeld() ? this : parent == null ? null : parent.nearestWithoutSlot();
    }

    private boolean areOwnSlotsHeld() {
        return limits.concurrency != 0 && slotsHeld >= limits.concurrency;
    }

    /** Returns true if as many calls wait, here or above, as may. */
    boolean isFull() {
        return waiters.size() >= limits.waiting || (parent != null && parent.isFull());
    }
}
