package io.github.retryreactive.conformance;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import reactor.core.publisher.Operators;

/** A source that a test drives by hand, from any thread. Like a real one, it may signal after it was cancelled. */
final class Remote implements Publisher<String> {
    final List<Line> lines = new CopyOnWriteArrayList<>();

    Line latest() {
        return lines.get(lines.size() - 1);
    }

    @Override
    public void subscribe(Subscriber<? super String> subscriber) {
        Line line = new Line(subscriber);
        subscriber.onSubscribe(line);
        lines.add(line);
    }

    /** One subscription. */
    static final class Line implements Subscription {
        final AtomicLong requested = new AtomicLong();
        final Collection<String> sent = new ConcurrentLinkedQueue<>();
        private final Subscriber<? super String> subscriber;
        private volatile boolean over;

        Line(Subscriber<? super String> subscriber) {
            this.subscriber = subscriber;
        }

        /** Whether it has neither ended nor been cancelled. */
        boolean isLive() {
            return !over;
        }

        void send(String item) {
            sent.add(item);
            subscriber.onNext(item);
        }

        void complete() {
            over = true;
            subscriber.onComplete();
        }

        void answer(String value) {
            send(value);
            complete();
        }

        void fail(Throwable error) {
            over = true;
            subscriber.onError(error);
        }

        @Override
        public void request(long count) {
            requested.accumulateAndGet(count, Operators::addCap);
        }

        @Override
        public void cancel() {
            over = true;
        }
    }
}
