package io.github.retryreactive;

/** A {@link Gate} refused an attempt, so the service was not called. No policy retries this. */
public final class CallRejectedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Has no stack trace, because refusing must stay cheap while every call is refused. */
    CallRejectedException(String policyName) {
        super("The gate of retry policy '" + policyName + "' refused the call", null, true, false);
    }
}
