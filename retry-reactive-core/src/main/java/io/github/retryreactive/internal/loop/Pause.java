package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.log.Log;
import io.github.retryreactive.internal.pacer.Line;
import io.github.retryreactive.spi.Decision;
import org.jspecify.annotations.Nullable;

/** The time before an attempt: a backoff and then {@code beforeRetry}, or a wait for something else, such as the attempt's turn. */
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

    private enum Kind {
        BACKOFF,
        UNTIL_WOKEN,
        /** The move to the call's own scheduler after it has been woken. */
        WAKING
    }

    final Reply reply;
    final @Nullable T value;
    private final long nanos;
    private final Kind kind;

    /** Null if there is no hook to give it to: in an outage, every call waits in memory. */
    private final @Nullable RetryEvent event;

    private final Timer wait = new Timer() {
        @Override
        void onTime() {
            loop.runAsSubscriber(Pause.this::runHook);
        }

        @Override
        public void onRefused(Throwable error) {
            abort(error);
        }
    };

    private final @Nullable Recheck recheck;
    private volatile @Nullable Cancellable hook;

    /** A backoff. */
    Pause(RetryLoop<T> loop, Decision.Retry retry, Reply reply, @Nullable T value) {
        this(
                loop,
                retry.delayNanos(),
                Nanos.UNLIMITED,
                Kind.BACKOFF,
                loop.hasBeforeRetry() && !loop.call.awaitsRefresh() ? retry.event() : null,
                reply,
                value);
    }

    /** A wait that being woken cuts short. */
    Pause(RetryLoop<T> loop, Next.Wait wait, Reply reply, @Nullable T value) {
        this(loop, wait.nanos, wait.recheckNanos, Kind.UNTIL_WOKEN, null, reply, value);
    }

    private Pause(
            RetryLoop<T> loop,
            long nanos,
            long recheckNanos,
            Kind kind,
            @Nullable RetryEvent event,
            Reply reply,
            @Nullable T value) {
        super(loop);
        this.nanos = nanos;
        this.recheck = recheckNanos == Nanos.UNLIMITED ? null : new Recheck(recheckNanos);
        this.kind = kind;
        this.event = event;
        this.reply = reply;
        this.value = value;
    }

    @Override
    void begin() {
        if (loop.wasWoken() && mayBeWoken()) {
            wake();
            return;
        }
        if (nanos != Nanos.UNLIMITED) {
            wait.start(loop, nanos);
        }
        if (recheck != null && isOpen()) {
            recheck.set();
        }
    }

    /**
     * Ends a wait, or a backoff whose retry was called off. The call goes on from its own scheduler. On the waker's stack, each
     * call in a line would start inside the last.
     */
    void wake() {
        if (mayBeWoken() && close()) {
            cancelWork();
            loop.open(new Pause<>(loop, 0, Line.GRACE / 2, Kind.WAKING, null, reply, value));
        }
    }

    private boolean mayBeWoken() {
        return kind == Kind.UNTIL_WOKEN || (kind == Kind.BACKOFF && loop.call.isCalledOff());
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
                        loop.runAsSubscriber(this::end);
                    },
                    error -> loop.runAsSubscriber(() -> abort(error))));
        } catch (Throwable error) {
            if (running.isFinished()) {
                throw error; // Not the hook's: it has ended, and the subscriber threw.
            }
            abort(error);
        }
    }

    private void end() {
        if (close()) {
            if (recheck != null) {
                cancelTimers();
            }
            loop.resumeWithFlatStack(this);
        }
    }

    /** The wait never passes the total timeout, so only the hook needs a timer. */
    @Override
    void onDemand() {
        if (loop.requested() == 0) {
            return;
        }
        if (hook != null) {
            startTimeout();
        } else if (loop.call.hasTimeouts()) {
            // Sets no timer, but the total timeout counts from the first time this is asked.
            loop.call.timeouts().start(false);
        }
    }

    @Override
    void onTimeout() {
        cancelWork();
        release();
        loop.fail(loop.call.onHookTimeout());
    }

    @Override
    void onBroken(Throwable error) {
        cancelWork();
        release();
        super.onBroken(error);
    }

    @Override
    void cancelWork() {
        cancelTimers();
        Cancellable running = hook;
        if (running != null) {
            Log.guarded("A beforeRetry hook that was being cancelled", running::cancel);
        }
    }

    @Override
    void release() {
        loop.drop(value);
    }

    private void cancelTimers() {
        wait.cancel();
        if (recheck != null) {
            recheck.cancel();
        }
    }

    /** A second timer for a call in line, in case its first one or the call before it is stuck. The call can do without. */
    private final class Recheck extends Timer {
        private final long delay;

        /** Only the thread that sets the timer compares this, so it need not be volatile. */
        private @Nullable Thread setting;

        Recheck(long delay) {
            this.delay = delay;
        }

        void set() {
            setting = Thread.currentThread();
            start(loop, delay);
            setting = null;
        }

        @Override
        void onTime() {
            // On a scheduler that ignores delays, asking again would never end.
            if (setting != Thread.currentThread()) {
                loop.runAsSubscriber(Pause.this::end);
            }
        }

        @Override
        public void onRefused(Throwable error) {}
    }
}
