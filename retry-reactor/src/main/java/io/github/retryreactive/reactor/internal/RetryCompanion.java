package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.internal.loop.Attempt;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.CompanionAttempt;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.internal.loop.Decider.Reach;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.internal.loop.Scope;
import io.github.retryreactive.spi.AttemptScope;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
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
        implements CoreSubscriber<Retry.RetrySignal>, Scope.Latest {
    private @Nullable Subscription signals;
    private @Nullable CompanionAttempt<Context> attempt;

    private RetryCompanion(CoreSubscriber<? super Context> downstream, DeciderFactory deciders, Options options) {
        super(downstream, deciders, options);
    }

    /** Returns a spec that makes one companion for each subscription. */
    public static Retry spec(DeciderFactory deciders, Options options) {
        return new Retry() {
            @Override
            public Publisher<?> generateCompanion(Flux<RetrySignal> retrySignals) {
                return new FluxOperator<RetrySignal, Context>(retrySignals) {
                    @Override
                    public void subscribe(CoreSubscriber<? super Context> downstream) {
                        source.subscribe(new RetryCompanion(downstream, deciders, options));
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
    public Scope current() {
        return Objects.requireNonNull(attempt).record();
    }

    @Override
    public int number() {
        return current().number();
    }

    @Override
    public Reach reach() {
        return Reach.NONE;
    }

    /** Follows the other call's subscribers, to see if they lead to the operator that this companion belongs to. */
    @Override
    public boolean mayEnclose(Decider.Host other) {
        Scannable operator = Scannable.from(downstream).scan(Scannable.Attr.ACTUAL);
        if (!(other instanceof ReactorLoop<?> loop) || operator == null) {
            return true;
        }
        Scannable subscriber = Scannable.from(loop.downstream);
        // A subscriber that cannot be scanned may hide the rest of the chain.
        return Stream.concat(Stream.of(subscriber), subscriber.actuals())
                .anyMatch(at -> at == operator || !at.isScanAvailable());
    }
}
