package io.github.retryreactive;

import java.io.IOException;
import java.time.Duration;

/** Drives a gate by hand, with a clock and a random draw that the test sets. */
final class GateCaller implements CallContext {
    private final Gate gate;
    private long now;
    private double draw;
    private Runnable rival = () -> {};

    GateCaller(Gate gate) {
        this.gate = gate;
    }

    GateCaller at(long nanos) {
        now = nanos;
        return this;
    }

    GateCaller after(Duration time) {
        return at(now + time.toNanos());
    }

    GateCaller drawing(double value) {
        draw = value;
        return this;
    }

    /** Runs another call in the middle of the next one, when that reads the clock: a race that is always lost. */
    GateCaller overtakenBy(Runnable otherCall) {
        rival = otherCall;
        return this;
    }

    Gate.Permit acquire() {
        return gate.tryAcquire(this).orElseThrow(() -> new AssertionError("Refused by " + gate));
    }

    /** An attempt that is let through is cancelled, so it leaves no outcome. */
    boolean isLetThrough() {
        Gate.Permit permit = gate.tryAcquire(this).orElse(null);
        if (permit != null) {
            permit.onIgnored(this);
        }
        return permit != null;
    }

    GateCaller succeed(int attempts) {
        for (int i = 0; i < attempts; i++) {
            acquire().onSuccess(this);
        }
        return this;
    }

    GateCaller fail(int attempts) {
        for (int i = 0; i < attempts; i++) {
            fail(acquire());
        }
        return this;
    }

    void fail(Gate.Permit permit) {
        permit.onFailure(this, new IOException("down"));
    }

    @Override
    public long nanoTime() {
        Runnable overtaker = rival;
        rival = () -> {};
        overtaker.run();
        return now;
    }

    @Override
    public double random() {
        return draw;
    }
}
