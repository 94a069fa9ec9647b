package io.github.retryreactive.internal.pacer;

/** Tells a call that fails because of its item from one that fails because of the service. Not thread-safe. */
final class BadItems {
    /** A call's failures count against the service until this attempt. */
    static final int SUSPECT_ATTEMPT = 3;

    private static final long LATELY = 60_000_000_000L;

    private long successAt = Long.MIN_VALUE;
    private long retrySuccessAt = Long.MIN_VALUE;
    private boolean newCallFailed;

    void onSuccess(long now, int attempt) {
        successAt = now;
        retrySuccessAt = attempt > 1 ? now : retrySuccessAt;
        newCallFailed = false;
    }

    /** Takes in a failure, and returns true if its call keeps failing while others succeed. */
    boolean explain(long now, Failure failure, int attempt, boolean isLimited) {
        newCallFailed |= attempt == 1;
        // Only the pacer's gaps let a call outlast a rate limit that names no wait.
        boolean isKnownLimit = isLimited && failure.kind == Failure.Kind.RATE_LIMIT && failure.pause == 0;
        if (attempt < SUSPECT_ATTEMPT || isKnownLimit || failure.kind == Failure.Kind.UNREACHABLE) {
            return false;
        }
        // Where good calls fail too, a success just after its first failure may be the last before an outage.
        boolean goodCallsFail = retrySuccessAt > now - failure.failingFor() - LATELY;
        long since = now - (goodCallsFail ? failure.failingFor() / 10 * 9 : failure.callAge);
        return !newCallFailed || successAt > since;
    }
}
