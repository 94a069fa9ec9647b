package io.github.retryreactive;

import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.backoff.BackoffSequence;
import io.github.retryreactive.internal.backoff.DecorrelatedBackoff;
import io.github.retryreactive.internal.backoff.ExponentialBackoff;
import io.github.retryreactive.internal.backoff.FixedBackoff;
import java.time.Duration;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;

/**
 * How long to wait before each retry.
 *
 * <p>The exponential forms draw from a <em>ceiling</em>, which for retry {@code n}, counted from 0, is {@code
 * min(cap, base * multiplier^n)}. The multiplier is 2 unless changed. No arithmetic overflows, however large {@code n}.
 *
 * <p>A backoff is shared by all calls, so your own must be stateless or thread-safe, and must not block.
 */
@FunctionalInterface
public interface Backoff {

    /** Returns the wait before a retry: zero or more. */
    Duration delay(Step step);

    /** Where a call stands in its sequence of delays. Valid only during {@link Backoff#delay}. */
    interface Step {
        /** Returns how many delays this backoff has given the call so far: 0 before the first retry. */
        int retry();

        /** Returns the delay that this backoff last gave the call, or zero before the first retry. */
        Duration previousDelay();

        /** Returns the next value of the policy's random source, in [0, 1). */
        double random();
    }

    /** Waits a time that is uniform in [0, ceiling). The usual choice. */
    static Backoff fullJitter(Duration base, Duration cap) {
        return ExponentialBackoff.of("fullJitter", base, cap, 0, 1);
    }

    /** Waits a time that is uniform in [ceiling / 2, ceiling). */
    static Backoff equalJitter(Duration base, Duration cap) {
        return ExponentialBackoff.of("equalJitter", base, cap, 0.5, 1);
    }

    /**
     * Waits {@code min(cap, uniform in [base, 3 * previous))}, where the previous delay starts at {@code base}. {@link
     * #withMultiplier} replaces the 3.
     */
    static Backoff decorrelatedJitter(Duration base, Duration cap) {
        return DecorrelatedBackoff.of(base, cap);
    }

    /**
     * Waits the ceiling times a factor that is uniform in [1 - spread, 1 + spread), as gRPC does. This is the one form
     * that may pass its cap.
     *
     * @param spread from 0 to 1; gRPC uses 0.2
     */
    static Backoff proportionalJitter(Duration base, Duration cap, double spread) {
        Require.that(spread >= 0 && spread <= 1, "spread", "from 0 to 1", spread);
        return ExponentialBackoff.of("proportionalJitter", base, cap, 1 - spread, 1 + spread);
    }

    /** Waits the ceiling, with no jitter: clients that failed together retry together. */
    static Backoff exponential(Duration base, Duration cap) {
        return ExponentialBackoff.of("exponential", base, cap, 1, 1);
    }

    /** Waits the same time before every retry, with no jitter. */
    static Backoff fixed(Duration delay) {
        return new FixedBackoff(Require.notNegative(delay, "delay"));
    }

    /**
     * Returns this backoff with another rate of growth.
     *
     * @param multiplier 1 or more
     * @throws UnsupportedOperationException for {@link #fixed} and for your own backoffs
     */
    default Backoff withMultiplier(double multiplier) {
        throw new UnsupportedOperationException("withMultiplier does not apply to " + this);
    }

    /**
     * Returns this backoff with a shortest delay. The floor narrows the range that delays are drawn from, so they do
     * not pile up on it. While the whole range is still below the floor, a jittered form draws from a range of the same
     * width that starts at the floor.
     *
     * @param floor at most the cap
     * @throws UnsupportedOperationException for {@link #fixed} and for your own backoffs
     */
    default Backoff withFloor(Duration floor) {
        throw new UnsupportedOperationException("withFloor does not apply to " + this);
    }

    /**
     * Returns the endless sequence of delays that one call would get.
     *
     * @param random values in [0, 1), such as {@code new Random(7)::nextDouble}
     */
    default Stream<Duration> delays(DoubleSupplier random) {
        return new BackoffSequence(this, Require.nonNull(random, "random")).stream();
    }
}
