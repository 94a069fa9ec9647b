package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.pacer.RoundRobin.Kind;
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

    /** The only lane that is kept although it may be empty, since its policy is likely to be back. */
    private @Nullable Lane lastEmptied;

    private boolean open;

    /** This and the next include the calls of smaller shares. */
    private int size;

    private int absent;

    Waiters(Share share, @Nullable Waiters parent) {
        this.share = share;
        this.parent = parent;
    }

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
        onChange(lane, 1, false);
        return inFront ? 0 : queue.size() - 1;
    }

    void remove(Turn turn, boolean hadTurn) {
        Lane lane = Objects.requireNonNull(lanes.get(turn.policy));
        if (hadTurn) {
            lane.onTurn(turn);
        }
        Objects.requireNonNull(turn.queue).remove(turn);
        onChange(lane, -1, hadTurn);
        if (lane != lastEmptied && !lane.offers(Kind.ANY)) {
            if (lastEmptied != null && !lastEmptied.offers(Kind.ANY)) {
                lanes.remove(lastEmptied.policy);
            }
            lastEmptied = lane;
        }
    }

    boolean isOpen() {
        return open;
    }

    void setOpen(boolean value) {
        if (open != value && parent != null) {
            open = value;
            parent.onChange(this, 0, false);
        }
    }

    private void onChange(RoundRobin.Member member, int added, boolean hadTurn) {
        size += added;
        members.update(member, hadTurn);
        if (parent != null) {
            parent.onChange(this, added, hadTurn);
        }
    }

    @Override
    public boolean offers(Kind kind) {
        return open && !members.offering(kind).isEmpty();
    }

    @Override
    public @Nullable Turn next() {
        if (size == 0) {
            return null;
        }
        Set<RoundRobin.Member> ring = members.offering(Kind.BORROWER);
        if (ring.isEmpty() || !share.hasNoFreeSlot()) {
            ring = members.offering(Kind.PROBE);
            if (ring.isEmpty() || !share.line.congestion.isProbing()) {
                ring = members.offering(Kind.ANY);
            }
        }
        return ring.isEmpty() ? null : ring.iterator().next().next();
    }

    @Override
    public boolean visit(Predicate<Turn> visitor) {
        return members.offering(Kind.ANY).stream().allMatch(member -> member.visit(visitor));
    }
}
