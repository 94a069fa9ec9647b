package io.github.retryreactive.internal.limit;

/**
 * The probes of a half-open circuit breaker. Immutable.
 *
 * <p>There is one at a time, unless that can never succeed. In {@code zip(a, b)}, a takes the probe, b is refused, and
 * zip cancels a. So each time a probe is cancelled after a refusal, twice as many may run at once.
 */
public final class Probes {
    public static final Probes NONE = new Probes(0, 0, 1, false);

    private static final int MOST = 4096;

    /** A probe that ran for longer was probably timed out by its caller, and a hanging service must not be flooded. */
    private static final long SOON = 100_000_000;

    private static final int MOST_IF_CANCELLED_LATE = 16;

    /** Advances when silent probes are written off. */
    public final long round;

    private final int running;
    private final int allowed;
    private final boolean refused;

    private Probes(long round, int running, int allowed, boolean refused) {
        this.round = round;
        this.running = running;
        this.allowed = allowed;
        this.refused = refused;
    }

    public boolean hasRoom() {
        return running < allowed;
    }

    /** Adds a probe. If there is no room, it replaces those that are running. */
    public Probes plusOne() {
        return hasRoom() ? new Probes(round, running + 1, allowed, refused) : new Probes(round + 1, 1, allowed, false);
    }

    public Probes afterRefusal() {
        return refused ? this : new Probes(round, running, allowed, true);
    }

    /** Removes a probe that was cancelled after running for so many nanoseconds. */
    public Probes afterCancellation(long ranFor) {
        boolean widens = refused && allowed < (ranFor < SOON ? MOST : MOST_IF_CANCELLED_LATE);
        return new Probes(round, running - 1, widens ? allowed * 2 : allowed, false);
    }
}
