package io.github.retryreactive;

import io.github.retryreactive.internal.limit.RatioBudget;
import io.github.retryreactive.internal.limit.TokenBucketBudget;
import io.github.retryreactive.internal.limit.WindowBudget;
import java.time.Duration;
import java.util.OptionalDouble;

/**
 * Limits retries across calls, so that a failing service gets little more than its normal load.
 *
 * <p>A budget has state: make one per dependency and keep it. Policies, and both adapters, may share one. It is per
 * process by design: if every process holds its ratio, so does the fleet, with no coordinator to fail.
 *
 * <p>Your own budget must be thread-safe and must not block.
 */
public interface RetryBudget {

    /**
     * Returns a budget that starts full at {@code burst} retries. Each call earns {@code ratio} of a retry, up to full,
     * and each retry spends one. Time does not refill it.
     *
     * @param ratio from 0 to 1000; at 0.1, ten calls earn exactly one retry
     * @param burst 1 or more
     */
    static RetryBudget ratio(double ratio, int burst) {
        return new RatioBudget(ratio, burst);
    }

    /**
     * Returns a budget that keeps the retries in a sliding window within {@code ratio * calls + minPerSecond * window},
     * as Finagle's does. It scales with traffic, and a quiet client recovers. The window slides in tenths, and errs towards refusing.
     *
     * @param ratio from 0 to 1000
     * @param minPerSecond zero or more
     * @param window a millisecond or more
     */
    static RetryBudget window(double ratio, double minPerSecond, Duration window) {
        return new WindowBudget(ratio, minPerSecond, window, false);
    }

    /**
     * Returns a {@link #window} budget that gets back the cost of a retry that succeeds, as AWS's retry quota does. Use
     * it where some requests fail and their retries are likely to succeed, as behind a proxy with one bad replica. It
     * sends more load than {@code window} to a service that is partly down, and about the same to one that is wholly down.
     *
     * <p>A success cancels the latest retry that still counts in the window, if there is one. Refunds therefore never
     * add more than was spent. A hedge gets none, and the window slides in fiftieths. The budget counts successes, so {@code retryWhen} cannot use it.
     *
     * @param ratio from 0 to 1000
     * @param minPerSecond zero or more
     * @param window a millisecond or more; make it longer than a retry takes, including the wait before it
     */
    static RetryBudget refunding(double ratio, double minPerSecond, Duration window) {
        return new WindowBudget(ratio, minPerSecond, window, true);
    }

    /**
     * Returns gRPC's retry throttle. It starts full; every retryable failure takes one token, whether or not it is
     * retried; a success adds {@code tokenRatio}; and nothing is retried at or below half. It counts successes, so
     * {@code retryWhen} cannot use it.
     *
     * @param maxTokens from 1 to 1000
     * @param tokenRatio from 0.001 to 1000; decimals after the third are ignored
     */
    static RetryBudget tokenBucket(int maxTokens, double tokenRatio) {
        return new TokenBucketBudget(maxTokens, tokenRatio);
    }

    /** Takes the price of one retry, in one atomic step, and returns whether it could. */
    boolean tryRetry(CallContext call);

    /** Called when a call starts, and again when a stream resets its attempt count. */
    default void onCall(CallContext call) {}

    /**
     * Called for each retryable failure, whether or not it will be retried, and before a hedge.
     *
     * @return false to refuse a retry of this failure, in which case {@link #tryRetry} is not asked
     */
    default boolean onFailure(CallContext call) {
        return true;
    }

    /** Called when a call has succeeded or delivered its first item, at most once for each {@link #onCall}. */
    default void onSuccess(CallContext call) {}

    /** Called when a retry that {@link #tryRetry} paid for has succeeded or delivered its first item. A hedge's own price is never reported. */
    default void onRetrySuccess(CallContext call) {}

    /** Returns whether this budget depends on {@link #onSuccess} or {@link #onRetrySuccess}. If so, {@code retryWhen} refuses it. */
    default boolean needsSuccesses() {
        return false;
    }

    /** Returns how many retries the budget could pay for, as of the last call that it saw; empty if it cannot tell. */
    default OptionalDouble balance() {
        return OptionalDouble.empty();
    }
}
