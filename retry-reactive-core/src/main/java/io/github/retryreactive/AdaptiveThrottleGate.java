package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.limit.ThrottleCounts;
import io.github.retryreactive.internal.limit.ThrottleCounts.Outcome;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The client-side throttle of Google's SRE book. It refuses an attempt with probability {@code max(0, (requests - 2 *
 * accepts) / (requests + 1))} over a sliding window, so a service that can still do part of its work gets about twice
 * that part.
 *
 * <p>Requests include those refused here. An attempt counts only once it has ended, so a burst of calls that are all
 * still in flight is not taken for an outage. An attempt that is cancelled while others are being refused, as happens in
 * {@code zip}, is assumed to have fared like those that ended. The gate has no timer, is thread-safe and never blocks.
 */
public final class AdaptiveThrottleGate implements Gate, Resettable {
    private final double requestsPerAccept;
    private final double maxRefusalProbability;
    private final int minRequests;
    private final Duration window;
    private final AtomicReference<ThrottleCounts> counts;
    private final Optional<Permit> permit = Optional.of(new Pass());

    private AdaptiveThrottleGate(Builder builder) {
        requestsPerAccept = builder.requestsPerAccept;
        maxRefusalProbability = builder.maxRefusalProbability;
        minRequests = builder.minRequests;
        Require.that(
                requestsPerAccept >= 1 && Double.isFinite(requestsPerAccept),
                "requestsPerAccept",
                "finite and at least 1",
                requestsPerAccept);
        Require.that(
                maxRefusalProbability > 0 && maxRefusalProbability < 1,
                "maxRefusalProbability",
                "above 0 and below 1",
                maxRefusalProbability);
        Require.that(minRequests >= 0, "minRequests", "zero or more", minRequests);
        Require.that(
                builder.window.compareTo(Duration.ofMillis(1)) >= 0,
                "window",
                "at least a millisecond",
                builder.window);
        window = Duration.ofNanos(Nanos.of(builder.window));
        counts = new AtomicReference<>(ThrottleCounts.over(window.toNanos()));
    }

    /** Returns a builder with the settings of {@link Gate#adaptiveThrottle()}. */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns the probability that an attempt is refused, as of the latest call. */
    public double refusalProbability() {
        return probabilityOf(Objects.requireNonNull(counts.get()));
    }

    private double probabilityOf(ThrottleCounts current) {
        long accepted = current.inWindow(Outcome.ACCEPTED);
        long ended = accepted + current.inWindow(Outcome.FAILED);
        long cutShort = current.inWindow(Outcome.CUT_SHORT);
        long requests = ended + cutShort + current.inWindow(Outcome.REFUSED);
        // In zip(a, b), refusing b cancels a. If a counted for nothing, too few would ever end for the throttle to
        // lift.
        double accepts = accepted + cutShort * (ended == 0 ? 1 : (double) accepted / ended);
        double excess = Math.max(0, requests - requestsPerAccept * accepts);
        return requests < minRequests ? 0 : Math.min(excess / (requests + 1), maxRefusalProbability);
    }

    @Override
    public Optional<Permit> tryAcquire(CallContext call) {
        while (true) {
            ThrottleCounts seen = Objects.requireNonNull(counts.get());
            ThrottleCounts current = seen.at(call.nanoTime());
            double probability = probabilityOf(current);
            boolean refused = probability > 0 && call.random() < probability;
            ThrottleCounts next = refused ? current.plus(Outcome.REFUSED) : current;
            if (next == seen || counts.compareAndSet(seen, next)) {
                return refused ? Optional.empty() : permit;
            }
        }
    }

    private void count(CallContext call, Outcome outcome) {
        long reading = call.nanoTime();
        counts.updateAndGet(seen -> seen.at(reading).plus(outcome));
    }

    /** Forgets all outcomes, so that nothing is refused. */
    @Override
    public void reset() {
        counts.set(ThrottleCounts.over(window.toNanos()));
    }

    @Override
    public String toString() {
        return "adaptiveThrottle(" + requestsPerAccept + ", " + window + ")";
    }

    private final class Pass implements Permit {
        @Override
        public void onSuccess(CallContext call) {
            count(call, Outcome.ACCEPTED);
        }

        @Override
        public void onFailure(CallContext call, Throwable failure) {
            count(call, Outcome.FAILED);
        }

        @Override
        public void onIgnored(CallContext call) {
            long reading = call.nanoTime();
            counts.updateAndGet(seen ->
                    seen.inWindow(Outcome.REFUSED) > 0 ? seen.at(reading).plus(Outcome.CUT_SHORT) : seen);
        }
    }

    /** Collects a throttle's settings. Not thread-safe. */
    public static final class Builder {
        private double requestsPerAccept = 2;
        private Duration window = Duration.ofSeconds(30);
        private double maxRefusalProbability = 0.9;
        private int minRequests = 20;

        private Builder() {}

        /**
         * Sets how many requests the service gets for each that it accepts: the book's K, at least 1. The default is 2.
         * A lower value throttles sooner and recovers later.
         */
        public Builder requestsPerAccept(double requests) {
            requestsPerAccept = requests;
            return this;
        }

        /** Sets how long outcomes are remembered. They are forgotten a tenth at a time. The default is 30 seconds. */
        public Builder window(Duration length) {
            window = Require.nonNull(length, "window");
            return this;
        }

        /**
         * Sets the largest share of attempts that is refused: above 0 and below 1. The default is 0.9. Recovery grows
         * from the rest, so it takes minutes with a value near 1.
         */
        public Builder maxRefusalProbability(double probability) {
            maxRefusalProbability = probability;
            return this;
        }

        /** Sets how many requests the window must hold before any is refused. The default is 20. */
        public Builder minRequests(int requests) {
            minRequests = requests;
            return this;
        }

        /**
         * Returns a new throttle.
         *
         * @throws IllegalArgumentException if a setting is impossible
         */
        public AdaptiveThrottleGate build() {
            return new AdaptiveThrottleGate(this);
        }
    }
}
