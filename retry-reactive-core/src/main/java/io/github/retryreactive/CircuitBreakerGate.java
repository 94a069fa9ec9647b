package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.limit.Circuit;
import io.github.retryreactive.internal.log.Log;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;

/**
 * A gate that stops all attempts while a service is down, finds out with a probe whether it is back, and
 * then lets traffic return in steps.
 *
 * <p>By default it opens when half of the last 20 attempts have failed, and ignores the attempts that are still running
 * then. The first call after the open time becomes a probe. If the probe fails, the breaker opens again for longer. If
 * it succeeds, the breaker lets 20%, 40%, 60% and 80% of attempts through for a second each, and then closes. It can
 * open again during those steps, by the same rule as when it is closed. The steps go by time and not by calls, so a
 * client that calls once a minute recovers with its first success.
 *
 * <p>There is one probe at a time. A cancelled probe makes room for the next one at once. A silent probe is replaced
 * after {@link Builder#probeTimeout}, but still counts if it succeeds first.
 *
 * <p>One probe is not enough for {@code zip(a, b)}: {@code a} takes the probe, {@code b} is refused, and {@code zip}
 * cancels {@code a}. So each time a probe is cancelled after a refusal, the breaker allows twice as many at once, up to
 * 4,096. Probes that ran for 100 ms or more before they were cancelled raise the limit only to 16, since the service
 * may be hanging. The limit returns to one when the breaker opens again.
 *
 * <p>It has no timer: it takes time and randomness from the calls that pass, and changes state by itself only when one does. It
 * is thread-safe and never blocks.
 */
public final class CircuitBreakerGate implements Gate, Resettable {

    /** What a breaker does with attempts. */
    public enum State {
        /** Lets every attempt through. */
        CLOSED,
        /** Refuses every attempt until its open time is over. */
        OPEN,
        /** Lets a probe through, and refuses other attempts until it ends. */
        HALF_OPEN,
        /** A probe succeeded: lets a growing share of attempts through. */
        RECOVERING
    }

    private final int windowSize;
    private final int failuresToOpen;
    private final Backoff openTime;
    private final long probeTimeout;
    private final int recoverySteps;
    private final long recoveryStepTime;
    private final List<BiConsumer<State, State>> listeners;
    private final AtomicReference<Circuit> circuit = new AtomicReference<>(Circuit.NEW);

    private CircuitBreakerGate(Builder builder) {
        Require.that(
                builder.windowSize >= 1 && builder.windowSize <= 10_000,
                "windowSize",
                "from 1 to 10000",
                builder.windowSize);
        Require.that(
                builder.failureRatio > 0 && builder.failureRatio <= 1,
                "failureRatio",
                "above 0 and at most 1",
                builder.failureRatio);
        Require.that(builder.recoverySteps >= 1, "recoverySteps", "at least 1", builder.recoverySteps);
        windowSize = builder.windowSize;
        // The factor absorbs rounding, by which 0.07 * 100 exceeds 7.
        failuresToOpen = (int) Math.ceil(builder.failureRatio * windowSize * (1 - 1e-12));
        openTime = builder.openTime;
        probeTimeout = Nanos.of(Require.positive(builder.probeTimeout, "probeTimeout"));
        recoverySteps = builder.recoverySteps;
        recoveryStepTime = Nanos.of(Require.positive(builder.recoveryStepTime, "recoveryStepTime"));
        listeners = new ArrayList<>(builder.listeners);
    }

    /** Returns a builder with the settings of {@link Gate#circuitBreaker()}. */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns the state as of the latest call. An idle breaker stays {@code OPEN} although its time is over. */
    public State state() {
        return Objects.requireNonNull(circuit.get()).state;
    }

    /**
     * Opens the breaker until {@link #reset()}. It lets no probe through, and ignores the attempts that are still running. A
     * call with no limit on its attempts or its time waits for it, and any other call is refused.
     */
    public void forceOpen() {
        announce(Objects.requireNonNull(circuit.getAndUpdate(Circuit::forcedOpen)).state, State.OPEN);
    }

