package io.github.retryreactive;

/**
 * A policy gave up on a call; the cause is the call's last failure. Callers get this under {@link
 * RetryPolicy.Builder#wrapFinalError()}, and always for {@link StopReason#CALLBACK_FAILED}.
 *
 * <p>No policy retries an error that has this anywhere in its cause chain, so nested layers of retries do not multiply.
 */
public final class RetriesStoppedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Why the call stopped. */
    private final StopReason reason;

    /** How many attempts were made. */
    private final int attempts;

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
