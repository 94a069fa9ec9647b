package io.github.retryreactive.conformance;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.reactor.ReactorRetry;
import java.io.IOException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/** What is left of an inner call that the user's own code has cut short or handled. The rules are the core's. */
class HandledFailuresTest {
    private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
    private final AtomicInteger runs = new AtomicInteger();

    private static RetryPolicy.Builder policy() {
        return RetryPolicy.builder().maxAttempts(3).backoff(Backoff.fixed(ofMillis(10)));
    }

    private <T> Mono<T> under(RetryPolicy.Builder policy, Mono<T> source) {
        return source.transform(ReactorRetry.transformer(policy.build(), clock));
    }

    private <T> Mono<T> counted(Mono<T> source) {
        return source.doOnSubscribe(subscription -> runs.incrementAndGet());
    }

    private <T> Mono<T> write(Mono<T> source) {
        return under(policy().idempotency(Idempotency.NEVER), source);
    }

    private <T> Mono<T> after(long millis, Mono<T> next) {
        return Mono.delay(ofMillis(millis), clock).then(next);
    }

    /** Stands for a thread hop, or a busy thread, between an error and the layer above. */
    private <T> Mono<T> slowToFail(Mono<T> source) {
        return source.onErrorResume(error -> after(50, Mono.error(error)));
    }

    private void run(Publisher<?> call) {
        Flux.from(call).subscribe(item -> {}, error -> {});
        clock.advanceTimeBy(ofMinutes(1));
    }

    private void consume(RetryPolicy.Builder policy, Flux<?> consumer) {
        run(consumer.transform(ReactorRetry.transformer(policy.build(), clock)));
    }

    @Test
    void aConsumerDoesNotRepeatAWriteThatTheUsersTimeoutCut() {
        consume(
                RetryPolicy.reconnecting(),
                after(1, Mono.just("message"))
                        .flux()
                        .concatMap(message -> write(counted(Mono.never())).timeout(ofMillis(100), clock)));

        assertThat(runs).hasValue(1);
    }

    @Test
    void norOneThatItsIdleTimeoutCut() {
        consume(
                RetryPolicy.reconnecting().idleTimeout(ofSeconds(1)),
                after(1, Mono.just("message")).flux().concatMap(message -> write(counted(Mono.never()))));

        assertThat(runs).hasValue(1);
    }

    @Test
    void norOneWhoseErrorIsOnItsWayWhenItsIdleTimeoutComes() {
        Mono<String> failing = write(counted(after(990, Mono.error(new IOException()))));

        consume(
                RetryPolicy.reconnecting().idleTimeout(ofSeconds(1)),
                after(1, Mono.just("message")).flux().concatMap(message -> slowToFail(failing)));

        assertThat(runs).hasValue(1);
    }

    @Test
    void norOneThatTheUsersTimeoutCutAMomentBeforeItsOwn() {
        Mono<String> cut = write(counted(Mono.<String>never())).timeout(ofMillis(990), clock);

        consume(
                RetryPolicy.reconnecting().idleTimeout(ofSeconds(1)),
                after(1, Mono.just("message")).flux().concatMap(message -> slowToFail(cut)));

        assertThat(runs).hasValue(1);
    }

    @Test
    void butItReconnectsAfterAHandledWriteIfItsIdleTimeoutComesLater() {
        Mono<String> handled = write(counted(Mono.<String>never())).timeout(ofMillis(500), Mono.empty(), clock);

        consume(
                RetryPolicy.reconnecting().idleTimeout(ofSeconds(1)),
                after(1, Mono.just("message")).concatWith(Flux.never()).concatMap(message -> handled));

        assertThat(runs).hasValueGreaterThan(1);
    }

    @Test
    void aRuleForTimeoutsDoesNotVouchForAWriteThatFailedJustBefore() {
        run(under(
                policy().attemptTimeout(ofSeconds(1))
                        .alsoRetry(RetryRule.on(TimeoutException.class).hadNoEffect()),
                slowToFail(write(counted(after(990, Mono.error(new IOException())))))));

        assertThat(runs).hasValue(1);
    }

