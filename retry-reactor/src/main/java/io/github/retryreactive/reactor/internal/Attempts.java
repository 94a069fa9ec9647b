package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.spi.AttemptScope;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Scheduler;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Carries an attempt's record in Reactor's Context. */
public final class Attempts {
    private Attempts() {}

    /** Returns the record of the innermost attempt that a context belongs to. */
    public static @Nullable AttemptRecord in(ContextView context) {
        return AttemptRecord.of(context.getOrDefault(AttemptScope.class, null));
    }

    /**
     * Adds the record for work that a caller has asked for.
     *
     * @param timeLimit nanoseconds from now, or {@code Nanos.UNLIMITED}
     */
    public static Context open(Context context, Scheduler clock, long timeLimit, boolean isRetry) {
        return context.put(
                AttemptScope.class,
                new AttemptRecord(in(context), () -> clock.now(TimeUnit.NANOSECONDS), timeLimit, isRetry));
    }
}
