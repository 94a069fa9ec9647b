package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.internal.loop.Scope;
import io.github.retryreactive.internal.loop.ThreadScope;
import io.reactivex.rxjava3.core.CompletableObserver;
import io.reactivex.rxjava3.core.FlowableSubscriber;
import io.reactivex.rxjava3.core.MaybeObserver;
import io.reactivex.rxjava3.core.Observer;
import io.reactivex.rxjava3.core.SingleObserver;
import io.reactivex.rxjava3.disposables.Disposable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/** Signals an observer of any of the five types in the scope that was on the thread when it subscribed. */
final class ScopedObserver<T>
        implements SingleObserver<T>, MaybeObserver<T>, CompletableObserver, Observer<T>, FlowableSubscriber<T> {
    private final @Nullable Scope scope = ThreadScope.current();
    private final Consumer<Object> onSubscribe;
    private final Consumer<T> onItem;
    private final Consumer<Throwable> onError;
    private final Runnable onComplete;

    private <H> ScopedObserver(
            Class<H> handle,
            Consumer<H> onSubscribe,
            Consumer<T> onItem,
            Consumer<Throwable> onError,
            Runnable onComplete) {
        this.onSubscribe = subscription -> onSubscribe.accept(handle.cast(subscription));
        this.onItem = onItem;
        this.onError = onError;
        this.onComplete = onComplete;
    }

    static <T> SingleObserver<T> ofSingle(SingleObserver<T> to) {
        return new ScopedObserver<T>(Disposable.class, to::onSubscribe, to::onSuccess, to::onError, () -> {});
    }

    static <T> MaybeObserver<T> ofMaybe(MaybeObserver<T> to) {
        return new ScopedObserver<T>(Disposable.class, to::onSubscribe, to::onSuccess, to::onError, to::onComplete);
    }

    static CompletableObserver ofCompletable(CompletableObserver to) {
        return new ScopedObserver<Object>(Disposable.class, to::onSubscribe, none -> {}, to::onError, to::onComplete);
    }

    static <T> Observer<T> ofObservable(Observer<T> to) {
        return new ScopedObserver<T>(Disposable.class, to::onSubscribe, to::onNext, to::onError, to::onComplete);
    }

    static <T> Subscriber<T> ofFlowable(Subscriber<T> to) {
        return new ScopedObserver<T>(Subscription.class, to::onSubscribe, to::onNext, to::onError, to::onComplete);
    }

    @Override
    public void onSubscribe(Disposable subscription) {
        signal(onSubscribe, subscription);
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        signal(onSubscribe, subscription);
    }

    @Override
    public void onSuccess(T value) {
        signal(onItem, value);
    }

    @Override
    public void onNext(T item) {
        signal(onItem, item);
    }

    @Override
    public void onError(Throwable error) {
        signal(onError, error);
    }

    @Override
    public void onComplete() {
        ThreadScope.within(scope, onComplete);
    }

    private <V> void signal(Consumer<V> method, V argument) {
        ThreadScope.within(ThreadScope.slot(), scope, Consumer::accept, method, argument);
    }
}
