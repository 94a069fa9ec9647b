package io.github.retryreactive.benchmarks;

import io.github.resilience4j.reactor.retry.RetryOperator;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Single;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.Supplier;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/**
 * Measures the live heap of a call that waits for its retry, subscriber and timer included, and what a cancel leaves.
 * The calls share one exception. The few bytes that remain after a cancel are in the timer queue's array.
 */
public final class WaitingHeap {
    /** A field, so that it is alive in every reading. */
    private static final Disposable[] CALLS = new Disposable[100_000];

    private static final Duration WAIT = Duration.ofHours(1);

    private WaitingHeap() {}

    public static void main(String[] args) {
        RetryPolicy policy = Waiting.policy(WAIT);
        Retry backoff = Retry.backoff(2, WAIT);
        var resilience4j = Contenders.resilience4j(WAIT, WAIT);
        Mono<Integer> mono = Mono.error(Contenders.FAILURE);
        Single<Integer> single = Single.error(Contenders.FAILURE);

        System.out.printf("%-24s %14s %14s%n", "Bytes per call", "waiting", "cancelled");
        measure("Mono.delay alone", () -> Mono.delay(WAIT).subscribe());
        measure(
                "Mono transformer",
                () -> mono.transform(ReactorRetry.transformer(policy)).subscribe());
        measure("Mono spec", () -> mono.retryWhen(ReactorRetry.spec(policy)).subscribe());
        measure(
                "Single transformer",
                () -> single.compose(RxRetry.transformer(policy)).subscribe()::dispose);
        measure("Retry.backoff", () -> mono.retryWhen(backoff).subscribe());
        measure(
                "Resilience4j",
                () -> mono.transformDeferred(RetryOperator.of(resilience4j)).subscribe());
    }

    private static void measure(String name, Supplier<Disposable> call) {
        call.get().dispose(); // Loads the classes.
        long before = Waiting.liveHeap();
        Arrays.setAll(CALLS, i -> call.get());
        long waiting = Waiting.liveHeap();
        Arrays.stream(CALLS).forEach(Disposable::dispose);
        Arrays.fill(CALLS, null);
        long cancelled = Waiting.liveHeap();
        System.out.printf(
                Locale.ROOT,
                "%-24s %,14d %,14d%n",
                name,
                (waiting - before) / CALLS.length,
                (cancelled - before) / CALLS.length);
    }
}
