package io.github.retryreactive;

import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.RefreshRun;

/** One call's part in a refresh, from the failure that asked for it to the end of the attempt that repeats it. */
final class Refreshing {
    final RefreshRun run;
    final AttemptRecord failed;

    /** False once the call has taken the result. */
    boolean isPending = true;

    private final boolean isSecondInRow;

    Refreshing(RefreshRun run, AttemptRecord failed, boolean isSecondInRow) {
        this.isSecondInRow = isSecondInRow;
        this.run = run;
        this.failed = failed;
    }

    /**
     * Returns true if the repeat was refused too, although it delivered nothing and its token was new. It is excused once if another
     * refresh replaced that token. Under a lasting refusal, other calls' refreshes would excuse it for ever.
     */
    boolean wasInVain(AttemptRecord repeat, long now) {
        boolean isExcused = !isSecondInRow && run.refresh.wasOvertaken(run, repeat, now);
        return !repeat.hasDelivered() && !run.isOld(now) && !isExcused;
    }

    /** Returns true if the repeat was a stream that ran until the token expired again. */
    boolean wasUsedUp(AttemptRecord repeat, long now) {
        return repeat.hasDelivered() && run.isOld(now);
    }
}
