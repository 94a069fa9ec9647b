package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.internal.Nanos;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Scheduler;
import reactor.util.context.Context;

/**
 * A response's body that fails with a {@link TimeoutException} when it stalls, and that reports its end.
 *
 * <p>Silence counts only while the reader wants more, which is why this is not Reactor's {@code timeout}. A chunk sets no
 * timer: the one timer looks at the time of the last chunk, and is set again.
 */
final class WatchedBody extends FluxOperator<DataBuffer, DataBuffer> {
    private static final int ENDED = -1;

    private final Wire wire;
    private final Scheduler scheduler;
    private final long idleTimeout;
    private final long timeLimit;
    private final long startedAt;
    private final @Nullable Runnable onEnd;
    private final AtomicBoolean subscribed = new AtomicBoolean();
    private volatile boolean failed;

    /**
     * @param idleTimeout the longest gap between chunks in nanoseconds, or {@code Nanos.UNLIMITED}
     * @param timeLimit the nanoseconds from now for the whole body, or {@code Nanos.UNLIMITED}
     * @param onEnd runs when the body ends in any way, perhaps more than once
     */
    WatchedBody(
            Flux<DataBuffer> body,
            Wire wire,
            Scheduler scheduler,
            long idleTimeout,
            long timeLimit,
            @Nullable Runnable onEnd) {
        super(body);
        this.wire = wire;
        this.scheduler = scheduler;
        this.idleTimeout = idleTimeout;
        this.timeLimit = timeLimit;
        this.startedAt = timeLimit == Nanos.UNLIMITED ? 0 : now();
        this.onEnd = onEnd;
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

    private long now() {
        return scheduler.now(TimeUnit.NANOSECONDS);
    }

    private final class Watch implements CoreSubscriber<DataBuffer>, Subscription {
        private final CoreSubscriber<? super DataBuffer> reader;
        private final Disposable.Swap timer = Disposables.swap();
        private final AtomicLong demand = new AtomicLong();

        /** How many chunks are being delivered, or {@link #ENDED}. The timeout must not signal beside a chunk. */
        private final AtomicInteger delivering = new AtomicInteger();

        private volatile @Nullable Subscription upstream;
        private volatile long quietSince;

        Watch(CoreSubscriber<? super DataBuffer> reader) {
            this.reader = reader;
        }

        @Override
        public Context currentContext() {
            return reader.currentContext();
        }

        @Override
        public void onSubscribe(Subscription subscription) {
            upstream = subscription;
            reader.onSubscribe(this);
            long first = Math.min(idleTimeout, timeLeft());
            if (first != Nanos.UNLIMITED) {
                lookAgainIn(first);
            }
        }

        @Override
        public void request(long count) {
            if (Operators.validate(count)) {
                if (demand.get() == 0) {
                    noteActivity();
                }
                demand.accumulateAndGet(count, Operators::addCap);
                Objects.requireNonNull(upstream).request(count);
            }
        }

        @Override
        public void onNext(DataBuffer chunk) {
            if (delivering.updateAndGet(count -> count == ENDED ? ENDED : count + 1) == ENDED) {
                DataBufferUtils.release(chunk);
                return;
            }
            demand.decrementAndGet();
            reader.onNext(chunk);
            noteActivity();
            delivering.updateAndGet(count -> count == ENDED ? ENDED : count - 1);
        }

        @Override
        public void onError(Throwable error) {
            if (delivering.getAndSet(ENDED) != ENDED) {
                fail(error);
            }
        }

        @Override
        public void onComplete() {
            if (delivering.getAndSet(ENDED) != ENDED) {
                cleanUp();
                reader.onComplete();
            }
        }

        @Override
        public void cancel() {
            if (delivering.getAndSet(ENDED) != ENDED) {
                Objects.requireNonNull(upstream).cancel();
                cleanUp();
            }
        }

        private void noteActivity() {
            if (idleTimeout != Nanos.UNLIMITED) {
                quietSince = now();
            }
        }

        private long timeLeft() {
            return timeLimit == Nanos.UNLIMITED ? timeLimit : Nanos.left(timeLimit, Nanos.between(startedAt, now()));
        }

        private void lookAgainIn(long nanos) {
            // In a slot of its own, since a timer that fires at once may set the next one before this call returns.
            Disposable.Swap next = Disposables.swap();
            if (!timer.replace(next)) {
                return;
            }
            try {
                next.replace(scheduler.schedule(this::look, nanos, TimeUnit.NANOSECONDS));
            } catch (RejectedExecutionException refused) {
                abort(refused);
            }
        }

        private void look() {
            boolean waiting = demand.get() > 0 && delivering.get() == 0;
            long idleLeft = Nanos.left(idleTimeout, waiting ? Nanos.between(quietSince, now()) : 0);
            long left = Math.min(idleLeft, timeLeft());
            if (left > 0) {
                lookAgainIn(left);
            } else if (!abort(new TimeoutException(
                    idleLeft == 0
                            ? "The response's body was silent for the retry policy's idleTimeout, "
                                    + Duration.ofNanos(idleTimeout)
                            : "The body of an error response did not end within the retry policy's time limit"))) {
                lookAgainIn(TimeUnit.MILLISECONDS.toNanos(1));
            }
        }

        /** Returns false if a chunk is being delivered, or the body has ended. */
        private boolean abort(Throwable error) {
            if (!delivering.compareAndSet(0, ENDED)) {
                return false;
            }
            Objects.requireNonNull(upstream).cancel();
            wire.close();
            fail(error);
            return true;
        }

        private void fail(Throwable error) {
            failed = true;
            cleanUp();
            reader.onError(error);
        }

        private void cleanUp() {
            timer.dispose();
            if (onEnd != null) {
                onEnd.run();
            }
        }
    }
}