    /** Returns true between {@link #forceOpen()} and {@link #reset()}. */
    public boolean isForcedOpen() {
        return Objects.requireNonNull(circuit.get()).isForcedOpen();
    }

    /** Closes the breaker at once, whatever its state, and forgets all outcomes, also of the attempts that are still running. */
    @Override
    public void reset() {
        announce(Objects.requireNonNull(circuit.getAndUpdate(Circuit::reset)).state, State.CLOSED);
    }

    @Override
    public Optional<Permit> tryAcquire(CallContext call) {
        while (true) {
            Circuit seen = Objects.requireNonNull(circuit.get());
            Circuit current = aged(seen, call);
            boolean probes = isProbeDue(current);
            Circuit next = current;
            if (probes) {
                next = current.plusProbe();
            } else if (current.state == State.HALF_OPEN) {
                next = current.with(current.probes.afterRefusal());
            }
            if (commit(seen, current, next)) {
                if (probes) {
                    return Optional.of(new Probe(next));
                }
                return letsThrough(next, call) ? Optional.of(new Pass(next.period)) : Optional.empty();
            }
        }
    }

    private boolean isProbeDue(Circuit seen) {
        return seen.state == State.OPEN
                ? seen.age() >= seen.openFor
                : seen.state == State.HALF_OPEN && (seen.probes.hasRoom() || seen.age() >= probeTimeout);
    }

    private boolean letsThrough(Circuit seen, CallContext call) {
        return seen.state == State.CLOSED
                || (seen.state == State.RECOVERING && call.random() * recoverySteps < recoveryStep(seen));
    }

    @Override
    public boolean staysShutFor(CallContext call, Duration wait) {
        Circuit seen = update(call, UnaryOperator.identity());
        return seen.state == State.OPEN && Nanos.of(wait) < seen.openFor - seen.age();
    }

    /** Counts from 1. The last step is all traffic, which is the closed state. */
    private long recoveryStep(Circuit seen) {
        return Nanos.plus(seen.age() / recoveryStepTime, 1);
    }

    /** Applies an attempt's outcome, unless the period that it started in is over. */
    private void settle(long period, CallContext call, UnaryOperator<Circuit> outcome) {
        update(call, current -> current.period == period ? outcome.apply(current) : current);
    }

    /** Applies what time has changed, and then the given change, in one step. */
    private Circuit update(CallContext call, UnaryOperator<Circuit> change) {
        while (true) {
            Circuit seen = Objects.requireNonNull(circuit.get());
            Circuit current = aged(seen, call);
            Circuit next = change.apply(current);
            if (commit(seen, current, next)) {
                return next;
            }
        }
    }

    /** Returns false if another thread changed the circuit first. */
    private boolean commit(Circuit seen, Circuit aged, Circuit next) {
        // Calls to a healthy service change nothing, and so do not contend.
        if (next != seen && !circuit.compareAndSet(seen, next)) {
            return false;
        }
        announce(seen.state, aged.state);
        announce(aged.state, next.state);
        return true;
    }

    private Circuit aged(Circuit seen, CallContext call) {
        if (seen.state == State.CLOSED) {
            return seen;
        }
        Circuit current = seen.at(call.nanoTime());
        return current.state == State.RECOVERING && recoveryStep(current) >= recoverySteps ? current.closed() : current;
    }

    private void announce(State from, State to) {
        if (from == to) {
            return;
        }
        for (BiConsumer<State, State> listener : listeners) {
            try {
                listener.accept(from, to);
            } catch (Throwable error) {
                Log.ignored("A circuit breaker's listener", error);
            }
        }
    }

    @Override
    public String toString() {
        return "circuitBreaker(" + failuresToOpen + " of " + windowSize + ", " + state() + ")";
    }

    /** An ordinary attempt, whose outcome joins the window. */
    private final class Pass implements Permit {
        private final long period;

        Pass(long period) {
            this.period = period;
        }

        @Override
        public void onSuccess(CallContext call) {
            settle(period, call, seen -> seen.plusOutcome(false, windowSize));
        }

