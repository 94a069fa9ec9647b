package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.Nanos;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Ends a stream's attempt when its next item is too long in coming. Time counts only while the subscriber wants an item
 * and is not busy with one. An item sets no timer: the one timer looks at the time of the last item, and is set again.
 */
final class IdleWatch {
    private static final int EXPIRED = -1;

    private final StreamAttempt<?, ?> attempt;
    private final RetryLoop<?> loop;

    /** How many items are being delivered. The timeout must not signal beside one. */
    private final AtomicInteger delivering = new AtomicInteger();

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
        return delivering.updateAndGet(count -> count == EXPIRED ? EXPIRED : count + 1) != EXPIRED;
    }

    void afterItem(long total) {
        quietSince = loop.nanoTime();
        deliveredInAll = total;
        awaitingDemand = true;
        onDemand();
        delivering.decrementAndGet();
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
            long limit = loop.call.idleTimeout();
            long quiet = awaitingDemand ? 0 : Nanos.between(quietSince, loop.nanoTime());
            if (quiet < limit) {
                lookAgainIn(limit - quiet);
            } else if (!delivering.compareAndSet(0, EXPIRED)) {
                lookAgainIn(limit);
            } else if (attempt.abandon()) {
                attempt.onTimeout();
            }
        }

        @Override
        public void onRefused(Throwable error) {
            if (delivering.compareAndSet(0, EXPIRED) && attempt.abandon()) {
                attempt.onBroken(error);
            }
        }
    }
}
