package io.github.retryreactive.rxjava;

import io.github.retryreactive.RetryHint;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.rxjava.internal.Options;
import io.github.retryreactive.rxjava.internal.SingleRetry;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.MaybeTransformer;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.core.SingleTransformer;
import io.reactivex.rxjava3.exceptions.Exceptions;
import io.reactivex.rxjava3.functions.Function;
import io.reactivex.rxjava3.functions.Predicate;
import java.util.Optional;

/**
 * Retries a Single or a Maybe on failures and on unwanted values. Get one from {@link RxRetry#transformerRetryingOn(Predicate)}.
 *
 * @param <T> the type of value
 */
public final class ValueRetryTransformer<T> implements SingleTransformer<T, T>, MaybeTransformer<T, T> {
    private final DeciderFactory deciders;
    private final Options options;
    private final Predicate<? super T> unwanted;
    private final Function<? super T, Optional<RetryHint>> hintIn;
    private final boolean retryOnEmpty;

    ValueRetryTransformer(
            DeciderFactory deciders,
            Options options,
            Predicate<? super T> unwanted,
            Function<? super T, Optional<RetryHint>> hintIn,
            boolean retryOnEmpty) {
        this.deciders = deciders;
        this.options = options;
        this.unwanted = unwanted;
        this.hintIn = hintIn;
        this.retryOnEmpty = retryOnEmpty;
    }

    @Override
    public Single<T> apply(Single<T> upstream) {
        return SingleRetry.of(upstream, deciders, options, ValueJudge.retrying(this::isUnwanted, this::hintIn, false));
    }

    @Override
    public Maybe<T> apply(Maybe<T> upstream) {
        Single<Optional<T>> replies = upstream.map(Optional::of).defaultIfEmpty(Optional.empty());
        ValueJudge<Optional<T>> judge = ValueJudge.retrying(
                reply -> reply.map(this::isUnwanted).orElse(retryOnEmpty), reply -> reply.flatMap(this::hintIn), false);
        return SingleRetry.of(replies, deciders, options, judge).mapOptional(reply -> reply);
    }

    private Optional<RetryHint> hintIn(T value) {
        try {
            return hintIn.apply(value);
        } catch (Throwable error) {
            throw Exceptions.propagate(error);
        }
    }

    private boolean isUnwanted(T value) {
        try {
            return unwanted.test(value);
        } catch (Throwable error) {
            throw Exceptions.propagate(error);
        }
    }
}
