package io.github.retryreactive.reactor.webclient;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.util.context.Context;

/**
 * A response's body that closes its connection when it is cancelled.
 *
 * <p>Spring's JDK connector passes the body through {@code cache(0)}, which absorbs a cancellation, so each stage above is
 * cancelled too. The cache links a subscriber to those stages only after {@code onSubscribe}, and never links one that has
 * already cancelled. An early cancellation therefore waits until {@code subscribe} returns or the first chunk arrives.
 */
final class ClosingBody extends FluxOperator<DataBuffer, DataBuffer> {
    ClosingBody(Flux<DataBuffer> body) {
        super(body);
    }

    @Override
    public void subscribe(CoreSubscriber<? super DataBuffer> reader) {
        Reading reading = new Reading(reader);
        source.subscribe(reading);
        reading.onLinked();
    }

    private static final class Reading implements CoreSubscriber<DataBuffer>, Subscription {
        private final CoreSubscriber<? super DataBuffer> reader;
        private volatile @Nullable Subscription upstream;
        private volatile boolean linked;
        private volatile boolean cancelled;

        Reading(CoreSubscriber<? super DataBuffer> reader) {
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
        }

        @Override
        public void onNext(DataBuffer chunk) {
            onLinked();
            if (cancelled) {
                DataBufferUtils.release(chunk);
            } else {
                reader.onNext(chunk);
            }
        }

        @Override
        public void onError(Throwable error) {
            if (!cancelled) {
                reader.onError(error);
            }
        }

        @Override
        public void onComplete() {
            if (!cancelled) {
                reader.onComplete();
            }
        }

        @Override
        public void request(long count) {
            Objects.requireNonNull(upstream).request(count);
        }

        @Override
        public void cancel() {
            cancelled = true;
            if (linked) {
                cancelEveryStage();
            }
        }

        void onLinked() {
            if (!linked) {
                linked = true;
                if (cancelled) {
                    cancelEveryStage();
                }
            }
        }

        private void cancelEveryStage() {
            Subscription nearest = Objects.requireNonNull(upstream);
            Scannable.from(nearest).parents().forEach(stage -> {
                if (stage instanceof Subscription subscription) {
                    subscription.cancel();
                }
            });
            nearest.cancel();
        }
    }
}
