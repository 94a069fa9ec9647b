package io.github.retryreactive.internal;

import io.github.retryreactive.KeyedSchedule;
import java.time.Instant;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Follows a {@link KeyedSchedule} for one subscription. An adapter waits for {@link #millisToWait}, delivers the {@link
 * #tick} if there is one, and repeats. Every wait is worked out afresh from the wall clock, so nothing drifts.
 */
public final class Ticker {
    /** Schedulers wait on a monotonic clock, which misses it when the wall clock is set or the device sleeps. */
    private static final long LONGEST_WAIT = 60_000;

    private final KeyedSchedule schedule;
    private final LongSupplier wallClock;
    private final long period;
    private long due;
    private boolean justTicked;

    /**
     * Starts with the first slot after the present.
     *
     * @param wallClock milliseconds since the epoch
     */
    public Ticker(KeyedSchedule schedule, LongSupplier wallClock) {
        this.schedule = schedule;
        this.wallClock = wallClock;
        this.period = schedule.period().toMillis();
        this.due = slotAfter(wallClock.getAsLong());
    }

    /** Returns how long to wait before the next call of {@link #tick}. */
    public long millisToWait() {
        long now = wallClock.getAsLong();
        boolean consumerOverran = justTicked && now > due;
        // A small step back must not repeat a slot, and a large one must not silence the job until time catches up.
        boolean clockWasSetBack = due - now > 2 * period;
        if (consumerOverran || clockWasSetBack) {
            due = slotAfter(now);
        }
        justTicked = false;
        return Math.max(0, Math.min(due - now, LONGEST_WAIT));
    }

    /** Returns the slot that has come, or the latest if several have, or empty if it is too early. */
    public Optional<Instant> tick() {
        long now = wallClock.getAsLong();
        if (now < due) {
            return Optional.empty();
        }
        due = slotAfter(now);
        justTicked = true;
        return Optional.of(Instant.ofEpochMilli(due - period));
    }

    private long slotAfter(long millis) {
        return schedule.nextAfter(Instant.ofEpochMilli(millis)).toEpochMilli();
    }
}
