package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.log.Log;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.internal.loop.GapTimer;
import io.github.retryreactive.internal.loop.Timer;
import java.nio.channels.ReadPendingException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Scheduler;
import reactor.util.context.Context;

/**
 * A response's body that fails with a {@link TimeoutException} when it stalls, and that reports its end.
 *
 * <p>Silence counts only while the reader wants more, which is why this is not Reactor's {@code timeout}.
 */
final class WatchedBody extends FluxOperator<DataBuffer, DataBuffer> implements Timer.Clock {

    private final Wire wire;
    private final Scheduler scheduler;
    private final long idleTimeout;
    private final long timeLimit;
    private final long startedAt;
    private final @Nullable Runnable onEnd;
    private final @Nullable Consumer<Throwable> onBroken;
    private final @Nullable Decider write;
    private final AtomicBoolean subscribed = new AtomicBoolean();
    private volatile boolean failed;

    /**
     * @param idleTimeout the longest gap between chunks in nanoseconds, or {@code Nanos.UNLIMITED}
     * @param timeLimit the nanoseconds from now for the whole body, or {@code Nanos.UNLIMITED}
     * @param onEnd runs when the body ends in any way, perhaps more than once
     * @param onBroken takes the error when the body fails or stalls
     * @param write the call to tell if the body fails or is cut, because it answers a write
     */
    WatchedBody(
            Flux<DataBuffer> body,
            Wire wire,
            Scheduler scheduler,
            long idleTimeout,
            long timeLimit,
            @Nullable Runnable onEnd,
            @Nullable Consumer<Throwable> onBroken,
            @Nullable Decider write) {
        super(body);
        this.wire = wire;
        this.scheduler = scheduler;
        this.idleTimeout = idleTimeout;
        this.timeLimit = timeLimit;
        this.startedAt = timeLimit == Nanos.UNLIMITED ? 0 : nanoTime();
        this.onEnd = onEnd;
        this.onBroken = onBroken;
        this.write = write;
    }

    @Override
    public void subscribe(CoreSubscriber<? super DataBuffer> reader) {
        // WebClient subscribes a second time in case the body was not read, and ignores the connector's refusal.
        source.subscribe(subscribed.compareAndSet(false, true) ? new Watch(reader) : reader);
    }

    boolean hasFailed() {
        return failed;
    }

    boolean hasReader() {
        return subscribed.get();
    }

    @Override
    public long nanoTime() {
        return scheduler.now(TimeUnit.NANOSECONDS);
    }

    @Override
    public Runnable schedule(Timer task, long delayNanos) {
        return scheduler.schedule(task, delayNanos, TimeUnit.NANOSECONDS)::dispose;
    }

    private final class Watch extends GapTimer implements CoreSubscriber<DataBuffer>, Subscription {
        private final CoreSubscriber<? super DataBuffer> reader;
        private final AtomicLong requested = new AtomicLong();
        private volatile @Nullable Subscription upstream;

        /** The thread that is handing over a chunk. Only that thread compares it, so it need not be volatile. */
        private @Nullable Thread reading;

        Watch(CoreSubscriber<? super DataBuffer> reader) {
            super(WatchedBody.this, idleTimeout);
            this.reader = reader;
        }

        @Override
        public Context currentContext() {
            return reader.currentContext();
        }

        @Override
        public void onSubscribe(Subscription subscription) {
            upstream = subscription;
            if (write != null) {
                write.onBodyOpen(() -> true);
            }
            reader.onSubscribe(this);
            start();
        }

        @Override
        public void request(long count) {
            if (Operators.validate(count)) {
                requested.accumulateAndGet(count, Operators::addCap);
                onDemand();
                try {
                    Objects.requireNonNull(upstream).request(count);
                } catch (ReadPendingException alreadyReading) {
                    // Jetty has counted the demand, and the read that it has under way will serve it.
                }
            }
        }

        @Override
        public void onNext(DataBuffer chunk) {
            if (beforeItem()) {
                reading = Thread.currentThread();
                reader.onNext(chunk);
                reading = null;
                afterItem();
            } else {
                DataBufferUtils.release(chunk);
            }
        }

        @Override
        public void onError(Throwable error) {
            if (stop()) {
                fail(error);
            }
        }

        @Override
        public void onComplete() {
            // First, or a reader that cancels on another thread could go on while the body still counts as being read.
            closeWrite();
            if (stop()) {
                reportEnd();
                reader.onComplete();
            }
        }

        @Override
        public void cancel() {
            if (stop()) {
                // A reader that cancels as it takes a chunk has all that it wants.
                if (write != null && reading != Thread.currentThread()) {
                    write.onWriteCut();
                }
                cancelUpstream();
                reportEnd();
            }
        }

        @Override
        protected long requested() {
            return requested.get();
        }

        @Override
        protected long timeLeft() {
            return timeLimit == Nanos.UNLIMITED
                    ? timeLimit
                    : Nanos.left(timeLimit, Nanos.between(startedAt, nanoTime()));
        }

        @Override
        protected void onTimeout() {
            abort(new TimeoutException(
                    timeLeft() > 0
                            ? "The response's body was silent for the retry policy's idleTimeout, "
                                    + Duration.ofNanos(idleTimeout)
                            : "The body of an error response did not end within the retry policy's time limit"));
        }

        @Override
        protected void onRefused(Throwable error) {
            abort(error);
        }

        private void abort(Throwable error) {
            cancelUpstream();
            wire.close();
            fail(error);
        }

        private void cancelUpstream() {
            Log.guarded("A body that was being cancelled", Objects.requireNonNull(upstream)::cancel);
        }

        private void fail(Throwable error) {
            failed = true;
            if (onBroken != null) {
                onBroken.accept(error);
            }
            if (write != null) {
                write.onBodyFailed(error);
            }
            reportEnd();
            reader.onError(error);
        }

        private void reportEnd() {
            closeWrite();
            if (onEnd != null) {
                onEnd.run();
            }
        }

        private void closeWrite() {
            if (write != null) {
                write.onBodyEnd();
            }
        }
    }
}
