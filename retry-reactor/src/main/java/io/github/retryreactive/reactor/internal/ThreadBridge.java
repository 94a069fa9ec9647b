package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.EnclosingAttempt;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import reactor.core.publisher.Flux;

/**
 * Hands the Context's attempt record to RxJava, which looks for it on the thread. The record is there for calls upstream
 * only: what runs downstream may belong to another request.
 */
public final class ThreadBridge<T> implements Subscriber<T>, Subscription {
    private final Subscriber<? super T> downstream;
    private final @Nullable AttemptRecord record;
    private @Nullable Subscription upstream;

    private ThreadBridge(Subscriber<? super T> downstream, @Nullable AttemptRecord record) {
        this.downstream = downstream;
        this.record = record;
    }

    public static <T> Flux<T> around(Publisher<T> source) {
        return Flux.deferContextual(context -> {
            AttemptRecord record = Attempts.in(context);
            return downstream ->
                    EnclosingAttempt.within(record, () -> source.subscribe(new ThreadBridge<T>(downstream, record)));
        });
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        upstream = subscription;
        EnclosingAttempt.within(null, () -> downstream.onSubscribe(this));
    }

    @Override
    public void onNext(T item) {
        EnclosingAttempt.within(null, () -> downstream.onNext(item));
    }

    @Override
    public void onError(Throwable error) {
        EnclosingAttempt.within(null, () -> downstream.onError(error));
    }

    @Override
    public void onComplete() {
        EnclosingAttempt.within(null, downstream::onComplete);
    }

    @Override
    public void request(long count) {
        EnclosingAttempt.within(record, () -> Objects.requireNonNull(upstream).request(count));
    }

    @Override
    public void cancel() {
        EnclosingAttempt.within(record, Objects.requireNonNull(upstream)::cancel);
    }
}
