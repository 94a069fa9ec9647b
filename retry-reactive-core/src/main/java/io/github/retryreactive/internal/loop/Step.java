package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.Nanos;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/** Something that a loop waits on: an attempt, two that race, or a pause. Whoever closes it owns the call. */
abstract class Step<T> {
    /** Any signal may close the step. */
    private static final int OPEN = 0;
    /** A stream has delivered an item, so only its idle timeout still applies. */
    private static final int FLOWING = 1;
    /** Closed by its own outcome. */
    private static final int CLOSED = 2;
    /** Closed from outside, while its work was still running. */
    private static final int ABANDONED = 3;

    @SuppressWarnings("rawtypes") // A class literal cannot be generic.
    private static final AtomicIntegerFieldUpdater<Step> PHASE =
            AtomicIntegerFieldUpdater.newUpdater(Step.class, "phase");

    final RetryLoop<T> loop;
    private volatile @Nullable Timeout timeout;
    private volatile int phase;

    Step(RetryLoop<T> loop) {
        this.loop = loop;
        if (loop.call.hasTimeouts()) {
            timeout = new Timeout(false);
        }
    }

    /** Starts the step's work. */
    abstract void begin();

    /** Reacts to more demand from the subscriber. */
    abstract void onDemand();

    /** Cancels the step's work. May be called more than once, and after the work has ended. */
    abstract void cancelWork();

    /** Gives up what the step holds. Called once, by whoever abandoned it. */
    void release() {}

    /**
     * Returns how much longer the step may run when its timer is up. A response that has begun lifts the idle timeout, and a
     * wait in the pacer's line is not timed.
     */
    long extraTime(boolean hadExtra) {
        return 0;
    }

    /** Ends a step whose timer ran out. The caller has abandoned it. */
    abstract void onTimeout();

    /** Ends the call because something that the step needs has failed. The caller has abandoned it. */
    void onBroken(Throwable error) {
        loop.fail(loop.call.abort(error));
    }

    /** Ends the call for its subscriber's cancellation, unless somebody else owns it and will notice. */
    void onCancel() {
        if (stopWork()) {
            loop.call.onCancel();
        }
    }

    /** Abandons the step and returns whether it could. A source may hold resources even after its value. */
    final boolean stopWork() {
        boolean abandoned = abandon();
        cancelWork();
        if (abandoned) {
            release();
        }
        return abandoned;
    }

    final boolean isOpen() {
        return phase == OPEN;
    }

    final boolean isAbandoned() {
        return phase == ABANDONED;
    }

    /** Takes the call for the step's own outcome. */
    final boolean close() {
        return moveTo(CLOSED, FLOWING);
    }

    /** Takes the call away from work that is still running. */
    final boolean abandon() {
        return moveTo(ABANDONED, FLOWING);
    }

    /** Gives the call back after a stream's first item. */
    final void flow() {
        phase = FLOWING;
    }

    private boolean moveTo(int end, int latest) {
        for (int seen = phase; seen <= latest; seen = phase) {
            if (PHASE.compareAndSet(this, seen, end)) {
                Timeout running = timeout;
                if (running != null) {
                    running.cancel();
                }
                return true;
            }
        }
        return false;
    }

    /** Starts the step's timeout, if it has one that has not started. */
    final void startTimeout() {
        Timeout limit = timeout;
        if (limit != null && isOpen() && limit.started.compareAndSet(false, true)) {
            long nanos = loop.call.timeouts().start(this instanceof Attempt);
            if (nanos != Nanos.UNLIMITED) {
                limit.start(loop, nanos);
            }
        }
    }

    /** Ends the call because something that this step needs has failed, unless the step is over anyway. */
    final void abort(Throwable error) {
        if (moveTo(ABANDONED, OPEN)) {
            onBroken(error);
        }
    }

    private final class Timeout extends Timer {
        final AtomicBoolean started;
        private final boolean isExtension;

        Timeout(boolean isExtension) {
            this.isExtension = isExtension;
            this.started = new AtomicBoolean(isExtension);
        }

        @Override
        void onTime() {
            long extra = extraTime(isExtension);
            if (extra == 0) {
                if (moveTo(ABANDONED, OPEN)) {
                    onTimeout();
                }
            } else if (extra != Nanos.UNLIMITED) {
                Timeout extension = new Timeout(true);
                timeout = extension;
                if (isOpen()) {
                    extension.start(loop, extra);
                }
            }
        }

        @Override
        public void onRefused(Throwable error) {
            abort(error);
        }
    }
}
