package io.github.retryreactive.conformance;

import io.reactivex.rxjava3.core.FlowableSubscriber;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/** Writes down every signal. Both libraries take it for one of their own, so no wrapper hides a breach of the protocol. */
final class Probe implements CoreSubscriber<String>, FlowableSubscriber<String> {
    private final Collection<String> signals = new ConcurrentLinkedQueue<>();
    private final Collection<String> discarded = new ConcurrentLinkedQueue<>();
    private final long firstRequest;
    private final UnaryOperator<String> stamp;
    private final Function<Throwable, String> names;
    private volatile Subscription subscription;

    Probe(long firstRequest, UnaryOperator<String> stamp, Function<Throwable, String> names) {
        this.firstRequest = firstRequest;
        this.stamp = stamp;
        this.names = names;
    }

    /** For real threads: its signals carry no time. */
    static Probe untimed(long firstRequest) {
        return new Probe(
                firstRequest, signal -> signal, error -> error.getClass().getSimpleName());
    }

    /** What reached Reactor's discard hook. */
    List<String> discarded() {
        return List.copyOf(discarded);
    }

    /** In the words of a {@link Script}. */
    List<String> signals() {
        return List.copyOf(signals);
    }

    void request(long count) {
        subscription.request(count);
    }

    void cancel() {
        subscription.cancel();
    }

    @Override
    public Context currentContext() {
        return Operators.enableOnDiscard(null, value -> {
            if (value instanceof String item) {
                discarded.add(item);
            }
        });
    }

    @Override
    public void onSubscribe(Subscription value) {
        subscription = value;
        if (firstRequest > 0) {
            request(firstRequest);
        }
    }

    @Override
    public void onNext(String item) {
        signals.add(stamp.apply(item));
    }

    @Override
    public void onError(Throwable error) {
        signals.add(stamp.apply("!" + names.apply(error)));
    }

    @Override
    public void onComplete() {
        signals.add(stamp.apply("."));
    }
}
