package io.github.retryreactive.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.core.SingleObserver;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A race too narrow for {@link RaceTest}: one thread has to watch for the other's cancellation to land inside it. */
@Tag("long")
class LateSubscriptionRaceTest {
    private static final int ROUNDS = 1000;
    private static final int MOST_SPINS = 20_000;

    @Test
    void whatALateSubscriptionSignalsAsItIsCancelledIsNotAFailure() {
        Set<RetryEvent.Type> events = ConcurrentHashMap.newKeySet();
        RetryPolicy policy = RetryPolicy.builder()
                .listener(event -> events.add(event.type()))
                .build();

        for (int i = 0; i < 200; i++) {
            race(RxRetry.of(policy).scheduler(new TestScheduler()));
        }

        assertThat(events).containsExactly(RetryEvent.Type.CANCEL);
    }

    private static void race(RxRetry retry) {
        List<SingleObserver<? super String>> attempts = new ArrayList<>();
        List<Disposable> calls = new ArrayList<>();
        Single<String> call = Single.<String>unsafeCreate(attempts::add).compose(retry.transformer());
        for (int round = 0; round < ROUNDS; round++) {
            call.doOnSubscribe(calls::add).subscribe(new TestObserver<>());
        }
        IOException aborted = new IOException("Canceled");
        AtomicInteger watched = new AtomicInteger(-1);

        CompletableFuture<Void> source = CompletableFuture.runAsync(() -> {
            for (SingleObserver<? super String> attempt : attempts) {
                Disposable failsWhenCancelled = Disposable.fromRunnable(() -> attempt.onError(aborted));
                spinUntil(calls.get(watched.incrementAndGet())::isDisposed);
                attempt.onSubscribe(failsWhenCancelled);
            }
        });
        for (int round = 0; round < ROUNDS; round++) {
            int current = round;
            spinUntil(() -> watched.get() >= current);
            calls.get(round).dispose();
        }
        source.join();
    }

    /** Gives up in the end, so that a busy machine weakens the test but cannot stall it. */
    private static void spinUntil(BooleanSupplier condition) {
        int spins = 0;
        while (!condition.getAsBoolean() && spins < MOST_SPINS) {
            spins++;
        }
    }
}
