package io.github.retryreactive;

import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.RefreshRun;
import org.jspecify.annotations.Nullable;

/** One call's part in a refresh, from the failure that asked for it to the end of the attempt that repeats it. */
final class Refreshing {
    final RefreshRun run;
    final AttemptRecord failed;

    /** The event for {@code beforeRetry}, which runs after the refresh. Null once the call has taken the result. */
    @Nullable
    RetryEvent pending;

    Refreshing(RefreshRun run, AttemptRecord failed, RetryEvent pending) {
        this.run = run;
        this.failed = failed;
        this.pending = pending;
    }

    /** Returns true if the repeat was refused too, before it had delivered an item and before the token could expire again. */
    boolean wasInVain(AttemptRecord repeat, long now) {
        return !repeat.hasDelivered() && !run.isOld(now);
    }

    /** Returns true if the repeat was a stream that ran until the token expired again. */
    boolean wasUsedUp(AttemptRecord repeat, long now) {
        return repeat.hasDelivered() && run.isOld(now);
    }
}
