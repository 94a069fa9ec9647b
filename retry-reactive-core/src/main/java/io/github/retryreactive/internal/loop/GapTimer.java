package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.Nanos;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Ends a stream when its next item is too long in coming. Time counts only while the subscriber wants an item and is not
 * busy with one. An item sets no timer: the one timer looks at the time of the last item, and is set again.
 */
public abstract class GapTimer {
    private static final long OVER = -1;
    private static final long ONE_DELIVERED = 1L << 32;

    /** How soon to look again if the stream's time runs out while an item is being delivered. */
    private static final long A_MOMENT = 1_000_000;

    private final Timer.Clock clock;
    private final long longestGap;

    /**
     * The low half counts the items being delivered, since the timeout must not signal beside one. The high half counts
     * those delivered, so that an item which comes and goes while the timer is deciding still saves the stream.
     */
    private final AtomicLong items = new AtomicLong();

    private volatile long delivered;
    private volatile long quietSince;
    private volatile boolean awaitingDemand = true;
    private volatile @Nullable Timer timer;

    /** Takes the longest gap in nanoseconds, or {@code Nanos.UNLIMITED}. */
    protected GapTimer(Timer.Clock clock, long longestGap) {
        this.clock = clock;
        this.longestGap = longestGap;
    }

    /** Returns how many items the subscriber has asked of this stream in all. */
    protected abstract long requested();

    /** Returns the nanoseconds that the whole stream has left, whatever its gaps. */
    protected long timeLeft() {
        return Nanos.UNLIMITED;
    }

    /** Ends the stream. No item is being delivered, and none will be let through. */
    protected abstract void onTimeout();

    /** Ends the stream in the same way, because the scheduler refused the timer. */
    protected abstract void onRefused(Throwable error);

    /** Sets the timer, unless it is set. Each item does this too. */
    public final void start() {
        if (timer == null) {
            lookAgainIn(Math.min(longestGap, timeLeft()));
        }
    }

    /** Returns false if the item comes too late. */
    public final boolean beforeItem() {
        return items.updateAndGet(count -> count == OVER ? OVER : count + 1) != OVER;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // A stream's items come one at a time.
    public final void afterItem() {
        delivered++;
        awaitingDemand = true;
        onDemand();
        items.updateAndGet(count -> count == OVER ? OVER : count + ONE_DELIVERED - 1);
        start();
    }

    public final void onDemand() {
        if (awaitingDemand && requested() > delivered) {
            quietSince = clock.nanoTime();
            awaitingDemand = false;
        }
    }

    /** Stops the timer, and returns false if the stream was already over. */
    public final boolean stop() {
        boolean first = items.getAndSet(OVER) != OVER;
        Timer running = timer;
        if (running != null) {
            running.cancel();
        }
        return first;
    }

    private boolean expire(long seen) {
        return (int) seen == 0 && items.compareAndSet(seen, OVER);
    }

    private void lookAgainIn(long nanos) {
        if (nanos != Nanos.UNLIMITED) {
            Timer next = new Look();
            timer = next;
            if (items.get() != OVER) {
                next.start(clock, nanos);
            }
        }
    }

    private final class Look extends Timer {
        @Override
        void onTime() {
            long seen = items.get();
            long quiet = awaitingDemand ? 0 : Nanos.between(quietSince, clock.nanoTime());
            long left = Math.min(Nanos.left(longestGap, quiet), timeLeft());
            if (left > 0) {
                lookAgainIn(left);
            } else if (expire(seen)) {
                onTimeout();
            } else {
                lookAgainIn(Math.min(longestGap, Math.max(A_MOMENT, timeLeft())));
            }
        }

        @Override
        public void onRefused(Throwable error) {
            timer = null; // If an item is being delivered, its end asks for a timer again.
            if (expire(items.get())) {
                GapTimer.this.onRefused(error);
            }
        }
    }
}
