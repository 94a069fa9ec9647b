package io.github.retryreactive.internal.loop;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.spi.Decision;
import org.jspecify.annotations.Nullable;

/**
 * Applies a policy's rules to one subscription. The loop says what happened, and is told what to do.
 *
 * <p>A call begins with {@link #next} and ends with exactly one of {@link #onSuccess}, {@link #onCancel} or a stop. Only
 * the call's current owner may use it, except where a method says that it is thread-safe.
 */
public interface Decider extends CallContext {

    /** What the rules need from whoever runs the call. */
    interface Host {
        /** Returns the time on the call's scheduler. */
        long nanoTime();

        /** Asks for {@link Decider#next} to be called again soon, because the call's turn may have come. Thread-safe. */
        default void wake() {}

        /** Returns true if the host can follow a {@link Next.Wait}. */
        default boolean canWait() {
            return true;
        }

        /** Returns the outer attempt that is cancelling this call on this thread, if the host can tell. */
        default @Nullable AttemptRecord canceller() {
            return null;
        }

        /** Looks up a key in the subscriber's Context, if the host has one. */
        default @Nullable Object contextValue(Object key) {
            return null;
        }
    }

    /**
     * Says whether to make an attempt now, the first too.
     *
     * @param failureDiscarded whether the last failure was a response that can no longer be given to the caller
     */
    Next next(boolean failureDiscarded);

    /** Decides what follows an attempt that failed. */
    Decision onFailure(AttemptRecord attempt, Throwable error);

    /** Reports the first item of a stream's attempt. */
    void onFirstItem(AttemptRecord attempt);

    /** Reports that an attempt, and so the call, succeeded. */
    void onSuccess(AttemptRecord attempt);

    /** Reports an attempt that ended without an outcome: it was cancelled, or its scheduler failed. */
    void onAbandoned(AttemptRecord attempt);

    /** Reports that the subscriber cancelled. */
    void onCancel();

    /** Ends the call because a scheduler or a callback of the user's failed. */
    Decision.Stop abort(Throwable error);

    /** Passes on the error of a call that has stopped, in a way that lets a {@code retryWhen} above know about it. */
    void deliverError(Runnable delivery);

    /** Returns the rules for hedging the attempt that has just been admitted, or null if it may not be hedged. */
    @Nullable
    Hedger hedger();

    /** Returns whether {@link #startTimeout} can ever ask for a timer. Thread-safe. */
    boolean hasTimeouts();

    /**
     * Returns the nanoseconds that an attempt, or else {@code beforeRetry}, has from now; or {@code Nanos.UNLIMITED}. Ask
     * once the subscriber wants an item. Thread-safe.
     */
    long startTimeout(boolean forAttempt);

    /** Returns the longest gap between a stream's items in nanoseconds, or {@code Nanos.UNLIMITED}. Thread-safe. */
    long idleTimeout();

    /** Returns the failure of an attempt whose timer ran out. Thread-safe. */
    Throwable timeoutOf(AttemptRecord attempt, boolean betweenItems);

    /** Ends the call because its time ran out during {@code beforeRetry}. */
    Decision.Stop onHookTimeout();

    /** Returns the nanoseconds until this call's own timeouts cancel an attempt, or {@code Nanos.UNLIMITED}. Thread-safe. */
    long timeLeftFor(AttemptRecord attempt);

    /** Returns the budget that the call earns for. Thread-safe. */
    @Nullable
    RetryBudget budget();
}
