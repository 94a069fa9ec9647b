package io.github.retryreactive.internal.limit;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.CallContext;
import io.github.retryreactive.CircuitBreakerGate.State;
import io.github.retryreactive.Gate;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import java.math.BigInteger;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** All that a {@link CircuitBreakerGate} remembers. Immutable, so that one compare-and-set makes a whole change. */
public final class Circuit {
    public static final Circuit NEW = new Circuit(State.CLOSED, 0, 0, BigInteger.ZERO, 0, 0, null);

    public final State state;

    /** Advances when the breaker opens and when a probe succeeds. An outcome counts only in its own period. */
    public final long period;

    /** When the open time, the probe or the recovery began. */
    public final long since;

    /** The latest outcomes, newest in the lowest bit; a set bit is a failure. */
    private final BigInteger outcomes;

    /** How often the breaker has opened since it was last closed. */
    private final int openings;

    public final long openFor;

    /** The probe in flight. */
    public final Gate.@Nullable Permit probe;

    private Circuit(
            State state,
            long period,
            long since,
            BigInteger outcomes,
            int openings,
            long openFor,
            Gate.@Nullable Permit probe) {
        this.state = state;
        this.period = period;
        this.since = since;
        this.outcomes = outcomes;
        this.openings = openings;
        this.openFor = openFor;
        this.probe = probe;
    }

    public long ageAt(long now) {
        return Nanos.between(since, now);
    }

    public int failures() {
        return outcomes.bitCount();
    }

    public Circuit plusOutcome(boolean failed, int windowSize) {
        if (!failed && outcomes.signum() == 0) {
            return this;
        }
        BigInteger aged = outcomes.shiftLeft(1).clearBit(windowSize);
        return new Circuit(state, period, since, failed ? aged.setBit(0) : aged, openings, openFor, probe);
    }

    public Circuit opened(Backoff openTime, CallContext call) {
        long time = Nanos.of(Require.notNegative(openTime.delay(nextOpening(call)), "openTime"));
        int count = (int) Math.min(openings + 1L, Integer.MAX_VALUE);
        return new Circuit(State.OPEN, period + 1, call.nanoTime(), BigInteger.ZERO, count, time, null);
    }

    public Circuit probing(Gate.@Nullable Permit inFlight, long now) {
        return new Circuit(State.HALF_OPEN, period, now, outcomes, openings, openFor, inFlight);
    }

    public Circuit recovering(long now) {
        return new Circuit(State.RECOVERING, period + 1, now, outcomes, openings, openFor, null);
    }

    /** The period and its window go on, because attempts made during the recovery still tell how the service is. */
    public Circuit closed() {
        return new Circuit(State.CLOSED, period, since, outcomes, 0, 0, null);
    }

    /** After the clock jumped back: the state stands, and ages from now. */
    public Circuit movedTo(long now) {
        return new Circuit(state, period, now, outcomes, openings, openFor, probe);
    }

    private Backoff.Step nextOpening(CallContext call) {
        return new Backoff.Step() {
            @Override
            public int retry() {
                return openings;
            }

            @Override
            public Duration previousDelay() {
                return Duration.ofNanos(openFor);
            }

            @Override
            public double random() {
                return call.random();
            }
        };
    }
}
