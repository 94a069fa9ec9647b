package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.http.RateLimit;
import org.jspecify.annotations.Nullable;

/**
 * A copy of the server's bucket of tokens, which each start draws its cost from and each response's headers correct. Unlike
 * {@link Quota}, it never waits for answers, because a language model can take a minute over one. Not thread-safe.
 */
final class TokenQuota {
    private @Nullable RateLimit report;
    private long reporter;
    private long reportedAt;
    private long fullAt;
    private long longestWait;
    private double level;
    private long levelAt;

    /** The cost of all starts. It may wrap, so only differences count. */
    private long spent;

    boolean isKnown() {
        return report != null;
    }

    /** Returns when the bucket holds this many tokens, or is full. */
    long dueAt(double tokens) {
        if (report == null || tokens == 0 || tokens <= level) {
            return 0;
        }
        double wait = report.refillsSteadily()
                ? (Math.min(tokens, (double) report.size()) - level) * report.nanosPerUnit()
                : (double) (fullAt - levelAt);
        return levelAt + (long) Math.ceil(Math.min(wait, (double) longestWait));
    }

    /** Returns when a share may spend these tokens. See {@link Quota#shareDueAt}. */
    long shareDueAt(long tokens, double fraction, long sharesLastStart) {
        if (report == null || tokens == 0) {
            return 0;
        }
        double ownRefill = Math.max(0, sharesLastStart) + tokens * report.nanosPerUnit() / fraction;
        return (long) Math.min((double) dueAt(tokens + (1 - fraction) * report.size()), ownRefill);
    }

    /** Takes a negative cost for a start that sent nothing. Returns the cost of all starts so far. */
    long spend(long now, long cost) {
        setLevel(now, refilled(now) - cost);
        spent += cost;
        return spent;
    }

    /** Takes in the headers of an attempt, which cannot know of the attempts that started after it. */
    void onReport(long now, Turn turn, RateLimit latest, long longestWait) {
        if (report == null || turn.number > reporter) {
            double most = (double) latest.remaining() - (spent - turn.spentAtStart);
            // It may have overtaken the attempts that were in flight when it started, so it must allow for them to
            // raise the level.
            double least = most - (turn.inFlight - 1.0) * turn.cost;
            setLevel(now, report == null ? most : Math.min(most, Math.max(least, refilled(now))));
            report = latest;
            reporter = turn.number;
            reportedAt = now;
            fullAt = now + latest.nanosUntilFull();
            this.longestWait = longestWait;
        } else {
            // It has been overtaken, so only a lower figure is news.
            setLevel(now, Math.min(refilled(now), (double) latest.remaining()));
        }
    }

    /** Forgets a quota that the server no longer reports. */
    void onNoReport(long now, Turn turn) {
        if (now >= fullAt && turn.since > reportedAt) {
            report = null;
        }
    }

    private double refilled(long now) {
        return report == null || !report.refillsSteadily()
                ? level
                : Math.min((double) report.size(), level + (now - levelAt) / report.nanosPerUnit());
    }

    private void setLevel(long now, double tokens) {
        level = tokens;
        levelAt = now;
    }
}
