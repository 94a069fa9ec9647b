package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.pacer.Line;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Congestion control that all calls of a policy share. When the service pushes back or fails, attempts wait in one
 * line, first attempts too, and leave it at a pace that the pacer learns. While the service is healthy, the pacer holds
 * nothing back, except to keep the limits that you set with {@link #builder}.
 *
 * <p>A pacer has state, so make one for each service and keep it. Policies may share one, and so may Reactor and
 * RxJava. It is thread-safe, and it neither blocks nor starts a thread.
 */
public final class Pacer {
    final Line line;

    private final int maxRate;
    private final @Nullable Duration ratePeriod;
    private final int maxConcurrency;
    private final int maxWaiting;

    private Pacer(Builder builder) {
        this.maxRate = builder.maxRate;
        this.ratePeriod = builder.ratePeriod;
        this.maxConcurrency = builder.maxConcurrency;
        this.maxWaiting = builder.maxWaiting;
        this.line = new Line(maxRate, ratePeriod == null ? 0 : Nanos.of(ratePeriod), maxConcurrency, maxWaiting);
    }

    /** Returns a new pacer that learns everything from the service's answers. Up to a million calls may wait in it. */
    public static Pacer adaptive() {
        return builder().build();
    }

    /** Starts a pacer that keeps limits that you know. Below those limits, it adapts as {@link #adaptive} does. */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns how many attempts may start in any {@link #ratePeriod}, if that is limited. */
    public OptionalInt maxRate() {
        return maxRate == 0 ? OptionalInt.empty() : OptionalInt.of(maxRate);
    }

    /** Returns the period that {@link #maxRate} applies to, if the rate is limited. */
    public Optional<Duration> ratePeriod() {
        return Optional.ofNullable(ratePeriod);
    }

    /** Returns how many attempts may run at once, if that is limited. */
    public OptionalInt maxConcurrency() {
        return maxConcurrency == 0 ? OptionalInt.empty() : OptionalInt.of(maxConcurrency);
    }

    /** Returns how many calls may wait in the line. */
    public int maxWaiting() {
        return maxWaiting;
    }

    /** Returns what the pacer is doing. It has no timer of its own, so this is as of the last attempt that it saw. */
    public Status status() {
        return statusOf(line);
    }

    static Status statusOf(Line line) {
        return line.status(Status::new);
    }

    @Override
    public String toString() {
        return "Pacer[" + status() + "]";
    }

    /** What a pacer has concluded about its service. Your own limits apply in every state. */
    public enum State {
        /** The service is healthy, and the pacer sets no pace. */
        HEALTHY,
        /** The service pushed back or is recovering, so attempts start at a learned pace. */
        PACING,
        /** The service asked for a wait, or reported that its quota is used up, so no attempt starts. */
        PAUSED,
        /** The service is failing, so single attempts test it while the others wait. */
        PROBING
    }

    /** An immutable snapshot of a pacer. */
    public static final class Status {
        private final State state;
        private final double pace;
        private final double concurrency;
        private final int waiting;

        private Status(State state, double pace, double concurrency, int waiting) {
            this.state = state;
            this.pace = pace;
            this.concurrency = concurrency;
            this.waiting = waiting;
        }

        /** Returns what the pacer has concluded about the service. */
        public State state() {
            return state;
        }

        /** Returns the learned pace in attempts per second. It is zero during a pause, and empty while healthy. */
        public OptionalDouble pace() {
            return Double.isInfinite(pace) ? OptionalDouble.empty() : OptionalDouble.of(pace);
        }

        /**
         * Returns the learned limit on attempts in flight. An attempt is in flight until its value, its first item or the
         * start of its response comes. It is empty while healthy, and while the service has objected only to the rate.
         */
        public OptionalInt concurrency() {
            return Double.isInfinite(concurrency) ? OptionalInt.empty() : OptionalInt.of((int) concurrency);
        }

        /** Returns the number of calls in the line. */
        public int waiting() {
            return waiting;
        }

        @Override
        public String toString() {
            String speed = pace > 0 && pace().isPresent() ? String.format(Locale.ROOT, " at %.2f/s", pace) : "";
            String limit = concurrency().isPresent() ? ", at most " + (int) concurrency + " in flight" : "";
            return state.name().toLowerCase(Locale.ROOT) + speed + limit + ", " + waiting + " waiting";
        }
    }

    /** Collects a pacer's limits. Not thread-safe. */
    public static final class Builder {
        private int maxRate;
        private @Nullable Duration ratePeriod;
        private int maxConcurrency;
        private int maxWaiting = 1_000_000;

        private Builder() {}

        /**
         * Lets at most this many attempts start in any span of time as long as the period. Retries count too. The
         * attempts may start all at once, so choose a short period to spread them out. By default there is no limit.
         *
         * @param attempts 1 or more
         * @param period positive
         */
        public Builder maxRate(int attempts, Duration period) {
            Require.that(attempts >= 1, "maxRate", "1 or more", attempts);
            this.ratePeriod = Require.positive(period, "maxRate's period");
            this.maxRate = attempts;
            return this;
        }

        /**
         * Lets at most this many attempts run at once. An attempt keeps its slot until its stream or its response's
         * body ends. A call that is waiting to retry holds no slot. By default there is no limit.
         *
         * @param attempts 1 or more
         */
        public Builder maxConcurrency(int attempts) {
            Require.that(attempts >= 1, "maxConcurrency", "1 or more", attempts);
            this.maxConcurrency = attempts;
            return this;
        }

        /**
         * Lets at most this many calls wait in the line. Any further call fails at once. The default is a million.
         *
         * @param calls zero or more; at zero, a call that would have to wait fails instead
         */
        public Builder maxWaiting(int calls) {
            Require.that(calls >= 0, "maxWaiting", "zero or more", calls);
            this.maxWaiting = calls;
            return this;
        }

        /** Returns a new pacer with an empty line. */
        public Pacer build() {
            return new Pacer(this);
        }
    }
}
