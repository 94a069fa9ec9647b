package io.github.retryreactive.conformance;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.Targets;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Real threads race a reset, the switch for retries and a refresh against running calls, from both libraries at once. */
class ControlsRaceTest {
    private static final List<Surface> SURFACES = Surface.with(Trait.ACROSS).toList();
    private static final int CALLS = 1_000;

    private static Surface surface(int call) {
        return SURFACES.get(call % SURFACES.size());
    }

    private static List<String> run(IntFunction<Publisher<String>> call) {
        return Flux.range(0, CALLS)
                .flatMap(i -> Flux.defer(() -> call.apply(i)).subscribeOn(Schedulers.parallel()), 16)
                .collectList()
                .block(ofSeconds(100));
    }

    @Test
    void resetsLoseNoCallAndNoSlot() {
        Pacer pacer = Pacer.builder().maxConcurrency(4).build();
        Targets<String> targets = Targets.spread(List.of("a", "b"));
        RetryPolicy policy = RetryPolicy.builder()
                .unlimitedAttempts()
                .backoff(Backoff.fixed(ofNanos(1000)))
                .budget(RetryBudget.window(1000, 1e6, ofSeconds(1)))
                .idempotency(Idempotency.ALWAYS)
                .hedge(Hedge.adaptive())
                .pacer(pacer)
                .build();
        AtomicInteger attempts = new AtomicInteger();
        Mono<String> flaky =
                Mono.defer(() -> attempts.incrementAndGet() % 3 == 0 ? Mono.error(new IOException()) : Mono.just("ok"));

        Disposable resets =
                Flux.interval(ofMillis(1), Schedulers.boundedElastic()).subscribe(tick -> policy.reset());
        try {
            assertThat(run(i -> surface(i).across(targets, target -> flaky, new Setup(policy))))
                    .hasSize(CALLS);
        } finally {
            resets.dispose();
        }

        assertThat(pacer.status().waiting()).isZero();
    }

    @Test
    void noCallSleepsThroughTheSwitch() {
        List<String> endings = run(i -> {
            RetryPolicy policy = RetryPolicy.builder()
                    .backoff(Backoff.fixed(ofHours(1)))
                    .wrapFinalError()
                    .build();
            Mono<String> failing = Mono.<String>error(IOException::new)
                    .doFirst(() -> Schedulers.boundedElastic().schedule(policy::disableRetries));
            return Flux.from(surface(i).retry(failing, policy))
                    .onErrorReturn(StopReason.RETRIES_DISABLED::matches, "disabled");
        });

        assertThat(endings).hasSize(CALLS).containsOnly("disabled");
    }

    @Test
    void eachTokenIsRefreshedOnceAndNoCallSleepsThroughIt() {
        AtomicInteger refreshes = new AtomicInteger();
        Throwable[] refusals = SURFACES.stream()
                .map(surface -> new Failures(surface).get("401"))
                .toArray(Throwable[]::new);

        List<String> answers = run(i -> {
            AtomicInteger token = new AtomicInteger();
            Mono<Integer> refresh = Mono.fromCallable(token::incrementAndGet)
                    .doFirst(refreshes::incrementAndGet)
                    .subscribeOn(Schedulers.boundedElastic());
            Setup setup = new Setup(RetryPolicy.builder().maxAttempts(1).build()).refresh(refresh);
            return Flux.range(0, SURFACES.size())
                    .flatMap(call -> Flux.from(surface(call)
                                    .retry(
                                            Mono.defer(() ->
                                                    token.get() == 0 ? Mono.error(refusals[call]) : Mono.just("ok")),
                                            setup))
                            .subscribeOn(Schedulers.parallel()));
        });

        assertThat(answers).hasSize(CALLS * SURFACES.size());
        assertThat(refreshes).hasValue(CALLS);
    }
}
