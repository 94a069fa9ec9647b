package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.spi.AttemptScope;
import io.github.retryreactive.spi.FailureReader;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One attempt: the permissions that it holds, and what happened inside it.
 *
 * <p>Every layer of this library that runs inside an attempt, at any depth, reports its {@link Deed}s here. The outer
 * layer reads the record rather than the error, which the user's code may have mapped or replaced. Reactor passes the
 * record in the Context, and RxJava on the thread. What inner layers use is thread-safe; the rest belongs to the owner of
 * the attempt's call.
 */
@SuppressWarnings("EnumOrdinal") // An index into the counts, which never leaves this class.
public final class AttemptRecord extends Next implements AttemptScope {
    private static final AtomicReferenceFieldUpdater<AttemptRecord, AtomicLongArray> INSIDE =
            AtomicReferenceFieldUpdater.newUpdater(AttemptRecord.class, AtomicLongArray.class, "inside");
    private static final AtomicIntegerFieldUpdater<AttemptRecord> CREDIT_SHARED =
            AtomicIntegerFieldUpdater.newUpdater(AttemptRecord.class, "creditShared");
    private static final Deed[] DEEDS = Deed.values();

    /** Stands in a Context for whichever attempt is running, where the host cannot give each attempt its own Context. */
    public interface Latest extends AttemptScope {
        @Nullable
        AttemptRecord record();
    }

    public final long startedAt;
    public final boolean isHedge;

    /** Null if the policy has neither a gate nor a pacer. */
    public final @Nullable Permissions permissions;

    /** Whether the attempt has produced a value or an item, after which no deadline cancels it. */
    public boolean delivered;

    /** Set before a timeout cancels the attempt. */
    public boolean timedOut;

    /** Whether the caller's deadline was nearer than every timeout when the attempt began. */
    public boolean cutByCaller;

    /** Whether the call has heard how the attempt ended. */
    public boolean ended;

    final long marksBefore = Marks.sequence();
    private final @Nullable AttemptRecord parent;
    private final @Nullable Decider call;
    private final @Nullable Caller caller;
    private final int number;
    private volatile @Nullable FailureReader reader;
    private @Nullable Set<Deed> reported;

    /** How often each deed was done inside. Counts, because a layer takes back a write that turns out not to have left. */
    private volatile @Nullable AtomicLongArray inside;

    @SuppressWarnings("UnusedVariable") // Through its updater.
    private volatile int creditShared;

    public AttemptRecord(
            @Nullable AttemptRecord parent,
            Decider call,
            int number,
            boolean isHedge,
            long startedAt,
            @Nullable Permissions permissions) {
        this.parent = parent;
        this.call = call;
        this.caller = parent == null ? null : parent.caller;
        this.number = number;
        this.isHedge = isHedge;
        this.startedAt = startedAt;
        this.permissions = permissions;
    }

    /**
     * Makes the record for work that no call of ours runs, such as a request that a server handles.
     *
     * @param timeLimit nanoseconds from now, or {@code Nanos.UNLIMITED}
     * @param isRetry whether whoever asked for the work is already retrying it
     */
    public AttemptRecord(@Nullable AttemptRecord parent, LongSupplier clock, long timeLimit, boolean isRetry) {
        this.parent = parent;
        this.call = null;
        this.caller = new Caller(parent == null ? null : parent.caller, clock, timeLimit, isRetry);
        this.number = parent == null ? 1 : parent.number;
        this.isHedge = false;
        this.startedAt = 0;
        this.permissions = null;
    }

    /** Returns the record behind what a Context or the SPI holds. */
    public static @Nullable AttemptRecord of(@Nullable AttemptScope scope) {
        if (scope instanceof AttemptRecord record) {
            return record;
        }
        return scope instanceof Latest latest ? latest.record() : null;
    }

    @Override
    public int number() {
        return number;
    }

    public @Nullable Caller caller() {
        return caller;
    }

    /** Sets what describes this attempt's failure, for a client whose attempts may run at the same time. */
    public void readFailureWith(FailureReader value) {
        reader = value;
    }

    public FailureReader readerOr(FailureReader fallback) {
        FailureReader own = reader;
        return own != null ? own : fallback;
    }

    /** Returns the nanoseconds until a timeout of this attempt or of any around it, or {@code Nanos.UNLIMITED}. */
    public long timeLeft() {
        long left = caller == null ? Nanos.UNLIMITED : caller.timeLeft();
        for (AttemptRecord at = this; at != null; at = at.parent) {
            if (at.call != null && !at.delivered) {
                left = Math.min(left, at.call.timeLeftFor(at));
            }
        }
        return left;
    }

    /** Returns true if this attempt is a retry or a hedge, or runs for one. A stream that has recovered is neither. */
    public boolean isRetry() {
        return (caller != null && caller.isRetrying())
                || nearest(at -> at.call != null && at.number > 1 && !at.delivered) != null;
    }

    /** Returns true if a timeout is cancelling this attempt or one around it. */
    public boolean isTimingOut() {
        return nearest(at -> at.timedOut) != null;
    }

    /** Returns true, to the first inner call that asks, if a call around it has already earned for the budget. */
    public boolean shareCredit(RetryBudget budget) {
        AttemptRecord earner = nearest(at -> at.call != null && at.call.budget() == budget);
        return earner != null && CREDIT_SHARED.compareAndSet(earner, 0, 1);
    }

    @Nullable
    AttemptRecord nearest(Predicate<AttemptRecord> test) {
        AttemptRecord at = this;
        while (at != null && !test.test(at)) {
            at = at.parent;
        }
        return at;
    }

    /** Tells the attempts around this one what it amounts to, in place of what it told them before. */
    public void report(Set<Deed> deeds) {
        Set<Deed> before = reported;
        reported = deeds;
        if (parent == null) {
            return;
        }
        // Added first, so that a reader never sees a moment in which a write counts as nothing.
        for (Deed deed : deeds) {
            parent.count(deed, 1);
        }
        if (before != null) {
            for (Deed deed : before) {
                parent.count(deed, -1);
            }
        }
    }

    /** Notes a deed done inside this attempt, and so inside all around it; or with -1, takes it back. */
    public void count(Deed deed, int change) {
        for (AttemptRecord at = this; at != null; at = at.parent) {
            if (at.inside == null) {
                INSIDE.compareAndSet(at, null, new AtomicLongArray(DEEDS.length));
            }
            Objects.requireNonNull(at.inside).addAndGet(deed.ordinal(), change);
        }
    }

    /** Returns what has been done inside this attempt so far. */
    public Set<Deed> deedsInside() {
        Set<Deed> deeds = Deed.none();
        AtomicLongArray counts = inside;
        if (counts != null) {
            for (Deed deed : DEEDS) {
                if (counts.get(deed.ordinal()) > 0) {
                    deeds.add(deed);
                }
            }
            // A rule can vouch for the write that ended the attempt, but not for a second one.
            if (counts.get(Deed.FAILED_WRITE.ordinal()) > 1) {
                deeds.add(Deed.WRITE);
            }
        }
        return deeds;
    }
}
