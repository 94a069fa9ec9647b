package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.internal.loop.Refresh;
import io.github.retryreactive.internal.loop.RetryLoop;
import io.github.retryreactive.internal.loop.Timer;
import io.github.retryreactive.spi.AttemptScope;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/** Joins the core's loop to a Reactor subscriber and scheduler. */
abstract class ReactorLoop<T> extends RetryLoop<T> implements Subscription {
    final CoreSubscriber<? super T> downstream;
    private final Options options;
    private final Scheduler scheduler;

    ReactorLoop(CoreSubscriber<? super T> downstream, DeciderFactory deciders, Options options) {
        super(deciders, options.surface, Scopes.in(downstream.currentContext()), true);
        this.downstream = downstream;
        this.options = options;
        this.scheduler = options.scheduler();
    }

    /** The subscriber's context, plus an attempt's record. */
    final Context contextOf(AttemptRecord attempt) {
        return downstream.currentContext().put(AttemptScope.class, attempt);
    }

    @Override
    public final @Nullable Object contextValue(Object key) {
        return downstream.currentContext().getOrDefault(key, null);
    }

    @Override
    public void request(long count) {
        if (Operators.validate(count)) {
            addDemand(count);
        }
    }

    @Override
    public void cancel() {
        cancelCall();
    }

    @Override
    public final long nanoTime() {
        return scheduler.now(TimeUnit.NANOSECONDS);
    }

    @Override
    protected final void emitSubscription() {
        downstream.onSubscribe(this);
    }

    @Override
    protected final void emitResult(@Nullable T value) {
        if (value != null) {
            downstream.onNext(value);
        }
        downstream.onComplete();
    }

    @Override
    protected final void emitError(Throwable error) {
        downstream.onError(error);
    }

    @Override
    protected final void discard(T value) {
        Operators.onDiscard(value, downstream.currentContext());
    }

    @Override
    public final Runnable schedule(Timer task, long delayNanos) {
        Disposable timer =
                delayNanos == 0 ? scheduler.schedule(task) : scheduler.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
        return timer::dispose;
    }

    @Override
    protected final Runnable onSchedule(Runnable task) {
        return Schedulers.onSchedule(task);
    }

    @Override
    public final @Nullable Refresh refresh() {
        return options.refresh != null ? options.refresh : options.surface.clientsRefresh();
    }

    @Override
    protected final boolean hasBeforeRetry() {
        return options.beforeRetry != null;
    }

    @Override
    protected final Runnable beforeRetry(RetryEvent event, Runnable done, Consumer<Throwable> failed) {
        Publisher<?> work = Objects.requireNonNull(options.beforeRetry).apply(event);
        Disposable running = Flux.from(Objects.requireNonNull(work, "beforeRetry returned null"))
                // An onErrorContinue downstream is meant for items, and would pass a failed hook off as a success.
                .onErrorStop()
                .then()
                // Not the subscriber's error callback, which reports an error that follows a cancellation as dropped.
                .onErrorResume(error -> {
                    failed.accept(error);
                    return Mono.never();
                })
                .subscribe(null, null, done, downstream.currentContext());
        return running::dispose;
    }
}
