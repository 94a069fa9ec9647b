package io.github.retryreactive.internal.loop;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.internal.limit.HedgeTiming;
import io.github.retryreactive.internal.routing.Visit;
import io.github.retryreactive.spi.Decision;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Applies a policy's rules to one subscription. The loop says what happened, and is told what to do.
 *
 * <p>A call begins with {@link #next} and ends with exactly one of {@link #onSuccess}, {@link #onCancel} or a stop. Only
 * the call's current owner may use it, except where a method says that it is thread-safe.
 */
public interface Decider extends CallContext {

    /** How an attempt's scope gets to the calls inside it. */
    enum Reach {
        /** In Reactor's Context, which follows the whole chain. */
        CONTEXT,
        /** On the thread, so that it is lost at a thread hop. */
        THREAD,
        /** It may not get there at all, as under {@code retryWhen}. */
        NONE
    }

    /** What the rules need from whoever runs the call. */
    interface Host {
        /** Returns the time on the call's scheduler. */
        long nanoTime();

        /** Asks for {@link Decider#next} to be called again soon, because what the call waits for may have changed. Thread-safe. */
        default void wake() {}

        /** Returns true if the host can follow a {@link Next.Wait}. */
        default boolean canWait() {
            return true;
        }

        /** Tells the listeners something with the subscriber's thread-locals, if the application propagates them. */
        default void tellAsSubscriber(Runnable telling) {
            telling.run();
        }

        /** Returns what the user gave to {@code refreshOn}, if anything. */
        default @Nullable Refresh refresh() {
            return null;
        }

        /** Starts a run of that refresh unless it has begun. That is a task of its own, which the end of this call does not cancel or interrupt. */
        default void startRefresh(RefreshRun run, long delayNanos) {}

        default Reach reach() {
            return Reach.THREAD;
        }

        /** Returns false if another call, which this call's scope has not reached, cannot be inside this one. */
        default boolean mayEnclose(Host other) {
            return true;
        }

        /** Returns the outer attempt that is cancelling this call on this thread, if the host can tell. */
        default @Nullable Scope canceller() {
            return null;
        }

        /** Looks up a key in the subscriber's Context, if the host has one. */
        default @Nullable Object contextValue(Object key) {
            return null;
        }
    }

    /**
     * Says whether to make an attempt now, the first too.
     *
     * @param failureDiscarded whether the last failure was a response that can no longer be given to the caller
     */
    Next next(boolean failureDiscarded);

    /** Returns true if the retry that the call waits for will not be made, so that being woken ends its backoff. Thread-safe. */
    boolean isCalledOff();

    /** Returns true if the call has yet to take the result of a refresh, so that it is too early for {@code beforeRetry}. */
    boolean awaitsRefresh();

    /** Decides what follows an attempt that failed. */
    Decision onFailure(AttemptRecord attempt, Throwable error);

    /** Reports the first item of a stream's attempt. */
    void onFirstItem(AttemptRecord attempt);

    /** Reports that an attempt, and so the call, succeeded. */
    void onSuccess(AttemptRecord attempt);

    /** Reports an attempt that ended without an outcome: it was cancelled, or its scheduler failed. */
    void onAbandoned(AttemptRecord attempt);

    /** Reports that the subscriber cancelled. */
    void onCancel();

    /** Ends the call because a scheduler or a callback of the user's failed. */
    Decision.Stop abort(Throwable error);

    /** Passes on the error of a call that has stopped, in a way that lets a {@code retryWhen} above know about it. */
    void deliverError(Runnable delivery);

    /** Reports that a write was cancelled before its whole answer had come. Thread-safe. */
    void onWriteCut();

    /**
     * Reports that a write's body is yet to end. A timeout's cancellation may miss the body, or find it failing. Thread-safe.
     *
     * @param isAwaited tells the thread that asks whether a reader may still be waiting for more of it
     */
    void onBodyOpen(BooleanSupplier isAwaited);

    /** Reports that a write's body was read whole, has failed, or is no longer wanted. Thread-safe. */
    void onBodyEnd();

    /** Reports that a write's response failed after its attempt had ended. Thread-safe. */
    void onBodyFailed(Throwable error);

    /** Reports an error that a client has made of the response on which this call stopped. Thread-safe. */
    void onErrorMade(Throwable error, InnerStop stop);

    /** Reports that a successful response's body was cut or stalled, which is its target's fault. Thread-safe. */
    void onBodyBroken(Visit visit);

    /** Returns how long the attempt that has just been admitted may run before it is hedged, or {@link HedgeTiming#NEVER}. */
    long hedgeDelay();

    /** Returns the record for a second attempt beside a slow one, or null if none may start now. */
    @Nullable
    AttemptRecord hedge(AttemptRecord slow);

    /** Counts a failure and returns true if the call should wait for its other attempt; false if the failure is final. */
    boolean yieldToRival(AttemptRecord attempt, Throwable error);

    /** Tells an adaptive hedge how long an attempt has run. */
    void noteLatency(AttemptRecord attempt);

    /** Returns true if the loop may need a timer for {@link #timeouts}. Thread-safe. */
    boolean hasTimeouts();

    /** Returns the call's timeouts. Thread-safe. */
    Timeouts timeouts();

    /** Ends the call because its time ran out during {@code beforeRetry}. */
    Decision.Stop onHookTimeout();

    /** Returns the budget that the call earns for. Thread-safe. */
    @Nullable
    RetryBudget budget();

    /** Returns what an attempt of this call does itself, apart from the calls inside it. Thread-safe. */
    Effects ownEffects();

    /** Returns true if an attempt of this call is itself a write that is not safe to repeat. Thread-safe. */
    default boolean isWrite() {
        return ownEffects().has(Effects.Kind.WRITE);
    }

    /** Returns the longest wait that a server may ask for, in nanoseconds. Thread-safe. */
    long maxRetryAfter();
}
