package io.github.retryreactive;

import io.github.retryreactive.internal.failure.UnwantedValue;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a policy makes of one failure: the rule that retries it, what became of the work, whose fault it is, and what the
 * server asked for. {@link Diagnoser} works this out once, and everything else reads it. Immutable.
 */
final class Diagnosis {
    /** What became of the failed work, from harmless to harmful. */
    enum Effect {
        /** The failure proves that the work was not done. */
        NONE,
        /** The work may have been done, but doing it again is harmless. */
        REPEATABLE,
        /** The work may have been done, and must not be done again. */
        UNREPEATABLE,
        /** A database, Redis or gRPC call may have been done, and nothing tells whether it only reads. */
        UNKNOWN
    }

    /** What the failure says about the service. When errors are combined, the later constant wins. */
    enum Blame {
        /** Nothing, and a retry costs no budget, as after a conflict between two transactions. */
        EXCUSED,
        /** Nothing, because it arose in this process. */
        LOCAL,
        /** The service is healthy, and refused this request, as with a 404. */
        REQUEST,
        SERVICE
    }

    enum Trait {
        TIMEOUT,
        /** A timeout that does not say what timed out. */
        BARE_TIMEOUT,
        /** The policy's own timeout made the error, so no other call has it. */
        OWN_TIMEOUT,
        RATE_LIMIT,
        /** A spent quota or a bad certificate. That lasts, so it is transient only in that another target may serve the call. */
        LASTING_AT_TARGET,
        /** A gRPC server said when to retry. Like {@code x-should-retry: true}, that is enough unless every call writes. */
        INVITED,
        /** The rules have not read the work's own failure, but the one after a redirect, or an earlier one that a timeout cites. */
        INDIRECT,
        /** The request's body cannot be sent again. */
        BODY_SPENT,
        /** The error itself shows that an inner layer gave up on it. */
        GIVEN_UP_ON,
        /** An inner layer ended with a {@link RetriesStoppedException}. */
        STOPPED,
        /** An inner layer's gate or pacer refused the call. */
        REJECTED_INSIDE,
        /** The error describes an HTTP exchange. */
        HTTP,
        /** The service says that the deadline it was sent was too short. */
        TOO_LITTLE_TIME,
        /** Ended from inside this process. No rule may retry it. */
        ABORTED,
        TRANSIENT
    }

    final Throwable error;

    /** The HTTP status, or 0. */
    final int status;

    /** Null if the policy does not retry the failure. */
    final @Nullable RetryRule rule;

    final Effect effect;
    final Blame blame;
    final @Nullable RetryHint hint;
    final Set<Trait> traits;

    Diagnosis(
            Throwable error,
            int status,
            @Nullable RetryRule rule,
            Effect effect,
            Blame blame,
            @Nullable RetryHint hint,
            Set<Trait> traits) {
        this.error = error;
        this.status = status;
        this.rule = rule;
        this.effect = effect;
        this.blame = blame;
        this.hint = hint;
        this.traits = traits;
    }

    /** For an error that ends a call between its attempts. */
    static Diagnosis outsideAttempt(Throwable error) {
        return new Diagnosis(error, 0, null, Effect.NONE, Blame.LOCAL, null, Collections.emptySet());
    }

    /** For an attempt that was running when the whole call's time ran out. */
    static Diagnosis ofCallTimeout(Throwable error) {
        return new Diagnosis(
                error, 0, null, Effect.UNREPEATABLE, Blame.SERVICE, null, EnumSet.of(Trait.TIMEOUT, Trait.OWN_TIMEOUT));
    }

    boolean is(Trait trait) {
        return traits.contains(trait);
    }

    boolean isUnwantedValue() {
        return error instanceof UnwantedValue;
    }
}
