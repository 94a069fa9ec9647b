package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.internal.loop.DeferrableCalls;
import io.github.retryreactive.internal.loop.FirstAttempt;
import io.github.retryreactive.internal.loop.RetryLoop;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.core.SingleObserver;
import io.reactivex.rxjava3.disposables.Disposable;

/** The operator for a Single whose loop can wait until the first attempt has failed. */
final class DeferredSingleRetry<T> extends Single<T> {
    private final Single<T> source;
    private final DeferrableCalls calls;
    private final Options options;

    DeferredSingleRetry(Single<T> source, DeferrableCalls calls, Options options) {
        this.source = source;
        this.calls = calls;
        this.options = options;
    }

    @Override
    protected void subscribeActual(SingleObserver<? super T> downstream) {
        new First(downstream).start();
    }

    private final class First extends FirstAttempt<Disposable> implements SingleObserver<T>, Disposable {
        private final Scheduler scheduler = options.scheduler();
        private final SingleObserver<? super T> downstream;

        First(SingleObserver<? super T> downstream) {
            this.downstream = downstream;
        }

        @Override
        protected RetryLoop<T> newLoop() {
            return new SingleRetry<>(source, downstream, calls, options.withScheduler(scheduler), null);
        }

        @Override
        protected DeferrableCalls calls() {
            return calls;
        }

        @Override
        protected void emitSubscription() {
            downstream.onSubscribe(this);
        }

        @Override
        public long getAsLong() {
            return RxLoop.nanoTimeOn(scheduler);
        }

        @Override
        protected void subscribe() {
            if (EnclosingAttempt.isTracked()) {
                EnclosingAttempt.within(loop(), () -> source.subscribe(this));
            } else {
                source.subscribe(this);
            }
        }

        @Override
        public void onSubscribe(Disposable subscription) {
            subscribed(subscription);
        }

        @Override
        public void onSuccess(T value) {
            if (succeed()) {
                downstream.onSuccess(value);
            }
        }

        @Override
        protected void cancel(Disposable subscription) {
            subscription.dispose();
        }

        @Override
        public void dispose() {
            cancelCall();
        }

        @Override
        public boolean isDisposed() {
            return isCancelled();
        }
    }
}
