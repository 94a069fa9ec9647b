package io.github.retryreactive.internal.limit;

import io.github.retryreactive.Resettable;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Decides when an attempt is slow enough to hedge, and keeps hedges within their share. Times are nanoseconds.
 * Thread-safe and lock-free.
 *
 * <p>Each call earns its share of a hedge, and at most {@link #BURST} hedges can be saved. The first savings are a loan
 * that the first calls repay, so hedges never exceed the larger of {@code BURST} and the share of all calls so far.
 */
public final class HedgeTiming implements Resettable {
    /** From {@link #delay}: do not hedge. */
    public static final long NEVER = -1;

    private static final int BURST = 20;
    private static final long PRICE = 1_000_000_000;
    private static final long FULL = BURST * PRICE;

    /** Slow answers come in clusters. Aiming at the whole share would leave no savings for them. */
    private static final double AIM = 0.95;

    /** How long calls that are too short to hedge are ignored after the last one that was not. */
    private static final long MINUTE = 60_000_000_000L;

    private final double share;
    private final long creditPerCall;
    private final long fixedDelay;
    private volatile @Nullable RecentLatencies latencies;
    private final AtomicLong credits = new AtomicLong(FULL);
    private final AtomicLong loan = new AtomicLong(FULL);

    private volatile long lastFullCallAt;

    private HedgeTiming(double share, long fixedDelay, @Nullable RecentLatencies latencies) {
        this.share = share;
        this.creditPerCall = (long) (share * PRICE);
        this.fixedDelay = fixedDelay;
        this.latencies = latencies;
    }

    public static HedgeTiming adaptive(double share) {
        return new HedgeTiming(share, NEVER, new RecentLatencies(share * AIM));
    }

    public static HedgeTiming fixed(long delay, double share) {
        return new HedgeTiming(share, delay, null);
    }

    @Override
    public void reset() {
        credits.set(FULL);
        loan.set(FULL);
        lastFullCallAt = 0;
        if (latencies != null) {
            latencies = new RecentLatencies(share * AIM);
        }
    }

    public double share() {
        return share;
    }

    public boolean isAdaptive() {
        return latencies != null;
    }

    /** Counts one call towards the share of hedges. */
    public void onCall() {
        long repaid = loan.get() > 0 ? Math.max(0, loan.getAndAdd(-creditPerCall)) : 0;
        if (repaid < creditPerCall) {
            earn(creditPerCall - repaid);
        }
    }

    /** Returns how long an attempt that starts now may run before it is hedged, or {@link #NEVER}. */
    public long delay(long now) {
        return latencies == null ? fixedDelay : latencies.threshold(now);
    }

    /** Returns what {@link #delay} last returned. */
    public long latestDelay() {
        return latencies == null ? fixedDelay : latencies.latestThreshold();
    }

    /** Takes one hedge from the share, and returns whether there was one. */
    public boolean tryHedge() {
        return credits.getAndUpdate(held -> held >= PRICE ? held - PRICE : held) >= PRICE;
    }

    /** Gives back a hedge that something else refused. */
    public void refund() {
        earn(PRICE);
    }

    private void earn(long credit) {
        if (credits.get() < FULL) {
            credits.accumulateAndGet(credit, (held, more) -> Math.min(FULL, held + more));
        }
    }

    /** Notes how long an attempt that was not itself a hedge ran, until it succeeded, lost to its hedge or timed out. */
    public void onLatency(long now, long latency) {
        if (latencies != null) {
            lastFullCallAt = now;
            latencies.add(now, latency);
        }
    }

    /**
     * Notes an attempt whose deadline came before the delay would have. Only the fast ones among those finish, so they would
     * pull the delay down. They count only once there are no others, or a delay that has passed every deadline would stay there.
     */
    public void onShortCall(long now, long latency, boolean wasCutOff) {
        if (latencies != null && Math.abs(now - lastFullCallAt) > MINUTE) {
            latencies.add(now, wasCutOff ? Math.max(latency, latestDelay() - 1) : latency);
        }
    }
}
