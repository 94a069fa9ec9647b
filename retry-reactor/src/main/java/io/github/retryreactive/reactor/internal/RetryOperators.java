package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.internal.loop.Calls;
import io.github.retryreactive.internal.loop.ValueJudge;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;

/**
 * Assembles the transformer's operators.
 *
 * <p>Each source goes through {@code from}, where Reactor wraps a publisher of somebody else's so that thread-locals
 * are restored for it.
 */
public final class RetryOperators {
    private RetryOperators() {}

    /** Retries a Mono. */
    public static <T> Mono<T> mono(Mono<T> upstream, Calls calls, Options options, ValueJudge<T> judge) {
        return new MonoOperator<T, T>(Mono.from(upstream)) {
            @Override
            public void subscribe(CoreSubscriber<? super T> downstream) {
                new SourceLoop<>(source, downstream, calls, options, judge).start();
            }
        };
    }

    /** Retries a Flux. Of the judge, only its view of emptiness applies. */
    public static <T> Flux<T> flux(Flux<T> upstream, Calls calls, Options options, ValueJudge<T> judge) {
        return new FluxOperator<T, T>(Flux.from(upstream)) {
            @Override
            public void subscribe(CoreSubscriber<? super T> downstream) {
                new SourceLoop<>(source, downstream, calls, options, judge).start();
            }
        };
    }
}
