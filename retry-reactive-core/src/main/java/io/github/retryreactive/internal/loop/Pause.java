package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.spi.Decision;
import org.jspecify.annotations.Nullable;

/** The time between two attempts: the wait, then {@code beforeRetry}. */
final class Pause<T> extends Step<T> {
    /** What became of the value, if any, that the failed attempt ended with. */
    enum Reply {
        /** The attempt ended in an error. */
        NONE,
        /** It is kept, and is the call's outcome if the retry is refused. A null value stands for an empty reply. */
        KEPT,
        /** It is gone. */
        DISCARDED
    }

    /** Null if there is no hook to give it to: in an outage, every call waits in memory. */
    private final @Nullable RetryEvent event;

    private final Reply reply;
    private final @Nullable T value;
    private final Timer wait = new Timer(this) {
        @Override
        void onTime() {
            runHook();
        }
    };
    private volatile @Nullable Cancellable hook;

    Pause(RetryLoop<T> loop, RetryEvent event, Reply reply, @Nullable T value) {
        super(loop);
        this.event = loop.hasBeforeRetry() ? event : null;
        this.reply = reply;
        this.value = value;
    }

    void begin(long delayNanos) {
        wait.start(delayNanos);
    }

    private void runHook() {
        if (event == null) {
            end();
            return;
        }
        Cancellable running = new Cancellable();
        hook = running;
        onDemand();
        if (!isOpen()) {
            return;
        }
        try {
            running.cancelWith(loop.beforeRetry(
                    event,
                    () -> {
                        running.finish();
                        end();
                    },
                    this::abort));
        } catch (Throwable error) {
            if (running.isFinished()) {
                throw error; // Not the hook's: it has ended, and the subscriber threw.
            }
            abort(error);
        }
    }

    private void end() {
        if (close()) {
            loop.resumeWithFlatStack(this);
        }
    }

    /** Starts the next attempt, or ends the call if that is refused. The caller has closed this pause. */
    void resume() {
        if (loop.isCancelled()) {
            release();
            loop.call.onCancel();
            return;
        }
        Decision.Stop stop = loop.call.resume(reply == Reply.DISCARDED);
        if (stop == null) {
            release();
            loop.attemptAgain();
        } else if (reply == Reply.KEPT) {
            loop.stopOnValue(stop, value);
        } else {
            loop.fail(stop);
        }
    }

    /** The wait never reaches the total timeout, so only the hook needs a timer. */
    @Override
    void onDemand() {
        if (loop.requested() == 0) {
            return;
        }
        if (hook != null) {
            startTimeout();
        } else if (loop.call.hasTimeouts()) {
            // Sets no timer, but the total timeout counts from the first time this is asked.
            loop.call.startTimeout();
        }
    }

    @Override
    void cancelWork() {
        wait.cancel();
        Cancellable running = hook;
        if (running != null) {
            running.cancel();
        }
    }

    @Override
    void release() {
        loop.drop(value);
    }
}
