package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.Nanos;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Ends a stream's attempt when its next item is too long in coming. Time counts only while the subscriber wants an item
 * and is not busy with one. An item sets no timer: the one timer looks at the time of the last item, and is set again.
 */
final class IdleWatch {
    private static final long EXPIRED = -1;
    private static final long ONE_DELIVERED = 1L << 32;

    private final StreamAttempt<?, ?> attempt;
    private final RetryLoop<?> loop;

    /**
     * The low half counts the items being delivered, since the timeout must not signal beside one. The high half counts
     * those delivered, so that an item which comes and goes while the timer is deciding still saves the stream.
     */
    private final AtomicLong items = new AtomicLong();

    private volatile long quietSince;
    private volatile long deliveredInAll;
    private volatile boolean awaitingDemand;
    private volatile boolean stopped;
    private volatile @Nullable Timer timer;

    IdleWatch(StreamAttempt<?, ?> attempt) {
        this.attempt = attempt;
        this.loop = attempt.loop;
    }

    /** Returns false if the item comes too late. */
    boolean beforeItem() {
        return items.updateAndGet(count -> count == EXPIRED ? EXPIRED : count + 1) != EXPIRED;
    }

    void afterItem(long total) {
        quietSince = loop.nanoTime();
        deliveredInAll = total;
        awaitingDemand = true;
        onDemand();
        items.addAndGet(ONE_DELIVERED - 1);
        if (timer == null) {
            lookAgainIn(loop.call.idleTimeout());
        }
    }

    void onDemand() {
        if (awaitingDemand && loop.requested() > deliveredInAll) {
            quietSince = loop.nanoTime();
            awaitingDemand = false;
        }
    }

    void stop() {
        stopped = true;
        Timer running = timer;
        if (running != null) {
            running.cancel();
        }
    }

    private boolean expire(long seen) {
        return (int) seen == 0 && items.compareAndSet(seen, EXPIRED);
    }

    private void lookAgainIn(long nanos) {
        Timer next = new Look();
        timer = next;
        if (!stopped) {
            next.start(loop, nanos);
        }
    }

    private final class Look extends Timer {
        @Override
        void onTime() {
            long seen = items.get();
            long limit = loop.call.idleTimeout();
            long quiet = awaitingDemand ? 0 : Nanos.between(quietSince, loop.nanoTime());
            if (quiet < limit) {
                lookAgainIn(limit - quiet);
            } else if (!expire(seen)) {
                lookAgainIn(limit);
            } else if (attempt.abandon()) {
                attempt.onTimeout();
            }
        }

        @Override
        public void onRefused(Throwable error) {
            timer = null; // If an item is being delivered, its end asks for a timer again.
            if (expire(items.get()) && attempt.abandon()) {
                attempt.onBroken(error);
            }
        }
    }
}
