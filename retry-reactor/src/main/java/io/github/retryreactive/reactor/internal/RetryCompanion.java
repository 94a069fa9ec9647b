package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.internal.loop.Attempt;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Calls;
import io.github.retryreactive.internal.loop.CompanionAttempt;
import io.github.retryreactive.spi.AttemptScope;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.util.context.Context;
import reactor.util.retry.Retry;

/**
 * The loop behind {@code retryWhen}, where the host subscribes to the source: a failure comes in as a signal, and the
 * next attempt goes out as a trigger.
 *
 * <p>Demand passes straight through, one signal for one trigger. Reactor requests only after it has emitted a signal,
 * so a retry can never fail while that emission is still under way, which its sink would refuse.
 */
public final class RetryCompanion extends ReactorLoop<Context>
        implements CoreSubscriber<Retry.RetrySignal>, AttemptRecord.Latest {
    private @Nullable Subscription signals;
    private @Nullable CompanionAttempt<Context> attempt;

    private RetryCompanion(CoreSubscriber<? super Context> downstream, Calls calls, Options options) {
        super(downstream, calls, options);
    }

    /** Returns a spec that makes one companion for each subscription. */
    public static Retry spec(Calls calls, Options options) {
        return new Retry() {
            @Override
            public Publisher<?> generateCompanion(Flux<RetrySignal> retrySignals) {
                return new FluxOperator<RetrySignal, Context>(retrySignals) {
                    @Override
                    public void subscribe(CoreSubscriber<? super Context> downstream) {
                        source.subscribe(new RetryCompanion(downstream, calls, options));
                    }
                };
            }
        };
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        signals = subscription;
        start();
    }

    @Override
    public void onNext(Retry.RetrySignal signal) {
        Objects.requireNonNull(attempt).onError(signal.failure());
    }

    @Override
    public void onError(Throwable error) {
        cancelCall();
        downstream.onError(error);
    }

    /** {@code retryWhen} never completes its signals. A caller that does still gets the pending trigger or error. */
    @Override
    public void onComplete() {}

    @Override
    public Context currentContext() {
        return downstream.currentContext();
    }

    @Override
    public void request(long count) {
        Objects.requireNonNull(signals).request(count);
    }

    @Override
    public void cancel() {
        cancelCall();
        Objects.requireNonNull(signals).cancel();
    }

    /**
     * Reactor adds a trigger that is a Context to the next attempt's own. After a source that fails at once it uses the
     * trigger before, so every trigger holds this companion rather than one attempt's record.
     */
    @Override
    protected Attempt<Context, ?> newAttempt(AttemptRecord record) {
        attempt = new CompanionAttempt<>(
                this, record, attempt == null ? null : () -> downstream.onNext(Context.of(AttemptScope.class, this)));
        return attempt;
    }

    @Override
    public AttemptRecord record() {
        return Objects.requireNonNull(attempt).record();
    }

    @Override
    public int number() {
        return record().number();
    }
}
