package io.github.retryreactive.conformance.outages;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Gate;
import io.github.retryreactive.KeyedSchedule;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.http.RetryAfter;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.ReactorTicks;
import io.github.retryreactive.rxjava.RxRetry;
import io.github.retryreactive.rxjava.RxTicks;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.http.HttpHeaders;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Runs the snippets of docs/outages.md. */
class OutageRecipesTest {
    private final TestScheduler rxTime = new TestScheduler();
    private final VirtualTimeScheduler reactorTime = VirtualTimeScheduler.getOrSet();
    private final List<String> log = new ArrayList<>();
    private final String cached = "yesterday's forecast";

    @BeforeEach
    void useVirtualTime() {
        RxJavaPlugins.setComputationSchedulerHandler(real -> rxTime);
    }

    @AfterEach
    void useRealTime() {
        RxJavaPlugins.setComputationSchedulerHandler(null);
        VirtualTimeScheduler.reset();
    }

    private Mono<String> withFallback(Mono<String> forecast, RetryPolicy policy) {
        return forecast.transform(ReactorRetry.transformer(policy))
                .onErrorResume(
                        StopReason.anyOf(StopReason.REJECTED, StopReason.BUDGET_EXHAUSTED), error -> Mono.just(cached));
    }

    private Single<String> withFallback(Single<String> forecast, RetryPolicy policy) {
        return forecast.compose(RxRetry.transformer(policy))
                .onErrorResumeNext(
                        error -> StopReason.REJECTED.matches(error) ? Single.just(cached) : Single.error(error));
    }

    @Test
    void callsFallBackOnceTheGateRefusesThemAndNotBefore() {
        RetryPolicy policy = RetryPolicy.interactive()
                .name("forecast")
                .attemptTimeout(ofSeconds(1))
                .gate(Gate.circuitBreaker())
                .build();
        IllegalStateException bug = new IllegalStateException("not an outage");
        StepVerifier.create(withFallback(Mono.error(bug), policy)).verifyErrorMatches(bug::equals);
        withFallback(Single.error(bug), policy).test().assertError(bug);

        Flux.range(0, 10)
                .flatMap(i -> withFallback(Mono.never(), policy).onErrorComplete())
                .subscribe();
        reactorTime.advanceTimeBy(ofSeconds(1));
        rxTime.advanceTimeBy(1, TimeUnit.SECONDS);

        assertThat(withFallback(Mono.just("fresh"), policy).toFuture()).isCompletedWithValue(cached);
        withFallback(Single.just("fresh"), policy).test().assertResult(cached);
    }

    @Test
    void withWrappingAnyStopReasonCanChooseAFallback() {
        RetryPolicy policy = RetryPolicy.builder()
                .backoff(Backoff.fixed(ofSeconds(1)))
                .budget(RetryBudget.ratio(0.1, 1))
                .wrapFinalError()
                .build();
        IOException down = new IOException("down");

        var answer = withFallback(Mono.error(down), policy).toFuture();
        reactorTime.advanceTimeBy(ofSeconds(1));

        assertThat(answer).isCompletedWithValue(cached);
        withFallback(Single.error(down), policy).test().assertError(StopReason.BUDGET_EXHAUSTED::matches);
    }

    @Test
    void layersDoNotMultiplyWhetherOrNotTheyWrapTheirFinalError() {
        RetryPolicy policy = RetryPolicy.builder().wrapFinalError().build();

        assertThat(requestsThroughThreeLayers(RetryPolicy.builder().build())).isEqualTo(4);
        assertThat(requestsThroughThreeLayers(policy)).isEqualTo(4);
    }

    private int requestsThroughThreeLayers(RetryPolicy policy) {
        AtomicInteger requests = new AtomicInteger();
        Mono<String> call = Mono.error(() -> new IOException("request " + requests.incrementAndGet()));
        for (int layer = 0; layer < 3; layer++) {
            call = call.transform(ReactorRetry.transformer(policy));
        }
        call.onErrorComplete().subscribe();
        reactorTime.advanceTimeBy(ofHours(1));
        return requests.get();
    }

    @Test
    void aBreakersChangesCanBeWatched() {
        CircuitBreakerGate breaker = CircuitBreakerGate.builder()
                .windowSize(100)
                .openTime(Backoff.equalJitter(ofSeconds(5), ofMinutes(1)))
                .onStateChange((from, to) -> log.add("forecast: " + from + " -> " + to))
                .build();
        RetryPolicy policy = RetryPolicy.builder().maxAttempts(1).gate(breaker).build();

        Flux.range(0, 50)
                .flatMap(
                        i -> withFallback(Mono.error(new IOException()), policy).onErrorComplete())
                .subscribe();

        assertThat(log).containsExactly("forecast: CLOSED -> OPEN");
    }

    @Test
    void aJobThatOutlastsItsPeriodSkipsASlotAndStaysOnSchedule() {
        String hostName = "host-1";
        KeyedSchedule schedule = KeyedSchedule.every(ofDays(1), hostName)
                .alignedTo(Instant.parse("2027-01-01T06:00:00Z"))
                .within(ofMinutes(30));
        Duration slowRun = ofHours(30);
        List<String> expected = List.of("1970-01-01T06:08:17.500Z", "1970-01-03T06:08:17.500Z");

        onReactor(
                schedule,
                slot -> Mono.fromRunnable(() -> log.add(slot.toString()))
                        .then(Mono.delay(slowRun))
                        .then());
        reactorTime.advanceTimeBy(ofDays(4));
        assertThat(log).isEqualTo(expected);

        log.clear();
        TestObserver<Void> running = onRxJava(
                        schedule,
                        slot -> Completable.fromRunnable(() -> log.add(slot.toString()))
                                .delay(slowRun.toHours(), TimeUnit.HOURS))
                .test();
        rxTime.advanceTimeBy(4, TimeUnit.DAYS);
        assertThat(log).isEqualTo(expected);
        running.assertEmpty();
    }

    interface Job<T> {
        T runFor(Instant slot);
    }

    private static void onReactor(KeyedSchedule schedule, Job<Mono<Void>> refresh) {
        ReactorTicks.of(schedule)
                .concatMap(slot -> refresh.runFor(slot).onErrorComplete())
                .subscribe();
    }

    private static Completable onRxJava(KeyedSchedule schedule, Job<Completable> refresh) {
        return RxTicks.of(schedule)
                .flatMapCompletable(slot -> refresh.runFor(slot).onErrorComplete(), false, 1);
    }

    @Test
    void aServerSpreadsTheClientsThatItTurnsAway() {
        HttpHeaders headers = new HttpHeaders();

        headers.set("Retry-After", RetryAfter.spread(ofSeconds(10), ofSeconds(60)));

        assertThat(Integer.parseInt(headers.getFirst("Retry-After"))).isBetween(10, 60);
    }
}
