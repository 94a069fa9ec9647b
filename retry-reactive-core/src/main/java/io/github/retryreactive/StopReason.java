package io.github.retryreactive;

import io.github.retryreactive.internal.failure.Causes;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Why a call was not retried. Later releases may add reasons, so give a {@code switch} a default. */
public enum StopReason {
    /** No rule retries the failure, a rule vetoes it, or a lower layer has already given up on it. */
    NOT_RETRYABLE,
    /** The attempt may have had an effect, and is not safe to repeat. */
    NOT_IDEMPOTENT,
    /** The request's body was streamed, and cannot be sent again. */
    BODY_NOT_REPLAYABLE,
    /** The server asked not to be retried. */
    SERVER_REFUSED,
    /** A stream failed after it had delivered an item, under {@link AfterItem#STOP}. */
    ITEM_DELIVERED,
    /** The policy's attempts, or the matching rule's retries, are used up. */
    ATTEMPTS_EXHAUSTED,
    /** The server's hint is longer than {@link RetryPolicy.Builder#maxRetryAfter}. */
    RETRY_AFTER_TOO_LONG,
    /** A time limit has passed, or would pass before the retry. */
    TIME_EXHAUSTED,
    /** The {@link RetryBudget} refused the retry. */
    BUDGET_EXHAUSTED,
    /** The {@link Gate} refused an attempt. */
    REJECTED,
    /**
     * A rule, backoff, budget, gate, scheduler, {@code beforeRetry} hook or refresh failed. The caller gets a {@link
     * RetriesStoppedException} whose cause is the last failure, with the callback's own error as suppressed.
     */
    CALLBACK_FAILED,
    /** The call's turn in the {@link Pacer}'s line would come after its time limit. */
    TURN_TOO_LATE,
    /** The {@link Pacer}'s line already holds as many calls as it may. */
    LINE_FULL,
    /** The call was made for an incoming request that is itself a retry, so the retrying is left to its sender. */
    CALLER_IS_RETRYING,
    /** {@link RetryPolicy#disableRetries()} has turned retries off. */
    RETRIES_DISABLED;

    /**
     * Returns the reason that an error carries, at any depth of its cause chain. A {@link RetriesStoppedException} and
     * a {@link CallRejectedException} have one. Other errors have none, so set {@link
     * RetryPolicy.Builder#wrapFinalError()} to tell all reasons apart.
     */
    public static Optional<StopReason> of(Throwable error) {
        Throwable carrier = Causes.find(
                error, link -> link instanceof RetriesStoppedException || link instanceof CallRejectedException);
        return Optional.ofNullable(carrier)
                .map(found -> found instanceof RetriesStoppedException stopped
                        ? stopped.reason()
                        : ((CallRejectedException) found).reason());
    }

    /** Returns a test for errors that {@linkplain #of carry} one of these reasons, for {@code onErrorResume}. */
    public static Predicate<Throwable> anyOf(StopReason first, StopReason... others) {
        Set<StopReason> reasons = EnumSet.of(first, others);
        return error -> of(error).filter(reasons::contains).isPresent();
    }

    /** Returns whether an error {@linkplain #of carries} this reason. */
    public boolean matches(Throwable error) {
        return of(error).equals(Optional.of(this));
    }
}
