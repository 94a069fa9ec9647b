package io.github.retryreactive.conformance;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Real threads race cancellations, timers and releases in one line, from both libraries, several policies and a share at once. */
class PacerRaceTest {
    private static final int SLOTS = 3;

    private static final int SLOTS_OF_SHARE = 2;

    private final Pacer pacer = Pacer.builder()
            .maxConcurrency(SLOTS)
            .maxRate(10, ofMillis(1))
            .alsoMaxRate(80, ofMillis(10))
            .maxCost(100, ofMillis(1))
            .build();
    private final Pacer share = pacer.upTo(0.7);
    private final RetryPolicy policy = RetryPolicy.builder().pacer(pacer).build();
    private final List<RetryPolicy> policies = List.of(
            policy,
            policy.toBuilder().name("other").build(),
            policy.toBuilder().name("batch").pacer(share).build(),
            policy.toBuilder().name("second batch").pacer(share).build(),
            policy.toBuilder().name("nested").pacer(share.upTo(0.5)).build());
    private final AtomicInteger runningInShare = new AtomicInteger();
    private final AtomicInteger mostRunningInShare = new AtomicInteger();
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
                                ? call(i, counted(policyOf(i).pacer().orElseThrow() != pacer))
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
        assertThat(mostRunningInShare).hasValueBetween(1, SLOTS_OF_SHARE);
        assertThat(allSlotsFill(policy, SLOTS)).isEqualTo(SLOTS);
        assertThat(allSlotsFill(policies.get(2), SLOTS_OF_SHARE)).isEqualTo(SLOTS_OF_SHARE);
        assertThat(pacer.status().waiting()).isZero();
    }

    /** Each attempt ends only when every slot is taken at the same time. */
    private int allSlotsFill(RetryPolicy filled, int slots) {
        AtomicInteger started = new AtomicInteger();
        Mono<String> untilFull = Flux.interval(ofMillis(1))
                .onBackpressureDrop()
                .filter(tick -> started.get() == slots)
                .doOnSubscribe(subscription -> started.incrementAndGet())
                .next()
                .thenReturn("full");
        Flux.range(0, slots).flatMap(i -> call(i, untilFull, filled)).blockLast(ofSeconds(60));
        return started.get();
    }

    private Mono<String> counted(boolean inShare) {
        return Mono.defer(() -> {
            mostRunning.accumulateAndGet(running.incrementAndGet(), Math::max);
            mostRunningInShare.accumulateAndGet(runningInShare.addAndGet(inShare ? 1 : 0), Math::max);
            return Mono.fromCallable(() -> running.decrementAndGet() + runningInShare.addAndGet(inShare ? -1 : 0))
                    .subscribeOn(Schedulers.parallel())
                    .thenReturn("counted");
        });
    }

    private RetryPolicy policyOf(int number) {
        return policies.get(number % policies.size());
    }

    private Mono<String> call(int number, Mono<String> source) {
        return call(number, source, policyOf(number));
    }

    private static Mono<String> call(int number, Mono<String> source, RetryPolicy policy) {
        Surface surface = number % 2 == 0 ? Surface.MONO_TRANSFORMER : Surface.SINGLE_TRANSFORMER;
        return Mono.from(surface.retry(source, new Setup(policy).cost(number % 7 * 5L)))
                .subscribeOn(Schedulers.parallel());
    }
}
