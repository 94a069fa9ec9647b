package io.github.retryreactive.internal.limit;

import org.jspecify.annotations.Nullable;

/** A queue of waiters that carry their own links, so that any of them can leave in constant time. Not thread-safe. */
final class Chain<T extends Chain.Link<T>> {
    private @Nullable T first;
    private @Nullable T last;
    private int size;

    @Nullable
    T first() {
        return first;
    }

    int size() {
        return size;
    }

    void add(T member) {
        member.before = last;
        if (last == null) {
            first = member;
        } else {
            last.after = member;
        }
        last = member;
        size++;
    }

    void remove(T member) {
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

    abstract static class Link<T> extends Waiter {
        @Nullable
        T before;

        @Nullable
        T after;

        Link(boolean isRetry, int attemptsLeft) {
            super(isRetry, attemptsLeft);
        }
    }
}
