package io.github.retryreactive.benchmarks;

import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.core.SingleObserver;
import io.reactivex.rxjava3.disposables.Disposable;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniSubscriber;
import io.smallrye.mutiny.subscription.UniSubscription;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.infra.Blackhole;
import org.reactivestreams.Subscription;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;

/**
 * The subscriber of every benchmark. It consumes its subscription, as a real one keeps it, so that the compiler cannot
 * remove the operator; and it fails the run unless the call succeeded, so that nobody wins by giving up early.
 */
final class Sink implements CoreSubscriber<Integer>, SingleObserver<Integer>, UniSubscriber<Integer> {
    private final Blackhole blackhole;
    private boolean succeeded;
    private @Nullable Throwable failure;

    private Sink(Blackhole blackhole) {
        this.blackhole = blackhole;
    }

    /** Subscribes as an operator downstream does. {@code subscribe(Subscriber)} would add its hooks to every contender. */
    static void drain(CorePublisher<Integer> source, Blackhole blackhole) {
        Sink sink = new Sink(blackhole);
        source.subscribe(sink);
        sink.requireSuccess();
    }

    static void drain(Single<Integer> source, Blackhole blackhole) {
        Sink sink = new Sink(blackhole);
        source.subscribe(sink);
        sink.requireSuccess();
    }

    static void drain(Uni<Integer> source, Blackhole blackhole) {
        source.subscribe().withSubscriber(new Sink(blackhole)).requireSuccess();
    }

    private void requireSuccess() {
        if (!succeeded) {
            throw new IllegalStateException("The call did not succeed", failure);
        }
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        blackhole.consume(subscription);
        subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onSubscribe(Disposable subscription) {
        blackhole.consume(subscription);
    }

    @Override
    public void onSubscribe(UniSubscription subscription) {
        blackhole.consume(subscription);
    }

    @Override
    public void onNext(Integer item) {
        blackhole.consume(item);
    }

    @Override
    public void onComplete() {
        succeeded = true;
    }

    @Override
    public void onSuccess(Integer value) {
        onNext(value);
        onComplete();
    }

    @Override
    public void onItem(Integer value) {
        onSuccess(value);
    }

    @Override
    public void onError(Throwable error) {
        failure = error;
    }

    @Override
    public void onFailure(Throwable error) {
        onError(error);
    }
}
