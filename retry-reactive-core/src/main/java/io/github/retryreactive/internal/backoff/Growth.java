package io.github.retryreactive.internal.backoff;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import java.time.Duration;

/** The checked settings that all growing backoffs share, in nanoseconds. */
final class Growth {
    final long base;
    final long cap;
    final double multiplier;
    final long floor;

    private Growth(long base, long cap, double multiplier, long floor) {
        this.base = base;
        this.cap = cap;
        this.multiplier = multiplier;
        this.floor = floor;
    }

    static Growth of(Duration base, Duration cap, double multiplier) {
        Require.notNegative(base, "base");
        Require.that(Require.nonNull(cap, "cap").compareTo(base) >= 0, "cap", "at least the base of " + base, cap);
        return new Growth(Nanos.of(base), Nanos.of(cap), multiplier, 0);
    }

    Growth withMultiplier(double value) {
        Require.that(value >= 1 && Double.isFinite(value), "multiplier", "finite and at least 1", value);
        return new Growth(base, cap, value, floor);
    }

    Growth withFloor(Duration value) {
        long nanos = Nanos.of(Require.notNegative(value, "floor"));
        Require.that(nanos <= cap, "floor", "at most the cap of " + Duration.ofNanos(cap), value);
        return new Growth(base, cap, multiplier, nanos);
    }

    @Override
    public String toString() {
        return "base=" + Duration.ofNanos(base) + ", cap=" + Duration.ofNanos(cap) + ", multiplier=" + multiplier
                + ", floor=" + Duration.ofNanos(floor);
    }
}
