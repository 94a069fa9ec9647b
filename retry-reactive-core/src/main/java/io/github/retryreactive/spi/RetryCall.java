package io.github.retryreactive.spi;

import org.jspecify.annotations.Nullable;

/**
 * The decisions for one subscription. An adapter says what happened, and is told what to do.
 *
 * <p>A call begins with {@link #start} and ends with exactly one of {@link #onSuccess}, {@link #onCancel} or a {@link
 * Decision.Stop}. It is not thread-safe, except where a method says so: hand it from thread to thread.
 */
public interface RetryCall {
    /** From {@link #startTimeout()}: set no timer. */
    long NO_TIMEOUT = -1;

    /**
     * Asks to make the first attempt.
     *
     * @param enclosing the attempt of an outer layer that this call runs in, if any; a budget that both share then earns
     *     once, and a gate is asked once
     * @return null to go ahead
     */
    Decision.@Nullable Stop start(@Nullable AttemptScope enclosing);

    /** Reports that the attempt failed. */
    Decision onFailure(Throwable error);

    /** Reports that the timer from {@link #startTimeout()} ran out. */
    Decision onTimeout();

    /**
     * Asks to make the next attempt, now that the wait is over.
     *
     * @param failureDiscarded whether the last failure was a response that can no longer be given to the caller
     * @return null to go ahead
     */
    Decision.@Nullable Stop resume(boolean failureDiscarded);

    /** Reports the first item of a stream's attempt. */
    void onFirstItem();

    /** Reports that the call succeeded. */
    void onSuccess();

    /** Reports that the subscriber cancelled. */
    void onCancel();

    /** Ends the call because a scheduler or a callback of the user's failed. */
    Decision.Stop abort(Throwable error);

    /** Returns whether {@link #startTimeout()} can ever ask for a timer. Thread-safe. */
    boolean hasTimeouts();

    /**
     * Returns the nanoseconds that the running attempt, or {@code beforeRetry}, has from now; or {@link #NO_TIMEOUT}. Ask
     * once the subscriber wants an item, from any thread.
     */
    long startTimeout();

    /** Describes the running attempt. May be asked from any thread that the attempt runs on. */
    AttemptScope currentAttempt();
}
