package io.github.retryreactive.internal.pacer;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The limits that a user gave to a pacer, or a share of them. Immutable. */
public final class Limits {
    public final List<Allowance> rates;
    public final @Nullable Allowance cost;

    /** Zero stands for no limit. */
    public final int concurrency;

    public final int waiting;

    public Limits(List<Allowance> rates, @Nullable Allowance cost, int concurrency, int waiting) {
        this.rates = rates;
        this.cost = cost;
        this.concurrency = concurrency;
        this.waiting = waiting;
    }

    /** Returns true if none of the limits can keep an attempt from starting. */
    boolean holdNothingBack() {
        return rates.isEmpty() && cost == null && concurrency == 0;
    }

    Limits times(double share) {
        List<Allowance> lower = new ArrayList<>();
        rates.forEach(rate -> lower.add(rate.times(share)));
        Allowance lowerCost = cost == null ? null : cost.times(share);
        return new Limits(lower, lowerCost, (int) part(share, concurrency), (int) part(share, waiting));
    }

    /** Rounds down, but not to zero. It multiplies decimals, because in binary 0.29 of 100 is less than 29. */
    static long part(double share, long whole) {
        long part =
                BigDecimal.valueOf(share).multiply(BigDecimal.valueOf(whole)).longValue();
        return Math.min(whole, Math.max(1, part));
    }
}
