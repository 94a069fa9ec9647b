package io.github.retryreactive.internal.backoff;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.internal.Nanos;
import java.time.Duration;

/** Grows from the previous delay rather than from the number of retries. */
public final class DecorrelatedBackoff implements Backoff {
    private final Growth growth;

    private DecorrelatedBackoff(Growth growth) {
        this.growth = growth;
    }

    public static Backoff of(Duration base, Duration cap) {
        return new DecorrelatedBackoff(Growth.of(base, cap, 3));
    }

    @Override
    public Duration delay(Step step) {
        long low = Math.max(growth.base, growth.floor);
        long previous = Math.max(low, Nanos.of(step.previousDelay()));
        long high = Math.round(previous * growth.multiplier);
        return Duration.ofNanos(Math.min(growth.cap, Nanos.uniform(low, high, step.random())));
    }

    @Override
    public Backoff withMultiplier(double multiplier) {
        return new DecorrelatedBackoff(growth.withMultiplier(multiplier));
    }

    @Override
    public Backoff withFloor(Duration floor) {
        return new DecorrelatedBackoff(growth.withFloor(floor));
    }

    @Override
    public String toString() {
        return "decorrelatedJitter(" + growth + ")";
    }
}
