package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.Targets;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.pacer.Turn;
import io.github.retryreactive.internal.routing.Visit;
import io.github.retryreactive.spi.FailureReader;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One attempt, as its call knows it. Only the call's owner changes it. Inner layers see it as a {@link Scope}, and what
 * they read through that is final or volatile.
 */
public final class AttemptRecord extends Scope implements Next {

    private static final int DELIVERED = 1;
    private static final int ENDED = 2;

    private static final AtomicIntegerFieldUpdater<AttemptRecord> PROGRESS =
            AtomicIntegerFieldUpdater.newUpdater(AttemptRecord.class, "progress");

    public final Decider call;
    public final long startedAt;
    public final boolean isHedge;

    /** Null if the call has no gate, pacer or targets. */
    public final @Nullable Admission admission;

    /** Whether the caller's deadline was nearer than every timeout when the attempt began. */
    public boolean cutByCaller;

    /** Whether a limit around the attempt ends before the hedge's delay does. */
    public boolean tooShortToHedge;

    final int eventsBefore = EventOrder.countSoFar();

    private final int number;

    /** Where the attempt around this one keeps what this one does. */
    private @Nullable EffectLog outerLog;

    /** The thread that is subscribing to the source. Only that thread compares it, so it need not be volatile. */
    @Nullable
    Thread subscribing;

    /** Whether the call began while the attempt around it was being subscribed to. */
    private boolean opensOuter;

    private boolean creditShared;
    volatile boolean superseded;
    private volatile int progress;
    private volatile boolean timedOut;
    private volatile @Nullable RequestProgress request;

    public AttemptRecord(
            @Nullable Scope parent,
            Decider call,
            int number,
            boolean isHedge,
            long startedAt,
            @Nullable Admission admission) {
        super(parent);
        this.call = call;
        this.number = number;
        this.isHedge = isHedge;
        this.startedAt = startedAt;
        this.admission = admission;
    }

    @Override
    public int number() {
        return number;
    }

    @Override
    long ownTimeLeft() {
        return hasDelivered() ? Nanos.UNLIMITED : call.timeouts().leftFor(this);
    }

    /** A stream that has recovered is no longer a retry. */
    @Override
    boolean isOwnRetry() {
        return number > 1 && !hasDelivered();
    }

    /** Returns true if a call that starts now, on this thread, is part of the subscription to an attempt's source. */
    public static boolean isOpening(@Nullable Scope outer) {
        AttemptRecord attempt = outer == null ? null : outer.attempt();
        return attempt != null && attempt.subscribing == Thread.currentThread();
    }

    /**
     * Shows this attempt to the one around it, before the source is subscribed to. Returns false if it is a write that must
     * not start, because an attempt around it has failed and its repeat will make the write. The outer layer sets its flag
     * and then reads the effects, and this does the reverse, so one of the two sees the other.
     */
    public boolean begin(boolean opensOuter) {
        if (parent == null) {
            return true;
        }
        this.opensOuter = opensOuter;
        AttemptRecord outer = parent.nearest(AttemptRecord.class, at -> !at.hasEnded());
        if (outer != null) {
            outerLog = outer.effectLog();
            outerLog.begin(this);
        }
        Effects own = call.ownEffects();
        if (!own.has(Effects.Kind.WRITE)) {
            return true;
        }
        passOverEndedAttempts(own, outer);
        return !parent.isSuperseded();
    }

    /** Returns the call to tell if the response's body fails or is cut, or null if this is no write. */
    public @Nullable Decider write() {
        return call.isWrite() ? call : null;
    }

    /** An attempt that has ended passes nothing on, although a layer inside it may have outlived it. */
    private static void passOverEndedAttempts(Effects write, @Nullable Scope from) {
        for (Scope at = from; at != null && at.parent != null; at = at.parent) {
            AttemptRecord above = at.hasEnded() ? at.parent.attempt() : null;
            if (above != null) {
                above.addEffects(write.late());
            }
        }
    }

    /** Set while the attempt has failed and may be repeated, on condition that it has made no write. */
    public void setSuperseded(boolean value) {
        superseded = value;
    }

    /** Returns what this attempt and the calls inside it have done, unless it turns out to have failed. Thread-safe. */
    public Effects effects() {
        return call.ownEffects().around(effectsInside());
    }

    Effects seenFromOutside(Effects effects) {
        return opensOuter ? effects : effects.late();
    }

