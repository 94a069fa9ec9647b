package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.loop.CallerScope;
import io.github.retryreactive.internal.loop.ThreadScope;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import reactor.core.publisher.Flux;

/**
 * Hands the Context's attempt scope to RxJava, which looks for it on the thread. The scope is there for calls upstream
 * only: what runs downstream may belong to another request.
 */
public final class ThreadBridge<T> implements Subscriber<T>, Subscription {
    private final Subscriber<? super T> downstream;
    private final CallerScope scope;
    private @Nullable Subscription upstream;

    private ThreadBridge(Subscriber<? super T> downstream, CallerScope scope) {
        this.downstream = downstream;
        this.scope = scope;
    }

    public static <T> Flux<T> around(Publisher<T> source) {
        return Flux.deferContextual(context -> {
            // A scope of its own, which ends with the bridge, so that a shared queue does not keep the deadline.
            CallerScope scope = new CallerScope(Scopes.in(context), () -> 0, Nanos.UNLIMITED, false);
            return downstream ->
                    ThreadScope.within(scope, () -> source.subscribe(new ThreadBridge<T>(downstream, scope)));
        });
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        upstream = subscription;
        ThreadScope.within(null, () -> downstream.onSubscribe(this));
    }

    @Override
    public void onNext(T item) {
        ThreadScope.within(null, () -> downstream.onNext(item));
    }

    @Override
    public void onError(Throwable error) {
        scope.end();
        ThreadScope.within(null, () -> downstream.onError(error));
    }

    @Override
    public void onComplete() {
        scope.end();
        ThreadScope.within(null, downstream::onComplete);
    }

    @Override
    public void request(long count) {
        ThreadScope.within(scope, () -> Objects.requireNonNull(upstream).request(count));
    }

    @Override
    public void cancel() {
        ThreadScope.within(scope, Objects.requireNonNull(upstream)::cancel);
        scope.end();
    }
}
