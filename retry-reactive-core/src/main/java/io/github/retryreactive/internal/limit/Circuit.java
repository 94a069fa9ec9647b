package io.github.retryreactive.internal.limit;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.CallContext;
import io.github.retryreactive.CircuitBreakerGate.State;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import java.math.BigInteger;
import java.time.Duration;

/** All that a {@code CircuitBreakerGate} remembers. Immutable, so that one compare-and-set makes a whole change. */
public final class Circuit {
    private static final Timeline UNREAD = Timeline.tolerating(1_000_000_000);

    public static final Circuit NEW = new Circuit(State.CLOSED, 0, UNREAD, 0, BigInteger.ZERO, 0, 0, Probes.NONE);

    public final State state;

    /** Advances when the breaker opens or is reset, and when a probe succeeds. An outcome counts only in its own period. */
    public final long period;

    /** Not read while the breaker is closed, so that calls to a healthy service change nothing. */
    private final Timeline clock;

    /** When the open time, the latest probe or the recovery began. */
    private final long since;

    /** The latest outcomes, newest in the lowest bit; a set bit is a failure. */
    private final BigInteger outcomes;

    /** How often the breaker has opened since it was last closed. */
    private final int openings;

    public final long openFor;

    public final Probes probes;

    private Circuit(
            State state,
            long period,
            Timeline clock,
            long since,
            BigInteger outcomes,
            int openings,
            long openFor,
            Probes probes) {
        this.state = state;
        this.period = period;
        this.clock = clock;
        this.since = since;
        this.outcomes = outcomes;
        this.openings = openings;
        this.openFor = openFor;
        this.probes = probes;
    }

    public long now() {
        return clock.now;
    }

    public long age() {
        return Nanos.between(since, clock.now);
    }

    public Circuit at(long reading) {
        Timeline time = clock.at(reading);
        return time == clock ? this : new Circuit(state, period, time, since, outcomes, openings, openFor, probes);
    }

    public int failures() {
        return outcomes.bitCount();
    }

    public Circuit plusOutcome(boolean failed, int windowSize) {
        if (!failed && outcomes.signum() == 0) {
            return this;
        }
        BigInteger aged = outcomes.shiftLeft(1).clearBit(windowSize);
        return new Circuit(state, period, clock, since, failed ? aged.setBit(0) : aged, openings, openFor, probes);
    }

    public Circuit opened(Backoff openTime, CallContext call) {
        long drawn = Nanos.of(Require.notNegative(openTime.delay(nextOpening(call)), "openTime"));
        long time = Math.min(drawn, Nanos.LONGEST_WAIT);
        int count = (int) Math.min(openings + 1L, Integer.MAX_VALUE);
        Timeline start = clock.at(call.nanoTime());
        return new Circuit(State.OPEN, period + 1, start, start.now, BigInteger.ZERO, count, time, Probes.NONE);
    }

    public Circuit forcedOpen() {
        return new Circuit(State.OPEN, period + 1, UNREAD, 0, BigInteger.ZERO, 0, Nanos.UNLIMITED, Probes.NONE);
    }

    public boolean isForcedOpen() {
        return openFor == Nanos.UNLIMITED;
    }

    public Circuit reset() {
        return new Circuit(State.CLOSED, period + 1, UNREAD, 0, BigInteger.ZERO, 0, 0, Probes.NONE);
    }

    public Circuit plusProbe() {
        return new Circuit(State.HALF_OPEN, period, clock, clock.now, outcomes, openings, openFor, probes.plusOne());
    }

    public Circuit with(Probes changed) {
        return changed == probes
                ? this
                : new Circuit(state, period, clock, since, outcomes, openings, openFor, changed);
    }

    public Circuit recovering() {
        return new Circuit(State.RECOVERING, period + 1, clock, clock.now, outcomes, openings, openFor, Probes.NONE);
    }

    /** The period and its window go on, because attempts made during the recovery still tell how the service is. */
    public Circuit closed() {
        return new Circuit(State.CLOSED, period, UNREAD, 0, outcomes, 0, 0, Probes.NONE);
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
