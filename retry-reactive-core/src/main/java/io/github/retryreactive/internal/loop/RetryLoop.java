package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.internal.loop.Pause.Reply;
import io.github.retryreactive.spi.AttemptScope;
import io.github.retryreactive.spi.CallFactory;
import io.github.retryreactive.spi.Decision;
import io.github.retryreactive.spi.FailureReader;
import io.github.retryreactive.spi.RetryCall;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs one subscription: attempt, pause, attempt, until the {@link RetryCall} says stop. An adapter supplies the
 * source, the subscriber and the scheduler; {@link #getAsLong()} is the scheduler's clock, in nanoseconds.
 *
 * <h2>How races are settled</h2>
 *
 * <p>At any time the loop waits on one <em>step</em>, an attempt or a pause. Values, errors, timers and cancellation
 * race to close that step with one compare-and-set. The winner owns the call, which needs no lock for that reason,
 * until it ends the call or opens the next step. Losers only clean up after themselves. So there is exactly one
 * terminal signal and one final event, and every value is delivered or discarded.
 *
 * <p>A cancellation that finds the step closed leaves a flag, and the owner looks at the flag after it has opened the
 * next step: one of the two always sees the other. Demand and the source's subscription meet in the same way.
 *
 * @param <T> the type of value
 */
public abstract class RetryLoop<T> implements LongSupplier {
    @SuppressWarnings("rawtypes") // A class literal cannot be generic.
    private static final AtomicLongFieldUpdater<RetryLoop> REQUESTED =
            AtomicLongFieldUpdater.newUpdater(RetryLoop.class, "requested");

    @SuppressWarnings("rawtypes")
    private static final AtomicReferenceFieldUpdater<RetryLoop, Step> STEP =
            AtomicReferenceFieldUpdater.newUpdater(RetryLoop.class, Step.class, "step");

    final RetryCall call;
    private volatile @Nullable Step<T> step;
    private volatile boolean cancelled;

    /** All that the subscriber has ever asked for. */
    private volatile long requested;

    private @Nullable Retrying<T> retrying;

    /**
     * Makes a loop for one subscription.
     *
     * @param backPressured false if the subscriber takes whatever comes, and never calls {@link #addDemand}
     */
    @SuppressWarnings("this-escape") // The call only keeps the clock; it reads it after start.
    protected RetryLoop(CallFactory calls, FailureReader reader, boolean backPressured) {
        call = calls.newCall(this, reader);
        if (!backPressured) {
            REQUESTED.lazySet(this, Long.MAX_VALUE);
        }
    }

    /** Returns a new attempt, not yet subscribed. */
    protected abstract Attempt<T, ?> newAttempt();

    /** Calls the subscriber's {@code onSubscribe}. */
    protected abstract void emitSubscription();

    /** Ends the subscription with a value, or with none. */
    protected abstract void emitResult(@Nullable T value);

    /** Ends the subscription with an error. */
    protected abstract void emitError(Throwable error);

    /** Hands a value that the subscriber will never get to the host's discard hook, if it has one. */
    protected void discard(T value) {}

    /**
     * Runs a task after a delay, without blocking.
     *
     * @return how to cancel it; or null if the scheduler holds nothing, having run the task already or dropped it
     */
    protected abstract @Nullable Runnable schedule(Runnable task, long delayNanos);

    /** Returns whether there is a {@link #beforeRetry} hook. */
    protected abstract boolean hasBeforeRetry();

    /** Starts the user's hook, which ends by calling {@code done} or {@code failed}, and returns how to cancel it. */
    protected abstract Runnable beforeRetry(RetryEvent event, Runnable done, Consumer<Throwable> failed);

    /** Returns the judge of values, or null if every value is a success. */
    protected abstract @Nullable ValueJudge<T> judge();

    /**
     * Signals {@code onSubscribe} and makes the first attempt.
     *
     * @param enclosing see {@link RetryCall#start}
     */
    public final void start(@Nullable AttemptScope enclosing) {
        Decision.Stop refusal = call.start(enclosing);
        if (refusal != null) {
            emitSubscription();
            fail(refusal);
            return;
        }
        Attempt<T, ?> first = newAttempt();
        // No fence is needed: nobody else can reach this loop before onSubscribe.
        STEP.lazySet(this, first);
        emitSubscription();
        first.begin();
    }

    /** Adds to the subscriber's demand, from any thread. The count must be positive. */
    public final void addDemand(long count) {
        long before;
        do {
            before = requested;
        } while (!REQUESTED.compareAndSet(this, before, before + count < 0 ? Long.MAX_VALUE : before + count));
        Step<T> current = step;
        if (current != null) {
            current.onDemand();
        }
    }

    /** Cancels the call, from any thread. */
    public final void cancelCall() {
        cancelled = true;
        Step<T> current = step;
        if (current != null && !noticeCancellation(current)) {
            // A source may hold resources until it is cancelled, even after its value.
            current.cancelWork();
        }
    }

    /** Returns whether the subscriber has cancelled. */
    public final boolean isCancelled() {
        return cancelled;
    }

    /** Describes the running attempt, for the source to see. */
    public final AttemptScope currentAttempt() {
        return call.currentAttempt();
    }

    /** Ends the call if it has been cancelled and the step can still be closed, and returns whether it did. */
    final boolean noticeCancellation(Step<T> current) {
        if (!cancelled || !current.abandon()) {
            return false;
        }
        current.cancelWork();
        current.release();
        call.onCancel();
        return true;
    }

    final long requested() {
        return requested;
    }

    final void drop(@Nullable T value) {
        ValueJudge<T> judge = judge();
        if (value != null && (judge == null || !judge.release(value))) {
            discard(value);
        }
    }

    // Only the call's owner runs the methods below.

    final void onValue(T value) {
        ValueJudge<T> judge = judge();
        Throwable failure;
        try {
            failure = judge == null ? null : judge.failureIn(value);
        } catch (Throwable error) {
            drop(value);
            fail(call.abort(error));
            return;
        }
        if (failure == null) {
            call.onSuccess();
            finish(value);
        } else {
            onFailedValue(failure, value);
        }
    }

    final void onEmpty() {
        ValueJudge<T> judge = judge();
        if (judge != null && judge.rejectsEmpty()) {
            onFailedValue(ValueJudge.UNWANTED, null);
        } else {
            onEnd();
        }
    }

    final void onEnd() {
        call.onSuccess();
        finish(null);
    }

    private void onFailedValue(Throwable failure, @Nullable T value) {
        Decision decision = call.onFailure(failure);
        if (!(decision instanceof Decision.Retry retry)) {
            stopOnValue((Decision.Stop) decision, value);
        } else if (failure == ValueJudge.UNWANTED) {
            pause(retry, Reply.KEPT, value);
        } else {
            drop(value);
            pause(retry, Reply.DISCARDED, null);
        }
    }

    final void follow(Decision decision) {
        if (decision instanceof Decision.Retry retry) {
            pause(retry, Reply.NONE, null);
        } else {
            fail((Decision.Stop) decision);
        }
    }

    private void pause(Decision.Retry retry, Reply reply, @Nullable T value) {
        Pause<T> pause = new Pause<>(this, retry.event(), reply, value);
        if (open(pause)) {
            pause.begin(retry.delayNanos());
        }
    }

    /**
     * A source that fails as it is subscribed to, on a scheduler that runs tasks inline, would deepen the stack with each
     * retry; so a nested resumption is left to the outer one. Only on the same thread: another must not wait for a source
     * that blocks.
     */
    final void resumeWithFlatStack(Pause<T> pause) {
        Retrying<T> state = retrying();
        Frame<T> outer = state.frame;
        if (outer != null && outer.thread == Thread.currentThread() && outer.running) {
            outer.next = pause;
            return;
        }
        Frame<T> frame = new Frame<>();
        state.frame = frame;
        try {
            for (Pause<T> next = pause; next != null; next = frame.next) {
                frame.next = null;
                next.resume();
            }
        } finally {
            frame.running = false;
        }
    }

    final void attemptAgain() {
        Attempt<T, ?> attempt = newAttempt();
        if (open(attempt)) {
            attempt.begin();
        }
    }

    private boolean open(Step<T> next) {
        step = next;
        return !noticeCancellation(next);
    }

    final void stopOnValue(Decision.Stop stop, @Nullable T value) {
        if (stop.reason() == StopReason.CALLBACK_FAILED) {
            drop(value);
            fail(stop);
        } else {
            finish(value);
        }
    }

    private void finish(@Nullable T value) {
        if (cancelled) {
            drop(value);
        } else {
            emitResult(value);
        }
    }

    final void fail(Decision.Stop stop) {
        if (!cancelled) {
            emitError(stop.error());
        }
    }

    /** The items that earlier attempts delivered. */
    final long delivered() {
        return retrying == null ? 0 : retrying.delivered;
    }

    final void addDelivered(long count) {
        retrying().delivered += count;
    }

    private Retrying<T> retrying() {
        if (retrying == null) {
            retrying = new Retrying<>();
        }
        return retrying;
    }

    /** What only a call that has failed needs. */
    private static final class Retrying<T> {
        long delivered;

        @Nullable
        Frame<T> frame;
    }

    /** A run of resumptions on one thread, which alone touches the fields that change. */
    private static final class Frame<T> {
        final Thread thread = Thread.currentThread();
        boolean running = true;

        @Nullable
        Pause<T> next;
    }
}
