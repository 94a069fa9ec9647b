package io.github.retryreactive.simulator.engine;

import io.github.retryreactive.Backoff;
import java.time.Duration;

/**
 * The waits of Reactor's {@code Retry.backoff}: the ceiling, give or take a share of it in whole milliseconds, kept
 * between base and cap. The real operator draws from {@code ThreadLocalRandom}, which no seed controls, so it is modelled
 * here, and a test holds the model to it.
 */
public record ReactorBackoff(Duration base, Duration cap, double jitter) implements Backoff {

    public ReactorBackoff {
        if (cap.compareTo(base) < 0) {
            throw new IllegalArgumentException("cap must be at least the base of " + base + ", but was " + cap);
        }
        if (!(jitter >= 0 && jitter <= 1)) {
            throw new IllegalArgumentException("jitter must be from 0 to 1, but was " + jitter);
        }
    }

    @Override
    public Duration delay(Step step) {
        long ceiling = Math.min(cap.toNanos(), (long) Math.scalb((double) base.toNanos(), step.retry()));
        long reach = millis((long) (ceiling * jitter));
        long earliest = -Math.min(reach, millis(ceiling - base.toNanos()));
        long latest = Math.min(reach, millis(cap.toNanos() - ceiling));
        return Duration.ofNanos(ceiling).plusMillis(earliest + (long) (step.random() * (latest - earliest)));
    }

    private static long millis(long nanos) {
        return nanos / 1_000_000;
    }
}
