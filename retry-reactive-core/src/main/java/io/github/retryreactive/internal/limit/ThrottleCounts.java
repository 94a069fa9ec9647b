package io.github.retryreactive.internal.limit;

/** What became of a throttle's attempts over a sliding window. Immutable. */
public final class ThrottleCounts {
    /** What became of one attempt. */
    public enum Outcome {
        ACCEPTED,
        FAILED,
        REFUSED,
        /** It was cancelled while the throttle was refusing others. */
        CUT_SHORT
    }

    private static final int SLICES = 10;
    private static final int OUTCOMES = Outcome.values().length;

    private final long slice;
    private final Timeline clock;
    private final long sliceStart;

    /** The running total of each outcome. */
    private final long[] totals;

    /** For each outcome, its total when each slice of the window began, oldest first. */
    private final long[][] before;

    private ThrottleCounts(long slice, Timeline clock, long sliceStart, long[] totals, long[][] before) {
        this.slice = slice;
        this.clock = clock;
        this.sliceStart = sliceStart;
        this.totals = totals;
        this.before = before;
    }

    /** Returns empty counts for a window of so many nanoseconds. */
    public static ThrottleCounts over(long window) {
        return new ThrottleCounts(
                window / SLICES, Timeline.tolerating(window), 0, new long[OUTCOMES], new long[OUTCOMES][SLICES]);
    }

    @SuppressWarnings("EnumOrdinal")
    private static int indexOf(Outcome outcome) {
        return outcome.ordinal();
    }

    public long inWindow(Outcome outcome) {
        return totals[indexOf(outcome)] - before[indexOf(outcome)][0];
    }

    public ThrottleCounts plus(Outcome outcome) {
        long[] more = totals.clone();
        more[indexOf(outcome)]++;
        return new ThrottleCounts(slice, clock, sliceStart, more, before);
    }

    /** Returns the counts with the window moved up to a reading of the clock. */
    public ThrottleCounts at(long reading) {
        if (clock.staysWithin(sliceStart, slice, reading)) {
            return this;
        }
        Timeline time = clock.at(reading);
        long slices = SliceTotals.slicesIn(time.now - sliceStart, slice);
        long[][] shifted = new long[OUTCOMES][];
        for (int i = 0; i < OUTCOMES; i++) {
            shifted[i] = SliceTotals.shifted(before[i], slices, totals[i]);
        }
        return new ThrottleCounts(slice, time, sliceStart + slices * slice, totals, shifted);
    }
}
