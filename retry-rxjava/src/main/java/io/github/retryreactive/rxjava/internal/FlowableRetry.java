package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.internal.loop.Attempt;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.internal.loop.StreamAttempt;
import io.github.retryreactive.internal.loop.ThreadScope;
import io.github.retryreactive.internal.loop.ValueJudge;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.FlowableSubscriber;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/**
 * The loop for streams.
 *
 * @param <T> the type of item
 */
public final class FlowableRetry<T> extends SubscriberLoop<T> {
    private final Flowable<T> source;
    private final ValueJudge<T> judge;

    private FlowableRetry(
            Flowable<T> source,
            Subscriber<? super T> downstream,
            DeciderFactory deciders,
            Options options,
            ValueJudge<T> judge) {
        super(downstream, deciders, options);
        this.source = source;
        this.judge = judge;
    }

    /** Assembles the operator. Of the judge, only its view of emptiness applies. */
    public static <T> Flowable<T> of(
            Flowable<T> source, DeciderFactory deciders, Options options, ValueJudge<T> judge) {
        return RxJavaPlugins.onAssembly(new Flowable<T>() {
            @Override
            protected void subscribeActual(Subscriber<? super T> downstream) {
                new FlowableRetry<>(source, downstream, deciders, options, judge).start();
            }
        });
    }

    @Override
    public void request(long count) {
        if (count > 0) {
            addDemand(count);
        } else {
            // As RxJava's own operators do. Flowable turns this into onError for a plain Subscriber before it gets
            // here.
            RxJavaPlugins.onError(new IllegalArgumentException("A request must be positive, but was " + count));
        }
    }

    @Override
    public void cancel() {
        cancelCall();
    }

    @Override
    protected ValueJudge<T> judge() {
        return judge;
    }

    @Override
    protected Attempt<T, ?> newAttempt(AttemptRecord record) {
        return new FlowableAttempt(record);
    }

    private final class FlowableAttempt extends StreamAttempt<T, Subscription> implements FlowableSubscriber<T> {
        private final Subscriber<? super T> subscriber = downstream;

        FlowableAttempt(AttemptRecord record) {
            super(FlowableRetry.this, record);
        }

        @Override
        protected void subscribe() {
            ThreadScope.within(record, () -> source.subscribe(this));
        }

        @Override
        public void onSubscribe(Subscription subscription) {
            subscribed(subscription);
        }

        @Override
        protected void emit(T item) {
            ThreadScope.within(slot, outer, Subscriber::onNext, subscriber, item);
        }

        @Override
        protected void request(Subscription subscription, long count) {
            ThreadScope.within(record, () -> subscription.request(count));
        }

        @Override
        protected void cancel(Subscription subscription) {
            ThreadScope.within(record, subscription::cancel);
        }
    }
}