    /** Ends the attempt, and leaves what it did with the attempt around it. */
    public void end(Function<AttemptRecord, Effects> finalEffects) {
        PROGRESS.lazySet(this, progress | ENDED);
        if (outerLog != null) {
            outerLog.end(this, seenFromOutside(finalEffects.apply(this)));
        }
        if (admission != null) {
            admission.release();
        }
    }

    /** Returns true if an inner layer has met a failure, perhaps with a hint, or may send its request only once. */
    public boolean forbidsHedge() {
        InnerRetries retries = innerRetries();
        Effects inside = effectsInside();
        return (retries != null
                        && (retries.shouldNotBeRetried()
                                || !retries.latestGiveUp().isEmpty()))
                || inside.has(Effects.Kind.BODY_SPENT)
                || inside.has(Effects.Kind.NO_RETRIES);
    }

    /** Adds the effects of an inner call that this attempt's scope did not reach. Thread-safe. */
    public void addEffects(Effects unseen) {
        effectLog().add(unseen);
    }

    /** Keeps this attempt from being repeated once the test shows that it has changed an entity's version or id. */
    public void watchEntities(BooleanSupplier haveChanged) {
        effectLog()
                .watch(() ->
                        haveChanged.getAsBoolean() ? Effects.NONE.with(Effects.Kind.ENTITY_CHANGED) : Effects.NONE);
    }

    @Override
    public boolean hasEnded() {
        return (progress & ENDED) != 0;
    }

    /** Notes a value or a first item, after which no deadline cancels the attempt. */
    public void onDelivered() {
        PROGRESS.lazySet(this, progress | DELIVERED);
    }

    public boolean hasDelivered() {
        return (progress & DELIVERED) != 0;
    }

    /** Called before a timeout cancels the attempt. */
    public void onTimedOut() {
        timedOut = true;
        InnerRetries retries = innerRetries();
        if (retries != null) {
            retries.onOwnTimeout();
        }
    }

    public boolean isTimedOut() {
        return timedOut;
    }

    /** Returns where an HTTP client reports on this attempt's request. Thread-safe. */
    public synchronized RequestProgress request() {
        if (request == null) {
            request = new RequestProgress(this);
        }
        return request;
    }

    @Override
    long age() {
        return Nanos.between(startedAt, call.nanoTime());
    }

    /** Returns this attempt's turn from the pacer, if it has one. */
    public @Nullable Turn turn() {
        return admission == null ? null : admission.turn();
    }

    /** Returns where this attempt goes, if its call has targets. */
    public @Nullable Visit visit() {
        return admission == null ? null : admission.visit();
    }

    /** Returns true if the attempt has failed unsent, because its call's list had no usable target to give. */
    public boolean lacksTarget() {
        Visit visit = visit();
        return visit != null && visit.lacksTarget();
    }

    /** Returns the one of its call's targets that this attempt goes to, or throws the error that it is to fail with. */
    @SuppressWarnings("unchecked") // The surface gave the call these very targets.
    public <T> T targetAmong(Targets<T> targets) {
        return (T) Objects.requireNonNull(visit()).value();
    }

    /** Keeps the pacer's slot for a response's body, and returns what releases it; or null if there is no pacer. */
    public @Nullable Runnable holdTurn() {
        return admission == null || admission.turn() == null ? null : admission.holdTurn();
    }

    /** Returns the nanoseconds since the turn of an inner call that had to wait for it, or {@code Nanos.UNLIMITED}. */
    long sinceInnerTurn() {
        Turn turn = turn();
        return turn == null ? Nanos.UNLIMITED : turn.sinceInnerTurn(call);
    }

    boolean isAnswered() {
        RequestProgress known = request;
        return known != null && known.answered;
    }

    public FailureReader readerOr(FailureReader fallback) {
        RequestProgress known = request;
        FailureReader own = known == null ? null : known.reader;
        return own != null ? own : fallback;
    }

    /** Returns true, to the first inner call that asks, if a call around it has already earned for the budget. */
    public static boolean claimCredit(Scope outer, RetryBudget budget) {
        AttemptRecord earner = outer.nearest(AttemptRecord.class, at -> at.call.budget() == budget);
        return earner != null && earner.claimCredit();
    }

    private synchronized boolean claimCredit() {
        boolean first = !creditShared;
        creditShared = true;
        return first;
    }
}
