package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.limit.HedgeTiming;
import java.time.Duration;
import java.util.Optional;

/**
 * Starts a second attempt when the first is slow. The first success wins, and the other attempt is cancelled.
 *
 * <p>Hedges stay within a share of calls, so a service that is slow for everyone gets little extra load. Up to 20
 * unused hedges are saved for a burst. A new instance lends those 20 in advance, so that its first calls can be hedged.
 *
 * <p>A hedge is thread-safe and has state. Make one for each kind of call whose latencies are alike, and keep it.
 *
 * @see RetryPolicy.Builder#hedge
 */
public final class Hedge {
    private static final double DEFAULT_SHARE = 0.05;

    final HedgeTiming timing;

    private Hedge(HedgeTiming timing) {
        this.timing = timing;
    }

    /** Returns {@link #adaptive(double)} with a share of 0.05, which adds at most 5% more requests. */
    public static Hedge adaptive() {
        return adaptive(DEFAULT_SHARE);
    }

    /**
     * Returns a hedge that learns from recent latencies which attempts are the slowest, and hedges those. It sends no
     * hedge until it has seen a little more than {@code 1 / share} answers.
     *
     * @param share the most hedges per call; above 0 and at most 1
     */
    public static Hedge adaptive(double share) {
        return new Hedge(HedgeTiming.adaptive(checked(share)));
    }

    /** Returns {@link #after(Duration, double)} with a share of 0.05, which adds at most 5% more requests. */
    public static Hedge after(Duration delay) {
        return after(delay, DEFAULT_SHARE);
    }

    /**
     * Returns a hedge with a fixed delay.
     *
     * @param delay how long an attempt may run before it is hedged; positive
     * @param share the most hedges per call; above 0 and at most 1
     */
    public static Hedge after(Duration delay, double share) {
        return new Hedge(HedgeTiming.fixed(Nanos.of(Require.positive(delay, "delay")), checked(share)));
    }

    private static double checked(double share) {
        Require.that(share > 0 && share <= 1, "share", "above 0 and at most 1 (0.05 means 5% of calls)", share);
        return share;
    }

    /** Returns the most hedges per call. */
    public double share() {
        return timing.share();
    }

    /** Returns true if the delay is learned, and false if it is fixed. */
    public boolean isAdaptive() {
        return timing.isAdaptive();
    }

    /** Returns the delay now in use; empty while an adaptive hedge has seen too few answers to have one. */
    public Optional<Duration> delay() {
        long nanos = timing.latestDelay();
        return nanos == HedgeTiming.NEVER ? Optional.empty() : Optional.of(Duration.ofNanos(nanos));
    }

    /** Returns the settings, such as {@code adaptive(0.05)} or {@code after(PT0.1S, 0.05)}. */
    @Override
    public String toString() {
        return (isAdaptive() ? "adaptive(" : "after(" + Duration.ofNanos(timing.latestDelay()) + ", ") + share() + ")";
    }
}
