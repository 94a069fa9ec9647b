package io.github.retryreactive.internal.loop;

import java.util.concurrent.atomic.AtomicLongFieldUpdater;

/**
 * An attempt at a source of many items. After the first, an item costs one plain read and one addition.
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

    /** How much of the call's total demand this attempt has accounted for. */
    private volatile long forwarded;

    /** Touched only by the source's signals, which are serial. */
    private long delivered;

    /** Also cleared by a cancellation, with no fence: an item that misses that is delivered, which is allowed. */
    private boolean admitting;

    /**
     * Makes an attempt for a loop, from {@link RetryLoop#newAttempt()}.
     *
     * @param loop the loop
     */
    @SuppressWarnings("this-escape") // The updater only writes a field of this class.
    protected StreamAttempt(RetryLoop<T> loop) {
        super(loop);
        deliveredBefore = loop.delivered();
        FORWARDED.lazySet(this, deliveredBefore);
    }

    /** Passes on {@code onNext}, and returns whether to deliver the item. If not, it has been discarded. */
    public final boolean admit(T item) {
        if (admitting || admitFirst(item)) {
            delivered++;
            return true;
        }
        return false;
    }

    private boolean admitFirst(T item) {
        if (close()) {
            loop.call.onFirstItem();
            admitting = true;
            flow();
            if (!loop.noticeCancellation(this)) {
                return true;
            }
        }
        loop.drop(item);
        return false;
    }

    @Override
    final void release() {
        admitting = false;
    }

    @Override
    final void onCompleted() {
        admitting = false;
        if (delivered == 0) {
            loop.onEmpty();
        } else {
            loop.onEnd();
        }
    }

    @Override
    final void onFailed(Throwable error) {
        admitting = false;
        loop.addDelivered(delivered);
        super.onFailed(error);
    }

    @Override
    final boolean isWanted() {
        return loop.requested() > deliveredBefore;
    }

    @Override
    final void forwardDemand(H subscription) {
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
}
