package io.github.retryreactive;

import io.github.retryreactive.internal.loop.RefreshRun;
import org.jspecify.annotations.Nullable;

/**
 * A policy gave up on a call; the cause is the call's last failure. Callers get this under {@link
 * RetryPolicy.Builder#wrapFinalError()}, and always for {@link StopReason#CALLBACK_FAILED}.
 *
 * <p>No policy retries an error that has this anywhere in its cause chain, so nested layers of retries do not multiply. The
 * one exception is a refresh that failed without {@code wrapFinalError()}. A policy that {@linkplain
 * RetryPolicy.Builder#outlastInnerRetries outlasts inner retries} applies its rules to that refresh's error. Its
 * {@code neverRetry} rules also see this exception.
 */
public final class RetriesStoppedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Why the call stopped. */
    private final StopReason reason;

    /** How many attempts were made. */
    private final int attempts;

    /** The refresh that ended the call, if outer layers may judge its error. Set before this exception is passed on. */
    transient @Nullable RefreshRun failedRefresh;

    RetriesStoppedException(String policyName, StopReason reason, int attempts, Throwable failure) {
        super(
                "Retry policy '" + policyName + "' stopped after " + attempts
                        + (attempts == 1 ? " attempt: " : " attempts: ") + reason,
                failure);
        this.reason = reason;
        this.attempts = attempts;
    }

    /** Returns why the call stopped. */
    public StopReason reason() {
        return reason;
    }

    /** Returns how many attempts were made: 0 if a gate refused the first. */
    public int attempts() {
        return attempts;
    }
}