    @Test
    void aTimeoutThatOvertakesAGiveUpDoesNotMultiplyItsAttempts() {
        Mono<String> givesUpAt980 = under(policy(), counted(after(320, Mono.error(new IOException()))));

        run(under(policy().attemptTimeout(ofSeconds(1)), slowToFail(givesUpAt980)));

        assertThat(runs).hasValue(3);
    }

    @Test
    void norDoTwoLayersThatTimeOutTogether() {
        Mono<String> retrying = under(policy(), counted(after(400, Mono.error(new IOException()))));
        Mono<String> middle = under(policy().attemptTimeout(ofMillis(999)), retrying);

        run(under(policy().attemptTimeout(ofSeconds(1)), slowToFail(middle)));

        assertThat(runs).hasValue(3);
    }

    @Test
    void butOneOfThemRetriesIfNeitherHasYet() {
        Mono<String> inner = under(policy().attemptTimeout(ofMillis(999)), counted(Mono.never()));

        run(under(policy().attemptTimeout(ofSeconds(1)), inner));

        assertThat(runs).hasValue(3);
    }

    @Test
    void andTheOuterOneDoesNotOnceTheInnerOneHas() {
        Mono<String> inner = under(policy().attemptTimeout(ofMillis(700)), counted(Mono.never()));

        run(under(policy().attemptTimeout(ofSeconds(1)), inner));

        assertThat(runs).hasValue(2);
    }

    @Test
    void norOnceTheInnerOneHasHedged() {
        RetryPolicy.Builder hedged = policy().idempotency(Idempotency.ALWAYS).hedge(Hedge.after(ofMillis(50)));
        Mono<String> inner = under(
                hedged.attemptTimeout(ofMillis(100)).backoff(Backoff.fixed(ofMillis(100))), counted(Mono.never()));

        run(under(policy().attemptTimeout(ofMillis(200)), inner));

        assertThat(runs).hasValue(2);
    }

    @Test
    void aLayerThatWaitsToRetryItsTimeoutIsNotHedged() {
        Mono<String> inner = under(
                policy().attemptTimeout(ofMillis(100)).backoff(Backoff.fixed(ofMillis(100))), counted(Mono.never()));

        run(under(policy().idempotency(Idempotency.ALWAYS).hedge(Hedge.after(ofMillis(150))), inner));

        assertThat(runs).hasValue(3);
    }

    @Test
    void aFallbackThatHangsAfterAGiveUpIsRetried() {
        Mono<String> handled =
                under(policy(), Mono.<String>error(new IOException())).onErrorResume(error -> counted(Mono.never()));

        run(under(policy().attemptTimeout(ofMillis(200)), handled));

        assertThat(runs).hasValue(3);
    }

