package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.internal.loop.DeferrableCalls;
import io.github.retryreactive.internal.loop.FirstAttempt;
import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.spi.CallFactory;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;

/** Assembles the transformer's operators. Without a judge, every value is a success. */
public final class RetryOperators {
    private RetryOperators() {}

    /** Retries a Mono. */
    public static <T> Mono<T> mono(
            Mono<T> upstream, CallFactory calls, Options options, @Nullable ValueJudge<T> judge) {
        if (!options.joinsEnclosingCall && FirstAttempt.suits(calls, judge)) {
            return new DeferredMonoRetry<>(upstream, (DeferrableCalls) calls, options);
        }
        return new MonoOperator<T, T>(upstream) {
            @Override
            public void subscribe(CoreSubscriber<? super T> downstream) {
                new SourceLoop<>(source, downstream, calls, options, judge).start();
            }
        };
    }

    /** Retries a Flux. Of the judge, only its view of emptiness applies. */
    public static <T> Flux<T> flux(
            Flux<T> upstream, CallFactory calls, Options options, @Nullable ValueJudge<T> judge) {
        return new FluxOperator<T, T>(upstream) {
            @Override
            public void subscribe(CoreSubscriber<? super T> downstream) {
                new SourceLoop<>(source, downstream, calls, options, judge).start();
            }
        };
    }
}
