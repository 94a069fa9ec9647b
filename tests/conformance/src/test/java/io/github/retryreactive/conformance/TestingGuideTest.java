package io.github.retryreactive.conformance;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/** The snippets of docs/testing.md. */
class TestingGuideTest {
    static final RetryPolicy POLICY = RetryPolicy.builder()
            .maxAttempts(3)
            .backoff(Backoff.fullJitter(ofSeconds(2), ofSeconds(30)))
            .budget(RetryBudget.ratio(0.1, 10))
            .build();

    @BeforeEach
    void forgetEarlierTests() {
        POLICY.reset();
    }

    /** Without the reset, the budget runs out before the last run. */
    @RepeatedTest(8)
    void everyTestGetsAllItsAttempts() {
        AtomicInteger attempts = new AtomicInteger();
        Mono<String> down = Mono.error(() -> new IOException("attempt " + attempts.incrementAndGet()));

        StepVerifier.withVirtualTime(() -> down.retryWhen(ReactorRetry.spec(POLICY)))
                .thenAwait(ofMinutes(1))
                .verifyErrorMessage("attempt 3");
    }

    @Test
    void reactorWaitsOnVirtualTime() {
        RetryPolicy policy = POLICY.toBuilder().random(() -> 0.5).build();
        AtomicInteger attempts = new AtomicInteger();
        Mono<String> flaky =
                Mono.defer(() -> attempts.incrementAndGet() < 3 ? Mono.error(new IOException()) : Mono.just("sunny"));

        StepVerifier.withVirtualTime(() -> flaky.transform(ReactorRetry.transformer(policy)))
                .expectSubscription()
                .expectNoEvent(ofSeconds(3)) // half of 2 s, then half of 4 s
                .expectNext("sunny")
                .expectComplete()
                .verify(ofSeconds(10));
    }

    @Test
    void rxJavaWaitsOnATestScheduler() {
        RetryPolicy policy = POLICY.toBuilder().random(() -> 0.5).build();
        TestScheduler time = new TestScheduler();
        Single<String> down = Single.error(new IOException());

        TestObserver<String> call =
                down.compose(RxRetry.transformer(policy, time)).test();
        time.advanceTimeBy(2999, TimeUnit.MILLISECONDS);
        call.assertEmpty();
        time.advanceTimeBy(1, TimeUnit.MILLISECONDS);
        call.assertError(IOException.class);
    }

    @Test
    void rxJavasDefaultSchedulerCanBeReplaced() {
        Single<String> down = Single.error(new IOException());

        TestScheduler time = new TestScheduler();
        RxJavaPlugins.setComputationSchedulerHandler(real -> time);
        try {
            TestObserver<String> call = down.retryWhen(RxRetry.handler(POLICY)).test();
            time.advanceTimeBy(6, TimeUnit.SECONDS);
            call.assertError(IOException.class);
        } finally {
            RxJavaPlugins.reset();
        }
    }

    @Test
    void aSeedMakesTheWaitsRepeatableAndAListenerShowsThem() {
        List<RetryEvent> events = new ArrayList<>();
        RetryPolicy policy = POLICY.toBuilder()
                .random(new Random(7)::nextDouble)
                .listener(events::add)
                .build();

        StepVerifier.withVirtualTime(() -> Mono.error(new IOException()).transform(ReactorRetry.transformer(policy)))
                .thenAwait(ofMinutes(1))
                .expectError(IOException.class)
                .verify(ofSeconds(10));

        assertThat(events).map(event -> event.delay().toMillis()).containsExactly(1461L, 2996L, 0L);
        assertThat(events.get(2).stopReason()).contains(StopReason.ATTEMPTS_EXHAUSTED);
    }

    @Test
    void aListenerCanBeGivenAnEventOfTheTestsOwn() {
        List<String> lines = new ArrayList<>();
        RetryListener listener = RetryListener.logging(lines::add);

        listener.onEvent(RetryEvent.builder(RetryEvent.Type.STOP)
                .policyName("weather")
                .stopReason(StopReason.BUDGET_EXHAUSTED)
                .build());

        assertThat(lines).singleElement().asString().contains("weather", "BUDGET_EXHAUSTED");
    }
}
