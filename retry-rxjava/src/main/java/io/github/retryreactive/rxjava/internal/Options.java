package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.Targets;
import io.github.retryreactive.internal.failure.ForeignHttp;
import io.github.retryreactive.internal.loop.OperatorSurface;
import io.github.retryreactive.internal.loop.Refresh;
import io.github.retryreactive.internal.loop.RefreshRun;
import io.github.retryreactive.internal.loop.Surface;
import io.github.retryreactive.spi.FailureReader;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.CompletableSource;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.functions.Function;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;

/** What an operator needs beside its policy. Immutable. */
public final class Options {
    static {
        ClassPath.makeReadable();
    }

    /** Waits on {@code Schedulers.computation()}, has no hook, and reads Retrofit's errors if Retrofit is present. */
    public static final Options DEFAULT = new Options(null, null, null, ForeignHttp.after(defaultReader())::read);

    private final @Nullable Scheduler scheduler;
    final @Nullable Function<? super RetryEvent, ? extends CompletableSource> beforeRetry;
    final @Nullable Refresh refresh;
    final Surface surface;

    private Options(
            @Nullable Scheduler scheduler,
            @Nullable Function<? super RetryEvent, ? extends CompletableSource> beforeRetry,
            @Nullable Refresh refresh,
            Surface surface) {
        this.scheduler = scheduler;
        this.beforeRetry = beforeRetry;
        this.refresh = refresh;
        this.surface = surface;
    }

    private static FailureReader defaultReader() {
        try {
            Class.forName("retrofit2.HttpException", false, Options.class.getClassLoader());
            return new RetrofitErrors();
        } catch (ClassNotFoundException | LinkageError absent) {
            return FailureReader.NONE;
        }
    }

    /** Sets the scheduler. */
    public Options withScheduler(Scheduler value) {
        return new Options(Objects.requireNonNull(value, "scheduler"), beforeRetry, refresh, surface);
    }

    /** Adds a hook after those already there. */
    public Options withBeforeRetry(Function<? super RetryEvent, ? extends CompletableSource> hook) {
        Objects.requireNonNull(hook, "beforeRetry");
        Function<? super RetryEvent, ? extends CompletableSource> earlier = beforeRetry;
        Function<RetryEvent, CompletableSource> all = event -> earlier == null
                ? hook.apply(event)
                : Completable.wrap(earlier.apply(event)).andThen(Completable.defer(() -> hook.apply(event)));
        return new Options(scheduler, all, refresh, surface);
    }

    /** Sets the refresh. */
    @SuppressWarnings("overloads") // Nobody writes either type as a lambda.
    public Options withRefresh(RetryRule rule, Publisher<?> work) {
        return withRefresh(rule, work, Completable.fromPublisher(Objects.requireNonNull(work, "refresh")));
    }

    /** Sets the refresh. */
    @SuppressWarnings("overloads") // Nobody writes either type as a lambda.
    public Options withRefresh(RetryRule rule, CompletableSource work) {
        return withRefresh(rule, work, Completable.wrap(Objects.requireNonNull(work, "refresh")));
    }

    private Options withRefresh(RetryRule rule, Object given, Completable work) {
        return new Options(
                scheduler, beforeRetry, new Refresh(rule, given, DEFAULT.surface, run -> start(work, run)), surface);
    }

    private static void start(Completable work, RefreshRun run) {
        work.doOnEvent(run::onEnd).onErrorComplete().subscribe();
    }

    /** Sets what each attempt costs. */
    public Options withCost(long cost) {
        return new Options(scheduler, beforeRetry, refresh, OperatorSurface.withCost(DEFAULT.surface, cost));
    }

    /** Sets where the attempts go. */
    public Options withTargets(Targets<?> targets) {
        return new Options(scheduler, beforeRetry, refresh, OperatorSurface.withTargets(surface, targets));
    }

    public boolean hasCost() {
        return surface.cost().isPresent();
    }

    /** For one request of an HTTP client, which sees more than an operator does. */
    public Options forRequest(Surface request) {
        return new Options(scheduler, beforeRetry, refresh, request);
    }

    /** Returns whether the user chose the scheduler. */
    public boolean hasOwnScheduler() {
        return scheduler != null;
    }

    /** Returns the scheduler for a subscription that starts now; tests replace the default at any time. */
    public Scheduler scheduler() {
        return scheduler != null ? scheduler : Schedulers.computation();
    }
}
