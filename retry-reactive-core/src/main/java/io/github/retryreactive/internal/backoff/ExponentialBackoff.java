package io.github.retryreactive.internal.backoff;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.internal.Nanos;
import java.time.Duration;

/** Every form that draws between two shares of an exponential ceiling; with equal shares, there is no jitter. */
public final class ExponentialBackoff implements Backoff {
    private final String form;
    private final Growth growth;
    private final double lowShare;
    private final double highShare;

    private ExponentialBackoff(String form, Growth growth, double lowShare, double highShare) {
        this.form = form;
        this.growth = growth;
        this.lowShare = lowShare;
        this.highShare = highShare;
    }

    public static Backoff of(String form, Duration base, Duration cap, double lowShare, double highShare) {
        return new ExponentialBackoff(form, Growth.of(base, cap, 2), lowShare, highShare);
    }

    /** Returns the name of the factory that made it. The starter reads this and the next three from a preset. */
    public String form() {
        return form;
    }

    public Duration base() {
        return Duration.ofNanos(growth.base);
    }

    public Duration cap() {
        return Duration.ofNanos(growth.cap);
    }

    public double multiplier() {
        return growth.multiplier;
    }

    @Override
    public Duration delay(Step step) {
        // Math.round saturates, and gives 0 for the NaN of a zero base times an infinite power.
        long ceiling = Math.min(growth.cap, Math.round(growth.base * Math.pow(growth.multiplier, step.retry())));
        long low = share(ceiling, lowShare);
        long high = share(ceiling, highShare);
        if (high <= growth.floor) {
            high = Math.min(Nanos.plus(growth.floor, high - low), share(growth.cap, highShare));
        }
        low = Math.max(low, growth.floor);
        return Duration.ofNanos(high > low ? Nanos.uniform(low, high, step.random()) : low);
    }

    /** A whole share is returned as it is, because a double cannot hold every long. */
    private static long share(long nanos, double share) {
        return share == 1 ? nanos : Math.round(nanos * share);
    }

    @Override
    public Backoff withMultiplier(double multiplier) {
        return new ExponentialBackoff(form, growth.withMultiplier(multiplier), lowShare, highShare);
    }

    @Override
    public Backoff withFloor(Duration floor) {
        return new ExponentialBackoff(form, growth.withFloor(floor), lowShare, highShare);
    }

    @Override
    public String toString() {
        return form + "(" + growth + ")";
    }
}
