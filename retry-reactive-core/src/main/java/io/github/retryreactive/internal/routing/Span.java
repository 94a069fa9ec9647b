package io.github.retryreactive.internal.routing;

import io.github.retryreactive.internal.Nanos;

/** A length of time that began at a reading of a call's clock. Immutable. */
final class Span {
    static final long SECOND = 1_000_000_000;
    static final Span NONE = new Span(0, 0);

    /** A reading that is further behind than this is not from a slow thread, but from a clock that was set back. */
    private static final long STALEST_READING = 10 * SECOND;

    private final long from;
    private final long length;

    Span(long from, long length) {
        this.from = from;
        this.length = length;
    }

    /** Returns the time between two readings. If the clock was set back, as when tests share targets, all waits are over. */
    static long since(long from, long now) {
        return now - from < -STALEST_READING ? Nanos.UNLIMITED : Nanos.between(from, now);
    }

    long left(long now) {
        return Math.max(0, length - since(from, now));
    }

    Span orLonger(long now, long nanos) {
        return nanos > left(now) ? new Span(now, nanos) : this;
    }
}
