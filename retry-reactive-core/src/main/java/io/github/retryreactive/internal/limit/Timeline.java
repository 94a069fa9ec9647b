package io.github.retryreactive.internal.limit;

import io.github.retryreactive.internal.Nanos;

/**
 * Turns the clock readings of many calls into one time that never goes back. Immutable.
 *
 * <p>A reading far behind the latest one is either stale, from a thread that was held up, or the first of a clock that
 * was set back, as when tests share a policy. Either way no time has passed. If the next readings go on from it, time
 * follows them. If they return to the latest one, the return is not mistaken for time passing.
 */
public final class Timeline {
    /** The current time. Only differences between two of these have a meaning. */
    public final long now;

    private final long tolerance;
    private final Mode mode;
    private final long latestReading;
    private final long timeOfLatest;

    /** The latest reading of the clock that seems to have been set back. */
    private final long readingBehind;

    private enum Mode {
        UNREAD,
        STEADY,
        BEHIND
    }

    private Timeline(long tolerance, Mode mode, long now, long latestReading, long timeOfLatest, long readingBehind) {
        this.tolerance = tolerance;
        this.mode = mode;
        this.now = now;
        this.latestReading = latestReading;
        this.timeOfLatest = timeOfLatest;
        this.readingBehind = readingBehind;
    }

    /** Returns a timeline on which a reading that is behind by less than the tolerance is always taken as stale. */
    public static Timeline tolerating(long nanos) {
        return new Timeline(nanos, Mode.UNREAD, 0, 0, 0, 0);
    }

    /** Returns the timeline after one more reading. */
    public Timeline at(long reading) {
        if (mode == Mode.UNREAD) {
            return steady(reading, reading);
        }
        if (isNear(latestReading, reading)) {
            long passed = Nanos.between(latestReading, reading);
            long counted = now - timeOfLatest;
            return mode == Mode.STEADY && passed == 0
                    ? this
                    : steady(now + Nanos.between(counted, passed), latestReading + passed);
        }
        if (mode == Mode.BEHIND && isNear(readingBehind, reading)) {
            long passed = Nanos.between(readingBehind, reading);
            return passed == 0 ? this : behind(now + passed, readingBehind + passed);
        }
        return behind(now, reading);
    }

    /** Returns true if a reading shows no jump and falls within a period, so that its owner need not record it. */
    public boolean staysWithin(long start, long length, long reading) {
        return mode == Mode.STEADY
                && isNear(latestReading, reading)
                && Long.compareUnsigned(now + Nanos.between(latestReading, reading) - start, length) < 0;
    }

    private boolean isNear(long latest, long reading) {
        return reading - latest > -tolerance;
    }

    private Timeline steady(long time, long reading) {
        return new Timeline(tolerance, Mode.STEADY, time, reading, time, 0);
    }

    private Timeline behind(long time, long reading) {
        return new Timeline(tolerance, Mode.BEHIND, time, latestReading, timeOfLatest, reading);
    }
}
