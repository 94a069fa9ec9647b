package io.github.retryreactive.internal.limit;

/** Decides when an attempt is slow enough to hedge, and keeps hedges within their share. Times are nanoseconds. Thread-safe. */
public interface HedgeTiming {
    /** From {@link #delay}: do not hedge. */
    long NEVER = -1;

    /** Counts one call towards the share of hedges. */
    void onCall(long now);

    /** Returns how long an attempt that starts now may run before it is hedged, or {@link #NEVER}. */
    long delay(long now);

    /** Takes one hedge from the share, and returns whether there was one. */
    boolean tryHedge(long now);

    /** Gives back a hedge that something else refused. */
    void refund();

    /** Notes how long an attempt that was not itself a hedge ran, until it succeeded, lost to its hedge or timed out. */
    void onLatency(long now, long latency);
}
