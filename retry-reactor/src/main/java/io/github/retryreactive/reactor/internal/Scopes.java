package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.CallerScope;
import io.github.retryreactive.internal.loop.Scope;
import io.github.retryreactive.spi.AttemptScope;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Scheduler;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Carries a scope in Reactor's Context. */
public final class Scopes {
    private Scopes() {}

    /** Returns the innermost scope that a context belongs to. */
    public static @Nullable Scope in(ContextView context) {
        return Scope.of(context.getOrDefault(AttemptScope.class, null));
    }

    /** Returns the attempt that a loop's own source is subscribed to for. */
    public static AttemptRecord attemptIn(ContextView context) {
        return (AttemptRecord) Objects.requireNonNull(in(context));
    }

    /**
     * Adds the scope for work that a caller has asked for.
     *
     * @param timeLimit nanoseconds from now, or {@code Nanos.UNLIMITED}
     */
    public static Context open(Context context, Scheduler clock, long timeLimit, boolean isRetry) {
        return context.put(
                AttemptScope.class,
                new CallerScope(in(context), () -> clock.now(TimeUnit.NANOSECONDS), timeLimit, isRetry));
    }
}
