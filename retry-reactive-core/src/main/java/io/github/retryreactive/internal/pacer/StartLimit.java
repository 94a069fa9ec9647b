package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.Nanos;

/** An exact limit on the starts in any period. It remembers when each start stops counting. Not thread-safe. */
final class StartLimit {
    private final int limit;
    private final long period;
    private long[] expiries = new long[1];
    private int oldest;
    private int size;

    StartLimit(int limit, long period) {
        this.limit = limit;
        this.period = period;
    }

    /** Returns the earliest time for a start that has this many others to go before it. */
    long dueAt(long now, int ahead) {
        long mustExpire = (long) size + ahead % limit - limit;
        long inThisPeriod = mustExpire < 0 ? now : Math.max(now, expiry((int) mustExpire));
        int wholePeriods = ahead / limit;
        // A double saturates where a long would overflow.
        return Nanos.plus(inThisPeriod, (long) ((double) wholePeriods * period));
    }

    void onStart(long now) {
        while (size > 0 && expiry(0) <= now) {
            oldest = (oldest + 1) % expiries.length;
            size--;
        }
        if (size == expiries.length) {
            long[] larger = new long[(int) Math.min(limit, 2L * size)];
            for (int i = 0; i < size; i++) {
                larger[i] = expiry(i);
            }
            expiries = larger;
            oldest = 0;
        }
        expiries[(oldest + size++) % expiries.length] = Nanos.plus(now, period);
    }

    private long expiry(int index) {
        return expiries[(oldest + index) % expiries.length];
    }

    /** Forgets a start that was made at this time, if it still counts. */
    void takeBack(long startedAt) {
        long expiry = Nanos.plus(startedAt, period);
        int index = size - 1;
        while (index >= 0 && expiry(index) > expiry) {
            index--;
        }
        if (index >= 0 && expiry(index) == expiry) {
            for (size--; index < size; index++) {
                expiries[(oldest + index) % expiries.length] = expiry(index + 1);
            }
        }
    }
}
