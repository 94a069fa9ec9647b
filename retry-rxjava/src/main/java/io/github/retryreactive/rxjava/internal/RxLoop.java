package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.internal.loop.RetryLoop;
import io.github.retryreactive.spi.CallFactory;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Joins the core's loop to an RxJava scheduler. */
abstract class RxLoop<T> extends RetryLoop<T> {
    private final Options options;
    private final Scheduler scheduler;

    RxLoop(CallFactory calls, Options options, boolean backPressured) {
        super(calls, options.reader, backPressured);
        this.options = options;
        this.scheduler = options.scheduler();
    }

    /** A real scheduler's {@code now} is the wall clock, which jumps and which Reactor's calls do not share. */
    static long nanoTimeOn(Scheduler scheduler) {
        return scheduler instanceof TestScheduler ? scheduler.now(TimeUnit.NANOSECONDS) : System.nanoTime();
    }

    @Override
    public final long getAsLong() {
        return nanoTimeOn(scheduler);
    }

    @Override
    protected final @Nullable Runnable schedule(Runnable task, long delayNanos) {
        Disposable timer = scheduler.scheduleDirect(task, delayNanos, TimeUnit.NANOSECONDS);
        // A scheduler that is shut down does not throw; it returns this constant.
        return timer == Disposable.disposed() ? null : timer::dispose;
    }

    @Override
    protected final boolean hasBeforeRetry() {
        return options.beforeRetry != null;
    }

    @Override
    protected final Runnable beforeRetry(RetryEvent event, Runnable done, Consumer<Throwable> failed) {
        Disposable running = Completable.defer(
                        () -> Objects.requireNonNull(options.beforeRetry).apply(event))
                // Not the observer's error callback, which can report an error that follows disposal as undeliverable.
                .onErrorResumeNext(error -> {
                    failed.accept(error);
                    return Completable.never();
                })
                .subscribe(done::run);
        return running::dispose;
    }
}
