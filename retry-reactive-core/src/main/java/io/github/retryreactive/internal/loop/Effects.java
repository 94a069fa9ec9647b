package io.github.retryreactive.internal.loop;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.http.HttpFailure;
import java.util.EnumSet;
import org.jspecify.annotations.Nullable;

/** What some calls have done that lasts, and that bears on whether an outer layer may run them again. Immutable. */
public final class Effects {
    public static final Effects NONE = new Effects(EnumSet.noneOf(Kind.class), null);

    public enum Kind {
        /** A write that is not safe to repeat has begun, and may have been done. */
        WRITE,
        /** Such a write failed, and nothing proves that it had no effect. */
        FAILED_WRITE,
        /** The failure says nothing about the effect of the write that failed, as after a redirect. So no rule can vouch for that. */
        BEYOND_RULES,
        /** A request was sent that is safe by its method or its key. */
        SAFE_REQUEST,
        /** Such a request failed. Like the next kind, it counts only in that a poll's write was not its one request. */
        FAILED_READ,
        /** A write failed, perhaps with no effect. A write that follows it is taken for its repeat. */
        TRIED_WRITE,
        /** A {@code retryWhen} declared the write. The calls below that are not inside its attempt, and may report the same one. */
        REPORTED_TWICE,
        /** A request was sent that the user declared safe to repeat. */
        DECLARED_SAFE,
        /** A request's body was used up, and cannot be sent again. */
        BODY_SPENT,
        /** A request was sent for which the user allowed one attempt only. */
        NO_RETRIES,
        /** There was more than one request or write. */
        SEVERAL_CALLS,
        /**
         * There were several writes, or one that began after its attempt had been subscribed to. In a stream these were made
         * for its messages, and not to open it.
         */
        MESSAGE_WRITES,
        /** One of the writes was a transaction whose commit began. */
        COMMIT,
        /** One of the writes was a reactive transaction that was still running, and whose rollback may miss a statement. */
        CUT_TRANSACTION,
        /** The transaction that was committed or cut was the attempt itself. Not passed on to outer layers. */
        OWN_TRANSACTION,
        /** The attempt was one transaction, which certainly did nothing. Not passed on to outer layers. */
        UNDONE,
        /** The attempt changed the version or id of an entity that its repeat would get too. Not passed on to outer layers. */
        ENTITY_CHANGED,
        /** The attempt ran in its caller's transaction. Not passed on to outer layers. */
        JOINED,
        /** A write was made in a transaction that is still open. Each attempt around it is told directly. */
        UNCOMMITTED_WRITE,
        /** As above, in a blocking transaction. A retry would run outside it, so no declaration makes one safe. */
        THREAD_BOUND_WRITE,
        /** Like {@link #UNCOMMITTED_WRITE}, for a method that declares no transaction, and so may only be making HTTP requests. */
        POSSIBLE_UNCOMMITTED_WRITE
    }

    private static final EnumSet<Kind> NOT_PASSED_ON = EnumSet.of(
            Kind.REPORTED_TWICE,
            Kind.OWN_TRANSACTION,
            Kind.UNDONE,
            Kind.ENTITY_CHANGED,
            Kind.JOINED,
            Kind.UNCOMMITTED_WRITE,
            Kind.THREAD_BOUND_WRITE,
            Kind.POSSIBLE_UNCOMMITTED_WRITE);

    private final EnumSet<Kind> kinds;

    /** The write behind {@link Kind#FAILED_WRITE}, if there is only one and it can be withdrawn. */
    private final @Nullable FailedWrite failedWrite;

    private Effects(EnumSet<Kind> kinds, @Nullable FailedWrite failedWrite) {
        this.kinds = kinds;
        this.failedWrite = failedWrite;
    }

    /**
     * Returns the effects of an attempt itself, while it runs and once it has succeeded.
     *
     * @param request what an HTTP client is sending; null for an operator, which cannot tell
     */
    public static Effects of(@Nullable HttpFailure request, Idempotency idempotency) {
        if (request == null) {
            return idempotency == Idempotency.NEVER ? NONE.with(Kind.WRITE) : NONE;
        }
        boolean writes = idempotency == Idempotency.NEVER || !request.isSafeToRepeat(Idempotency.BY_METHOD);
        Kind byMethod = writes ? Kind.WRITE : Kind.SAFE_REQUEST;
        Effects effects = NONE.with(request.isSafeToRepeat(Idempotency.NEVER) ? Kind.DECLARED_SAFE : byMethod);
        effects = request.isReplayable() ? effects : effects.with(Kind.BODY_SPENT);
        return request.wasGivenUpOn() ? effects.with(Kind.NO_RETRIES) : effects;
    }

