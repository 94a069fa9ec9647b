package io.github.retryreactive.conformance.services;

import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;
import reactor.test.scheduler.VirtualTimeScheduler;

class FromRxJavaTest {
    private static final RetryPolicy POLICY = RetryPolicy.builder()
            .maxAttempts(4)
            .backoff(Backoff.fixed(ofMillis(100)))
            .noBudget()
            .build();

    private final TestScheduler rxClock = new TestScheduler();
    private final AtomicInteger attempts = new AtomicInteger();
    private final Single<String> single = Single.<String>error(IOException::new)
            .doOnSubscribe(subscription -> attempts.incrementAndGet())
            .compose(RxRetry.transformer(POLICY, rxClock));

    @Test
    void rxJavaObeysTheContextsDeadline() {
        Mono<String> mono = ReactorRetry.fromRxJava(single.toFlowable()).single();

        StepVerifier.create(mono.contextWrite(ReactorRetry.deadline(Duration.ZERO)))
                .verifyError(TimeoutException.class);
        assertThat(attempts).hasValue(0);
    }

    @Test
    void aTransformerAboveDoesNotMultiplyRxJavasRetries() {
        VirtualTimeScheduler clock = VirtualTimeScheduler.create();
        ReactorRetry.fromRxJava(single.toFlowable().observeOn(rxClock))
                .transform(ReactorRetry.transformer(POLICY, clock))
                .onErrorComplete()
                .subscribe();

        for (int round = 0; round < 4; round++) {
            rxClock.advanceTimeBy(1, SECONDS);
            clock.advanceTimeBy(Duration.ofSeconds(1));
        }

        assertThat(attempts).hasValue(4);
    }

    @Test
    void codeDownstreamDoesNotInheritTheDeadline() {
        Flux<String> late =
                ReactorRetry.fromRxJava(Flowable.just("item")).contextWrite(ReactorRetry.deadline(Duration.ZERO));

        late.subscribe(item -> single.test().assertEmpty());

        assertThat(attempts).hasValue(1);
    }
}
