package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.internal.loop.RetryLoop;
import io.github.retryreactive.spi.AttemptScope;
import org.jspecify.annotations.Nullable;

/**
 * Shows an HTTP client's loop the transformer's attempt that is subscribing to it. RxJava has no Context, so the attempt
 * is kept on the thread for as long as its {@code subscribe} runs.
 */
public final class EnclosingAttempt {
    private static final ThreadLocal<@Nullable RetryLoop<?>> SUBSCRIBING = new ThreadLocal<>();

    /** Spares the thread-local to a process in which nobody would read it. */
    private static volatile boolean wanted;

    private EnclosingAttempt() {}

    /** Starts keeping track, for good. */
    public static void track() {
        wanted = true;
    }

    static boolean isTracked() {
        return wanted;
    }

    static void within(RetryLoop<?> loop, Runnable subscribe) {
        if (!wanted) {
            subscribe.run();
            return;
        }
        RetryLoop<?> outer = swap(loop);
        try {
            subscribe.run();
        } finally {
            SUBSCRIBING.set(outer);
        }
    }

    /** Only the first call inside an attempt gets it. */
    static @Nullable AttemptScope take() {
        RetryLoop<?> loop = swap(null);
        return loop == null ? null : loop.currentAttempt();
    }

    private static @Nullable RetryLoop<?> swap(@Nullable RetryLoop<?> loop) {
        RetryLoop<?> before = SUBSCRIBING.get();
        SUBSCRIBING.set(loop);
        return before;
    }
}