    public boolean has(Kind kind) {
        return kinds.contains(kind);
    }

    public boolean isEmpty() {
        return kinds.isEmpty();
    }

    /** Returns true if running the calls again could do harm, and not just waste work. */
    public boolean areUnrepeatable() {
        return has(Kind.WRITE) || has(Kind.FAILED_WRITE) || has(Kind.BODY_SPENT);
    }

    /** Returns what is left of an attempt's own effects once it has failed. Takes its write, if that may have been done. */
    public Effects afterFailure(@Nullable FailedWrite write) {
        Effects rest = without(Kind.SAFE_REQUEST).without(Kind.WRITE).union(traceOfFailure());
        return write == null
                ? rest.without(Kind.REPORTED_TWICE)
                : rest.union(new Effects(EnumSet.of(Kind.FAILED_WRITE), write));
    }

    /** Returns what shows that an attempt with these effects of its own was made, even if its failure leaves nothing else. */
    private Effects traceOfFailure() {
        if (has(Kind.SAFE_REQUEST)) {
            return NONE.with(Kind.FAILED_READ);
        }
        return has(Kind.WRITE) ? NONE.with(Kind.TRIED_WRITE) : NONE;
    }

    public Effects withoutTraces() {
        return without(Kind.FAILED_READ).without(Kind.TRIED_WRITE);
    }

    /** Returns the effects of a write that was cancelled before its answer, which nobody can vouch for. */
    public Effects cutShort() {
        return with(Kind.FAILED_WRITE);
    }

    /** Adds the effects of the calls inside an attempt to its own. A write with others inside it is still one write. */
    public Effects around(Effects inside) {
        // The write of an attempt that joined a transaction is that transaction's to keep or undo.
        Effects own = inside.has(Kind.JOINED) ? without(Kind.WRITE).without(Kind.FAILED_WRITE) : this;
        Effects passedOn = inside;
        for (Kind kind : inside.kinds) {
            passedOn = NOT_PASSED_ON.contains(kind) ? passedOn.without(kind) : passedOn;
        }
        return own.union(own.areUnrepeatable() ? passedOn.without(Kind.MESSAGE_WRITES) : passedOn);
    }

    /** Returns these effects for a call that began after the attempt around it had been subscribed to. */
    public Effects late() {
        return areUnrepeatable() ? with(Kind.MESSAGE_WRITES) : this;
    }

    /** Adds the effects of another call. */
    Effects beside(Effects other) {
        Effects one = standing();
        Effects two = other.standing();
        boolean areSeveral =
                (!one.withoutTraces().isEmpty() && !two.withoutTraces().isEmpty())
                        || (one.has(Kind.WRITE) && !two.isEmpty())
                        || (one.has(Kind.FAILED_READ) && two.has(Kind.WRITE));
        Effects both = areSeveral ? one.union(two).with(Kind.SEVERAL_CALLS) : one.union(two);
        boolean areTwoWrites = one.areUnrepeatable() && two.areUnrepeatable() && !both.has(Kind.REPORTED_TWICE);
        return areTwoWrites ? both.with(Kind.MESSAGE_WRITES) : both;
    }

    /** Merges two accounts that may be of the same calls, and leaves out a write that has been withdrawn. */
    public Effects union(Effects other) {
        Effects one = standing();
        Effects two = other.standing();
        FailedWrite only = one.has(Kind.FAILED_WRITE) ? one.failedWrite : two.failedWrite;
        // Only one is remembered, so that a stream needs no more memory as it runs. A rule cannot vouch for two.
        only = two.has(Kind.FAILED_WRITE) && two.failedWrite != only ? null : only;
        if (only == one.failedWrite && one.kinds.containsAll(two.kinds)) {
            return one;
        }
        EnumSet<Kind> all = one.kinds.clone();
        all.addAll(two.kinds);
        return new Effects(all, only);
    }

    private Effects standing() {
        if (failedWrite == null || failedWrite.stands()) {
            return this;
        }
        Effects rest = without(Kind.FAILED_WRITE);
        return rest.areUnrepeatable() ? rest : rest.without(Kind.MESSAGE_WRITES);
    }

    Effects replacing(FailedWrite write, FailedWrite copy) {
        return failedWrite == write ? new Effects(kinds, copy) : this;
    }

    public Effects with(Kind kind) {
        return union(new Effects(EnumSet.of(kind), null));
    }

    public Effects without(Kind kind) {
        if (!has(kind)) {
            return this;
        }
        EnumSet<Kind> rest = kinds.clone();
        rest.remove(kind);
        return new Effects(rest, kind == Kind.FAILED_WRITE ? null : failedWrite);
    }
}
