package io.github.retryreactive.internal.limit;

import java.util.Arrays;

/** What a running total was when each slice of a sliding window began, oldest first. */
public final class SliceTotals {
    private SliceTotals() {}

    /** Returns how many whole slices fit in an age, which is unsigned because a clock has no fixed origin. */
    public static long slicesIn(long age, long slice) {
        return Long.divideUnsigned(age, slice);
    }

    /** Returns the totals once some slices have passed, all of which began at the latest total. */
    public static long[] shifted(long[] totals, long slices, long latest) {
        int passed = (int) Math.min(slices, totals.length);
        long[] result = Arrays.copyOfRange(totals, passed, passed + totals.length);
        Arrays.fill(result, totals.length - passed, totals.length, latest);
        return result;
    }
}
