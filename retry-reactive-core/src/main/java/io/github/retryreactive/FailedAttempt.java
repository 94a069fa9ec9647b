package io.github.retryreactive;

import io.github.retryreactive.Diagnosis.Blame;
import io.github.retryreactive.Diagnosis.Effect;
import io.github.retryreactive.Diagnosis.Trait;
import io.github.retryreactive.internal.Hints;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.failure.ErrorKind;
import io.github.retryreactive.internal.loop.Admission;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.internal.loop.Effects;
import io.github.retryreactive.internal.loop.Effects.Kind;
import io.github.retryreactive.internal.loop.FailedWrite;
import io.github.retryreactive.internal.loop.InnerRetries;
import io.github.retryreactive.internal.loop.InnerStop;
import io.github.retryreactive.internal.loop.InnerStop.Fact;
import io.github.retryreactive.internal.loop.InnerStops;
import io.github.retryreactive.internal.loop.RequestProgress.HoldUp;
import io.github.retryreactive.internal.loop.Surface;
import io.github.retryreactive.internal.loop.Timeouts;
import io.github.retryreactive.internal.pacer.Failure;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One attempt's failure with what the layers inside it add, and the rules for stacked layers. Immutable. */
final class FailedAttempt {
    final Diagnosis diagnosis;

    /** Whether the caller's deadline caused the failure. */
    final boolean outOfTime;

    /** What the calls inside the attempt did. */
    private final Effects inside;

    /** Those of the effects that count against repeating the attempt. */
    final Effects binding;

    /** How the inner call ended whose failure this is. */
    final InnerStop inner;

    /** The attempt's own write, if it is one and may have been done. */
    final @Nullable FailedWrite write;

    /** Whether the attempt timed out in a queue of this process, and not at the service. */
    private final boolean heldUp;

    private final Settings settings;

    /** For a call that ends between its attempts. Takes the last attempt's {@link #write}. */
    FailedAttempt(Settings settings, Diagnosis last, @Nullable FailedWrite write, boolean outOfTime) {
        this.settings = settings;
        this.diagnosis = last;
        this.outOfTime = outOfTime;
        this.inside = Effects.NONE;
        this.binding = Effects.NONE;
        this.inner = InnerStop.NONE;
        this.write = hadNoEffect() ? null : write;
        this.heldUp = false;
    }

    /**
     * Gathers what the layers inside an attempt reported. If a rule vouches for the write whose failure this is, that is withdrawn.
     *
     * @param wasHealthy whether the attempt was a stream that ran well, so that a slow call inside it is not what ended it
     */
    FailedAttempt(
            Settings settings,
            Diagnosis failure,
            AttemptRecord attempt,
            Decider.Host host,
            Surface surface,
            @Nullable Timeouts timeouts,
            boolean wasHealthy) {
        this.settings = settings;
        this.diagnosis = failure;
        boolean reconnects = settings.reconnects && surface.mayStream();
        attempt.setSuperseded(!reconnects && settings.idempotency != Idempotency.ALWAYS);
        InnerStop stop = stopBehind(failure, attempt, host, surface);
        FailedWrite innerWrite = stop.standingWrite();
        if (innerWrite != null && vouchesFor(stop)) {
            innerWrite.withdraw();
        }
        this.inside = attempt.effectsInside().union(stop.effects);
        this.inner = stop.is(Fact.GAVE_UP) ? stop : stop.and(impliedStop(attempt.innerRetries(), wasHealthy));
        this.binding = bindingEffects(reconnects, attempt.innerRetries());
        this.write = attempt.call.isWrite() && !hadNoEffect() ? ownWrite() : null;
        boolean tooShort = inner.is(Fact.OUT_OF_TIME) || failure.is(Trait.TOO_LITTLE_TIME);
        this.heldUp = attempt.isTimedOut() && wasHeldUp(attempt, host.nanoTime());
        this.outOfTime = timeouts != null && timeouts.isCallersDoing(attempt, tooShort);
    }

    static InnerStop stopBehind(Diagnosis failure, AttemptRecord attempt, Decider.Host host, Surface surface) {
        boolean isDistinctive = failure.is(Trait.HTTP) || failure.is(Trait.TIMEOUT);
        return InnerStops.behind(failure.error, attempt, host, surface.isRequest(), isDistinctive, failure.status);
    }

    /** A write that fails because the write inside it did is the same write. */
    private FailedWrite ownWrite() {
        FailedWrite innerWrite = inner.standingWrite();
        return innerWrite != null ? innerWrite : new FailedWrite(diagnosis.status);
    }

    /** A client's queue also fills up when the service hangs, so in doubt another call must have been answered meanwhile. */
    private boolean wasHeldUp(AttemptRecord attempt, long now) {
        long answeredAt = settings.controls.lastAnswerAt;
        HoldUp holdUp = attempt.request().holdUp();
        return holdUp == HoldUp.CERTAIN
                || (holdUp == HoldUp.LIKELY && answeredAt >= attempt.startedAt && answeredAt <= now);
    }

