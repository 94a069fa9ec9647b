package io.github.retryreactive.conformance;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Real threads race hedges, timeouts, cancellations and changes of the list on one set of targets, from both libraries at once. */
class TargetRaceTest {
    private static final List<Surface> SURFACES = Surface.with(Trait.ACROSS).toList();

    private static final Set<RetryEvent.Type> ENDINGS =
            Set.of(RetryEvent.Type.SUCCESS, RetryEvent.Type.STOP, RetryEvent.Type.CANCEL);

    /** A target's counts go when it leaves the list, so two targets stay and show any attempt that was never ended. */
    private static final List<List<String>> LISTS =
            List.of(List.of("a", "b"), List.of("a", "b", "c"), List.of("d", "b", "a", "c"));

    private final AtomicInteger lookUps = new AtomicInteger();
    private final Targets<String> targets =
            Targets.spread(() -> LISTS.get(lookUps.incrementAndGet() / 5 % LISTS.size()));
    private final RetryPolicy policy = RetryPolicy.builder()
            .idempotency(Idempotency.ALWAYS)
            .backoff(Backoff.fixed(ofNanos(100_000)))
            .hedge(Hedge.after(ofMillis(1), 1))
            .attemptTimeout(ofMillis(2))
            .totalTimeout(ofMillis(5))
            .build();

    @Test
    void everyCallEndsOnceAndNothingStaysInFlight() throws InterruptedException {
        race(2_000);
    }

    @Tag("long")
    @Test
    void alsoInManyMoreCalls() throws InterruptedException {
        race(100_000);
    }

    private void race(int calls) throws InterruptedException {
        AtomicIntegerArray endings = new AtomicIntegerArray(calls);
        CountDownLatch ended = new CountDownLatch(calls);
        Flux.range(0, calls)
                .flatMap(
                        i -> call(i, () -> {
                            if (endings.incrementAndGet(i) == 1) {
                                ended.countDown();
                            }
                        }),
                        16)
                .blockLast(ofSeconds(200));

        // A cancelled call may still be ending on another thread. It ends its attempts before its last event.
        assertThat(ended.await(60, TimeUnit.SECONDS)).as("every call has ended").isTrue();
        for (int i = 0; i < calls; i++) {
            assertThat(endings.get(i)).as("last events of call %d", i).isOne();
        }
        assertThat(targets.status()).extracting(Targets.Status::inFlight).containsOnly(0);
    }

    /** Every third call is cancelled at a random time. */
    private Flux<String> call(int number, Runnable onEnding) {
        RetryPolicy heard = policy.toBuilder()
                .listener(event -> {
                    if (ENDINGS.contains(event.type())) {
                        onEnding.run();
                    }
                })
                .build();
        Surface surface = SURFACES.get(number % SURFACES.size());
        Flux<String> call = Flux.from(surface.across(targets, TargetRaceTest::attempt, new Setup(heard)))
                .onErrorComplete(error -> error instanceof IOException || error instanceof TimeoutException);
        return (number % 3 == 0 ? cancelledSoon(call) : call).subscribeOn(Schedulers.parallel());
    }

    /** The timer starts after the subscription, because a call that is never subscribed to has no last event. */
    private static Flux<String> cancelledSoon(Flux<String> call) {
        return Flux.create(sink -> {
            sink.onDispose(call.subscribe(sink::next, sink::error, sink::complete));
            Mono.delay(upToMillis(4)).subscribe(tick -> sink.complete());
        });
    }

    /** Answers, fails or hangs, at about the times when the hedge and the timeouts are due. */
    private static Publisher<String> attempt(String target) {
        Mono<Long> delay = Mono.delay(upToMillis(3));
        return switch (ThreadLocalRandom.current().nextInt(6)) {
            case 0 -> Mono.never();
            case 1 -> delay.then(Mono.error(new IOException(target)));
            default -> delay.thenReturn(target);
        };
    }

    private static Duration upToMillis(long millis) {
        return ofNanos(ThreadLocalRandom.current().nextLong(millis * 1_000_000));
    }
}