        @Override
        public void onFailure(CallContext call, Throwable failure) {
            settle(period, call, seen -> {
                Circuit next = seen.plusOutcome(true, windowSize);
                return next.failures() < failuresToOpen ? next : next.opened(openTime, call);
            });
        }

        @Override
        public void onIgnored(CallContext call) {}
    }

    /** The attempt that decides whether the service is back. */
    private final class Probe implements Permit {
        private final long period;
        private final long round;
        private final long start;

        Probe(Circuit circuit) {
            period = circuit.period;
            round = circuit.probes.round;
            start = circuit.now();
        }

        /** Counts even if replaced, or a service that answers slower than the probe timeout could never come back. */
        @Override
        public void onSuccess(CallContext call) {
            settle(period, call, seen -> {
                Circuit next = seen.recovering();
                return recoverySteps == 1 ? next.closed() : next;
            });
        }

        @Override
        public void onFailure(CallContext call, Throwable failure) {
            settle(period, call, seen -> seen.probes.round == round ? seen.opened(openTime, call) : seen);
        }

        @Override
        public void onIgnored(CallContext call) {
            settle(
                    period,
                    call,
                    seen -> seen.probes.round == round
                            ? seen.with(seen.probes.afterCancellation(seen.now() - start))
                            : seen);
        }
    }

    /** Collects a breaker's settings. Not thread-safe. */
    public static final class Builder {
        private int windowSize = 20;
        private double failureRatio = 0.5;
        private Backoff openTime = Backoff.equalJitter(Duration.ofSeconds(1), Duration.ofSeconds(30));
        private Duration probeTimeout = Duration.ofSeconds(30);
        private int recoverySteps = 5;
        private Duration recoveryStepTime = Duration.ofSeconds(1);
        private final List<BiConsumer<State, State>> listeners = new ArrayList<>();

        private Builder() {}

        /** Sets how many of the latest attempts are judged: from 1 to 10,000. The default is 20. */
        public Builder windowSize(int attempts) {
            windowSize = attempts;
            return this;
        }

        /**
         * Sets the share of the window that must be failures for the breaker to open: above 0 and at most 1. The default
         * is 0.5. A window that is not full yet counts as filled with successes.
         */
        public Builder failureRatio(double ratio) {
            failureRatio = ratio;
            return this;
        }

        /**
         * Sets how long the breaker stays open. The backoff advances each time the breaker opens, and starts afresh once
         * it has closed. The default is equal jitter from 1 to 30 seconds, so that a fleet does not probe in step.
         */
        public Builder openTime(Backoff backoff) {
            openTime = Require.nonNull(backoff, "openTime");
            return this;
        }

        /**
         * Sets how long a probe may stay silent before another is let through. The silent one is not cancelled. The
         * default is 30 seconds.
         */
        public Builder probeTimeout(Duration timeout) {
            probeTimeout = Require.nonNull(timeout, "probeTimeout");
            return this;
        }

        /**
         * Sets in how many equal steps traffic returns after a probe succeeds. The default is 5: steps of 20%. With 1,
         * the breaker closes at once.
         */
        public Builder recoverySteps(int steps) {
            recoverySteps = steps;
            return this;
        }

        /** Sets how long each step of the recovery lasts. The default is a second. */
        public Builder recoveryStepTime(Duration time) {
            recoveryStepTime = Require.nonNull(time, "recoveryStepTime");
            return this;
        }

        /**
         * Adds a listener, which gets the old state and the new one, once for each change. It runs on the thread
         * that made the change and must not block; if it throws, that is logged. Changes made by different threads
         * can arrive out of order, so read {@link CircuitBreakerGate#state()} for a gauge.
         */
        public Builder onStateChange(BiConsumer<State, State> listener) {
            listeners.add(Require.nonNull(listener, "onStateChange"));
            return this;
        }

        /**
         * Returns a new, closed breaker.
         *
         * @throws IllegalArgumentException if a setting is impossible
         */
        public CircuitBreakerGate build() {
            return new CircuitBreakerGate(this);
        }
    }
}
