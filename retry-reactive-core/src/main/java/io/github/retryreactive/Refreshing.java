package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.RefreshRun;

/** One call's part in a refresh, from the failure that asked for it to the end of the attempt that repeats it. */
final class Refreshing {
    /** A server refuses a token sooner than this, so a stream that ran so long without an item had been accepted. */
    private static final long STREAM_ACCEPTED_AFTER = 10_000_000_000L;

    /** The same for other calls, which may just be slow. */
    private static final long ACCEPTED_AFTER = 60_000_000_000L;

    final RefreshRun run;
    final AttemptRecord failed;

    /** When the attempt failed. A backoff counts from then. */
    final long since;

    /** False once the call has taken the result. */
    boolean isPending = true;

    /** Whether the repeat is to cost no attempt. */
    final boolean isFree;

    /** Whether the failed attempt was itself a repeat, whose token was never accepted. */
    private final boolean followsRefusedRepeat;

    Refreshing(RefreshRun run, AttemptRecord failed, long since, boolean isFree, boolean followsRefusedRepeat) {
        this.run = run;
        this.failed = failed;
        this.since = since;
        this.isFree = isFree;
        this.followsRefusedRepeat = followsRefusedRepeat;
    }

    /** Returns true if a repeat's token was good at first. */
    static boolean wasAccepted(AttemptRecord repeat, boolean mayStaySilent, long now) {
        return repeat.hasDelivered()
                || Nanos.between(repeat.startedAt, now) >= (mayStaySilent ? STREAM_ACCEPTED_AFTER : ACCEPTED_AFTER);
    }

    /**
     * Returns true if a repeat that was refused may refresh again, because its token was old or another refresh replaced that. Not twice
     * in a row, or under a lasting refusal a long backoff or other calls' refreshes would excuse it for ever.
     */
    boolean excuses(AttemptRecord repeat, long now) {
        return !followsRefusedRepeat && (run.isOld(now) || run.refresh.wasOvertaken(run, repeat, now));
    }

    /** Returns true if the repeat was a stream that ran until the token expired again. */
    boolean wasUsedUp(AttemptRecord repeat, long now) {
        return repeat.hasDelivered() && run.isOld(now);
    }
}
