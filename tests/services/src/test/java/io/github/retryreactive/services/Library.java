package io.github.retryreactive.services;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Maybe;
import reactor.core.publisher.Mono;

/** The operators of both libraries, around a call that is written once. */
enum Library {
    REACTOR,
    REACTOR_RETRY_WHEN,
    RXJAVA,
    RXJAVA_RETRY_WHEN;

    /** Returns the transformer of the same library. */
    Library transformer() {
        return this == REACTOR || this == REACTOR_RETRY_WHEN ? REACTOR : RXJAVA;
    }

    <T> Mono<T> retry(Mono<T> call, RetryPolicy policy) {
        Maybe<T> maybe = Flowable.fromPublisher(call).singleElement();
        return switch (this) {
            case REACTOR -> call.transform(ReactorRetry.transformer(policy));
            case REACTOR_RETRY_WHEN -> call.retryWhen(ReactorRetry.spec(policy));
            case RXJAVA ->
                Mono.from(maybe.compose(RxRetry.<T>transformer(policy)).toFlowable());
            case RXJAVA_RETRY_WHEN ->
                Mono.from(maybe.retryWhen(RxRetry.handler(policy)).toFlowable());
        };
    }
}
