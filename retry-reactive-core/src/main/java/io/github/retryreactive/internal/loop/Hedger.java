package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.limit.HedgeTiming;
import org.jspecify.annotations.Nullable;

/** The part of a call's rules that a {@link Race} needs. As with the {@link Decider}, only the call's owner may use it. */
public interface Hedger {

    /** Returns how long an attempt may run before it is hedged, or {@link HedgeTiming#NEVER}. */
    long delay();

    /** Returns the record for a second attempt beside the slow one, or null if none may start now. */
    @Nullable
    AttemptRecord hedge(AttemptRecord slow);

    /** Counts a failure and returns true if the call should wait for its other attempt; false if the failure is final. */
    boolean yieldToRival(AttemptRecord attempt, Throwable error);

    /** Reports an attempt that was cancelled after it had run long enough to be hedged. */
    void onOvertaken(AttemptRecord attempt);
}
