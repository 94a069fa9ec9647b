package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.spi.AttemptScope;
import io.github.retryreactive.spi.FailureReader;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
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
    private static final AtomicReferenceFieldUpdater<AttemptRecord, Notes> NOTES =
            AtomicReferenceFieldUpdater.newUpdater(AttemptRecord.class, Notes.class, "notes");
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

    /** Whether the call has heard how the attempt ended. */
    public boolean ended;

    final int marksBefore = Marks.sequence();
    private final @Nullable AttemptRecord parent;
    private final @Nullable Decider call;
    private final int number;
    private volatile @Nullable Notes notes;

    public AttemptRecord(
            @Nullable AttemptRecord parent,
            Decider call,
            int number,
            boolean isHedge,
            long startedAt,
            @Nullable Permissions permissions) {
        this.parent = parent;
        this.call = call;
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
        this.number = parent == null ? 1 : parent.number;
        this.isHedge = false;
        this.startedAt = 0;
        this.permissions = null;
        notes().caller = new Caller(parent == null ? null : parent.caller(), clock, timeLimit, isRetry);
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

    /** Returns what the nearest caller requires of this attempt, if there is one. */
    public @Nullable Caller caller() {
        for (AttemptRecord at = this; at != null; at = at.parent) {
            if (at.call == null) {
                return at.notes().caller;
            }
        }
        return null;
    }

    /** Notes that the caller's deadline was nearer than every timeout when the attempt began. */
    public void markCutByCaller() {
        notes().cutByCaller = true;
    }

    public boolean isCutByCaller() {
        Notes known = notes;
        return known != null && known.cutByCaller;
    }

    /** Sets what describes this attempt's failure, for a client whose attempts may run at the same time. */
    public void readFailureWith(FailureReader value) {
        notes().reader = value;
    }

    public FailureReader readerOr(FailureReader fallback) {
        Notes known = notes;
        FailureReader own = known == null ? null : known.reader;
        return own != null ? own : fallback;
    }

    /** Returns the nanoseconds until a timeout of this attempt or of any around it, or {@code Nanos.UNLIMITED}. */
    public long timeLeft() {
        Caller caller = caller();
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
        Caller caller = caller();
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
        return earner != null && earner.notes().creditShared.compareAndSet(false, true);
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
        Set<Deed> before = notes().reported;
        notes().reported = deeds;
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
            at.notes().inside.addAndGet(deed.ordinal(), change);
        }
    }

    /** Returns what has been done inside this attempt so far. */
    public Set<Deed> deedsInside() {
        Set<Deed> deeds = Deed.none();
        Notes known = notes;
        if (known != null) {
            AtomicLongArray counts = known.inside;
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

    private Notes notes() {
        if (notes == null) {
            NOTES.compareAndSet(this, null, new Notes());
        }
        return Objects.requireNonNull(notes);
    }

    /** What only an attempt with other layers inside or around it needs. Most of a call's cost is its allocation. */
    private static final class Notes {
        /** How often each deed was done inside. Counts, because a layer takes back a write that turns out not to have left. */
        final AtomicLongArray inside = new AtomicLongArray(DEEDS.length);

        final AtomicBoolean creditShared = new AtomicBoolean();
        volatile @Nullable FailureReader reader;
        boolean cutByCaller;

        @Nullable
        Set<Deed> reported;

        @Nullable
        Caller caller;
    }
}
