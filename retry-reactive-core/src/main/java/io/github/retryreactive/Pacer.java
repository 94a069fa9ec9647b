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
 *
 * <h2>What it learns</h2>
 *
 * <p>{@link State} says what the pacer concludes from the service's answers. It learns nothing from a request that
 * never ends, so set a timeout. The policy's {@code attemptTimeout} is better than a timeout in the client, because the
 * pacer then sees a queue grow before the first attempt times out. Allow at least three times the usual latency, or a
 * slow spell can look like a queue.
 *
 * <p>A limit that answers a plain 503 can pass for scattered failures if it refuses under half of the attempts, above
 * all if it keeps changing or other clients share it. For a pool of workers, set {@link Builder#maxConcurrency}. For a
 * rate limit, set {@link Builder#maxRate} below its lowest rate, with a period so short that the burst fits too. The
 * reverse holds for 429s: if a tenth of the answers or more are 429s at any load, the pacer takes them for a limit and
 * slows down.
 *
 * <p>If slowing down does not make {@code Retry-After} answers rarer, or only bad items get them, each one still pauses
 * the line. It then takes a run of them to lower the pace again.
 *
 * <h2>Rate-limit headers</h2>
 *
 * <p>The WebClient filter and the Retrofit adapter give the pacer the rate-limit headers of successful responses too.
 * If those are true and nobody else uses your quota, you get no 429 after the first answers, unless calls with
 * different costs overtake each other, or an attempt ends without the headers, as a cancelled hedge does. Where a limit
 * refills steadily, as OpenAI's and Anthropic's do, the pacer goes on as soon as one request is allowed.
 *
 * <p>For any other limit, the pacer subtracts the unanswered requests from what remains. It also does so for half an
 * hour after a 429 that the headers did not foresee. Calls that last about as long as the limit's period then use only
 * half of the limit. Give such a limit with {@link Builder#maxRate} and {@code adaptive(false)}.
 *
 * <h2>The order of the line</h2>
 *
 * <p>Policies with different names take turns, one attempt each, whatever it costs. Policies with the same name stand
 * in one queue, unless they come from {@code policyPerKey}. Within a policy, first attempts leave in the order in which
 * they came, and so do retries, and the two kinds take turns. A retry waits for its backoff before it joins the line. A
 * cancelled call leaves the line at once. The order has three exceptions:
 *
 * <ul>
 *   <li>A call that is 100 ms late for its turn, because its scheduler is busy or gone, is passed by the others until
 *       it comes back. Each such call can cost the others 100 ms.
 *   <li>If a learned limit has kept the oldest call waiting for nine tenths of its time, the newest call goes first,
 *       provided that it has a time limit too. The calls that are served are then served quickly.
 *   <li>From its fifth attempt, a call waits up to a second for another attempt to be answered, so that new calls
 *       cannot crowd it out. The calls behind it wait with it, even while the pacer is healthy.
 * </ul>
 *
 * <p>A retry at a learned pace costs no budget, because that pace already bounds the load. A retry that only waited for
 * your own limits pays as usual. Both count towards {@code maxAttempts}.
 *
 * <h2>Layers that share a pacer</h2>
 *
 * <p>An attempt lends its slot to one inner call at a time and gets it back, so an operator above the WebClient filter
 * does not wait for its own slot. The first inner call also takes over the attempt's start, so it does not queue again.
 * Any other inner call counts as a start of its own. All inner calls wait out a pause, and those of one attempt may
 * pass each other in the line.
 *
 * <p>An inner call has the outer attempt's cost unless it has one of its own, and it counts against the outer attempt's
 * {@linkplain #upTo share}. Its own share applies only if that was made from the outer layer's pacer. Even then it does
 * not apply to {@code maxConcurrency}, since the slot is the outer layer's. A call waits for its first turn under the
 * outer policy's name.
 *
 * <p>Two kinds of inner call are taken for the next page of a recursion, and count against {@code maxRate} again. One
 * starts after the attempt's first item. The other is an operator that starts late inside an attempt of its own policy.
 * If that operator makes the attempt's only request, build a second policy for it with the same pacer. The pacer cannot
 * see a request that the outer attempt makes without a layer, so if an inner call follows such a request, give that
 * request a layer too.
 *
 * <p>If an inner call has to wait for its first attempt, the outer {@code attemptTimeout} counts again from its turn,
 * or from {@code maxElapsed} at the latest. {@code totalTimeout} still ends the call on time. The outer {@code
 * attemptTimeout} keeps running during these waits:
 *
 * <ul>
 *   <li>An inner retry waits for its backoff, or in the line.
 *   <li>An inner call waits for a slot that a call beside it holds.
 *   <li>An inner call waits at a pacer that the outer layer does not share.
 * </ul>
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
     * <p>Policies that have the same result divide its share between them, and get one turn together. Calling this
     * again makes another share. A call that waits for its share holds nobody else up. A batch under {@code upTo(0.8)}
     * may use this much:
     *
     * <ul>
     *   <li>Of each limit that you gave to the {@link Builder}, it gets exactly 80%, even while nobody else calls. The
     *       result is rounded down, but not below one call. For a rate, the period grows instead.
     *   <li>Of a limit whose size the response's headers state, it gets all but the last 20%. If the limit refills
     *       steadily, the batch may also go below that at up to 80% of the refill, so that it never starves.
     *   <li>Of a learned limit, it gets roughly 80%. The pacer can measure a limit only by using all of it, so the
     *       batch does that at first, and again from time to time. After a long pause, measuring can take twenty times
     *       as long as the pause. The batch also uses what the service has saved up meanwhile. Scattered 429s can make
     *       it several times slower than its share, so give the limit if you know it.
     * </ul>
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
        /**
         * The service is healthy, and the pacer sets no pace. Scattered failures, scattered 429s without a hint, and
         * answers that have always been slow do not change this.
         */
        HEALTHY,
        /**
         * Attempts start at a learned pace. This follows a pause, a run of 429s, an outage, or answers that slow down
         * to over a third of their timeout. If the service fails when it is crowded, the pacer also limits the attempts
         * in flight. Successes raise both limits, until callers no longer need them.
         *
         * <p>A service that answers nothing but 429, and names no wait, is probed in this state. The gap between those
         * probes grows to about five minutes for calls without a time limit.
         */
        PACING,
        /**
         * The service asked for a wait, or reported that its quota is used up, so no attempt starts until then. A pause
         * lasts no longer than the policy's {@code maxRetryAfter}, or an hour.
         */
        PAUSED,
        /**
         * About eight attempts in a row have failed, or most recent ones have, so single attempts test the service
         * while the others wait. The gap between them is a quarter of the outage's length so far. It is at most about 3
         * s for calls with a short time limit, and 20 s for others. It is longer if attempts take minutes to fail, or
         * if the waiting calls are short of attempts, as they soon are when only a few calls are open.
         */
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
         * start of its response comes, and a stream under {@link RetryPolicy#reconnecting()} never is. The result is empty
         * while healthy, and while the service has objected only to the rate.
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
         * <p>The limit is exact, and hedges count too. The network can bring two starts closer together than they were,
         * so stay a little below a limit that the service keeps exactly.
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
         * <p>A cost may be 0. It is never refunded, so estimate what the service will count. Cheaper calls wait behind
         * an expensive one, so that they cannot starve it. The service's headers never raise this limit. With neither
         * this limit nor such headers, the pacer learns only a rate of calls. Under a policy with no pacer, a cost
         * holds nothing back.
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
         * <p>This limit also spares the service the first burst of a batch, which the pacer sends before it has learned
         * anything. Calls can wait for ever if every slot is held by work that needs another slot, so give the policy a
         * {@code maxElapsed}.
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
