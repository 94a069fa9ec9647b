package io.github.retryreactive;

import io.github.retryreactive.Diagnosis.Trait;
import io.github.retryreactive.internal.loop.Effects.Kind;
import io.github.retryreactive.internal.loop.InnerStop;
import io.github.retryreactive.internal.loop.InnerStop.Fact;
import io.github.retryreactive.internal.loop.RefreshRun;
import org.jspecify.annotations.Nullable;

/** The words for a stop that an inner layer or a refresh caused, as the event, the log and the trace give them. */
final class Explanation {
    private Explanation() {}

    /** Leaves out the error's message, which may quote a token. */
    static String ofRefresh(Diagnosis failure) {
        if (RefreshRun.TOO_SLOW.equals(failure.error.getMessage())) {
            return RefreshRun.TOO_SLOW + ".";
        }
        return "The refresh failed: " + (failure.status == 0 ? "" : "HTTP " + failure.status + ": ")
                + failure.error.getClass().getName();
    }

    /** Returns what an inner layer has to do with a stop and how to change that, or null if it has no part in it. */
    static @Nullable String of(StopReason reason, FailedAttempt failed, Settings settings) {
        Diagnosis diagnosis = failed.diagnosis;
        InnerStop inner = failed.inner;
        String layer =
                inner.policyName == null ? "An inner layer" : "The inner retry policy '" + inner.policyName + "'";
        boolean writeFailed = reason == StopReason.NOT_RETRYABLE
                && inner.is(Fact.GAVE_UP)
                && inner.is(Fact.WRITE_FAILED)
                && settings.idempotency != Idempotency.ALWAYS
                && diagnosis.rule != null;
        if (reason == StopReason.NOT_IDEMPOTENT && failed.isHeldByOpenTransaction()) {
            return "The attempt joined its caller's transaction, so it cannot be repeated by itself. Retry the method that"
                    + " begins the transaction. If this one only reads, readOnly lets it retry all but conflicts, and so"
                    + " does @Idempotent on a method that is not @Transactional.";
        }
        if (reason == StopReason.NOT_IDEMPOTENT && failed.changedEntity()) {
            return "The attempt changed the @Version or @Id of an entity that it was given, so a retry could overwrite"
                    + " another writer's change or skip an insert. Load or create the entity inside the retried method.";
        }
        if (reason == StopReason.NOT_IDEMPOTENT && failed.isBoundBy(Kind.CUT_TRANSACTION)) {
            return "A reactive transaction was cancelled while it ran, so a statement may have been sent after its rollback"
                    + " and been committed. Limit its time with the database's own timeouts. If the transaction only"
                    + " reads, set readOnly. If the whole attempt is safe to repeat, use @Idempotent.";
        }
        if (reason == StopReason.NOT_IDEMPOTENT && failed.isBoundBy(Kind.COMMIT)) {
            return "A transaction in the attempt was committed, or may have been. Spring commits after a checked"
                    + " exception, unless rollbackFor names it. If the transaction only reads, set readOnly. If the"
                    + " whole attempt is safe to repeat, use @Idempotent or idempotency(Idempotency.ALWAYS).";
        }
        if ((reason == StopReason.NOT_IDEMPOTENT || writeFailed) && failed.wroteInside()) {
            return "A call inside the attempt made a write that may have been done. If the whole attempt is safe to repeat,"
                    + " set idempotency(Idempotency.ALWAYS)"
                    + (writeFailed && !settings.outlastsInner ? " and outlastInnerRetries(true)." : ".");
        }
        if (reason == StopReason.BODY_NOT_REPLAYABLE && failed.binding.has(Kind.BODY_SPENT)) {
            return "A request inside the attempt used up its body. Send the body from memory, or in WebClient use replayableBody().";
        }
        if (reason == StopReason.SERVER_REFUSED && RetryHint.doNotRetry().equals(inner.hint)) {
            return "A server told an inner layer not to retry, which no setting overrules. Handle that call's error.";
        }
        if (reason != StopReason.NOT_RETRYABLE || (diagnosis.rule == null && !diagnosis.is(Trait.REJECTED_INSIDE))) {
            return null;
        }
        if (diagnosis.is(Trait.STOPPED)) {
            return layer
                    + " stopped with a RetriesStoppedException, which no policy retries. Handle that error, or remove wrapFinalError().";
        }
        if (failed.sharesPacer()) {
            return layer
                    + " gave up on this failure, and shares this policy's pacer. To retry here too, give each its own"
                    + " pacer and set outlastInnerRetries(true).";
        }
        if (inner.is(Fact.PERMANENT)) {
            return "An inner layer found that this failure is not transient. To retry it, use alsoRetry and outlastInnerRetries(true).";
        }
        String what = diagnosis.is(Trait.OWN_TIMEOUT)
                ? " was still retrying when the time ran out."
                : " gave up on this failure.";
        return settings.outlastsInner ? null : layer + what + " To retry it here too, set outlastInnerRetries(true).";
    }
}
