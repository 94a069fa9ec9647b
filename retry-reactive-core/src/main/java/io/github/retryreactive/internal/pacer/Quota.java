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
    private long remaining;
    private long renewedAt;
    private long startsAtReport;
    private long lastStartAt;

    boolean isKnown() {
        return report != null;
    }

    boolean isBucket() {
        return report != null && report.refillsSteadily();
    }

    long dueAt(long unanswered) {
        if (report == null || remaining > unanswered) {
            return 0;
        }
        return unanswered == 0 ? renewedAt : Math.max(renewedAt, lastStartAt + LONGEST_SILENCE);
    }

    /** Returns when a share may start a request. It leaves the rest of the quota's size untouched until the renewal. */
    long shareDueAt(long unanswered, double fraction) {
        double reserve = report == null ? 0 : Math.rint((1 - fraction) * report.size());
        return reserve == 0 || remaining - unanswered > reserve ? 0 : renewedAt;
    }

    void onStart(long now) {
        lastStartAt = now;
    }

    /** Takes in the headers of the attempt that has this number among all the starts so far. */
    void onReport(long now, long number, long starts, RateLimit latest, long longestWait) {
        // Answers overtake each other. A higher figure is news only if its attempt started after the last report came.
        if (report == null || number > startsAtReport || latest.remaining() < remaining) {
            report = latest;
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
