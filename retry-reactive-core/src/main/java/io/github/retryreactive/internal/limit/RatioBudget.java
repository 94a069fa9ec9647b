package io.github.retryreactive.internal.limit;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.Resettable;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.internal.Require;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.OptionalDouble;
import java.util.concurrent.atomic.AtomicLong;

/** Counts in whole credits, because ten additions of the double 0.1 fall short of 1. */
public final class RatioBudget implements RetryBudget, Resettable {
    private static final long RETRY_PRICE = 1_000_000_000;

    private final long creditPerCall;
    private final long full;
    private final AtomicLong credits;

    public RatioBudget(double ratio, int burst) {
        Require.that(ratio >= 0 && ratio <= 1000, "ratio", "from 0 to 1000", ratio);
        Require.that(burst >= 1, "burst", "at least 1", burst);
        // Rounded up, so that three calls at a third earn a whole retry.
        creditPerCall = BigDecimal.valueOf(ratio)
                .multiply(BigDecimal.valueOf(RETRY_PRICE))
                .setScale(0, RoundingMode.CEILING)
                .longValue();
        full = burst * RETRY_PRICE;
        credits = new AtomicLong(full);
    }

    @Override
    public void onCall(CallContext call) {
        // A healthy client's budget is full, so its calls only read.
        if (credits.get() < full) {
            credits.updateAndGet(held -> Math.min(full, held + creditPerCall));
        }
    }

    @Override
    public boolean tryRetry(CallContext call) {
        return credits.getAndUpdate(held -> held >= RETRY_PRICE ? held - RETRY_PRICE : held) >= RETRY_PRICE;
    }

    @Override
    public OptionalDouble balance() {
        return OptionalDouble.of((double) credits.get() / RETRY_PRICE);
    }

    @Override
    public void reset() {
        credits.set(full);
    }

    @Override
    public String toString() {
        return "ratio(" + (double) creditPerCall / RETRY_PRICE + ", " + full / RETRY_PRICE + ")";
    }
}
