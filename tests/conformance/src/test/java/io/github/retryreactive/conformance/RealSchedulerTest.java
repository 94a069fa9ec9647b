package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;
import reactor.test.StepVerifier;

/** What virtual time cannot show: real threads, and sources that block them. */
class RealSchedulerTest {

    /** The blocked attempt is a retry, so it holds the timer's thread that started it. */
    @ParameterizedTest
    @MethodSource("transformers")
    void anAttemptThatBlocksItsThreadDoesNotHoldUpTheNext(Surface surface) {
        Queue<Runnable> timeouts = new ConcurrentLinkedQueue<>();
        Timers threadPerWait = (task, nanos) -> {
            if (nanos == 0) {
                new Thread(task).start();
            } else {
                timeouts.add(task);
            }
            return () -> timeouts.remove(task);
        };
        CompletableFuture<Void> blocked = new CompletableFuture<>();
        CompletableFuture<Void> unblock = new CompletableFuture<>();
        AtomicInteger attempts = new AtomicInteger();
        Flux<String> source = Flux.defer(() -> {
            int attempt = attempts.incrementAndGet();
            if (attempt == 2) {
                blocked.complete(null);
                unblock.join();
            }
            return attempt == 1 ? Flux.error(new IOException()) : Flux.just("attempt " + attempt);
        });
        Setup setup = new Setup(zeroDelay().attemptTimeout(ofHours(1)).build()).scheduler(threadPerWait);

        try {
            StepVerifier.create(surface.retry(source, setup))
                    .then(() -> blocked.orTimeout(30, TimeUnit.SECONDS).join())
                    .then(() -> timeouts.remove().run())
                    .expectNextSequence(surface.carriesItems() ? List.of("attempt 3") : List.of())
                    .expectComplete()
                    .verify(ofSeconds(30));
        } finally {
            unblock.complete(null);
        }
    }

    @ParameterizedTest
    @EnumSource
    void manyCallsAtOnceAllFinish(Surface surface) {
        int calls = 300;
        AtomicInteger requests = new AtomicInteger();
        RetryPolicy.Builder policy = zeroDelay();
        Setup setup = new Setup((surface.is(TRANSFORMER) ? policy.totalTimeout(ofHours(1)) : policy).build())
                .beforeRetry(event -> Flux.empty());
        Flux<String> source = Flux.defer(() -> {
            requests.incrementAndGet();
            return Flux.error(new IOException());
        });
        Flux<String> call = Flux.from(surface.retry(source, setup)).onErrorReturn(IOException.class, "gave up");

        StepVerifier.create(Flux.range(0, calls).flatMap(ignored -> call, calls))
                .expectNextCount(calls)
                .expectComplete()
                .verify(ofMinutes(1));

        assertThat(requests).hasValue(4 * calls);
    }

    static Stream<Surface> transformers() {
        return Surface.with(TRANSFORMER);
    }

    private static RetryPolicy.Builder zeroDelay() {
        return RetryPolicy.builder().backoff(Backoff.fixed(Duration.ZERO));
    }
}
