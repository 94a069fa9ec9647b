package io.github.retryreactive.simulator.storm;

/**
 * The API, for the simulated storm and the live one alike: first come, first served, at a fixed rate. It never learns that
 * a client has timed out, so such work still costs it, and that is how overload feeds itself. Not thread-safe.
 */
final class Server {
    private final double serviceTime;
    private final long queue;
    private final long latency;
    private final long outageStart;
    private final long outageEnd;
    private double idleAt;

    Server(Scenario scenario) {
        serviceTime = 1e9 / scenario.capacity();
        queue = scenario.queue().toNanos();
        latency = scenario.latency().toNanos();
        outageStart = scenario.before().toNanos();
        outageEnd = scenario.outageEnd().toNanos();
    }

    /** How many nanoseconds from now the answer reaches the client, and whether it is a good one. */
    record Answer(long after, boolean good) {}

    Answer take(long now) {
        double start = Math.max((double) now, idleAt);
        if (start - now > queue) {
            return new Answer(latency, false);
        }
        idleAt = start + serviceTime;
        return new Answer((long) idleAt - now + latency, start < outageStart || start >= outageEnd);
    }
}