    /** Returns what belongs to this failure although no inner call stopped on its error. */
    private InnerStop impliedStop(@Nullable InnerRetries retries, boolean wasHealthy) {
        if (diagnosis.is(Trait.GIVEN_UP_ON)) {
            // WebClient makes a new error of the response that the filter gave up on.
            InnerStop latest = retries == null ? InnerStop.NONE : retries.latestGiveUp();
            return InnerStop.giveUp(latest.policyName, latest.line);
        }
        boolean timedOut = diagnosis.is(Trait.OWN_TIMEOUT) || diagnosis.is(Trait.BARE_TIMEOUT);
        InnerStop overtaken = timedOut && retries != null && !wasHealthy ? retries.behindTimeout() : InnerStop.NONE;
        if (retries != null && retries.hidesFailedWrite(timedOut)) {
            return InnerStop.FAILED_WRITE.and(overtaken);
        }
        return !wasHealthy && inside.has(Kind.NO_RETRIES) ? InnerStop.giveUp(null, null) : overtaken;
    }

    /** Leaves out the effects whose repetition is the point of the policy. */
    private Effects bindingEffects(boolean reconnects, @Nullable InnerRetries retries) {
        boolean vouchedFor = settings.idempotency == Idempotency.ALWAYS || vouchesFor(inner);
        if (reconnects && inside.has(Kind.MESSAGE_WRITES) && (vouchedFor || !inner.is(Fact.WRITE_FAILED))) {
            return Effects.NONE; // A stream reconnects although writes were made for its messages.
        }
        if (diagnosis.isUnwantedValue()
                && !inside.has(Kind.SEVERAL_CALLS)
                && (retries == null || !retries.lostAWritesAnswer())) {
            return inside.without(Kind.WRITE); // Polling repeats the write whose answer it is waiting for.
        }
        // Requests that are safe by themselves do not keep a transaction from being repeated, nor vouch for its commit.
        return settings.forTransactions ? inside.without(Kind.SAFE_REQUEST).without(Kind.DECLARED_SAFE) : inside;
    }

    /** Returns true if retrying would multiply an inner layer's attempts, and the policy does not ask for that. */
    boolean wasGivenUpOn() {
        if (diagnosis.is(Trait.STOPPED)) {
            return true;
        }
        boolean misread = inner.is(Fact.PERMANENT) && diagnosis.rule != null && diagnosis.rule.followsClassifiers();
        return inner.is(Fact.GAVE_UP)
                && !diagnosis.isUnwantedValue()
                && (!settings.outlastsInner || sharesPacer() || misread);
    }

    /** Returns true if an inner layer has already refreshed and repeated, or may not repeat, and this policy is bound by that. */
    boolean wasRepeatRuledOut(boolean delivered) {
        return (inner.is(Fact.REFRESHED_IN_VAIN) || (!delivered && inside.has(Kind.NO_RETRIES)))
                && !settings.outlastsInner;
    }

    boolean sharesPacer() {
        return inner.line != null && inner.line == settings.line;
    }

    /** An attempt is safe to repeat only if its failure is, and so is everything known to have run inside it. */
    private boolean isSafeToRepeat() {
        if (isHeldByOpenTransaction() || repeatsOwnTransaction() || changedEntity()) {
            return false;
        }
        return settings.idempotency == Idempotency.ALWAYS
                || (!wroteInside()
                        && (hadNoEffect()
                                || diagnosis.effect == Effect.REPEATABLE
                                || (diagnosis.is(Trait.BARE_TIMEOUT) && binding.has(Kind.DECLARED_SAFE))));
    }

    /** Returns true if a rule of the user's says that the failure, on which an inner call may have stopped, had no effect. */
    private boolean vouchesFor(InnerStop stop) {
        return diagnosis.rule != null
                && diagnosis.rule.noEffect
                && diagnosis.effect == Effect.NONE
                && !diagnosis.is(Trait.INDIRECT)
                && !stop.effects.has(Kind.BEYOND_RULES);
    }

    private boolean hadNoEffect() {
        return diagnosis.effect == Effect.NONE || inside.has(Kind.UNDONE);
    }

    /** A rollback does not restore an entity, so a repeat could pass the check of its version or skip its insert. */
    boolean changedEntity() {
        return inside.has(Kind.ENTITY_CHANGED);
    }

    /** Not even a stream that reconnects may repeat the transaction that it consists of. */
    boolean repeatsOwnTransaction() {
        return inside.has(Kind.OWN_TRANSACTION) && settings.idempotency != Idempotency.ALWAYS;
    }

