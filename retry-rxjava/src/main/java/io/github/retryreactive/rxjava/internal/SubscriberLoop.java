package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.internal.loop.DeciderFactory;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/** A loop that signals to a Reactive Streams subscriber. */
abstract class SubscriberLoop<T> extends RxLoop<T> implements Subscription {
    final Subscriber<? super T> downstream;

    SubscriberLoop(Subscriber<? super T> downstream, DeciderFactory deciders, Options options) {
        super(deciders, options, true);
        this.downstream = downstream;
    }

    @Override
    final Object subscriber() {
        return downstream;
    }

    @Override
    protected final void emitSubscription() {
        downstream.onSubscribe(this);
    }

    /** A stream's items have all been delivered by now. */
    @Override
    protected final void emitResult(@Nullable T none) {
        outside(downstream::onComplete);
    }

    @Override
    protected final void emitError(Throwable error) {
        outside(() -> downstream.onError(error));
    }
}
