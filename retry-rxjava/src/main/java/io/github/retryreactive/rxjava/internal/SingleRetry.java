package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.internal.loop.Attempt;
import io.github.retryreactive.internal.loop.DeferrableCalls;
import io.github.retryreactive.internal.loop.FirstAttempt;
import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.spi.CallFactory;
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
    private final @Nullable ValueJudge<T> judge;

    SingleRetry(
            Single<T> source,
            SingleObserver<? super T> downstream,
            CallFactory calls,
            Options options,
            @Nullable ValueJudge<T> judge) {
        super(calls, options, false);
        this.source = source;
        this.downstream = downstream;
        this.judge = judge;
    }

    /** Assembles the operator. Without a judge, every value is a success. */
    public static <T> Single<T> of(
            Single<T> source, CallFactory calls, Options options, @Nullable ValueJudge<T> judge) {
        if (FirstAttempt.suits(calls, judge)) {
            return RxJavaPlugins.onAssembly(new DeferredSingleRetry<>(source, (DeferrableCalls) calls, options));
        }
        return RxJavaPlugins.onAssembly(new Single<T>() {
            @Override
            protected void subscribeActual(SingleObserver<? super T> downstream) {
                new SingleRetry<>(source, downstream, calls, options, judge).start(null);
            }
        });
    }

    /** As {@link #of}, for an HTTP client's loop, which shares what an operator above it has paid for. */
    public static <T> Single<T> enclosed(Single<T> source, CallFactory calls, Options options, ValueJudge<T> judge) {
        return Single.unsafeCreate(downstream ->
                new SingleRetry<>(source, downstream, calls, options, judge).start(EnclosingAttempt.take()));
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
    protected void emitSubscription() {
        downstream.onSubscribe(this);
    }

    @Override
    protected void emitResult(@Nullable T value) {
        downstream.onSuccess(Objects.requireNonNull(value));
    }

    @Override
    protected void emitError(Throwable error) {
        downstream.onError(error);
    }

    @Override
    protected @Nullable ValueJudge<T> judge() {
        return judge;
    }

    @Override
    protected Attempt<T, ?> newAttempt() {
        return new SingleAttempt();
    }

    private final class SingleAttempt extends Attempt<T, Disposable> implements SingleObserver<T> {
        SingleAttempt() {
            super(SingleRetry.this);
        }

        @Override
        protected void subscribe() {
            EnclosingAttempt.within(SingleRetry.this, () -> source.subscribe(this));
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
            subscription.dispose();
        }
    }
}
