package io.github.retryreactive.rxjava;

import io.reactivex.rxjava3.core.BackpressureStrategy;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.FlowableTransformer;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.ObservableTransformer;
import io.reactivex.rxjava3.functions.Function;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;

/**
 * Retries a stream from the last item delivered. Get one from {@link RxRetry#transformerResuming}.
 *
 * @param <T> the type of item
 */
public final class ResumingTransformer<T> implements FlowableTransformer<T, T>, ObservableTransformer<T, T> {
    private final RetryTransformer<T> retry;
    private final Function<? super T, ? extends Publisher<? extends T>> itemsAfter;

    ResumingTransformer(RetryTransformer<T> retry, Function<? super T, ? extends Publisher<? extends T>> itemsAfter) {
        this.retry = retry;
        this.itemsAfter = itemsAfter;
    }

    @Override
    public Flowable<T> apply(Flowable<T> upstream) {
        return Flowable.defer(() -> {
            AtomicReference<@Nullable T> last = new AtomicReference<>();
            Flowable<T> rest = Flowable.defer(() -> {
                T item = last.get();
                return item == null ? upstream : itemsAfter.apply(item);
            });
            return retry.apply(rest).doOnNext(last::set);
        });
    }

    @Override
    public Observable<T> apply(Observable<T> upstream) {
        return apply(upstream.toFlowable(BackpressureStrategy.MISSING)).toObservable();
    }
}
