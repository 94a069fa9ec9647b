package io.github.retryreactive.internal;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Holds the way to cancel some work, which may be cancelled, or finish, before that way is known. Thread-safe. */
@SuppressWarnings("UnnecessaryLambda") // The two constants are told apart by identity.
class Cancellable {
    private static final Runnable CANCELLED = () -> {};
    private static final Runnable FINISHED = () -> {};

    private final AtomicReference<@Nullable Runnable> canceller = new AtomicReference<>();

    final void cancelWith(Runnable action) {
        if (!canceller.compareAndSet(null, action) && canceller.get() == CANCELLED) {
            action.run();
        }
    }

    final void cancel() {
        Runnable action = canceller.getAndUpdate(held -> held == FINISHED ? FINISHED : CANCELLED);
        if (action != null) {
            action.run();
        }
    }

    /** From here on nothing is cancelled: schedulers interrupt a running task, and it may be running the next attempt. */
    final void finish() {
        canceller.set(FINISHED);
    }

    final boolean isFinished() {
        return canceller.get() == FINISHED;
    }
}
