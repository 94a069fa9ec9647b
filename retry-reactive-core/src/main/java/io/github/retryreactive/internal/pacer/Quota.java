package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.http.RateLimit;
import org.jspecify.annotations.Nullable;

/**
 * How many requests the server's rate-limit headers allow. The server may not have counted the attempts that it has yet to answer,
 * so they are taken off what it reports. Once the quota has been renewed, one attempt goes ahead to learn its new size.
 * Not thread-safe.
 */
final class Quota {
    /** How long an attempt that is never answered can hold back the others. */
    private static final long LONGEST_SILENCE = 10_000_000_000L;

    private @Nullable RateLimit report;
    private long reportedAt;
    private long fullAt;
    private long remaining;
    private long renewedAt;
    private long starts;
    private long startsAtReport;
    private long lastStartAt;

    boolean isKnown() {
        return report != null;
    }

    /** Returns until when no request at all is allowed, or zero. */
    long usedUpUntil() {
        return dueAt(0);
    }

    long dueAt(long unanswered) {
        if (report == null || remaining > unanswered) {
            return 0;
        }
        return unanswered == 0 ? renewedAt : Math.max(renewedAt, lastStartAt + LONGEST_SILENCE);
    }

    /**
     * Returns when a share may start a request. It leaves the rest of the quota's size untouched. If the others keep a bucket
     * lower than that, it still gets its part of the refill, so that it does not starve.
     */
    long shareDueAt(long unanswered, double fraction, long sharesLastStart) {
        long reserve = report == null ? 0 : report.size() - Limits.part(fraction, report.size());
        if (report == null || reserve == 0 || remaining - unanswered > reserve) {
            return 0;
        }
        double refilledAt = reportedAt + (1.0 + reserve + unanswered - remaining) * report.nanosPerUnit();
        double ownRefill = Math.max(0, sharesLastStart) + report.nanosPerUnit() / fraction;
        return (long) Math.min((double) fullAt, Math.min(refilledAt, ownRefill));
    }

    void onStart(long now, long number) {
        starts = number;
        lastStartAt = now;
    }

    /** Takes in the headers of the attempt that has this number among all starts. */
    void onReport(long now, long number, RateLimit latest, long longestWait) {
        // Answers overtake each other. A higher figure is news only if its attempt started after the last report came.
        if (report == null || number > startsAtReport || latest.remaining() < remaining) {
            report = latest;
            reportedAt = now;
            fullAt = now + Math.min(latest.nanosUntilFull(), longestWait);
            remaining = latest.remaining();
            renewedAt = now + Math.min(latest.nanosUntilReset(), longestWait);
            startsAtReport = starts;
        }
    }

    /** Takes in an attempt that ended without such headers, and which the server may have counted. */
    void onNoReport(long now, long number) {
        remaining = Math.max(0, remaining - 1);
        if (now >= renewedAt && number > startsAtReport) {
            report = null;
        }
    }
}
