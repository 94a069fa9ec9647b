package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.internal.loop.Attempt;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.internal.loop.Decider.Reach;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.internal.loop.StreamAttempt;
import io.github.retryreactive.internal.loop.ValueJudge;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;
import reactor.util.context.Context;

/**
 * The transformer's loop, which subscribes to the source itself. Each source goes through {@code from}, where Reactor
 * wraps a publisher of somebody else's so that thread-locals are restored for it.
 *
 * @param <T> the type of item
 */
public final class SourceLoop<T> extends ReactorLoop<T> {
    private final CorePublisher<? extends T> source;
    private final ValueJudge<T> judge;

    private SourceLoop(
            CorePublisher<? extends T> source,
            CoreSubscriber<? super T> downstream,
            DeciderFactory deciders,
            Options options,
            ValueJudge<T> judge) {
        super(downstream, deciders, options);
        this.source = source;
        this.judge = judge;
    }

    /** Retries a Mono. */
    public static <T> Mono<T> mono(Mono<T> upstream, DeciderFactory deciders, Options options, ValueJudge<T> judge) {
        return new MonoOperator<T, T>(Mono.from(upstream)) {
            @Override
            public void subscribe(CoreSubscriber<? super T> downstream) {
                new SourceLoop<>(source, downstream, deciders, options, judge).start();
            }
        };
    }

    /** Retries a Flux. Of the judge, only its view of emptiness applies. */
    public static <T> Flux<T> flux(Flux<T> upstream, DeciderFactory deciders, Options options, ValueJudge<T> judge) {
        return new FluxOperator<T, T>(Flux.from(upstream)) {
            @Override
            public void subscribe(CoreSubscriber<? super T> downstream) {
                new SourceLoop<>(source, downstream, deciders, options, judge).start();
            }
        };
    }

    @Override
    protected Attempt<T, ?> newAttempt(AttemptRecord record) {
        return source instanceof Mono ? new MonoAttempt(record) : new FluxAttempt(record);
    }

    @Override
    public Reach reach() {
        return Reach.CONTEXT;
    }

    @Override
    public boolean mayEnclose(Decider.Host other) {
        return !(other instanceof ReactorLoop);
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
