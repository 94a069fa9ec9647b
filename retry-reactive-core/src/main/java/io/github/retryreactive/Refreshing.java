package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.RefreshRun;
import org.jspecify.annotations.Nullable;

/** One call's part in a refresh, from the failure that asked for it to the end of the attempt that repeats it. */
final class Refreshing {
    final RefreshRun run;
    final AttemptRecord failed;

    /** When the attempt failed. A backoff counts from then. */
    final long since;

    /** False once the call has taken the result. */
    boolean isPending = true;

    /** Whether the failed attempt was itself a repeat that was refused. */
    private final boolean wasExcused;

    /** Takes the refresh that the failed attempt followed, if it did. */
    Refreshing(RefreshRun run, AttemptRecord failed, @Nullable Refreshing before, long now) {
        this.run = run;
        this.failed = failed;
        this.since = now;
        this.wasExcused = before != null && !wasAccepted(failed, now);
    }

    /**
     * Returns true if the repeat was refused too. It is excused if its token was old or another refresh replaced that, but not twice
     * in a row. Under a lasting refusal, a long backoff or other calls' refreshes would excuse it for ever.
     */
    boolean wasInVain(AttemptRecord repeat, long now) {
        boolean isExcused = !wasExcused && (run.isOld(now) || run.refresh.wasOvertaken(run, repeat, now));
        return !wasAccepted(repeat, now) && !isExcused;
    }

    /** A stream may have nothing to say until its token expires again. */
    private static boolean wasAccepted(AttemptRecord repeat, long now) {
        return repeat.hasDelivered() || Nanos.between(repeat.startedAt, now) >= RefreshRun.PATIENCE;
    }

    /** Returns true if the repeat was a stream that ran until the token expired again. */
    boolean wasUsedUp(AttemptRecord repeat, long now) {
        return repeat.hasDelivered() && run.isOld(now);
    }
}
