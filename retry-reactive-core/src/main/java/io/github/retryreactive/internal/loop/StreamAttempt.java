package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.Nanos;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * An attempt at a source of many items. After the first, an item costs two plain reads and one addition.
 *
 * <p>Demand is kept as running totals over the whole call, so a new attempt is asked for exactly what is still owed.
 *
 * @param <T> the type of item
 * @param <H> the host's handle on a subscription
 */
public abstract class StreamAttempt<T, H> extends Attempt<T, H> {
    @SuppressWarnings("rawtypes") // A class literal cannot be generic.
    private static final AtomicLongFieldUpdater<StreamAttempt> FORWARDED =
            AtomicLongFieldUpdater.newUpdater(StreamAttempt.class, "forwarded");

    private final long deliveredBefore;
    private final @Nullable GapTimer idle;

    /** How much of the call's total demand this attempt has accounted for. */
    private volatile long forwarded;

    /** Written only by the source's signals, which are serial. */
    private long delivered;

    /** Also cleared by a cancellation, with no fence: an item that misses that is delivered, which is allowed. */
    private boolean admitting;

    /** Makes an attempt for a loop, from {@link RetryLoop#newAttempt}. */
    @SuppressWarnings("this-escape") // The updater only writes a field of this class, and the watch only keeps it.
    protected StreamAttempt(RetryLoop<T> loop, AttemptRecord record) {
        super(loop, record);
        deliveredBefore = loop.delivered();
        FORWARDED.lazySet(this, deliveredBefore);
        idle = loop.call.hasTimeouts() && loop.call.timeouts().limits.gap != Nanos.UNLIMITED ? new Idle() : null;
    }

    /** Gives an item to the subscriber. */
    protected abstract void emit(T item);

    /** Receives {@code onNext}: the name is the hosts' own, so this implements their subscriber's method. */
    public final void onNext(T item) {
        if (!admitting && !admitFirst()) {
            loop.drop(item);
        } else if (idle == null) {
            delivered++;
            emit(item);
        } else if (idle.beforeItem()) {
            delivered++;
            emit(item);
            idle.afterItem();
        } else {
            loop.drop(item);
        }
    }

    private boolean admitFirst() {
        if (!close()) {
            return false;
        }
        if (race == null) {
            loop.call.onFirstItem(record);
        } else if (!race.winWithItem(this)) {
            cancelWork();
            return false;
        }
        admitting = true;
        flow();
        if (loop.isCancelled()) {
            onCancel();
            return false;
        }
        return true;
    }

    @Override
    final void release() {
        admitting = false;
        if (idle != null) {
            idle.stop();
        }
    }

    @Override
    final long delivered() {
        return delivered;
    }

    @Override
    final boolean isWanted() {
        return loop.requested() > deliveredBefore;
    }

    @Override
    final void forwardDemand(H subscription) {
        if (idle != null) {
            idle.onDemand();
        }
        while (true) {
            long before = forwarded;
            long requested = loop.requested();
            if (requested <= before) {
                return;
            }
            if (FORWARDED.compareAndSet(this, before, requested)) {
                request(subscription, requested == Long.MAX_VALUE ? requested : requested - before);
                return;
            }
        }
    }

    private final class Idle extends GapTimer {
        Idle() {
            super(loop, loop.call.timeouts().limits.gap);
        }

        @Override
        protected long requested() {
            return loop.requested() - deliveredBefore;
        }

        @Override
        protected void onTimeout() {
            if (abandon()) {
                StreamAttempt.this.onTimeout();
            }
        }

        @Override
        protected void onRefused(Throwable error) {
            if (abandon()) {
                onBroken(error);
            }
        }
    }
}