    @Test
    void pollingDoesNotRepeatAWriteThatNeverAnswered() {
        run(write(counted(Mono.<String>never()))
                .timeout(ofMillis(100), Mono.just("pending"), clock)
                .transform(
                        ReactorRetry.of(policy().build()).scheduler(clock).transformerRetryingOn("pending"::equals)));

        assertThat(runs).hasValue(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRuleDoesNotVouchForAnEarlierWriteThatWasHandled(boolean inMiddleLayer) {
        Mono<String> handled =
                write(counted(Mono.<String>error(new IOException()))).onErrorReturn("unknown");
        Mono<String> failsLater = handled.then(after(50, Mono.error(new IllegalStateException())));

        run(under(
                policy().alsoRetry(RetryRule.on(IllegalStateException.class).hadNoEffect()),
                inMiddleLayer ? under(policy(), failsLater) : failsLater));

        assertThat(runs).hasValue(1);
    }

    @Test
    void aWriteCountsAlthoughALayerAroundItHasEnded() {
        Mono<String> attempt = Mono.defer(() -> {
            Mono<String> shared = under(policy(), after(10, write(counted(Mono.just("done")))))
                    .cache();
            return under(policy(), shared.timeout(ofMillis(5), Mono.just("later"), clock));
        });

        run(under(policy(), attempt.then(after(50, Mono.error(new IOException())))));

        assertThat(runs).hasValue(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "paced", "in a middle layer", "with a deadline"})
    void aBrokerThatDropsOnTheStackOfAHandledWriteIsReconnectedTo(String shape) {
        Flux<Integer> broker = counted(Mono.empty())
                .thenMany(Flux.range(0, 5))
                .concatWith(Mono.error(new IOException()))
                .hide();
        Pacer pacer = Pacer.builder().maxRate(1, ofMillis(50)).build();

        consume(RetryPolicy.reconnecting(), broker.concatMap(message -> {
            Mono<Integer> answer = after(5, message == 3 ? Mono.error(new IOException()) : Mono.just(message));
            return switch (shape) {
                case "paced" ->
                    under(policy().idempotency(Idempotency.NEVER).pacer(pacer), answer)
                            .onErrorComplete();
                case "in a middle layer" -> under(policy(), write(answer).onErrorComplete());
                case "with a deadline" ->
                    write(answer)
                            .contextWrite(ReactorRetry.deadline(ofSeconds(1), clock))
                            .onErrorComplete();
                default -> write(answer).onErrorComplete();
            };
        }));

        assertThat(runs).hasValueGreaterThan(1);
    }

    @Test
    void aHandlerThatLooksSomethingUpDoesNotHideAWritesFailure() {
        Mono<String> failing = write(counted(after(5, Mono.<String>error(new IOException()))))
                .onErrorResume(error -> under(policy(), Mono.just("cached")).then(Mono.error(new IOException())));

        consume(RetryPolicy.reconnecting(), after(1, failing).flux());

        assertThat(runs).hasValue(1);
    }

    @Test
    void aReadThatFailsAfterAGoodWriteInAMiddleLayerDoesNotStopAConsumer() {
        Mono<String> step = write(counted(Mono.just("done"))).then(after(5, Mono.error(new IOException())));

        consume(RetryPolicy.reconnecting(), after(1, under(policy(), step)).flux());

        assertThat(runs).hasValueGreaterThan(1);
    }

    @Test
    void aConsumersIdleTimeoutSeesAWriteUnderRetryWhen() {
        Mono<String> hangs = counted(Mono.<String>never())
                .retryWhen(ReactorRetry.spec(
                        policy().idempotency(Idempotency.NEVER).build(), clock));

        consume(
                RetryPolicy.reconnecting().idleTimeout(ofSeconds(1)),
                after(1, hangs).flux());

        assertThat(runs).hasValue(1);
    }

    @Test
    void aHandledTimeoutDoesNotStopALaterOne() {
        Mono<String> optional = under(
                        policy().backoff(Backoff.fixed(ofSeconds(1))), Mono.<String>error(new IOException()))
                .timeout(ofMillis(100), Mono.just("default"), clock);

        run(under(policy(), optional.then(after(5_000, counted(Mono.never()).timeout(ofMillis(100), clock)))));

        assertThat(runs).hasValue(3);
    }

    @Test
    void aGiveUpDoesNotPassToAnErrorThatIsOnlyEqual() {
        Mono<String> handled =
                under(policy(), Mono.<String>error(new AlwaysEqual())).onErrorReturn("default");

        run(under(policy(), handled.then(after(50, counted(Mono.error(new AlwaysEqual()))))));

        assertThat(runs).hasValue(3);
    }

    private static final class AlwaysEqual extends IOException {
        private static final long serialVersionUID = 1;

        @Override
        public boolean equals(Object other) {
            return other instanceof AlwaysEqual;
        }

        @Override
        public int hashCode() {
            return 1;
        }
    }
}
