package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.internal.failure.UnwantedValue;
import io.github.retryreactive.internal.limit.HedgeTiming;
import io.github.retryreactive.internal.loop.Pause.Reply;
import io.github.retryreactive.spi.Decision;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs one subscription: attempt, pause, attempt, until the {@link Decider} says stop. An adapter supplies the source,
 * the subscriber and the scheduler.
 *
 * <h2>How races are settled</h2>
 *
 * <p>At any time the loop waits on one <em>step</em>: an attempt, a {@link Race} of two, or a pause. Values, errors,
 * timers and cancellation race to close that step with one compare-and-set. The winner owns the call, which needs no
 * lock for that reason, until it ends the call or opens the next step. Losers only clean up after themselves. So there
 * is exactly one terminal signal and one final event, and every value is delivered or discarded.
 *
 * <p>A cancellation that finds the step closed leaves a flag, and the owner looks at the flag after it has opened the
 * next step: one of the two always sees the other. A pacer's wake-up meets a pause in the same way, and so do demand and
 * the source's subscription.
 *
 * @param <T> the type of value
 */
public abstract class RetryLoop<T> implements Decider.Host, Timer.Clock {
    @SuppressWarnings("rawtypes") // A class literal cannot be generic.
    private static final AtomicLongFieldUpdater<RetryLoop> REQUESTED =
            AtomicLongFieldUpdater.newUpdater(RetryLoop.class, "requested");

    @SuppressWarnings("rawtypes")
    private static final AtomicReferenceFieldUpdater<RetryLoop, Step> STEP =
            AtomicReferenceFieldUpdater.newUpdater(RetryLoop.class, Step.class, "step");

    final Decider call;

    private Runnable threadLocals = ThreadLocals.RUN_TASK;

    private volatile @Nullable Step<T> step;
    private volatile boolean cancelled;
    private volatile boolean woken;

    /** All that the subscriber has ever asked for. */
    private volatile long requested;

    private @Nullable Retrying<T> retrying;

    /**
     * Makes a loop for one subscription.
     *
     * @param outer the work that this call is made for, if any
     * @param backPressured false if the subscriber takes whatever comes, and never calls {@link #addDemand}
     */
    @SuppressWarnings("this-escape") // The call only keeps its host; it uses it after start.
    protected RetryLoop(DeciderFactory deciders, Surface surface, @Nullable Scope outer, boolean backPressured) {
        call = deciders.newDecider(this, surface, outer);
        if (!backPressured) {
            REQUESTED.lazySet(this, Long.MAX_VALUE);
        }
    }

    /** Returns a new attempt, not yet subscribed. */
    protected abstract Attempt<T, ?> newAttempt(AttemptRecord record);

    /** Calls the subscriber's {@code onSubscribe}. */
    protected abstract void emitSubscription();

    /** Ends the subscription with a value, or with none. */
    protected abstract void emitResult(@Nullable T value);

    /** Ends the subscription with an error. */
    protected abstract void emitError(Throwable error);

    /** Hands a value that the subscriber will never get to the host's discard hook, if it has one. */
    protected void discard(T value) {}

    /** Applies the hook that the application has set for tasks given to the host's schedulers, if it has one. */
    protected Runnable onSchedule(Runnable task) {
        return task;
    }

    /** Returns whether there is a {@link #beforeRetry} hook. */
    protected abstract boolean hasBeforeRetry();

    /** Starts the user's hook, which ends by calling {@code done} or {@code failed}, and returns how to cancel it. */
    protected abstract Runnable beforeRetry(RetryEvent event, Runnable done, Consumer<Throwable> failed);

    /** Returns the judge of values. */
    protected ValueJudge<T> judge() {
        return ValueJudge.none();
    }

    /** Signals {@code onSubscribe}, and makes the first attempt as soon as the policy allows. */
    public final void start() {
        threadLocals = onSchedule(threadLocals);
        if (threadLocals == ThreadLocals.RUN_TASK) {
            startCall();
        } else {
            ThreadLocals.having(threadLocals, this::startCall);
        }
    }

    private void startCall() {
        Next next = call.next(false);
        if (next instanceof AttemptRecord record) {
            Step<T> first = stepFor(record);
            // No fence is needed: nobody else can reach this loop before onSubscribe.
            STEP.lazySet(this, first);
            announce();
            first.begin();
        } else {
            try {
                announce();
            } finally {
                follow(next, Reply.NONE, null);
            }
        }
    }

    /** A subscriber that throws counts as cancelled, or it would keep its slot or its place in a pacer's line. */
    private void announce() {
        try {
            emitSubscription();
        } catch (Throwable error) {
            cancelCall();
            throw error;
        }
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
        if (current != null) {
            current.onCancel();
        }
    }

    /** Returns whether the subscriber has cancelled. */
    public final boolean isCancelled() {
        return cancelled;
    }

    @Override
    public final void wake() {
        woken = true;
        if (step instanceof Pause<T> pause) {
            pause.wake();
        }
    }

