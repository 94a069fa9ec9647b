package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.Nanos;
import java.time.Duration;

/** How many attempts, or how much cost, may start in any period. Immutable. */
public final class Allowance {
    public final long amount;
    public final Duration period;

    public Allowance(long amount, Duration period) {
        this.amount = amount;
        this.period = period;
    }

    /** A share that is less than one whole attempt gets one in a longer period. */
    Allowance times(double share) {
        double exact = share * amount;
        Duration span = exact >= 1 ? period : Duration.ofNanos((long) (Nanos.of(period) / exact));
        return new Allowance(Limits.part(share, amount), span);
    }
}
