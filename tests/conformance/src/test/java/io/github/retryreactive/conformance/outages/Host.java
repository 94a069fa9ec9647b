package io.github.retryreactive.conformance.outages;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.retryreactive.KeyedSchedule;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.ReactorTicks;
import io.github.retryreactive.rxjava.RxRetry;
import io.github.retryreactive.rxjava.RxTicks;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/** One of the two libraries on a virtual clock of its own, which starts at the epoch. */
abstract class Host {
    static final Duration LATENCY = Duration.ofMillis(20);

    enum Library {
        REACTOR,
        RXJAVA;

        Host newHost() {
            return this == REACTOR ? new OnReactor() : new OnRxJava();
        }
    }

    enum Reply {
        SUCCEED,
        FAIL,
        HANG
    }

    final IOException down = new IOException("down");

    abstract long millis();

    abstract void advance(Duration time);

    /** Calls a service through the transformer. Cancelling the result cancels the call. */
    abstract CompletableFuture<?> call(RetryPolicy policy, Supplier<Reply> service);

    abstract Publisher<Instant> ticks(KeyedSchedule schedule);

    private static final class OnReactor extends Host {
        private final VirtualTimeScheduler scheduler = VirtualTimeScheduler.create();

        @Override
        long millis() {
            return scheduler.now(MILLISECONDS);
        }

        @Override
        void advance(Duration time) {
            scheduler.advanceTimeBy(time);
        }

        @Override
        CompletableFuture<?> call(RetryPolicy policy, Supplier<Reply> service) {
            Mono<Long> answer = Mono.delay(LATENCY, scheduler);
            return Mono.<Long>defer(() -> switch (service.get()) {
                        case SUCCEED -> answer;
                        case FAIL -> answer.then(Mono.error(down));
                        case HANG -> Mono.never();
                    })
                    .transform(ReactorRetry.transformer(policy, scheduler))
                    .toFuture();
        }

        @Override
        Publisher<Instant> ticks(KeyedSchedule schedule) {
            return ReactorTicks.of(schedule, scheduler);
        }
    }

    private static final class OnRxJava extends Host {
        private final TestScheduler scheduler = new TestScheduler();

        @Override
        long millis() {
            return scheduler.now(MILLISECONDS);
        }

        @Override
        void advance(Duration time) {
            scheduler.advanceTimeBy(time.toMillis(), MILLISECONDS);
        }

        @Override
        CompletableFuture<?> call(RetryPolicy policy, Supplier<Reply> service) {
            Single<Long> answer = Single.timer(LATENCY.toMillis(), MILLISECONDS, scheduler);
            return Single.<Long>defer(() -> switch (service.get()) {
                        case SUCCEED -> answer;
                        case FAIL -> answer.flatMap(ignored -> Single.error(down));
                        case HANG -> Single.never();
                    })
                    .compose(RxRetry.transformer(policy, scheduler))
                    .toCompletionStage()
                    .toCompletableFuture();
        }

        @Override
        Publisher<Instant> ticks(KeyedSchedule schedule) {
            return RxTicks.of(schedule, scheduler);
        }
    }
}
