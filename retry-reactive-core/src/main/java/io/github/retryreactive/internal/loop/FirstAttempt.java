package io.github.retryreactive.internal.loop;

import io.github.retryreactive.spi.CallFactory;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The first attempt at a single value, standing in for a {@link RetryLoop} that does not exist yet. Nearly all calls
 * succeed at once and most of their cost is allocation, so this one object is all that they make.
 *
 * <p>It holds no rule. As in the loop, signals race to end the attempt and the winner owns the call. A failure hands the
 * call to a real loop, and from then on the subscriber's demand and cancellation are passed to that.
 *
 * @param <H> the host's handle on a subscription
 */
@SuppressWarnings("rawtypes") // A class literal cannot be generic.
public abstract class FirstAttempt<H> implements LongSupplier {
    private static final AtomicIntegerFieldUpdater<FirstAttempt> ENDED =
            AtomicIntegerFieldUpdater.newUpdater(FirstAttempt.class, "ended");
    private static final AtomicReferenceFieldUpdater<FirstAttempt, Object> TARGET =
            AtomicReferenceFieldUpdater.newUpdater(FirstAttempt.class, Object.class, "target");
    private static final AtomicReferenceFieldUpdater<FirstAttempt, RetryLoop> LOOP =
            AtomicReferenceFieldUpdater.newUpdater(FirstAttempt.class, RetryLoop.class, "loop");
    private static final Object CANCELLED = new Object();

    private long startedAt;
    private volatile int ended;

    /** Where demand and cancellation go: nowhere yet, the source's subscription, the loop, or {@link #CANCELLED}. */
    private volatile @Nullable Object target;

    private volatile @Nullable RetryLoop<?> loop;

    /** For adapters. */
    protected FirstAttempt() {}

    /** Returns whether a call can begin with this stand-in. */
    public static boolean suits(CallFactory calls, @Nullable ValueJudge<?> judge) {
        return judge == null && calls instanceof DeferrableCalls deferrable && deferrable.canDefer();
    }

    /** Returns the calls that {@link #suits} accepted. */
    protected abstract DeferrableCalls calls();

    /** Returns a loop for the same source, subscriber and scheduler, not started. */
    protected abstract RetryLoop<?> newLoop();

    /** Calls the subscriber's {@code onSubscribe}. */
    protected abstract void emitSubscription();

    /** Subscribes this to the source. */
    protected abstract void subscribe();

    /** Cancels the subscription. */
    protected abstract void cancel(H subscription);

    /** Returns whether the subscriber has asked for the value. Override with {@link #request}, for back-pressure. */
    protected boolean isRequested() {
        return false;
    }

    /** Asks the source for its value. May be called more than once. */
    protected void request(H subscription) {}

    /** Signals {@code onSubscribe} and makes the attempt. */
    public final void start() {
        startedAt = getAsLong();
        calls().startDeferred(startedAt);
        emitSubscription();
        try {
            if (ended == 0) {
                subscribe();
            }
        } catch (Throwable error) {
            if (!end()) {
                throw error;
            }
            cancelTarget(target);
            handOver(error);
        }
    }

    /** Passes on {@code onSubscribe}. */
    public final void subscribed(H subscription) {
        if (!TARGET.compareAndSet(this, null, subscription)) {
            cancel(subscription);
        } else if (isRequested()) {
            request(subscription);
        }
    }

    /** Passes on a value or an empty completion, and returns whether to deliver it. */
    public final boolean succeed() {
        if (!end()) {
            return false;
        }
        if (calls().observesEndings()) {
            loop().call.onSuccess();
        }
        return !isCancelled();
    }

    /** Receives {@code onError}: the name is the hosts' own, so this implements their subscriber's method. */
    public final void onError(Throwable error) {
        if (end()) {
            handOver(error);
        }
    }

    /** Passes on the subscriber's demand, once {@link #isRequested} says so. */
    public final void forwardDemand() {
        Object current = target;
        if (current instanceof RetryLoop<?> successor && successor == loop) {
            successor.addDemand(Long.MAX_VALUE);
        } else if (current != null && current != CANCELLED) {
            request(asSubscription(current));
        }
    }

    /** Cancels the call, from any thread. */
    public final void cancelCall() {
        // Ended first, so that what a source signals as it is cancelled, here or in subscribed, comes too late.
        boolean won = end();
        cancelTarget(TARGET.getAndSet(this, CANCELLED));
        if (won && calls().observesEndings()) {
            loop().call.onCancel();
        }
    }

    /** Returns whether the subscriber has cancelled. */
    public final boolean isCancelled() {
        return target == CANCELLED;
    }

    /** Returns the call's loop, making it if need be. It does nothing until the attempt fails. */
    public final RetryLoop<?> loop() {
        if (loop == null) {
            RetryLoop<?> made = newLoop();
            calls().catchUp(made.call, startedAt);
            LOOP.compareAndSet(this, null, made);
        }
        return Objects.requireNonNull(loop);
    }

    private boolean end() {
        return ended == 0 && ENDED.compareAndSet(this, 0, 1);
    }

    private void handOver(Throwable error) {
        RetryLoop<?> successor = loop();
        Object previous;
        do {
            previous = target;
        } while (previous != CANCELLED && !TARGET.compareAndSet(this, previous, successor));
        if (previous == CANCELLED) {
            successor.cancelCall();
        } else if (isRequested()) {
            successor.addDemand(Long.MAX_VALUE);
        }
        successor.follow(successor.call.onFailure(error));
    }

    private void cancelTarget(@Nullable Object current) {
        if (current instanceof RetryLoop<?> successor && successor == loop) {
            successor.cancelCall();
        } else if (current != null && current != CANCELLED) {
            cancel(asSubscription(current));
        }
    }

    @SuppressWarnings("unchecked") // Any other target was set by subscribed.
    private H asSubscription(Object current) {
        return (H) current;
    }
}
