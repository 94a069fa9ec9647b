package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.log.Log;
import org.jspecify.annotations.Nullable;

/**
 * One subscription to the source. An adapter extends this with its host's subscriber interface and passes each signal
 * on. Signals that come too late are absorbed here: values are discarded, and errors go nowhere.
 *
 * @param <T> the type of value
 * @param <H> the host's handle on a subscription
 */
public abstract class Attempt<T, H> extends Step<T> {
    /** What the source, and any layer of this library inside it, gets to see. */
    protected final AttemptRecord record;

    /** Set before the attempt begins, if another may run beside it. */
    @Nullable
    Race<T> race;

    private volatile @Nullable H upstream;

    /** Makes an attempt for a loop, from {@link RetryLoop#newAttempt}. */
    protected Attempt(RetryLoop<T> loop, AttemptRecord record) {
        super(loop);
        this.record = record;
    }

    /** Subscribes this to the source. */
    protected abstract void subscribe();

    /** Cancels the subscription. May be called more than once. */
    protected abstract void cancel(H subscription);

    /** Passes demand on, from any thread. Does nothing unless overridden, for sources without back-pressure. */
    protected void request(H subscription, long count) {}

    /** Passes on {@code onSubscribe}. */
    public final void subscribed(H subscription) {
        upstream = subscription;
        if (isAbandoned()) {
            cancelWork();
        } else {
            forwardDemand(subscription);
        }
    }

    /** Passes on the value of a single-valued source, which ends the attempt. */
    public final void succeeded(T value) {
        if (!close()) {
            loop.drop(value);
            return;
        }
        Throwable failure;
        try {
            failure = loop.judge().failureIn(value);
        } catch (Throwable error) {
            loop.drop(value);
            onBroken(error);
            return;
        }
        end(value, failure);
    }

    /** Receives {@code onComplete}: the name is the hosts' own, so this implements their subscriber's method. */
    public final void onComplete() {
        if (close()) {
            release();
            end(null, loop.judge().rejectsEmpty() && delivered() == 0 ? ValueJudge.UNWANTED : null);
        }
    }

    /** Receives {@code onError}, in the same way. */
    public final void onError(Throwable error) {
        if (close()) {
            release();
            end(null, error);
        }
    }

    private void end(@Nullable T value, @Nullable Throwable failure) {
        if (race == null) {
            loop.onOutcome(this, value, failure);
        } else {
            race.settle(this, value, failure, () -> loop.onOutcome(this, value, failure));
        }
    }

    @Override
    final void onTimeout() {
        record.onTimedOut();
        cancelWork();
        release();
        end(null, loop.call.timeouts().failureOf(record, delivered() > 0));
    }

    @Override
    final void onBroken(Throwable error) {
        cancelWork();
        release();
        Runnable ending = () -> {
            loop.call.onAbandoned(record);
            super.onBroken(error);
        };
        if (race == null) {
            ending.run();
        } else {
            race.settle(this, null, null, ending);
        }
    }

    @Override
    final void onCancel() {
        if (race != null) {
            race.onCancel();
        } else if (stopWork()) {
            loop.call.onAbandoned(record);
            loop.call.onCancel();
        }
    }

    @Override
    final long extraTime(boolean hadExtra) {
        boolean limitMoved = (record.isAnswered() && !hadExtra) || record.sinceInnerTurn() != Nanos.UNLIMITED;
        return limitMoved ? loop.call.timeouts().leftFor(record) : 0;
    }

    /** Returns the number of items that this attempt has delivered before its end. */
    long delivered() {
        return 0;
    }

    /** Whether the subscriber is waiting for an item from this attempt. */
    boolean isWanted() {
        return loop.requested() > 0;
    }

    /** A single value needs no accounting: any demand is enough, and asking twice does no harm. */
    void forwardDemand(H subscription) {
        long requested = loop.requested();
        if (requested > 0) {
            request(subscription, requested);
        }
    }

    /** The timeout starts first, so that it also covers a source that blocks while it is subscribed to. */
    @Override
    final void begin() {
        if (isWanted()) {
            startTimeout();
        }
        try {
            if (isOpen()) {
                record.subscribing = Thread.currentThread();
                subscribe();
            }
        } catch (Throwable error) {
            // Thrown on a timer's thread, it would reach nobody and the call would hang.
            if (!close()) {
                throw error;
            }
            cancelWork();
            release();
            end(null, error);
        } finally {
            record.subscribing = null;
        }
    }

    @Override
    final void onDemand() {
        if (isWanted()) {
            startTimeout();
        }
        H subscription = upstream;
        if (subscription != null) {
            forwardDemand(subscription);
        }
    }

    @Override
    final void cancelWork() {
        H subscription = upstream;
        if (subscription != null) {
            Log.guarded("A source that was being cancelled", () -> cancel(subscription));
        }
    }
}
