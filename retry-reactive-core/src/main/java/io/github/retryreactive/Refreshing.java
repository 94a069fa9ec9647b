package io.github.retryreactive;

import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.RefreshRun;

/** One call's part in a refresh, from the failure that asked for it to the end of the attempt that repeats it. */
final class Refreshing {
    final RefreshRun run;
    final AttemptRecord failed;

    /** False once the call has taken the result. */
    boolean isPending = true;

    Refreshing(RefreshRun run, AttemptRecord failed) {
        this.run = run;
        this.failed = failed;
    }

    /** Returns true if the repeat was refused too, although it delivered nothing and its token was both new and the latest. */
    boolean wasInVain(AttemptRecord repeat, long now) {
        return !repeat.hasDelivered() && !run.isOld(now) && !run.refresh.wasOvertaken(run, repeat, now);
    }

    /** Returns true if the repeat was a stream that ran until the token expired again. */
    boolean wasUsedUp(AttemptRecord repeat, long now) {
        return repeat.hasDelivered() && run.isOld(now);
    }
}
