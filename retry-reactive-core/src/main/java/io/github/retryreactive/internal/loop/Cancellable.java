package io.github.retryreactive.internal.loop;

import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/** Holds the way to cancel some work, which may be cancelled, or finish, before that way is known. Thread-safe. */
@SuppressWarnings("UnnecessaryLambda") // The two constants are told apart by identity.
class Cancellable {
    private static final Runnable CANCELLED = () -> {};
    private static final Runnable FINISHED = () -> {};
    private static final AtomicReferenceFieldUpdater<Cancellable, Runnable> CANCELLER =
            AtomicReferenceFieldUpdater.newUpdater(Cancellable.class, Runnable.class, "canceller");

    private volatile @Nullable Runnable canceller;

    final void cancelWith(Runnable action) {
        if (!isFinished() && !CANCELLER.compareAndSet(this, null, action) && canceller == CANCELLED) {
            action.run();
        }
    }

    final void cancel() {
        Runnable action = CANCELLER.getAndUpdate(this, held -> held == FINISHED ? FINISHED : CANCELLED);
        if (action != null) {
            action.run();
        }
    }

    /** From here on nothing is cancelled: schedulers interrupt a running task, and it may be running the next attempt. */
    final void finish() {
        canceller = FINISHED;
    }

    final boolean isFinished() {
        return canceller == FINISHED;
    }
}
