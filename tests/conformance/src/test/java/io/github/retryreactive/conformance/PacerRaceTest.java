package io.github.retryreactive.conformance;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Real threads race cancellations, timers and releases in one line, from both libraries at once. */
class PacerRaceTest {
    private static final int SLOTS = 3;

    private final Pacer pacer =
            Pacer.builder().maxConcurrency(SLOTS).maxRate(10, ofMillis(1)).build();
    private final RetryPolicy policy = RetryPolicy.builder().pacer(pacer).build();
    private final AtomicInteger running = new AtomicInteger();
    private final AtomicInteger mostRunning = new AtomicInteger();

    @Test
    void noSlotIsLostOrGivenTwiceAndNoCallIsLeftWaiting() {
        race(1_500);
    }

    @Tag("long")
    @Test
    void norInManyMoreCalls() {
        race(100_000);
    }

    private void race(int calls) {
        long[] cancelAfter = new Random(1).longs(calls, 0, 4_000_000).toArray();
        Long finished = Flux.range(0, calls)
                .flatMap(
                        i -> i % 3 == 0
                                ? call(i, counted())
                                : call(
                                                i,
                                                Mono.delay(ofNanos(cancelAfter[i] / 20))
                                                        .thenReturn("cancellable"))
                                        .take(ofNanos(cancelAfter[i])),
                        16)
                .filter("counted"::equals)
                .count()
                .block(ofSeconds(200));

        assertThat(finished).isEqualTo((calls + 2) / 3);
        assertThat(mostRunning).hasValueBetween(1, SLOTS);
        assertThat(allSlotsFill()).isEqualTo(SLOTS);
    }

    /** Each attempt ends only when every slot is taken at the same time. */
    private int allSlotsFill() {
        AtomicInteger started = new AtomicInteger();
        Mono<String> untilFull = Flux.interval(ofMillis(1))
                .onBackpressureDrop()
                .filter(tick -> started.get() == SLOTS)
                .doOnSubscribe(subscription -> started.incrementAndGet())
                .next()
                .thenReturn("full");
        Flux.range(0, SLOTS).flatMap(i -> call(i, untilFull)).blockLast(ofSeconds(60));
        return started.get();
    }

    private Mono<String> counted() {
        return Mono.defer(() -> {
            mostRunning.accumulateAndGet(running.incrementAndGet(), Math::max);
            return Mono.fromCallable(running::decrementAndGet)
                    .subscribeOn(Schedulers.parallel())
                    .thenReturn("counted");
        });
    }

    private Mono<String> call(int number, Mono<String> source) {
        Surface surface = number % 2 == 0 ? Surface.MONO_TRANSFORMER : Surface.SINGLE_TRANSFORMER;
        return Mono.from(surface.retry(source, policy)).subscribeOn(Schedulers.parallel());
    }
}
