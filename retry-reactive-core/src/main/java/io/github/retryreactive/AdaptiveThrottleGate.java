package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.limit.SliceTotals;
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
 * still in flight is not taken for an outage. The gate has no timer, is thread-safe and never blocks.
 */
public final class AdaptiveThrottleGate implements Gate {
    private static final int SLICES = 10;

    private final double requestsPerAccept;
    private final double maxRefusalProbability;
    private final int minRequests;
    private final long slice;
    private final AtomicReference<Counts> counts =
            new AtomicReference<>(new Counts(0, new long[SLICES], new long[SLICES], 0, 0));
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
        slice = Nanos.of(builder.window) / SLICES;
    }

    /** Returns a builder with the settings of {@link Gate#adaptiveThrottle()}. */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns the probability that an attempt is refused, as of the latest call. */
    public double refusalProbability() {
        return probabilityOf(Objects.requireNonNull(counts.get()));
    }

    private double probabilityOf(Counts current) {
        long requests = current.requests - current.requestsBefore[0];
        long accepts = current.accepts - current.acceptsBefore[0];
        double excess = Math.max(0, requests - requestsPerAccept * accepts);
        return requests < minRequests ? 0 : Math.min(excess / (requests + 1), maxRefusalProbability);
    }

    @Override
    public Optional<Permit> tryAcquire(CallContext call) {
        while (true) {
            Counts seen = Objects.requireNonNull(counts.get());
            Counts current = seen.at(call.nanoTime(), slice);
            double probability = probabilityOf(current);
            boolean refused = probability > 0 && call.random() < probability;
            Counts next = refused ? current.plusRequest(false) : current;
            if (next == seen || counts.compareAndSet(seen, next)) {
                return refused ? Optional.empty() : permit;
            }
        }
    }

    private void count(CallContext call, boolean accepted) {
        long now = call.nanoTime();
        counts.updateAndGet(seen -> seen.at(now, slice).plusRequest(accepted));
    }

    @Override
    public String toString() {
        return "adaptiveThrottle(" + requestsPerAccept + ", " + Duration.ofNanos(slice * SLICES) + ")";
    }

    private final class Pass implements Permit {
        @Override
        public void onSuccess(CallContext call) {
            count(call, true);
        }

        @Override
        public void onFailure(CallContext call, Throwable failure) {
            count(call, false);
        }

        @Override
        public void onIgnored(CallContext call) {}
    }

    /** Running totals, and what they were when each slice of the window began, oldest first. Immutable. */
    private static final class Counts {
        final long sliceStart;
        final long[] requestsBefore;
        final long[] acceptsBefore;
        final long requests;
        final long accepts;

        Counts(long sliceStart, long[] requestsBefore, long[] acceptsBefore, long requests, long accepts) {
            this.sliceStart = sliceStart;
            this.requestsBefore = requestsBefore;
            this.acceptsBefore = acceptsBefore;
            this.requests = requests;
            this.accepts = accepts;
        }

        Counts plusRequest(boolean accepted) {
            return new Counts(sliceStart, requestsBefore, acceptsBefore, requests + 1, accepts + (accepted ? 1 : 0));
        }

        Counts at(long now, long slice) {
            long age = now - sliceStart;
            if (age <= -slice * SLICES) {
                // The clock jumped back: the counts stand, and age from now.
                return new Counts(now, requestsBefore, acceptsBefore, requests, accepts);
            }
            // A slightly earlier time is a thread that read the clock before another: it joins the current slice.
            if (age < slice) {
                return this;
            }
            long passed = age / slice;
            return new Counts(
                    now - age % slice,
                    SliceTotals.shifted(requestsBefore, passed, requests),
                    SliceTotals.shifted(acceptsBefore, passed, accepts),
                    requests,
                    accepts);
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