    @Override
    public final void startRefresh(RefreshRun run, long delayNanos) {
        run.startOn(this, delayNanos);
    }

    @Override
    public final void tellAsSubscriber(Runnable telling) {
        if (!ThreadLocals.areInForce(threadLocals)) {
            retrying().displaced = onSchedule(ThreadLocals.RUN_TASK);
            runAsSubscriber(telling);
            return;
        }
        if (retrying != null) {
            retrying.displaced = null;
        }
        telling.run();
    }

    /** Runs a task with the subscriber's thread-locals. Thread-safe. */
    final void runAsSubscriber(Runnable task) {
        ThreadLocals.run(threadLocals, task);
    }

    final boolean wasWoken() {
        return woken;
    }

    final long requested() {
        return requested;
    }

    final void drop(@Nullable T value) {
        if (value != null && !judge().release(value)) {
            discard(value);
        }
    }

    // Only the call's owner runs the methods below.

    /** Takes the end of an attempt: a success if there is no failure. A failure may be what its value stands for. */
    final void onOutcome(Attempt<T, ?> attempt, @Nullable T value, @Nullable Throwable failure) {
        if (failure == null) {
            call.onSuccess(attempt.record);
            finish(value);
        } else {
            onFailure(attempt, value, failure);
        }
    }

    private void onFailure(Attempt<T, ?> attempt, @Nullable T value, Throwable failure) {
        if (attempt.delivered() > 0) {
            retrying().delivered += attempt.delivered();
        }
        boolean isReply = value != null || failure instanceof UnwantedValue;
        Decision decision = call.onFailure(attempt.record, failure);
        if (!(decision instanceof Decision.Retry retry)) {
            stop((Decision.Stop) decision, isReply ? Reply.KEPT : Reply.NONE, value);
        } else if (failure instanceof UnwantedValue || (value != null && judge().keeps(value))) {
            open(new Pause<>(this, retry, Reply.KEPT, value));
        } else {
            drop(value);
            open(new Pause<>(this, retry, isReply ? Reply.DISCARDED : Reply.NONE, null));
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
                resume(next);
            }
        } finally {
            frame.running = false;
        }
    }

    private void resume(Pause<T> pause) {
        if (cancelled) {
            drop(pause.value);
            call.onCancel();
            return;
        }
        if (woken) {
            woken = false;
        }
        follow(call.next(pause.reply == Reply.DISCARDED), pause.reply, pause.value);
    }

    private void follow(Next next, Reply reply, @Nullable T value) {
        if (next instanceof AttemptRecord record) {
            drop(value);
            open(stepFor(record));
        } else if (next instanceof Next.Wait wait) {
            Pause<T> pause = new Pause<>(this, wait, reply, value);
            pause.onDemand();
            open(pause);
        } else if (next instanceof Next.Retry retry) {
            open(new Pause<>(this, retry.decision, reply, value));
        } else {
            stop(((Next.Stop) next).decision, reply, value);
        }
    }

    private Step<T> stepFor(AttemptRecord record) {
        Attempt<T, ?> attempt = newAttempt(record);
        long delay = call.hedgeDelay();
        return delay == HedgeTiming.NEVER ? attempt : new Race<>(attempt, delay);
    }

    final void open(Step<T> next) {
        step = next;
        if (cancelled) {
            next.onCancel();
        } else {
            next.begin();
        }
    }

    private void stop(Decision.Stop stop, Reply reply, @Nullable T value) {
        if (reply != Reply.KEPT || stop.reason() == StopReason.CALLBACK_FAILED) {
            drop(value);
            fail(stop);
            return;
        }
        T result = value == null ? null : judge().stoppedOn(value, stop);
        call.deliverError(() -> finish(result));
    }

    private void finish(@Nullable T value) {
        if (cancelled) {
            drop(value);
        } else if (retrying == null) {
            emitResult(value);
        } else {
            asBeforeLastEvent(() -> emitResult(value));
        }
    }

    final void fail(Decision.Stop stop) {
        if (!cancelled) {
            call.deliverError(() -> asBeforeLastEvent(() -> emitError(stop.error())));
        }
    }

    /** A hook may clear the thread-locals when it has run the listeners, and the subscriber still needs them. */
    private void asBeforeLastEvent(Runnable signal) {
        Runnable displaced = retrying == null ? null : retrying.displaced;
        ThreadLocals.run(displaced == null ? ThreadLocals.RUN_TASK : displaced, signal);
    }

    /** The items that earlier attempts delivered. */
    final long delivered() {
        return retrying == null ? 0 : retrying.delivered;
    }

    private Retrying<T> retrying() {
        if (retrying == null) {
            retrying = new Retrying<>();
        }
        return retrying;
    }

    /** What a call that succeeds at once does not need. */
    private static final class Retrying<T> {
        long delivered;

        /** The thread-locals that the last event found on its thread, if they were not the subscriber's. */
        @Nullable
        Runnable displaced;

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
