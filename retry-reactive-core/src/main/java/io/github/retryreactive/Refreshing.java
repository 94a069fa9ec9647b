package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.RefreshRun;

/** One call's part in a refresh, from the failure that asked for it to the end of the attempt that follows it. */
final class Refreshing {
    final RefreshRun run;
    final AttemptRecord failed;

    /** Whether this follows another refresh directly. It then takes an attempt and a backoff, or it could loop. */
    final boolean isSecondInRow;

    private boolean hasFailed;
    private long failedAt;
    private long backoff;

    Refreshing(RefreshRun run, AttemptRecord failed, boolean isSecondInRow) {
        this.run = run;
        this.failed = failed;
        this.isSecondInRow = isSecondInRow;
    }

    /**
     * Returns true if the attempt after this refresh shows that refreshing does not help. It does not show that if it
     * delivered an item, or if the token had time to expire again.
     */
    boolean isInVain(AttemptRecord repeat, long now) {
        return !hasFailed && !repeat.hasDelivered() && !run.isOld(now);
    }

    /** Notes that the refresh failed, and that the call is to make another attempt all the same. */
    void backOff(long now, long delay) {
        hasFailed = true;
        failedAt = now;
        backoff = delay;
    }

    boolean isBackingOff() {
        return hasFailed;
    }

    /** Returns the nanoseconds until the refresh must have ended, or the backoff after its failure does. */
    long waitLeft(long now) {
        return hasFailed ? Nanos.left(backoff, Nanos.between(failedAt, now)) : run.awaitFor(now);
    }
}
