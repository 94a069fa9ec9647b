package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.Nanos;

/**
 * Keeps an {@link Allowance} exactly, as a sliding log: it remembers when each start stops counting. A start counts as one,
 * or as its cost. Not thread-safe.
 */
final class StartLimit {
    private final long limit;
    private final long period;
    private final boolean countsCost;
    private long[] expiries = new long[1];

    /** For each start, the sum of all amounts up to and including its own. It may wrap, so only differences count. */
    private long[] totals = new long[1];

    private long totalForgotten;
    private int oldest;
    private int size;

    StartLimit(Allowance allowance, boolean countsCost) {
        this.limit = allowance.amount;
        this.period = Nanos.of(allowance.period);
        this.countsCost = countsCost;
    }

    /**
     * Returns the earliest time for a start that has this many others to go before it, which may cost nothing. Its own
     * cost must be within the limit.
     */
    long dueAt(long now, long cost, int ahead) {
        if (countsCost) {
            return roomAt(now, cost);
        }
        long wholePeriods = ahead / limit;
        // A double saturates where a long would overflow.
        return Nanos.plus(roomAt(now, ahead % limit + 1), (long) ((double) wholePeriods * period));
    }

    private long roomAt(long now, long amount) {
        long mustExpire = amount - (limit - amountOfOldest(size));
        if (mustExpire <= 0) {
            return now;
        }
        int low = 0;
        for (int high = size - 1; low < high; ) {
            int middle = (low + high) >>> 1;
            if (amountOfOldest(middle + 1) >= mustExpire) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return Math.max(now, expiries[place(low)]);
    }

    void onStart(long now, long cost) {
        for (; size > 0 && expiries[oldest] <= now; size--) {
            totalForgotten = totals[oldest];
            oldest = place(1);
        }
        if (amountOf(cost) == 0) {
            return;
        }
        if (size == expiries.length) {
            expiries = enlarged(expiries);
            totals = enlarged(totals);
            oldest = 0;
        }
        expiries[place(size)] = Nanos.plus(now, period);
        totals[place(size)] = totalForgotten + amountOfOldest(size) + amountOf(cost);
        size++;
    }

    /** Forgets a start that was made at this time and cost, if it still counts. */
    void takeBack(long startedAt, long cost) {
        long expiry = Nanos.plus(startedAt, period);
        long amount = amountOf(cost);
        for (int index = size - 1; amount > 0 && index >= 0 && expiries[place(index)] >= expiry; index--) {
            if (expiries[place(index)] == expiry && amountOfOldest(index + 1) - amountOfOldest(index) == amount) {
                for (size--; index < size; index++) {
                    expiries[place(index)] = expiries[place(index + 1)];
                    totals[place(index)] = totals[place(index + 1)] - amount;
                }
                return;
            }
        }
    }

    private long amountOf(long cost) {
        return countsCost ? cost : 1;
    }

    private long amountOfOldest(int starts) {
        return starts == 0 ? 0 : totals[place(starts - 1)] - totalForgotten;
    }

    private int place(int index) {
        return (oldest + index) % expiries.length;
    }

    private long[] enlarged(long[] full) {
        long[] larger = new long[(int) Math.min(limit, 2L * size)];
        System.arraycopy(full, oldest, larger, 0, size - oldest);
        System.arraycopy(full, 0, larger, size - oldest, oldest);
        return larger;
    }
}
