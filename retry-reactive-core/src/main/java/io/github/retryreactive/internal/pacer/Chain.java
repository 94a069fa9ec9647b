package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.Nanos;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A queue of turns that carry their own links, so that any of them can leave in constant time. Not thread-safe. */
final class Chain {
    private @Nullable Turn first;
    private @Nullable Turn last;
    private int size;

    @Nullable
    Turn first() {
        return first;
    }

    /**
     * Adaptive LIFO: once the oldest call has used nine tenths of its time, the line cannot keep up, and the newest goes
     * first if it has a deadline too. Otherwise every call would get its turn just as its caller leaves.
     */
    @Nullable
    Turn nextUnderOverload(long now) {
        boolean isBehind = first != null && first.deadline - now < first.patience() / 10;
        return isBehind && last != null && last.deadline != Nanos.UNLIMITED ? last : first;
    }

    int size() {
        return size;
    }

    /** Visits the turns in order for as long as the visitor returns true, and returns its last answer. */
    boolean visit(Predicate<Turn> visitor) {
        Turn member = first;
        while (member != null && visitor.test(member)) {
            member = member.after;
        }
        return member == null;
    }

    void add(Turn member) {
        member.before = last;
        if (last == null) {
            first = member;
        } else {
            last.after = member;
        }
        last = member;
        size++;
    }

    void addFirst(Turn member) {
        member.after = first;
        if (first == null) {
            last = member;
        } else {
            first.before = member;
        }
        first = member;
        size++;
    }

    void remove(Turn member) {
        if (member.before == null) {
            first = member.after;
        } else {
            member.before.after = member.after;
        }
        if (member.after == null) {
            last = member.before;
        } else {
            member.after.before = member.before;
        }
        member.before = null;
        member.after = null;
        size--;
    }
}
