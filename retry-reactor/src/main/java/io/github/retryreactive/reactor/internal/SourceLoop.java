package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.internal.loop.Attempt;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Calls;
import io.github.retryreactive.internal.loop.StreamAttempt;
import io.github.retryreactive.internal.loop.ValueJudge;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** The transformer's loop, which subscribes to the source itself. */
final class SourceLoop<T> extends ReactorLoop<T> {
    private final CorePublisher<? extends T> source;
    private final ValueJudge<T> judge;

    SourceLoop(
            CorePublisher<? extends T> source,
            CoreSubscriber<? super T> downstream,
            Calls calls,
            Options options,
            ValueJudge<T> judge) {
        super(downstream, calls, options);
        this.source = source;
        this.judge = judge;
    }

    @Override
    protected Attempt<T, ?> newAttempt(AttemptRecord record) {
        return source instanceof Mono ? new MonoAttempt(record) : new FluxAttempt(record);
    }

    @Override
    protected ValueJudge<T> judge() {
        return judge;
    }

    private final class MonoAttempt extends Attempt<T, Subscription> implements CoreSubscriber<T> {
        /** Made on demand, since most sources never ask. */
        private @Nullable Context context;

        MonoAttempt(AttemptRecord record) {
            super(SourceLoop.this, record);
        }

        @Override
        public void onNext(T value) {
            succeeded(value);
        }

        @Override
        protected void subscribe() {
            source.subscribe(this);
        }

        @Override
        public void onSubscribe(Subscription subscription) {
            subscribed(subscription);
        }

        @Override
        protected void request(Subscription subscription, long count) {
            subscription.request(count);
        }

        @Override
        protected void cancel(Subscription subscription) {
            subscription.cancel();
        }

        @Override
        public Context currentContext() {
            if (context == null) {
                context = contextOf(record);
            }
            return context;
        }
    }

    private final class FluxAttempt extends StreamAttempt<T, Subscription> implements CoreSubscriber<T> {
        private final CoreSubscriber<? super T> subscriber = downstream;
        private final Context context = contextOf(record);

        FluxAttempt(AttemptRecord record) {
            super(SourceLoop.this, record);
        }

        @Override
        public void onSubscribe(Subscription subscription) {
            subscribed(subscription);
        }

        @Override
        protected void emit(T item) {
            subscriber.onNext(item);
        }

        @Override
        public Context currentContext() {
            return context;
        }

        @Override
        protected void subscribe() {
            source.subscribe(this);
        }

        @Override
        protected void cancel(Subscription subscription) {
            subscription.cancel();
        }

        @Override
        protected void request(Subscription subscription, long count) {
            subscription.request(count);
        }
    }
}
