package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.http.RateLimit;

/**
 * What the server's headers allow of one limit, on requests or on tokens. The server may not have counted the attempts that
 * it has yet to answer, so they are taken off what it reports. Once the quota has been renewed, one attempt goes ahead to
 * learn its new size. Not thread-safe.
 */
final class Quota {
    /** How long an attempt that is never answered can hold back the others. */
    private static final long LONGEST_SILENCE = 10_000_000_000L;

    private boolean known;
    private double remaining;
    private long size;
    private long reportedAt;
    private long nanosUntilFull;
    private double nanosPerUnit;
    private long starts;
    private long startsAtReport;
    private long lastStartAt;

    boolean isKnown() {
        return known;
    }

    /** Returns until when nothing at all is left, or zero. */
    long usedUpUntil() {
        return remaining <= 0 ? dueAt(1, 0) : 0;
    }

    /** Returns when there is room for this amount, beside that of the unanswered attempts. */
    long dueAt(double amount, double unanswered) {
        double missing = amount + unanswered - remaining;
        if (!known || amount == 0 || missing <= 0) {
            return 0;
        }
        long renewedAt = reportedAt + Math.min(nanosUntilFull, (long) (missing * nanosPerUnit));
        return unanswered == 0 ? renewedAt : Math.max(renewedAt, lastStartAt + LONGEST_SILENCE);
    }

    /**
     * Returns when a share may take this amount. It leaves the rest of the quota's size untouched. If the others keep a
     * bucket lower than that, it still gets its part of the refill, so that it does not starve.
     */
    long shareDueAt(double amount, double unanswered, double fraction, long sharesLastStart) {
        long aboveReserve = dueAt(amount == 0 ? 0 : amount + Math.floor(size - fraction * size), unanswered);
        return (long) Math.min(aboveReserve, Math.max(0, sharesLastStart) + amount * nanosPerUnit / fraction);
    }

    void onStart(long now, long number) {
        starts = number;
        lastStartAt = now;
    }

    /** Takes in the headers of the attempt that has this number among all starts. */
    void onReport(long now, long number, RateLimit report, long longestWait) {
        // Answers overtake each other. A higher figure is news only if its attempt started after the last report came.
        if (!known || number > startsAtReport || report.remaining() < remaining) {
            known = true;
            remaining = (double) report.remaining();
            size = report.size();
            reportedAt = now;
            nanosUntilFull = Math.min(report.nanosUntilFull(), Math.min(longestWait, Failure.LONGEST_PAUSE));
            nanosPerUnit = report.nanosPerUnit();
            startsAtReport = starts;
        }
    }

    /** Takes in an attempt that ended without such headers, and which the server may have counted. */
    void onNoReport(long now, long number, long amount) {
        remaining -= (double) amount;
        if (now >= reportedAt + nanosUntilFull && number > startsAtReport) {
            known = false;
        }
    }
}
