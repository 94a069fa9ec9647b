package io.github.retryreactive.internal;

import java.time.Duration;

/** Arithmetic on lengths of time that are never negative, and that saturate instead of overflowing. */
public final class Nanos {
    /** Stands for "no limit". */
    public static final long UNLIMITED = Long.MAX_VALUE;

    /** 146 years: the longest time given to a scheduler, since virtual ones add it to their clock unchecked. */
    public static final long LONGEST_WAIT = Long.MAX_VALUE / 2;

    private static final Duration LONGEST = Duration.ofNanos(UNLIMITED);

    private Nanos() {}

    public static long of(Duration duration) {
        return duration.compareTo(LONGEST) >= 0 ? UNLIMITED : duration.toNanos();
    }

    public static long plus(long first, long second) {
        long sum = first + second;
        return sum < 0 ? UNLIMITED : sum;
    }

    /** The time between two clock readings, or zero if the clock jumped back. */
    public static long between(long earlier, long later) {
        return Math.max(0, later - earlier);
    }

    /** What remains of a limit. */
    public static long left(long limit, long used) {
        return limit == UNLIMITED ? UNLIMITED : Math.max(0, limit - used);
    }

    /** Maps a draw in [0, 1) to [low, high), or to {@code low} if that range is empty. */
    public static long uniform(long low, long high, double draw) {
        // Rounding to a double can reach the upper bound, which is excluded.
        return high <= low ? low : low + Math.min((long) ((high - low) * draw), high - low - 1);
    }

    /** Takes one value from a user's random source, which must keep to its range. */
    public static double checkedDraw(double draw) {
        if (draw >= 0 && draw < 1) {
            return draw;
        }
        throw new IllegalArgumentException("random must give values in [0, 1), but gave " + draw);
    }
}
