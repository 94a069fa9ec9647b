package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.Nanos;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** What the code or the service that asked for some work requires of every call made for it. Immutable. */
public final class Caller {
    private final @Nullable Caller outer;
    private final LongSupplier clock;
    private final long since;
    private final long limit;
    private final boolean retrying;

    Caller(@Nullable Caller outer, LongSupplier clock, long limit, boolean retrying) {
        this.outer = outer;
        this.clock = clock;
        this.since = clock.getAsLong();
        this.limit = limit;
        this.retrying = retrying || (outer != null && outer.retrying);
    }

    /** Returns the nanoseconds until the nearest deadline, or {@code Nanos.UNLIMITED}. */
    public long timeLeft() {
        long left = limit == Nanos.UNLIMITED ? limit : Nanos.left(limit, Nanos.between(since, clock.getAsLong()));
        return outer == null ? left : Math.min(left, outer.timeLeft());
    }

    /** Returns true if the work is itself a retry, so that nobody else should retry for it. */
    public boolean isRetrying() {
        return retrying;
    }
}
