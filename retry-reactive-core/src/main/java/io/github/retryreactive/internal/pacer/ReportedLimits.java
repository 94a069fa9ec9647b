package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.http.RateLimit;
import org.jspecify.annotations.Nullable;

/** What the server's rate-limit headers allow. An attempt takes one request, and its cost in tokens. Not thread-safe. */
final class ReportedLimits {
    /** How long a refusal counts as proof that the bucket's refill is not all ours. */
    private static final long DISTRUST = 1_800_000_000_000L;

    private final Quota quota = new Quota();
    private final Bucket requests = new Bucket();
    private final Bucket tokens = new Bucket();
    private long starts;
    private long startsBeforeBucket;
    private long distrustedUntil;

    /** The cost of all starts. It may wrap, so only differences count. */
    private long spent;

    ReportedLimits(long starts, long spent) {
        this.starts = starts;
        this.startsBeforeBucket = starts;
        this.spent = spent;
    }

    long spent() {
        return spent;
    }

    boolean areKnown() {
        return quota.isKnown() || requests.isKnown() || tokens.isKnown();
    }

    /** Returns until when no request at all is allowed, or zero. */
    long usedUpUntil() {
        return quota.dueAt(0);
    }

    /** The default cost of one says nothing about tokens, so it waits for none. */
    long tokensDueAt(Turn turn) {
        return turn.cost > 1 ? tokens.dueAt((double) turn.cost) : 0;
    }

    long dueAt(long now, Turn turn, int unanswered) {
        // The bucket has taken the unanswered attempts off already, and the server has counted most of the slow ones.
        boolean bucketDecides =
                requests.isAccurate() && (!quota.isKnown() || (quota.isBucket() && now >= distrustedUntil));
        long requestDueAt = bucketDecides ? Math.max(usedUpUntil(), requests.dueAt(1)) : quota.dueAt(unanswered);
        return Math.max(requestDueAt, tokensDueAt(turn));
    }

    long shareDueAt(Turn turn, int unanswered, double fraction, long sharesLastStart) {
        long requestDueAt = quota.isBucket() || !quota.isKnown()
                ? requests.shareDueAt(1, fraction, sharesLastStart)
                : quota.shareDueAt(unanswered, fraction);
        return Math.max(requestDueAt, tokens.shareDueAt(turn.cost, fraction, sharesLastStart));
    }

    /** Takes in the start that has this number among all starts. */
    void onStart(long now, long number) {
        starts = number;
        startsBeforeBucket = requests.isKnown() ? startsBeforeBucket : number;
        quota.onStart(now);
        requests.take(now, 1);
    }

    /** Takes in a start that was counted, but sent no request. */
    void onNothingSent(long now) {
        requests.take(now, -1);
    }

    /** If the bucket had room for an attempt that found none, other processes use it too, or it is really a window. */
    void onRefused(long now, Turn turn) {
        if (turn.number > startsBeforeBucket && requests.isAccurate() && quota.isBucket() && usedUpUntil() > 0) {
            distrustedUntil = now + DISTRUST;
        }
    }

    /** Takes a negative cost for a start that sent nothing. Returns the cost of all starts so far. */
    long spend(long now, long cost) {
        tokens.take(now, cost);
        spent += cost;
        return spent;
    }

    /** Takes in what an attempt's response says of each limit, which may be nothing. */
    void onHeaders(
            long now, Turn turn, @Nullable RateLimit ofRequests, @Nullable RateLimit ofTokens, long longestWait) {
        long longest = Math.min(longestWait, Failure.LONGEST_PAUSE);
        if (ofRequests == null) {
            quota.onNoReport(now, turn.number);
        } else {
            quota.onReport(now, turn.number, starts, ofRequests, longest);
        }
        if (ofRequests == null || !ofRequests.refillsSteadily()) {
            requests.onNoReport(now, turn);
        } else {
            requests.onReport(now, turn, ofRequests, 1, starts - turn.number, longest);
        }
        if (ofTokens == null) {
            tokens.onNoReport(now, turn);
        } else {
            tokens.onReport(now, turn, ofTokens, turn.cost, spent - turn.spentAtStart, longest);
        }
    }

    void onAllAnswered(long now) {
        requests.onAllAnswered(now, starts);
        tokens.onAllAnswered(now, starts);
    }
}
