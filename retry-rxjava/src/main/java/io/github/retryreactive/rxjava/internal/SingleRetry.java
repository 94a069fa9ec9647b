package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.internal.loop.Attempt;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.internal.loop.ThreadScope;
import io.github.retryreactive.internal.loop.ValueJudge;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.core.SingleObserver;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The loop for single values. Maybe and Completable go through it too.
 *
 * @param <T> the type of value
 */
public final class SingleRetry<T> extends RxLoop<T> implements Disposable {
    private final Single<T> source;
    private final SingleObserver<? super T> downstream;
    private final ValueJudge<T> judge;

    private SingleRetry(
            Single<T> source,
            SingleObserver<? super T> downstream,
            DeciderFactory deciders,
            Options options,
            ValueJudge<T> judge) {
        super(deciders, options, false);
        this.source = source;
        this.downstream = downstream;
        this.judge = judge;
    }

    /** Assembles the operator. */
    public static <T> Single<T> of(Single<T> source, DeciderFactory deciders, Options options, ValueJudge<T> judge) {
        return RxJavaPlugins.onAssembly(new Single<T>() {
            @Override
            protected void subscribeActual(SingleObserver<? super T> downstream) {
                new SingleRetry<>(source, downstream, deciders, options, judge).start();
            }
        });
    }

    @Override
    public void dispose() {
        cancelCall();
    }

    @Override
    public boolean isDisposed() {
        return isCancelled();
    }

    @Override
    Object subscriber() {
        return downstream;
    }

    @Override
    protected void emitSubscription() {
        downstream.onSubscribe(this);
    }

    @Override
    protected void emitResult(@Nullable T value) {
        ThreadScope.within(slot, outer, SingleObserver::onSuccess, downstream, Objects.requireNonNull(value));
    }

    @Override
    protected void emitError(Throwable error) {
        outside(() -> downstream.onError(error));
    }

    @Override
    protected ValueJudge<T> judge() {
        return judge;
    }

    @Override
    protected Attempt<T, ?> newAttempt(AttemptRecord record) {
        return new SingleAttempt(record);
    }

    private final class SingleAttempt extends Attempt<T, Disposable> implements SingleObserver<T> {
        SingleAttempt(AttemptRecord record) {
            super(SingleRetry.this, record);
        }

        @Override
        protected void subscribe() {
            ThreadScope.<Single<T>, SingleObserver<T>>within(slot, record, Single::subscribe, source, this);
        }

        @Override
        public void onSubscribe(Disposable subscription) {
            subscribed(subscription);
        }

        @Override
        public void onSuccess(T value) {
            succeeded(value);
        }

        @Override
        protected void cancel(Disposable subscription) {
            ThreadScope.within(record, subscription::dispose);
        }
    }
}
