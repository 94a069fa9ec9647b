package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.pacer.RoundRobin.Kind;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The calls that wait for one {@link Share}, and which of them is next. Each policy has a {@link Lane}. The lanes take turns
 * with each other, and with the smaller shares inside this one. A share whose own limits hold its next call back is
 * <em>closed</em>, and takes no turns, so that it keeps nobody else waiting. Not thread-safe.
 */
final class Waiters implements RoundRobin.Member {
    private final Share share;
    private final @Nullable Waiters parent;
    private final RoundRobin members = new RoundRobin();
    private final Map<Object, Lane> lanes = new HashMap<>();

    /** One empty lane is kept, so that a lone policy remembers which of its queues goes next. */
    private @Nullable Lane lastEmptied;

    private boolean open;

    private int size;

    private int absent;

    Waiters(Share share, @Nullable Waiters parent) {
        this.share = share;
        this.parent = parent;
    }

    /** Returns the number of calls that wait, including those of smaller shares. */
    int size() {
        return size;
    }

    /** Returns the number of calls that have been passed, and may yet come back. */
    int absent() {
        return absent;
    }

    void countAbsent(int change) {
        for (Waiters level = this; level != null; level = level.parent) {
            level.absent += change;
        }
    }

    /** Returns how many calls are in the turn's own queue before it. The queues take turns, so only those are sure to go first. */
    int add(Turn turn, boolean inFront) {
        Lane lane = lanes.computeIfAbsent(turn.policy, policy -> new Lane(share, policy));
        Chain queue = lane.queueFor(turn);
        turn.queue = queue;
        if (inFront) {
            queue.addFirst(turn);
        } else {
            queue.add(turn);
        }
        onChange(lane, 1);
        return inFront ? 0 : queue.size() - 1;
    }

    /** Takes out the call that is next, whose turn has come. */
    void onTurn(Turn turn) {
        Lane lane = laneOf(turn);
        lane.onTurn(turn);
        sendToBack(lane);
        remove(turn);
    }

    void remove(Turn turn) {
        Lane lane = laneOf(turn);
        Objects.requireNonNull(turn.queue).remove(turn);
        onChange(lane, -1);
        if (lane != lastEmptied && !lane.offers(Kind.ANY)) {
            if (lastEmptied != null && !lastEmptied.offers(Kind.ANY)) {
                lanes.remove(lastEmptied.policy);
            }
            lastEmptied = lane;
        }
    }

    /** Returns the lane of a call that waits, or that was the last to be removed. */
    Lane laneOf(Turn turn) {
        return Objects.requireNonNull(lanes.get(turn.policy));
    }

    /** Ends a member's turn. It keeps its place in the other rings, since nobody there could have had this turn. */
    void sendToBack(RoundRobin.Member member) {
        Set<RoundRobin.Member> ring = ringInUse();
        if (ring.remove(member)) {
            ring.add(member);
        }
        if (parent != null) {
            parent.sendToBack(this);
        }
    }

    boolean isOpen() {
        return open;
    }

    void setOpen(boolean value) {
        if (open != value && parent != null) {
            open = value;
            parent.onChange(this, 0);
        }
    }

    private void onChange(RoundRobin.Member member, int added) {
        size += added;
        members.update(member);
        if (parent != null) {
            parent.onChange(this, added);
        }
    }

    @Override
    public boolean offers(Kind kind) {
        return open && !members.offering(kind).isEmpty();
    }

    @Override
    public @Nullable Turn next() {
        Set<RoundRobin.Member> ring = size == 0 ? Collections.emptySet() : ringInUse();
        return ring.isEmpty() ? null : ring.iterator().next().next();
    }

    private Set<RoundRobin.Member> ringInUse() {
        if (share.hasNoFreeSlot() && !members.offering(Kind.BORROWER).isEmpty()) {
            return members.offering(Kind.BORROWER);
        }
        boolean probes = share.line.congestion.isProbing()
                && !members.offering(Kind.PROBE).isEmpty();
        return members.offering(probes ? Kind.PROBE : Kind.ANY);
    }

    @Override
    public boolean visit(Predicate<Turn> visitor) {
        return members.offering(Kind.ANY).stream().allMatch(member -> member.visit(visitor));
    }
}
