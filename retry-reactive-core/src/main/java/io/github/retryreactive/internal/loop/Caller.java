package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.Nanos;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** What the code or the service that asked for some work requires of every call made for it. Thread-safe. */
public final class Caller {
    private final @Nullable Caller outer;
    private final LongSupplier clock;
    private final long since;
    private final long limit;
    private final boolean retrying;
    private volatile boolean answered;

    Caller(@Nullable Caller outer, LongSupplier clock, long limit, boolean retrying) {
        this.outer = outer;
        this.clock = clock;
        this.since = clock.getAsLong();
        this.limit = limit;
        this.retrying = retrying;
    }

    /** Returns the nanoseconds until the nearest deadline, or {@code Nanos.UNLIMITED}. */
    public long timeLeft() {
        long left = answered || limit == Nanos.UNLIMITED
                ? Nanos.UNLIMITED
                : Nanos.left(limit, Nanos.between(since, clock.getAsLong()));
        return outer == null ? left : Math.min(left, outer.timeLeft());
    }

    /** Returns true if the work is itself a retry, so that nobody else should retry for it. */
    public boolean isRetrying() {
        return (retrying && !answered) || (outer != null && outer.isRetrying());
    }

    /**
     * Lifts this caller's deadline and retry mark, because a good response has begun. Its timeouts covered only the wait
     * for that, and the response may be a stream that makes calls for hours.
     */
    public void onAnswered() {
        answered = true;
    }
}
