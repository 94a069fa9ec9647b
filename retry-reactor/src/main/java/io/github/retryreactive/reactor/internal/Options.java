package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.Targets;
import io.github.retryreactive.internal.failure.ForeignHttp;
import io.github.retryreactive.internal.loop.OperatorSurface;
import io.github.retryreactive.internal.loop.Refresh;
import io.github.retryreactive.internal.loop.RefreshRun;
import io.github.retryreactive.internal.loop.Surface;
import io.github.retryreactive.spi.AttemptScope;
import io.github.retryreactive.spi.FailureReader;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/** What an operator needs beside its policy. Immutable. */
public final class Options {
    static {
        // An application may have this module on the module path, and Spring or Netty on the class path.
        Module own = Options.class.getModule();
        if (own.isNamed()) {
            own.addReads(own.getClassLoader().getUnnamedModule());
        }
    }

    /** Waits on {@code Schedulers.parallel()}, has no hook, and reads WebClient's errors if WebClient is present. */
    public static final Options DEFAULT = new Options(null, null, null, ForeignHttp.after(defaultReader())::read);

    private final @Nullable Scheduler scheduler;
    final @Nullable Function<? super RetryEvent, ? extends Publisher<?>> beforeRetry;
    public final @Nullable Refresh refresh;
    final Surface surface;

    private Options(
            @Nullable Scheduler scheduler,
            @Nullable Function<? super RetryEvent, ? extends Publisher<?>> beforeRetry,
            @Nullable Refresh refresh,
            Surface surface) {
        this.scheduler = scheduler;
        this.beforeRetry = beforeRetry;
        this.refresh = refresh;
        this.surface = surface;
    }

    private static FailureReader defaultReader() {
        try {
            Class.forName(
                    "org.springframework.web.reactive.function.client.WebClientException",
                    false,
                    Options.class.getClassLoader());
            return new WebClientErrors();
        } catch (ClassNotFoundException | LinkageError absent) {
            return FailureReader.NONE;
        }
    }

    /** Sets the scheduler. */
    public Options withScheduler(Scheduler value) {
        return new Options(Objects.requireNonNull(value, "scheduler"), beforeRetry, refresh, surface);
    }

    /** Adds a hook after those already there. */
    public Options withBeforeRetry(Function<? super RetryEvent, ? extends Publisher<?>> hook) {
        Objects.requireNonNull(hook, "beforeRetry");
        Function<? super RetryEvent, ? extends Publisher<?>> earlier = beforeRetry;
        Function<RetryEvent, Publisher<?>> all = event -> earlier == null
                ? hook.apply(event)
                : Flux.from(earlier.apply(event)).thenMany(Flux.defer(() -> Flux.from(hook.apply(event))));
        return new Options(scheduler, all, refresh, surface);
    }

    /** Sets the refresh. */
    public Options withRefresh(RetryRule rule, Publisher<?> work) {
        return new Options(
                scheduler, beforeRetry, new Refresh(rule, work, DEFAULT.surface, run -> start(work, run)), surface);
    }

    private static void start(Publisher<?> work, RefreshRun run) {
        Flux.from(work).subscribe(null, run::onEnd, () -> run.onEnd(null), Context.of(AttemptScope.class, run));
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

    /** Returns the scheduler for a subscription that starts now; tests replace the default at any time. */
    public Scheduler scheduler() {
        return scheduler != null ? scheduler : Schedulers.parallel();
    }
}
