package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.internal.loop.Attempt;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.CompanionAttempt;
import io.github.retryreactive.internal.loop.Decider.Reach;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.FlowableSubscriber;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/**
 * The loop behind {@code retryWhen}, where the host subscribes to the source: a failure comes in as an item, and the
 * next attempt goes out as a trigger. Demand passes straight through, one failure for one trigger.
 */
public final class RetryCompanion extends SubscriberLoop<Boolean> implements FlowableSubscriber<Throwable> {
    private @Nullable Subscription failures;
    private @Nullable CompanionAttempt<Boolean> attempt;

    private RetryCompanion(Subscriber<? super Boolean> downstream, DeciderFactory deciders, Options options) {
        super(downstream, deciders, options);
    }

    /** Returns the triggers that answer these failures. */
    public static Flowable<Boolean> triggers(Flowable<Throwable> failures, DeciderFactory deciders, Options options) {
        return failures.lift(downstream -> new RetryCompanion(downstream, deciders, options));
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        failures = subscription;
        start();
    }

    @Override
    public void request(long count) {
        Objects.requireNonNull(failures).request(count);
    }

    @Override
    public void cancel() {
        cancelCall();
        Objects.requireNonNull(failures).cancel();
    }

    @Override
    public void onNext(Throwable failure) {
        Objects.requireNonNull(attempt).onError(failure);
    }

    @Override
    public void onError(Throwable error) {
        cancelCall();
        downstream.onError(error);
    }

    /** {@code retryWhen} never completes its failures. A caller that does still gets the pending trigger or error. */
    @Override
    public void onComplete() {}

    /** The source is not shown the record: a handler could not take it away again while the source emits. */
    @Override
    protected Attempt<Boolean, ?> newAttempt(AttemptRecord record) {
        attempt = new CompanionAttempt<>(
                this, record, attempt == null ? null : () -> outside(() -> downstream.onNext(true)));
        return attempt;
    }

    @Override
    public Reach reach() {
        return Reach.NONE;
    }
}
