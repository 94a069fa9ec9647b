package io.github.retryreactive.internal.loop;

import io.github.retryreactive.spi.CallFactory;
import io.github.retryreactive.spi.RetryCall;

/** Lets a {@link FirstAttempt} start a call without a {@link RetryCall}, which is made only if it is needed. */
public interface DeferrableCalls extends CallFactory {
    /** Returns whether nothing can refuse or interrupt a first attempt. The other methods require this. */
    boolean canDefer();

    /** Does what {@link RetryCall#start} would do at this time. */
    void startDeferred(long now);

    /** Brings a new call to where {@link #startDeferred} left off, in place of starting it. */
    void catchUp(RetryCall call, long startedAt);

    /** Returns whether anything hears of a success or a cancellation. */
    boolean observesEndings();
}
