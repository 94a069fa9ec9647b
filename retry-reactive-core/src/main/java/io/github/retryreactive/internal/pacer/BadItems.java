package io.github.retryreactive.internal.pacer;

/**
 * Tells a call that fails because of its item from one that fails because of the service. The pacer ignores the
 * failures of a call that keeps failing while others succeed.
 *
 * <p>That rule holds from the call's third attempt. If retries have lately succeeded, the other calls' successes must
 * reach past the first tenth of the time for which this call has been failing, or it may be the victim of an outage.
 * While no later call has failed and no retry has succeeded, each success also excuses one failure of a second attempt,
 * if that came without a hint.
 *
 * <p>After eight failures of first or second attempts, the service is the likelier cause, so the third attempt no
 * longer decides. Each success of an attempt that started after the first of those failures takes a quarter off that
 * count.
 *
 * <p>Not thread-safe.
 */
final class BadItems {
    /** From this attempt on, a call is suspect even where other calls fail too. */
    static final int SUSPECT_ATTEMPT = 3;

    /** So many failures of earlier attempts come from several calls, and point to the service. */
    private static final int LONG_RUN = 8;

    private static final long LATELY = 60_000_000_000L;

    private long successAt = Long.MIN_VALUE;
    private long retrySuccessAt = Long.MIN_VALUE;

    /** When the latest first attempt that has failed began. */
    private long failedStartAt = Long.MIN_VALUE;

    /** The successes since that failure, less one for each failure that they have excused. */
    private long credit;

    /** The recent failures of calls that were not yet suspect, and when the first of them came. */
    private long run;

    private long runAt;

    void onSuccess(long now, int attempt, long startedAt) {
        credit++;
        successAt = Math.max(now, failedStartAt + 1); // The clock may not have moved since that start.
        retrySuccessAt = attempt > 1 ? now : retrySuccessAt;
        // An attempt from before the run does not show that the service is still up.
        run = startedAt > runAt ? run * 3 / 4 : run;
    }

    /** Takes in a failure, and returns true if its call keeps failing while others succeed. */
    boolean explain(long now, Failure failure, int attempt, boolean isLimited) {
        if (attempt < SUSPECT_ATTEMPT && run++ == 0) {
            runAt = now;
        }
        if (attempt == 1) {
            failedStartAt = Math.max(failedStartAt, now - failure.latency);
            credit = 0;
        }
        if (attempt == 1 || failure.kind == Failure.Kind.UNREACHABLE) {
            return false;
        }
        long firstFailureAt = now - failure.failingFor();
        // Were the service at fault, a later call would have failed too, or a retry would have got through.
        if (failure.pause == 0 && credit > 0 && Math.max(failedStartAt, retrySuccessAt) < firstFailureAt) {
            credit--;
            return true;
        }
        // Only the pacer's gaps let a call outlast a rate limit that names no wait.
        boolean isKnownLimit = isLimited && failure.kind == Failure.Kind.RATE_LIMIT && failure.pause == 0;
        // Where good calls fail too, a success just after its first failure may be the last before an outage.
        long since = now - (goodCallsFail(now, failure) ? failure.failingFor() / 10 * 9 : failure.callAge);
        boolean othersSucceed = run < LONG_RUN && successAt > Math.min(failedStartAt, since);
        return attempt >= SUSPECT_ATTEMPT && !isKnownLimit && othersSucceed;
    }

    /** Returns true if a retry has succeeded since this call first failed, or not long before. */
    boolean goodCallsFail(long now, Failure failure) {
        return retrySuccessAt > now - failure.failingFor() - LATELY;
    }
}
