package io.github.retryreactive;

import org.jspecify.annotations.Nullable;

/**
 * A {@link Gate} or a {@link Pacer} refused an attempt, so the service was not called. {@link StopReason#of} tells why.
 * Only an outer policy that {@linkplain RetryPolicy.Builder#outlastInnerRetries outlasts inner retries} retries this.
 */
public final class CallRejectedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Null in an exception that release 0.1.0 serialized. */
    private final @Nullable StopReason reason;

    /** Has no stack trace, because refusing must stay cheap while every call is refused. */
    CallRejectedException(String policyName, StopReason reason) {
        super(messageFor(policyName, reason), null, true, false);
        this.reason = reason;
    }

    static boolean canCarry(StopReason reason) {
        return reason == StopReason.REJECTED || reason == StopReason.TURN_TOO_LATE || reason == StopReason.LINE_FULL;
    }

    private static String messageFor(String policyName, StopReason reason) {
        String refusal = " of retry policy '" + policyName + "' refused the call";
        return switch (reason) {
            case TURN_TOO_LATE -> "The pacer" + refusal + ", because its turn would come after its time limit";
            case LINE_FULL -> "The pacer" + refusal + ", because maxWaiting calls are already in line";
            default -> "The gate" + refusal;
        };
    }

    StopReason reason() {
        return reason != null ? reason : StopReason.REJECTED;
    }
}
