package io.github.retryreactive.internal.limit;

import io.github.retryreactive.internal.Nanos;

/** Turns the readings that calls bring into a time that starts at zero and never goes back. Not thread-safe. */
final class SteadyClock {
    /** Threads bring their readings slightly out of order. A reading that is further behind is from a new clock. */
    private static final long LATEST_READING = 5_000_000_000L;

    /** A longer step is cut to this, so that clocks with distant origins cannot make the time overflow. */
    private static final long LONGEST_STEP = 400 * 86_400_000_000_000L;

    private boolean started;
    private long reading;
    private long now;

    long advanceTo(long newReading) {
        long step = newReading - reading;
        if (started && step < 0 && step >= -LATEST_READING) {
            return now;
        }
        if (started && step > 0) {
            now = Nanos.plus(now, Math.min(step, LONGEST_STEP));
        }
        started = true;
        reading = newReading;
        return now;
    }
}
