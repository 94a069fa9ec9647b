package io.github.retryreactive.internal.limit;

import static java.util.Objects.requireNonNull;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.Resettable;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import java.time.Duration;
import java.util.Arrays;
import java.util.OptionalDouble;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;

/**
 * Keeps running totals of calls and retries, and what they were at the start of each recent slice of the window.
 *
 * <p>A call only adds to a striped counter. A retry swaps an immutable {@link Ledger}, so that it checks and pays in
 * one step. Slicing errs on the safe side: a call is forgotten up to a slice early, and a retry up to a slice late.
 *
 * <p>A refund removes a retry from the totals. If it were recorded as a credit of its own, it would stay in the window
 * after the retry had left. The budget is not told which retry succeeded, so it removes the latest. Removing the oldest
 * would move the cost of failed retries forward with every success, and that cost would never leave the window.
 */
public final class WindowBudget implements RetryBudget, Resettable {
    private static final int SLICES = 10;

    /** Slicing wastes a slice's share of the budget. That matters more with refunds, where one unit pays for many retries. */
    private static final int SLICES_WITH_REFUNDS = 50;

    /** Absorbs rounding, by which 0.29 * 100 falls short of 29. */
    private static final double ROUNDING = 1e-7;

    private final double ratio;
    private final double minPerSecond;
    private final double reserve;
    private final long window;
    private final int slices;
    private final long slice;
    private final boolean refunds;
    private final LongAdder calls = new LongAdder();
    private final AtomicReference<Ledger> ledger;

    public WindowBudget(double ratio, double minPerSecond, Duration window, boolean refunds) {
        Require.that(ratio >= 0 && ratio <= 1000, "ratio", "from 0 to 1000", ratio);
        Require.that(
                minPerSecond >= 0 && Double.isFinite(minPerSecond),
                "minPerSecond",
                "finite and zero or more",
                minPerSecond);
        this.window = Math.min(Nanos.of(Require.positive(window, "window")), Nanos.LONGEST_WAIT);
        Require.that(this.window >= 1_000_000, "window", "at least a millisecond", window);
        this.ratio = ratio;
        this.minPerSecond = minPerSecond;
        this.reserve = minPerSecond * (this.window / 1e9);
        this.slices = refunds ? SLICES_WITH_REFUNDS : SLICES;
        this.slice = this.window / slices;
        this.refunds = refunds;
        this.ledger = new AtomicReference<>(emptyLedger());
    }

    private Ledger emptyLedger() {
        long[] callsBefore = new long[slices];
        Arrays.fill(callsBefore, calls.sum());
        return new Ledger(Timeline.tolerating(window), 0, callsBefore, new long[slices + 1], 0, 0);
    }

    @Override
    public void onCall(CallContext call) {
        advanceTo(call.nanoTime());
        calls.increment();
    }

    @Override
    public boolean tryRetry(CallContext call) {
        long reading = call.nanoTime();
        while (true) {
            advanceTo(reading);
            Ledger seen = requireNonNull(ledger.get());
            Timeline clock = seen.clock.at(reading);
            Ledger current = clock.now - seen.lastRetryAt >= window ? seen.withRetriesForgotten() : seen;
            if (balanceOf(current) + ROUNDING >= 1) {
                if (ledger.compareAndSet(seen, current.plusRetry(clock))) {
                    return true;
                }
            } else if (ledger.get() == seen) {
                return false;
            }
        }
    }

    @Override
    public void onRetrySuccess(CallContext call) {
        if (refunds) {
            // The clock is not needed: if the latest retry has expired, so have all the others.
            ledger.updateAndGet(Ledger::minusLatestRetry);
        }
    }

    @Override
    public boolean needsSuccesses() {
        return refunds;
    }

    @Override
    public OptionalDouble balance() {
        while (true) {
            Ledger seen = requireNonNull(ledger.get());
            double balance = balanceOf(seen);
            if (ledger.get() == seen) {
                return OptionalDouble.of(Math.max(0, balance));
            }
        }
    }

    private double balanceOf(Ledger current) {
        return ratio * (calls.sum() - current.callsBefore[0]) + reserve - (current.retries - current.retriesBefore[0]);
    }

    private void advanceTo(long reading) {
        while (true) {
            Ledger seen = requireNonNull(ledger.get());
            if (seen.clock.staysWithin(seen.sliceStart, slice, reading)) {
                return;
            }
            Timeline clock = seen.clock.at(reading);
            if (clock == seen.clock || ledger.compareAndSet(seen, seen.slidTo(clock, slice, calls.sum()))) {
                return;
            }
        }
    }

    @Override
    public void reset() {
        ledger.set(emptyLedger());
    }

    @Override
    public String toString() {
        return (refunds ? "refunding(" : "window(") + ratio + ", " + minPerSecond + ", " + Duration.ofNanos(window)
                + ")";
    }

    private static final class Ledger {
        final Timeline clock;
        final long sliceStart;

        /** The totals when each slice began, oldest first. */
        final long[] callsBefore;

        final long[] retriesBefore;
        final long retries;
        final long lastRetryAt;

        Ledger(
                Timeline clock,
                long sliceStart,
                long[] callsBefore,
                long[] retriesBefore,
                long retries,
                long lastRetryAt) {
            this.clock = clock;
            this.sliceStart = sliceStart;
            this.callsBefore = callsBefore;
            this.retriesBefore = retriesBefore;
            this.retries = retries;
            this.lastRetryAt = lastRetryAt;
        }

        Ledger plusRetry(Timeline time) {
            return new Ledger(time, sliceStart, callsBefore, retriesBefore, retries + 1, time.now);
        }

        Ledger minusLatestRetry() {
            if (retries == retriesBefore[0]) {
                return this;
            }
            long[] before = retriesBefore;
            if (before[before.length - 1] == retries) {
                // The retry is in an earlier slice, so the slices since then began with one fewer.
                before = new long[before.length];
                Arrays.setAll(before, i -> Math.min(retriesBefore[i], retries - 1));
            }
            return new Ledger(clock, sliceStart, callsBefore, before, retries - 1, lastRetryAt);
        }

        Ledger withRetriesForgotten() {
            return new Ledger(clock, sliceStart, callsBefore, new long[retriesBefore.length], 0, lastRetryAt);
        }

        Ledger slidTo(Timeline time, long slice, long calls) {
            long slices = SliceTotals.slicesIn(time.now - sliceStart, slice);
            return new Ledger(
                    time,
                    sliceStart + slices * slice,
                    SliceTotals.shifted(callsBefore, slices, calls),
                    SliceTotals.shifted(retriesBefore, slices, retries),
                    retries,
                    lastRetryAt);
        }
    }
}
