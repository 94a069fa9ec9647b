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
 * unused hedges are saved for a burst. A new instance lends those 20 in advance, so that its first calls can be hedged,
 * and those calls pay them back.
 *
 * <p>A hedge is thread-safe and has state. Make one for each kind of call whose latencies are alike, and keep it.
 *
 * <h2>When a hedge is skipped</h2>
 *
 * <p>A hedge is an attempt, and the limits on attempts apply to it. If one of them refuses, the first attempt carries
 * on. A refusal never fails or delays the call.
 *
 * <ul>
 *   <li>A hedge counts towards {@code maxAttempts}, and does not start after {@code maxElapsed}. Each attempt gets one
 *       hedge at most.
 *   <li>It costs as much as a retry from the policy's budget. A budget that is smaller than the share therefore limits
 *       hedges too, and hedges leave less of it for retries.
 *   <li>It needs a permit from the gate and a turn from the pacer, and does not wait for either.
 *   <li>A call is not hedged after a server has given it a hint, such as {@code Retry-After}, or while another layer is
 *       retrying it.
 * </ul>
 *
 * <h2>Which attempt wins</h2>
 *
 * <ul>
 *   <li>An attempt wins when it succeeds, with a value or without. For an HTTP client, success means the response's
 *       headers. A stream wins with its first item, and all later items come from the same attempt.
 *   <li>If one attempt fails in a way that the other might not, the call waits for the other. That covers a retryable
 *       failure, a timeout, a server's error, a 409, and a refusal by a gate or an executor.
 *   <li>If one attempt fails for good, as with a 404 or a bug, the call fails at once.
 *   <li>If both fail, the usual rules decide on the later failure, and obey a hint from either. The retry can be hedged
 *       again.
 * </ul>
 *
 * <p>Each attempt has its own {@code attemptTimeout}, and {@code totalTimeout} ends both.
 *
 * <p>A gate counts the loser neither as a success nor as a failure. If the loser's value still arrives, Reactor passes
 * it to your {@code doOnDiscard} hook. If its error still arrives, the error is dropped. The HTTP clients release the
 * loser's buffers, and close its connection or reset its HTTP/2 stream. The exception is Spring's connector for Apache
 * HttpClient, which cannot abort a request that is waiting for its response.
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
     * <p>It looks at the answers of the last three seconds, or at the last thousand if there were more. When calls are
     * rare it looks further back, at about the last hundred answers for a share of 0.05, and so follows a change more
     * slowly. It leaves out a call whose deadline is nearer than the delay, unless there have been no other calls for a
     * minute.
     *
     * <p>Choose a share well above the share of slow answers. If 5% of answers are slow, use 0.085 or so.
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
     * Returns a hedge with a fixed delay. Use it if you make very few calls, or know at what point a wait starts to hurt.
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
