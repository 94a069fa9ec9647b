package io.github.retryreactive.internal.loop;

import io.github.retryreactive.spi.RetryCall;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/** Something that a loop waits on: an attempt, or the pause between two. Whoever closes it owns the call. */
abstract class Step<T> {
    /** Any signal may close the step. */
    private static final int OPEN = 0;

    /** A stream has delivered an item, so a timeout no longer may. */
    private static final int FLOWING = 1;

    /** Closed by its own outcome. */
    private static final int CLOSED = 2;

    /** Closed from outside, while its work was still running. */
    private static final int ABANDONED = 3;

    @SuppressWarnings("rawtypes") // A class literal cannot be generic.
    private static final AtomicIntegerFieldUpdater<Step> PHASE =
            AtomicIntegerFieldUpdater.newUpdater(Step.class, "phase");

    final RetryLoop<T> loop;
    private final @Nullable Timeout timeout;
    private volatile int phase;

    Step(RetryLoop<T> loop) {
        this.loop = loop;
        this.timeout = loop.call.hasTimeouts() ? new Timeout() : null;
    }

    /** Reacts to more demand from the subscriber. */
    abstract void onDemand();

    /** Cancels the step's work. May be called more than once, and after the work has ended. */
    abstract void cancelWork();

    /** Gives up what the step holds. Called once, by whoever abandoned it. */
    void release() {}

    final boolean isOpen() {
        return phase == OPEN;
    }

    final boolean isAbandoned() {
        return phase == ABANDONED;
    }

    /** Takes the call for the step's own outcome. */
    final boolean close() {
        return moveTo(CLOSED);
    }

    /** Takes the call for a cancellation. */
    final boolean abandon() {
        return moveTo(ABANDONED);
    }

    /** Gives the call back after a stream's first item. */
    final void flow() {
        phase = FLOWING;
    }

    private boolean moveTo(int end) {
        for (int seen = phase; seen <= FLOWING; seen = phase) {
            if (PHASE.compareAndSet(this, seen, end)) {
                if (timeout != null) {
                    timeout.cancel();
                }
                return true;
            }
        }
        return false;
    }

    /** Starts the step's timeout, if it has one that has not started. */
    final void startTimeout() {
        if (timeout != null && isOpen() && timeout.started.compareAndSet(false, true)) {
            long nanos = loop.call.startTimeout();
            if (nanos != RetryCall.NO_TIMEOUT) {
                timeout.start(nanos);
            }
        }
    }

    /** Ends the call because something that this step needs has failed, unless the step is over anyway. */
    final void abort(Throwable error) {
        if (interrupt()) {
            loop.fail(loop.call.abort(error));
        }
    }

    private boolean interrupt() {
        if (!PHASE.compareAndSet(this, OPEN, ABANDONED)) {
            return false;
        }
        if (timeout != null) {
            timeout.cancel();
        }
        cancelWork();
        release();
        return true;
    }

    private final class Timeout extends Timer {
        final AtomicBoolean started = new AtomicBoolean();

        Timeout() {
            super(Step.this);
        }

        @Override
        void onTime() {
            if (interrupt()) {
                loop.follow(loop.call.onTimeout());
            }
        }
    }
}
