package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.http.RateLimit;
import org.jspecify.annotations.Nullable;

/**
 * A copy of a server's bucket of requests or tokens, which each start draws on and each response's headers correct. Unlike
 * {@link Quota}, it never waits for answers, because a language model can take a minute over one. Not thread-safe.
 */
final class Bucket {
    /** How long a bucket outlasts its last report, at most, once attempts end without one. */
    private static final long LONGEST_UNREPORTED = 60_000_000_000L;

    private @Nullable RateLimit report;
    private long reporter;
    private long reportedAt;
    private long longestWait;
    private double level;
    private long levelAt;

    /**
     * The lowest count reported since all attempts were last answered. It is negative infinity if an attempt ended without
     * headers, because the server may have charged it.
     */
    private double lowestRemaining = Double.POSITIVE_INFINITY;

    boolean isKnown() {
        return report != null;
    }

    /** Returns true once an attempt has reported that started after the first burst, which the line did not count. */
    boolean isAccurate() {
        return report != null && reporter > 0;
    }

    /** Returns when the bucket holds this amount, or is full. */
    long dueAt(double amount) {
        if (report == null || amount <= level) {
            return 0;
        }
        double wait = report.refillsSteadily()
                ? (Math.min(amount, (double) report.size()) - level) * report.nanosPerUnit()
                : (double) (reportedAt + report.nanosUntilFull() - levelAt);
        return levelAt + (long) Math.ceil(Math.min(wait, (double) longestWait));
    }

    /**
     * Returns when a share may take this amount. It leaves the rest of the bucket's size to the others. If they keep the
     * bucket lower than that, it still gets its part of the refill, so that it does not starve.
     */
    long shareDueAt(long amount, double fraction, long sharesLastStart) {
        if (report == null || amount == 0) {
            return 0;
        }
        double ownRefill = Math.max(0, sharesLastStart) + amount * report.nanosPerUnit() / fraction;
        return (long) Math.min((double) dueAt(amount + (1 - fraction) * report.size()), ownRefill);
    }

    /** The amount is negative for a start that sent nothing. */
    void take(long now, long amount) {
        setLevel(now, refilled(now) - amount);
    }

    /** Takes in an attempt's headers, given its own amount and what later attempts have taken, which they cannot show. */
    void onReport(long now, Turn turn, RateLimit latest, long amount, long takenSince, long longestWait) {
        lowestRemaining = Math.min(lowestRemaining, (double) latest.remaining());
        if (report == null || turn.number > reporter) {
            // An attempt that started without the line's lock does not know which others came later.
            double most = (double) latest.remaining() - (turn.number == 0 ? 0 : takenSince);
            // The server may not have counted earlier attempts yet, so we allow for them before we raise the level.
            double least = most - (turn.inFlight - 1.0) * amount;
            setLevel(now, report == null ? most : Math.min(most, Math.max(least, refilled(now))));
            report = latest;
            reporter = turn.number;
            reportedAt = now;
            this.longestWait = longestWait;
        } else {
            // A later attempt has already reported, so this report can only lower the level.
            setLevel(now, Math.min(refilled(now), (double) latest.remaining()));
        }
    }

    /** Forgets a bucket that the server no longer reports. */
    void onNoReport(long now, Turn turn) {
        lowestRemaining = Double.NEGATIVE_INFINITY;
        if (report != null
                && now - reportedAt >= Math.min(report.nanosUntilFull(), LONGEST_UNREPORTED)
                && turn.since > reportedAt) {
            report = null;
        }
    }

    /** Gives back what the server did not charge, such as the cost of refused attempts. */
    void onAllAnswered(long now, long starts) {
        // Streams count as answered before their headers come, so the latest attempt must also have reported.
        if (reporter == starts) {
            setLevel(now, Math.max(refilled(now), lowestRemaining));
        }
        lowestRemaining = Double.POSITIVE_INFINITY;
    }

    private double refilled(long now) {
        return report == null || !report.refillsSteadily()
                ? level
                : Math.min((double) report.size(), level + (now - levelAt) / report.nanosPerUnit());
    }

    private void setLevel(long now, double amount) {
        level = amount;
        levelAt = now;
    }
}
