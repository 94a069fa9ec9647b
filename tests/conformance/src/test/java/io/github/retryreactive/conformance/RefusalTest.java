package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.RETRY_WHEN;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.Gate;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

/** What a surface or a scheduler cannot do is an error that says so, never a hang or a setting ignored. */
class RefusalTest {

    @OnSurfaces(RETRY_WHEN)
    void retryWhenRefusesWhatItCannotHonourAndNamesTheWayOut(Rig rig) {
        Map.of(
                        "attemptTimeout",
                                new Setup(rig.policy()
                                        .attemptTimeout(ofSeconds(1))
                                        .build()),
                        "totalTimeout",
                                new Setup(
                                        rig.policy().totalTimeout(ofSeconds(1)).build()),
                        "STOP", new Setup(rig.policy().afterItem(AfterItem.STOP).build()),
                        "RESET",
                                new Setup(
                                        rig.policy().afterItem(AfterItem.RESET).build()),
                        "gate",
                                new Setup(
                                        rig.policy().gate(Gate.circuitBreaker()).build()),
                        "tokenBucket",
                                new Setup(rig.policy()
                                        .budget(RetryBudget.tokenBucket(10, 0.1))
                                        .build()),
                        "retryOnEmpty", new Setup(rig.policy().build()).retryOnEmpty())
                .forEach((setting, setup) -> assertThatIllegalArgumentException()
                        .isThrownBy(() -> rig.surface.retry(Flux.never(), setup))
                        .withMessageContainingAll(setting, "transformer"));
    }

    @OnSurfaces
    void everyPresetWorksOnEverySurface(Rig rig) {
        for (RetryPolicy.Builder preset :
                List.of(RetryPolicy.interactive(), RetryPolicy.background(), RetryPolicy.reconnecting())) {
            Script source = rig.script("!503", "!io", "ok .");

            assertThat(rig.run(source, preset)).isEqualTo(rig.success(source.attempts.get(2), "ok"));
        }
    }

    @Test
    void aReactorSchedulerThatCannotWaitEndsTheCall() {
        var disposed = Schedulers.newSingle("disposed");
        disposed.dispose();
        IOException failure = new IOException();

        for (var scheduler : List.of(disposed, Schedulers.immediate())) {
            Mono<String> source = Mono.error(failure);
            RetryPolicy policy =
                    RetryPolicy.builder().backoff(Backoff.fixed(ofSeconds(1))).build();
            for (Mono<String> call : List.of(
                    source.transform(ReactorRetry.transformer(policy, scheduler)),
                    source.retryWhen(ReactorRetry.spec(policy, scheduler)))) {
                StepVerifier.create(call)
                        .expectErrorSatisfies(error -> assertRejected(error, failure))
                        .verify(ofSeconds(30));
            }
        }
    }

    @Test
    void anRxSchedulerThatIsShutDownEndsTheCall() {
        ExecutorService executor = Executors.newSingleThreadScheduledExecutor();
        executor.shutdown();
        var scheduler = io.reactivex.rxjava3.schedulers.Schedulers.from(executor);
        IOException failure = new IOException();
        Single<String> source = Single.error(failure);
        RetryPolicy policy = RetryPolicy.builder().build();

        // The scheduler itself reports each rejection there.
        RxJavaPlugins.setErrorHandler(error -> {});
        try {
            for (Single<String> call : List.of(
                    source.compose(RxRetry.transformer(policy, scheduler)),
                    source.retryWhen(RxRetry.handler(policy, scheduler)))) {
                call.test().assertError(error -> {
                    assertRejected(error, failure);
                    return true;
                });
            }
        } finally {
            RxJavaPlugins.reset();
        }
    }

    private static void assertRejected(Throwable error, IOException failure) {
        assertThat(StopReason.of(error)).contains(StopReason.CALLBACK_FAILED);
        assertThat(error.getCause()).isSameAs(failure);
        assertThat(error.getSuppressed()).singleElement().isInstanceOf(RejectedExecutionException.class);
    }

    @OnSurfaces(TRANSFORMER)
    void aSourceThatThrowsFromSubscribeOnATimersThreadEndsTheCall(Rig rig) {
        Script first = rig.script("!io");
        Publisher<String> source = subscriber -> {
            if (!first.attempts.isEmpty()) {
                throw new NullPointerException();
            }
            first.subscribe(subscriber);
        };

        assertThat(rig.run(source, rig.policy())).containsExactly("100 !NullPointerException");
    }
}
