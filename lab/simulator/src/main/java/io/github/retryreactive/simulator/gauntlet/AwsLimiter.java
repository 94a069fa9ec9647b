package io.github.retryreactive.simulator.gauntlet;

import io.github.retryreactive.simulator.engine.EventQueue;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.retries.internal.ratelimiter.RateLimiterTokenBucket;
import software.amazon.awssdk.retries.internal.ratelimiter.RateLimiterTokenBucketStore;

/** The AWS SDK's own limiter, from its adaptive retry mode, on virtual time. That mode's API takes no clock. */
final class AwsLimiter {
    private final RateLimiterTokenBucket bucket;

    AwsLimiter(EventQueue events) {
        this.bucket = RateLimiterTokenBucketStore.builder()
                .clock(() -> events.now() / 1e9)
                .scheduler(new VirtualExecutor(events))
                .build()
                .tokenBucketForScope("gauntlet");
    }

    void whenAllowed(Runnable send) {
        var unused = bucket.acquireAsync().thenRun(send);
    }

    void onSuccess() {
        bucket.updateRateAfterSuccess();
    }

    void onThrottled() {
        bucket.updateRateAfterThrottling();
    }

    /** Never starts a thread. The limiter only schedules tasks, and ignores their futures. */
    private static final class VirtualExecutor extends ScheduledThreadPoolExecutor {
        private final EventQueue events;

        VirtualExecutor(EventQueue events) {
            super(0);
            this.events = events;
        }

        @Override
        @SuppressWarnings("NullAway")
        public @Nullable ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
            // A real clock moves while a task is scheduled. The limiter would spin on one that does not.
            events.after(Math.max(1_000, unit.toNanos(delay)), task);
            return null;
        }
    }
}