    /** Returns true if only a layer around the whole of a transaction that is still open can retry this failure. */
    boolean isHeldByOpenTransaction() {
        // After a conflict, the database may already have discarded what the caller did in the transaction.
        boolean isConflict =
                diagnosis.effect == Effect.NONE && diagnosis.blame == Blame.EXCUSED && !diagnosis.is(Trait.HTTP);
        boolean wrote = inside.has(Kind.UNCOMMITTED_WRITE)
                || (inside.has(Kind.POSSIBLE_UNCOMMITTED_WRITE) && !diagnosis.is(Trait.HTTP));
        return (inside.has(Kind.JOINED) && isConflict)
                || inside.has(Kind.THREAD_BOUND_WRITE)
                || (wrote && settings.idempotency != Idempotency.ALWAYS);
    }

    /** Returns true if a transaction of this kind keeps the attempt from being repeated. */
    boolean isBoundBy(Kind transaction) {
        return (repeatsOwnTransaction() && inside.has(transaction)) || (wroteInside() && binding.has(transaction));
    }

    boolean wroteInside() {
        return binding.has(Kind.WRITE)
                || binding.has(Kind.FAILED_WRITE)
                || (binding.has(Kind.SAFE_REQUEST) && settings.idempotency == Idempotency.NEVER);
    }

    /** Returns why the attempt cannot be made again, or null if it can. */
    @Nullable
    StopReason whyNotRepeatable() {
        if (!isSafeToRepeat()) {
            return StopReason.NOT_IDEMPOTENT;
        }
        return isReplayable() ? null : StopReason.BODY_NOT_REPLAYABLE;
    }

    private boolean isReplayable() {
        return !diagnosis.is(Trait.BODY_SPENT) && !binding.has(Kind.BODY_SPENT);
    }

    /** Returns what the server said, even if the user's code has replaced the error that showed it. */
    @Nullable
    RetryHint hint() {
        return Hints.stricter(diagnosis.hint, inner.hint);
    }

    /** Returns true if the attempt ended for want of time that the service never had. */
    boolean wasCutShort() {
        return outOfTime || heldUp;
    }

    /** Returns the nanoseconds for which the server's hint holds other calls back. */
    long pause() {
        RetryHint hint = diagnosis.hint;
        return hint == null ? 0 : Math.min(Nanos.of(hint.wait), settings.maxRetryAfter);
    }

    /**
     * Tells the gate and the pacer. Takes the nanoseconds since the attempt began, and since its call did.
     *
     * @param route null unless the attempt went to a target
     */
    void tellOutcome(Admission admission, @Nullable Route route, long latency, long callAge) {
        // Neither one caller's impatience nor one target's trouble may change what all callers share.
        if (wasCutShort()
                || diagnosis.blame == Blame.LOCAL
                || diagnosis.blame == Blame.EXCUSED
                || (route != null && route.isOneTargetsTrouble)) {
            admission.onIgnored();
        } else if (diagnosis.blame == Blame.REQUEST) {
            admission.onSuccess(latency, settings.timeouts.forAnswer());
        } else {
            long pause = route == null ? pause() : route.pauseOfAll(pause());
            int targets = route == null ? 1 : route.failingTargets();
            admission.onFailure(diagnosis.error, new Failure(kind(), pause, latency, callAge, targets));
        }
    }

    private Failure.Kind kind() {
        if (diagnosis.is(Trait.RATE_LIMIT)) {
            return Failure.Kind.RATE_LIMIT;
        }
        if (ErrorKind.failedToConnect(diagnosis.error)) {
            return Failure.Kind.UNREACHABLE;
        }
        return diagnosis.is(Trait.TIMEOUT) ? Failure.Kind.TIMEOUT : Failure.Kind.ERROR;
    }

    /** Returns all that the attempt did, given what an attempt of its call does itself. */
    Effects effects(Effects own) {
        Effects left = own.afterFailure(write);
        // An outer layer would pass the same changed entity again.
        left = changedEntity() ? left.with(Kind.FAILED_WRITE) : left;
        left = left.has(Kind.FAILED_WRITE) && diagnosis.is(Trait.INDIRECT) ? left.with(Kind.BEYOND_RULES) : left;
        return left.around(inside);
    }

    /** Returns what the outer layers learn when the call stops on this failure. */
    InnerStop toStop(boolean gaveUp, boolean isMisleading, Effects own) {
        Set<Fact> facts = EnumSet.noneOf(Fact.class);
        if (own.has(Kind.BODY_SPENT) || changedEntity()) {
            facts.add(Fact.WRITE_FAILED);
        }
        if (isMisleading) {
            facts.add(Fact.PERMANENT);
        }
        if (outOfTime) {
            facts.add(Fact.OUT_OF_TIME);
        }
        InnerStop stop = InnerStop.of(diagnosis.hint, facts, effects(own).withoutTraces())
                .endedBy(write)
                .and(inner);
        return (gaveUp && !isHeldByOpenTransaction()) || isMisleading ? settings.giveUp.and(stop) : stop;
    }
}
