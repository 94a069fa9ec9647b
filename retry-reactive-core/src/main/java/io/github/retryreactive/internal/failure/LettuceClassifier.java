package io.github.retryreactive.internal.failure;

import io.github.retryreactive.FailureClassifier;
import java.io.IOException;
import java.util.Optional;

/** Reads the errors of Lettuce, the Redis client. Most of them have no class of their own, so the message decides. */
final class LettuceClassifier implements FailureClassifier {
    private static final Verdict OUTCOME_UNKNOWN = Verdict.transientFailure();
    private static final Verdict NOT_EXECUTED = OUTCOME_UNKNOWN.hadNoEffect();

    @Override
    public Optional<Verdict> classify(Throwable error) {
        if (!Reflected.is(error, "io.lettuce.core.RedisException")) {
            return isResetOnLettucesThread(error) ? Optional.of(OUTCOME_UNKNOWN) : Optional.empty();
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
        if (message.contains(". Commands are not accepted until the ")) {
            // One of the client's own queues is full.
            return Optional.of(NOT_EXECUTED.notServiceFault());
        }
        boolean cutOff = kind == ErrorKind.IO
                || kind == ErrorKind.TIMEOUT
                || message.equals("Connection disconnected")
                || message.equals("Connection closed");
        return cutOff ? Optional.of(OUTCOME_UNKNOWN) : Optional.empty();
    }

    /** Lettuce fails a command with the socket's own error, unwrapped. Only the thread shows where it came from. */
    private static boolean isResetOnLettucesThread(Throwable error) {
        return error instanceof IOException
                && Causes.messageOf(error).contains("Connection reset")
                && Thread.currentThread().getName().startsWith("lettuce-");
    }

    /** The whole first word counts, not the class: Lettuce reports the final BUSYGROUP as a RedisBusyException. */
    private static Verdict ofReply(String reply) {
        return switch (reply.split(" ", 2)[0]) {
            case "LOADING", "BUSY", "READONLY", "TRYAGAIN", "CLUSTERDOWN", "MASTERDOWN" -> NOT_EXECUTED;
            default -> Verdict.permanentFailure();
        };
    }
}
