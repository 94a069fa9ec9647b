package io.github.retryreactive.rxjava;

import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.rxjava.internal.FlowableRetry;
import io.github.retryreactive.rxjava.internal.Options;
import io.github.retryreactive.rxjava.internal.SingleRetry;
import io.reactivex.rxjava3.core.BackpressureStrategy;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.CompletableTransformer;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.FlowableTransformer;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.MaybeTransformer;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.ObservableTransformer;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.core.SingleTransformer;
import java.util.Optional;

/**
 * Retries any of the five types, through {@code compose}. Get one from {@link RxRetry#transformer}.
 *
 * @param <T> the type of item
 */
public final class RetryTransformer<T>
        implements FlowableTransformer<T, T>,
                ObservableTransformer<T, T>,
                SingleTransformer<T, T>,
                MaybeTransformer<T, T>,
                CompletableTransformer {
    private final DeciderFactory deciders;
    private final Options options;
    private final boolean retryOnEmpty;

    RetryTransformer(DeciderFactory deciders, Options options, boolean retryOnEmpty) {
        this.deciders = deciders;
        this.options = options;
        this.retryOnEmpty = retryOnEmpty;
    }

    @Override
    public Flowable<T> apply(Flowable<T> upstream) {
        return FlowableRetry.of(upstream, deciders, options, ValueJudge.retryingEmpty(retryOnEmpty));
    }

    /** No strategy is needed, because {@code toObservable} asks for everything. */
    @Override
    public Observable<T> apply(Observable<T> upstream) {
        return apply(upstream.toFlowable(BackpressureStrategy.MISSING)).toObservable();
    }

    @Override
    public Single<T> apply(Single<T> upstream) {
        return SingleRetry.of(upstream, deciders, options, ValueJudge.none());
    }

    @Override
    public Maybe<T> apply(Maybe<T> upstream) {
        return new ValueRetryTransformer<T>(deciders, options, value -> false, item -> Optional.empty(), retryOnEmpty)
                .apply(upstream);
    }

    @Override
    public Completable apply(Completable upstream) {
        return SingleRetry.of(upstream.toSingleDefault(true), deciders, options, ValueJudge.none())
                .ignoreElement();
    }
}
