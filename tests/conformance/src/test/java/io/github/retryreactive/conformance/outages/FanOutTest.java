package io.github.retryreactive.conformance.outages;

import static java.util.Collections.nCopies;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Gate;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.conformance.outages.Host.Library;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/** All traffic is one zip a second under one gate, so a refusal cancels the attempts that the gate let through. */
class FanOutTest {
    private static final int OUTAGE_SECONDS = 120;

    private final IOException down = new IOException("down");
    private final VirtualTimeScheduler reactorClock = VirtualTimeScheduler.create();
    private final TestScheduler rxClock = new TestScheduler();
    private int second;
    private int lastFailure;

    /** Both libraries report the second error inside a zip as dropped. */
    @BeforeEach
    void ignoreLateErrors() {
        Hooks.onErrorDropped(error -> {});
        RxJavaPlugins.setErrorHandler(error -> {});
    }

    @AfterEach
    void restoreHooks() {
        Hooks.resetOnErrorDropped();
        RxJavaPlugins.setErrorHandler(null);
    }

    @ParameterizedTest
    @CsvSource({"REACTOR, 2", "RXJAVA, 2", "REACTOR, 3", "RXJAVA, 8", "REACTOR, 100", "RXJAVA, 100"})
    void aBreakerRecoversWithinAMinute(Library library, int width) {
        assertThat(secondsToRecover(library, width, Gate.circuitBreaker())).isBetween(1, 60);
    }

    @ParameterizedTest
    @CsvSource({"REACTOR, 2", "RXJAVA, 2", "REACTOR, 8", "RXJAVA, 8"})
    void aThrottleRecoversWithinThreeMinutes(Library library, int width) {
        assertThat(secondsToRecover(library, width, Gate.adaptiveThrottle())).isBetween(1, 180);
    }

    private int secondsToRecover(Library library, int width, Gate gate) {
        RetryPolicy policy = RetryPolicy.builder()
                .maxAttempts(1)
                .gate(gate)
                .random(new Random(7)::nextDouble)
                .build();
        for (second = 0; second < OUTAGE_SECONDS + 300; second++) {
            if (library == Library.REACTOR) {
                zipOnReactor(policy, width);
            } else {
                zipOnRxJava(policy, width);
            }
        }
        return lastFailure + 1 - OUTAGE_SECONDS;
    }

    private void zipOnReactor(RetryPolicy policy, int width) {
        Mono<Long> call = Mono.delay(Host.LATENCY, reactorClock)
                .flatMap(tick -> second < OUTAGE_SECONDS ? Mono.<Long>error(down) : Mono.just(tick))
                .transform(ReactorRetry.transformer(policy, reactorClock));
        Mono.zip(nCopies(width, call), all -> all).subscribe(all -> {}, error -> lastFailure = second);
        reactorClock.advanceTimeBy(Duration.ofSeconds(1));
    }

    private void zipOnRxJava(RetryPolicy policy, int width) {
        Single<Long> call = Single.timer(Host.LATENCY.toMillis(), MILLISECONDS, rxClock)
                .flatMap(tick -> second < OUTAGE_SECONDS ? Single.<Long>error(down) : Single.just(tick))
                .compose(RxRetry.transformer(policy, rxClock));
        Single.zip(nCopies(width, call), all -> all)
                .doOnError(error -> lastFailure = second)
                .onErrorComplete()
                .subscribe();
        rxClock.advanceTimeBy(1, SECONDS);
    }
}
