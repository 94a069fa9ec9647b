package io.github.retryreactive;

import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.pacer.Allowance;
import io.github.retryreactive.internal.pacer.Limits;
import io.github.retryreactive.internal.pacer.Line;
import io.github.retryreactive.internal.pacer.Share;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Congestion control that all calls of a policy share. When the service pushes back or fails, attempts wait in one
 * line, first attempts too, and leave it at a pace that the pacer learns. While the service is healthy, the pacer holds
 * nothing back, except to keep the limits that you set with {@link #builder}.
 *
 * <p>A pacer has state, so make one for each service and keep it. Policies may share one, and so may Reactor and
 * RxJava. Policies with different names then take turns, and {@link #upTo} keeps one of them from using up a limit.
 * A pacer is thread-safe, and it neither blocks nor starts a thread.
 */
public final class Pacer {
    final Share share;

    private final Limits limits;

    private Pacer(Share share) {
        this.share = share;
        this.limits = share.limits;
    }

    /** Returns a new pacer that learns everything from the service's answers. Up to a million calls may wait in it. */
    public static Pacer adaptive() {
        return builder().build();
    }

    /** Starts a pacer that keeps limits that you know. Below those limits, it adapts as {@link #adaptive} does. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Returns a new pacer whose calls wait in this one's line and count against its limits, but may use only a share of
     * each limit, given or learned. Give it to a batch, and the rest stays free for the calls that use this pacer itself.
     *
     * <p>Policies that have the same result divide its share between them, and calling this again makes another share.
     * A share of a limit is rounded down, but to no less than one.
     *
     * @param share above 0, and at most 1
     */
    public Pacer upTo(double share) {
        Require.that(share > 0 && share <= 1, "upTo", "above 0 and at most 1", share);
        return new Pacer(this.share.upTo(share));
    }

    /** Returns the share of the whole pacer that this one may use: 1, unless it comes from {@link #upTo}. */
    public double share() {
        return share.fraction;
    }

    /** Returns how many attempts may start in any {@link #ratePeriod}, if that is limited. Of several limits, it is the first. */
    public OptionalInt maxRate() {
        return limits.rates.isEmpty() ? OptionalInt.empty() : OptionalInt.of((int) limits.rates.get(0).amount);
    }

    /** Returns the period that {@link #maxRate} applies to, if the rate is limited. */
    public Optional<Duration> ratePeriod() {
        return limits.rates.stream().findFirst().map(rate -> rate.period);
    }

    /** Returns every limit on the rate: for each period, how many attempts may start in it. */
    public Map<Duration, Integer> maxRates() {
        Map<Duration, Integer> rates = new LinkedHashMap<>();
        limits.rates.forEach(rate -> rates.merge(rate.period, (int) rate.amount, Math::min));
        return Collections.unmodifiableMap(rates);
    }

    /** Returns how much the attempts that start in any {@link #costPeriod} may cost, if that is limited. */
    public OptionalLong maxCost() {
        return limits.cost == null ? OptionalLong.empty() : OptionalLong.of(limits.cost.amount);
    }

    /** Returns the period that {@link #maxCost} applies to, if the cost is limited. */
    public Optional<Duration> costPeriod() {
        return Optional.ofNullable(limits.cost).map(cost -> cost.period);
    }

    /** Returns how many attempts may run at once, if that is limited. */
    public OptionalInt maxConcurrency() {
        return limits.concurrency == 0 ? OptionalInt.empty() : OptionalInt.of(limits.concurrency);
    }

    /** Returns how many calls may wait in the line. */
    public int maxWaiting() {
        return limits.waiting;
    }

    /** Returns false if the pacer keeps only the limits that it was given. See {@link Builder#adaptive}. */
    public boolean isAdaptive() {
        return share.line.adapts;
    }

    /**
     * Returns what the pacer is doing. It has no timer of its own, so this is as of the last attempt that it saw. A pacer
     * from {@link #upTo} shows what the whole pacer has learned, and counts only its own waiting calls.
     */
    public Status status() {
        return statusOf(share);
    }

    static Status statusOf(Share share) {
        return share.line.status(share, Status::new);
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
        private final List<Allowance> furtherRates = new ArrayList<>();
        private @Nullable Allowance rate;
        private @Nullable Allowance cost;
        private boolean adaptive = true;
        private int maxConcurrency;
        private int maxWaiting = 1_000_000;

        private Builder() {}

        /**
         * Lets at most this many attempts start in any span of time as long as the period. Retries count too. The
         * attempts may start all at once, so choose a short period to spread them out. By default there is no limit.
         * Calling this again replaces the limit; {@link #alsoMaxRate} adds one.
         *
         * @param attempts 1 or more
         * @param period positive
         */
        public Builder maxRate(int attempts, Duration period) {
            rate = allowance(attempts, period, "maxRate");
            return this;
        }

        /**
         * Adds a limit like {@link #maxRate}, such as one for each day beside one for each second. An attempt starts only
         * when every limit has room for it.
         *
         * @param attempts 1 or more
         * @param period positive
         */
        public Builder alsoMaxRate(int attempts, Duration period) {
            furtherRates.add(allowance(attempts, period, "alsoMaxRate"));
            return this;
        }

        /**
         * Limits the total cost, such as a language model's tokens, of the attempts that start in any span of time as long
         * as the period. An attempt costs 1 unless its call was given a cost, and each retry and hedge costs as much again.
         * A call that costs more than this limit fails at once with an {@link IllegalArgumentException}. By default there is
         * no limit. Calling this again replaces it.
         *
         * @param cost 1 or more
         * @param period positive
         */
        public Builder maxCost(long cost, Duration period) {
            this.cost = allowance(cost, period, "maxCost");
            return this;
        }

        private static Allowance allowance(long amount, Duration period, String setting) {
            Require.that(amount >= 1, setting, "1 or more", amount);
            return new Allowance(amount, Require.positive(period, setting + "'s period"));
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

        /**
         * Sets whether the pacer learns from the service's answers, which it does by default. If not, it is a plain rate
         * limiter or bulkhead: no failure, {@code Retry-After} or rate-limit header holds other calls back, and its state is
         * always {@link State#HEALTHY}. A call still obeys its own {@code Retry-After}.
         */
        public Builder adaptive(boolean adaptive) {
            this.adaptive = adaptive;
            return this;
        }

        /** Returns a new pacer with an empty line. */
        public Pacer build() {
            List<Allowance> rates = new ArrayList<>(furtherRates);
            if (rate != null) {
                rates.add(0, rate);
            }
            return new Pacer(new Line(new Limits(rates, cost, maxConcurrency, maxWaiting), adaptive).whole);
        }
    }
}
