package io.github.retryreactive.internal.failure;

import io.github.retryreactive.FailureClassifier;
import java.util.Optional;

/** Reads the errors of Lettuce, the Redis client. Most of them have no class of their own, so the message decides. */
final class LettuceClassifier implements FailureClassifier {
    private static final Verdict OUTCOME_UNKNOWN = Verdict.transientFailure();
    private static final Verdict NOT_EXECUTED = OUTCOME_UNKNOWN.hadNoEffect();

    @Override
    public Optional<Verdict> classify(Throwable error) {
        if (!Reflected.is(error, "io.lettuce.core.RedisException")) {
            return Optional.empty();
        }
        Throwable reply =
                Causes.find(error, link -> Reflected.is(link, "io.lettuce.core.RedisCommandExecutionException"));
        if (reply != null) {
            return Optional.of(ofReply(Causes.messageOf(reply)));
        }
        ErrorKind kind = ErrorKind.of(error);
        if (kind == ErrorKind.LASTING) {
            return Optional.of(Verdict.permanentFailure());
        }
        String message = Causes.messageOf(error);
        if (Reflected.is(error, "io.lettuce.core.RedisConnectionException")
                || message.startsWith("Currently not connected")) {
            return Optional.of(NOT_EXECUTED);
        }
        if (message.startsWith("Request queue size exceeded") || message.startsWith("Command buffer size exceeded")) {
            return Optional.of(NOT_EXECUTED.notServiceFault());
        }
        boolean cutOff = kind == ErrorKind.IO
                || kind == ErrorKind.TIMEOUT
                || message.equals("Connection disconnected")
                || message.equals("Connection closed");
        return cutOff ? Optional.of(OUTCOME_UNKNOWN) : Optional.empty();
    }

    /** The whole first word counts, not the class: Lettuce reports the final BUSYGROUP as a RedisBusyException. */
    private static Verdict ofReply(String reply) {
        return switch (reply.split(" ", 2)[0]) {
            case "LOADING", "BUSY", "READONLY", "TRYAGAIN", "CLUSTERDOWN", "MASTERDOWN" -> NOT_EXECUTED;
            default -> Verdict.permanentFailure();
        };
    }
}
