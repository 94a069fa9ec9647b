package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.internal.loop.Refresh;
import io.github.retryreactive.internal.loop.RetryLoop;
import io.github.retryreactive.internal.loop.Scope;
import io.github.retryreactive.internal.loop.ThreadScope;
import io.github.retryreactive.internal.loop.Timer;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.disposables.CompositeDisposable;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.observers.LambdaConsumerIntrospection;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.Schedulers;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Joins the core's loop to an RxJava scheduler. */
abstract class RxLoop<T> extends RetryLoop<T> {
    private static final Class<?> ON_EXECUTOR = Schedulers.from(Runnable::run).getClass();

    private final Options options;
    private final Scheduler scheduler;

    final @Nullable Object[] slot;
    final @Nullable Scope outer;

    RxLoop(DeciderFactory deciders, Options options, boolean backPressured) {
        this(deciders, options, backPressured, ThreadScope.slot());
    }

    private RxLoop(DeciderFactory deciders, Options options, boolean backPressured, @Nullable Object[] slot) {
        super(deciders, options.surface, ThreadScope.in(slot), backPressured);
        this.slot = slot;
        this.outer = ThreadScope.in(slot);
        this.options = options;
        this.scheduler = options.scheduler();
    }

    /** Runs what belongs to the layer above, such as the subscriber, outside this loop's attempts. */
    final void outside(Runnable work) {
        ThreadScope.within(outer, work);
    }

    /** A cancellation comes up through a thread hop on the canceller's own thread, as a subscription does not. */
    @Override
    public final @Nullable Scope canceller() {
        return ThreadScope.current();
    }

    abstract Object subscriber();

    /** A call whose subscriber is a pair of callbacks is the last of its chain. */
    @Override
    public final boolean mayEnclose(Decider.Host other) {
        return !(other instanceof RxLoop<?> loop && loop.subscriber() instanceof LambdaConsumerIntrospection);
    }

    /** A real scheduler's {@code now} is the wall clock, which jumps and which Reactor's calls do not share. */
    @Override
    public final long nanoTime() {
        return scheduler instanceof TestScheduler ? scheduler.now(TimeUnit.NANOSECONDS) : System.nanoTime();
    }

    @Override
    public final @Nullable Runnable schedule(Timer task, long delayNanos) {
        Disposable timer = delayNanos > 0 && isOnPlainExecutor()
                ? scheduleOnPlainExecutor(task, delayNanos)
                : scheduler.scheduleDirect(task, delayNanos, TimeUnit.NANOSECONDS);
        // A scheduler that is shut down does not throw; it returns this constant.
        return timer == Disposable.disposed() ? null : timer::dispose;
    }

    /** Only the handle of a delayed task tells: for an executor that has no timer, it is the task that is relayed. */
    private boolean isOnPlainExecutor() {
        if (scheduler.getClass() != ON_EXECUTOR) {
            return false;
        }
        Disposable probe = scheduler.scheduleDirect(() -> {}, 1, TimeUnit.SECONDS);
        probe.dispose();
        return probe instanceof Runnable;
    }

    /**
     * RxJava waits on {@code single()} for a plain executor, and tells nobody if the executor then rejects the task. So
     * this takes the same two steps itself.
     */
    private Disposable scheduleOnPlainExecutor(Timer task, long delayNanos) {
        Runnable handOver = () -> {
            if (scheduler.scheduleDirect(task) == Disposable.disposed()) {
                task.onRefused(new RejectedExecutionException("The scheduler's executor rejected the task"));
            }
        };
        return Schedulers.single().scheduleDirect(handOver, delayNanos, TimeUnit.NANOSECONDS);
    }

    @Override
    protected final Runnable onSchedule(Runnable task) {
        return RxJavaPlugins.onSchedule(task);
    }

    @Override
    public final @Nullable Refresh refresh() {
        return options.refresh;
    }

    @Override
    protected final boolean hasBeforeRetry() {
        return options.beforeRetry != null;
    }

    @Override
    protected final Runnable beforeRetry(RetryEvent event, Runnable done, Consumer<Throwable> failed) {
        CompositeDisposable running = new CompositeDisposable();
        Completable work = Completable.defer(
                        () -> Objects.requireNonNull(options.beforeRetry).apply(event))
                // Not the observer's error callback, which can report an error that follows disposal as undeliverable.
                .onErrorResumeNext(error -> {
                    failed.accept(error);
                    return Completable.never();
                });
        outside(() -> running.add(work.subscribe(done::run)));
        return running::dispose;
    }
}
