package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.internal.loop.DeferrableCalls;
import io.github.retryreactive.internal.loop.FirstAttempt;
import io.github.retryreactive.internal.loop.RetryLoop;
import io.github.retryreactive.spi.AttemptScope;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Scheduler;
import reactor.util.context.Context;

/** The operator for a Mono whose loop can wait until the first attempt has failed. */
final class DeferredMonoRetry<T> extends MonoOperator<T, T> {
    private final DeferrableCalls calls;
    private final Options options;

    DeferredMonoRetry(Mono<T> source, DeferrableCalls calls, Options options) {
        super(source);
        this.calls = calls;
        this.options = options;
    }

    @Override
    public void subscribe(CoreSubscriber<? super T> downstream) {
        new First(downstream).start();
    }

    private final class First extends FirstAttempt<Subscription> implements CoreSubscriber<T>, Subscription {
        private final CoreSubscriber<? super T> downstream;
        private final Scheduler scheduler = options.scheduler();
        private volatile boolean requested;
        private @Nullable Context context;

        First(CoreSubscriber<? super T> downstream) {
            this.downstream = downstream;
        }

        @Override
        protected DeferrableCalls calls() {
            return calls;
        }

        @Override
        public long getAsLong() {
            return scheduler.now(TimeUnit.NANOSECONDS);
        }

        @Override
        protected RetryLoop<T> newLoop() {
            return new SourceLoop<>(source, downstream, calls, options.withScheduler(scheduler), null);
        }

        @Override
        protected void emitSubscription() {
            downstream.onSubscribe(this);
        }

        @Override
        protected void subscribe() {
            source.subscribe(this);
        }

        @Override
        public Context currentContext() {
            if (context == null) {
                context = downstream.currentContext().put(AttemptScope.class, loop().currentAttempt());
            }
            return context;
        }

        @Override
        public void onSubscribe(Subscription subscription) {
            subscribed(subscription);
        }

        @Override
        public void onNext(T value) {
            if (succeed()) {
                downstream.onNext(value);
                downstream.onComplete();
            } else {
                Operators.onDiscard(value, downstream.currentContext());
            }
        }

        @Override
        public void onComplete() {
            if (succeed()) {
                downstream.onComplete();
            }
        }

        @Override
        public void request(long count) {
            if (Operators.validate(count)) {
                requested = true;
                forwardDemand();
            }
        }

        @Override
        protected void request(Subscription subscription) {
            subscription.request(Long.MAX_VALUE);
        }

        @Override
        protected boolean isRequested() {
            return requested;
        }

        @Override
        public void cancel() {
            cancelCall();
        }

        @Override
        protected void cancel(Subscription subscription) {
            subscription.cancel();
        }
    }
}
