package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.http.RateLimit;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The server's two quotas. An attempt takes one request from the first, and its cost from the tokens. Not thread-safe. */
final class Quotas {
    /** What the unanswered attempts cost beyond one each, so that most attempts need not write it. It needs no lock. */
    final LongAdder extraUnansweredCost = new LongAdder();

    private final Quota requests = new Quota();
    private final Quota tokens = new Quota();

    boolean areKnown() {
        return requests.isKnown() || tokens.isKnown();
    }

    /** Returns until when no request is allowed, or zero. */
    long usedUpUntil() {
        return requests.usedUpUntil();
    }

    long dueAt(Turn turn, int unanswered) {
        return Math.max(requests.dueAt(1, unanswered), tokens.dueAt((double) turn.cost, costOf(unanswered)));
    }

    long shareDueAt(Turn turn, int unanswered, double fraction, long sharesLastStart) {
        return Math.max(
                requests.shareDueAt(1, unanswered, fraction, sharesLastStart),
                tokens.shareDueAt((double) turn.cost, costOf(unanswered), fraction, sharesLastStart));
    }

    private double costOf(int unanswered) {
        return unanswered + extraUnansweredCost.doubleValue();
    }

    void onStart(long now, long number) {
        requests.onStart(now, number);
        tokens.onStart(now, number);
    }

    /** Takes in what an attempt's response says of each quota. */
    void onReport(long now, Turn turn, @Nullable RateLimit ofRequests, @Nullable RateLimit ofTokens, long longestWait) {
        if (ofRequests == null) {
            requests.onNoReport(now, turn.number, 1);
        } else {
            requests.onReport(now, turn.number, ofRequests, longestWait);
        }
        if (ofTokens == null) {
            tokens.onNoReport(now, turn.number, turn.cost);
        } else {
            tokens.onReport(now, turn.number, ofTokens, longestWait);
        }
    }

    void onNoReport(long now, Turn turn) {
        onReport(now, turn, null, null, 0);
    }
}
