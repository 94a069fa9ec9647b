package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.DEMAND;
import static io.github.retryreactive.conformance.Trait.REACTOR;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.CallContext;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.conformance.Client.Kind;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What an outer layer learns from the layers inside its attempt, on virtual time. */
class LayersTest {
    private static RetryPolicy.Builder inner() {
        return RetryPolicy.builder().maxAttempts(3).backoff(Backoff.fixed(ofMillis(100)));
    }

    private static Publisher<String> request(Client client, Kind kind, Script network, Rig rig) {
        return client.call(kind, network, new Setup(inner().build()), rig.failures);
    }

    @ParameterizedTest
    @CsvSource({"FILTER, BY_METHOD, 1", "ADAPTER, BY_METHOD, 1", "FILTER, ALWAYS, 4", "ADAPTER, ALWAYS, 4"})
    void aWriteIsNotRepeatedForALaterStepUnlessTheOuterPolicySaysAlways(Client client, Idempotency outer, int writes) {
        try (Rig rig = client.rig()) {
            Script post = rig.script("+10 ok .");

            rig.run(
                    Mono.from(request(client, Kind.POST, post, rig)).then(Mono.error(new IOException())),
                    rig.policy().idempotency(outer));

            assertThat(post.attempts).hasSize(writes);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aWriteThatWasTurnedAwayDoesNotCount(Client client) {
        try (Rig rig = client.rig()) {
            Script post = rig.script("!429", "ok .");
            Setup only503 = new Setup(inner().retryOnly(RetryRule.onStatus(503)).build());

            List<String> signals = rig.run(
                    Mono.from(client.call(Kind.POST, post, only503, rig.failures))
                            .onErrorMap(error -> new IOException()),
                    rig.policy());

            assertThat(signals).isEqualTo(rig.success(100, "ok"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRuleVouchesForTheWriteThatFailedButNotForOneBeforeIt(Client client) {
        try (Rig rig = client.rig()) {
            Script alone = rig.script("!401", "ok .");
            Script first = rig.script("ok .");
            RetryPolicy.Builder outer =
                    rig.policy().alsoRetry(RetryRule.onStatus(401).hadNoEffect());

            rig.run(request(client, Kind.POST, alone, rig), outer);
            rig.run(
                    Mono.from(request(client, Kind.POST, first, rig))
                            .then(Mono.from(request(client, Kind.POST, rig.script("!401"), rig))),
                    outer);

            assertThat(alone.attempts).hasSize(2);
            assertThat(first.attempts).hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void anOuterTimeoutDoesNotStartTheInnerRetriesAgain(Client client) {
        try (Rig rig = client.rig()) {
            Script get = rig.script("!503,Retry-After=10");

            rig.run(request(client, Kind.GET, get, rig), rig.policy().attemptTimeout(ofSeconds(1)));

            assertThat(get.attempts).hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void anInnerCallThatRecoveredLeavesTheOuterOneFreeToRetry(Client client) {
        try (Rig rig = client.rig()) {
            Script get = rig.script("!503", "ok .");

            List<String> signals = rig.run(
                    Mono.from(request(client, Kind.GET, get, rig)).then(Mono.from(rig.script("!io", "done ."))),
                    rig.policy());

            assertThat(signals).isEqualTo(rig.success(200, "done"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void oneExceptionForEveryCallDoesNotCarryOneCallsFateToTheOthers(Client client) {
        try (Rig rig = client.rig()) {
            Script slow = rig.script("+1000 !io");
            Script fast = rig.script("!io");

            rig.subscribe(request(client, Kind.GET, slow, rig), 1);
            rig.subscribe(request(client, Kind.GET, fast, rig), 1);
            rig.runOut();
            rig.run(request(client, Kind.GET, fast, rig), rig.policy());

            assertThat(slow.attempts).hasSize(3);
            assertThat(fast.attempts).hasSize(6);
        }
    }

    @OnSurfaces
    void operatorsThatShareAnExceptionEachMakeAllTheirAttempts(Rig rig) {
        Script slow = rig.script("+1000 !io");

        rig.start(slow, rig.policy());
        rig.run(rig.script("!io"), rig.policy());

        assertThat(slow.attempts).hasSize(4);
    }

    @OnSurfaces(TRANSFORMER)
    void anInnerTransactionIsNotRepeatedForALaterStep(Rig rig) {
        Script commit = rig.script("ok .");
        Publisher<String> transaction =
                rig.surface.retry(commit, RetryPolicy.transaction().build());

        rig.run(Flux.from(transaction).thenMany(Flux.error(new IOException())), rig.policy());

        assertThat(commit.attempts).hasSize(1);
        assertThat(rig.events).containsExactly("0 STOP#1 IOException NOT_IDEMPOTENT");
    }

    @OnSurfaces
    void anInnerOperatorWithOneAttemptLeavesTheRetryingToTheOuterOne(Rig rig) {
        Script source = rig.script("!io");

        rig.run(rig.surface.retry(source, inner().maxAttempts(1).build()), rig.policy());

        assertThat(source.attempts).hasSize(4);
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void aStreamReconnectsAlthoughACallInsideItOnceGaveUp(Rig rig) {
        Flux<String> lookUp = Flux.from(rig.surface.retry(rig.script("!io1"), inner().build()))
                .onErrorComplete();
        Script feed = rig.script("a +1000 !io2", "b .");

        rig.run(lookUp.concatWith(feed), rig.policy().afterItem(AfterItem.CONTINUE));

        assertThat(feed.attempts).hasSize(2);
    }

    @OnSurfaces(TRANSFORMER)
    void oneBudgetUnderThreeTransformersEarnsOnce(Rig rig) {
        AtomicInteger earned = new AtomicInteger();
        RetryPolicy.Builder shared = inner().budget(new RetryBudget() {
            @Override
            public void onCall(CallContext call) {
                earned.incrementAndGet();
            }

            @Override
            public boolean tryRetry(CallContext call) {
                return true;
            }
        });

        rig.run(rig.surface.retry(rig.surface.retry(rig.script("ok ."), shared.build()), shared.build()), shared);

        assertThat(earned).hasValue(1);
    }

    @OnSurfaces(TRANSFORMER)
    void twoTransformersShareABreakersProbe(Rig rig) {
        CircuitBreakerGate breaker =
                CircuitBreakerGate.builder().windowSize(2).recoverySteps(1).build();
        RetryPolicy.Builder gated = inner().maxAttempts(1).gate(breaker);
        rig.run(rig.script("!io"), gated);
        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.OPEN);

        rig.run(rig.surface.retry(rig.script("ok ."), gated.build()), gated);

        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.CLOSED);
    }

    @OnSurfaces(TRANSFORMER)
    void aReconnectingCallWaitsForTheGateThroughAMinuteOfFailures(Rig rig) {
        Script down = rig.script("!503");
        Flux<String> source = Flux.defer(() -> rig.now() < 60_000 ? down : rig.script("ok ."));
        RetryPolicy.Builder policy =
                RetryPolicy.reconnecting().gate(Gate.circuitBreaker()).random(new Random(7)::nextDouble);

        List<Probe> streams =
                Stream.generate(() -> rig.start(source, policy)).limit(50).toList();
        rig.advance(180_000);

        assertThat(streams)
                .allSatisfy(
                        stream -> assertThat(stream.signals()).last().asString().endsWith(" ."));
        assertThat(down.attempts).hasSizeLessThan(30);
    }

    @OnSurfaces
    void aTimeoutWithNoItemIsNotHealth(Rig rig) {
        rig.failures.define("timeout", new TimeoutException());
        Script source = rig.script("+30000 !timeout");

        rig.run(source, rig.policy().maxAttempts(3).resetAfter(ofSeconds(10)));

        assertThat(source.attempts).hasSize(3);
    }

    @OnSurfaces
    void endlessHintsOfZeroDoNotMakeAHotLoop(Rig rig) {
        Script source = rig.script("+1 !503,grpc-retry-pushback-ms=0");

        rig.start(source, RetryPolicy.reconnecting().random(() -> 0.5));
        rig.advance(60_000);

        assertThat(source.attempts).startsWith(0L, 1L, 2L).hasSizeLessThan(15);
    }

    @OnSurfaces({TRANSFORMER, STREAM, DEMAND})
    void aStreamIsNotIdleWhileItsSubscriberWantsNothing(Rig rig) {
        Probe probe = rig.subscribe(
                rig.surface.retry(
                        rig.script("a"), inner().idleTimeout(ofMillis(200)).build()),
                1);

        rig.advance(5_050);
        probe.request(1);
        rig.runOut();

        assertThat(probe.signals()).containsExactly("0 a", "5250 !TimeoutException");
    }

    @OnSurfaces(REACTOR)
    void aSourceThatFailsAtOnceSeesEachAttemptsOwnNumber(Rig rig) {
        List<Integer> seen = new ArrayList<>();
        Flux<String> source = Flux.deferContextual(context -> {
            seen.add(ReactorRetry.attempt(context));
            return Flux.error(new IOException());
        });

        rig.run(source, new Setup(rig.policy().build()).scheduler(Timers.INLINE));

        assertThat(seen).containsExactly(1, 2, 3, 4);
    }

    @Test
    void anRxFeedIsNotBlamedForAWriteBelowItsTransformer() {
        try (Rig rig = Client.ADAPTER.rig()) {
            Script feed = rig.script("a", "b .");
            RetryPolicy policy = inner().idleTimeout(ofSeconds(1))
                    .afterItem(AfterItem.CONTINUE)
                    .build();

            rig.subscribe(
                    Flowable.fromPublisher(feed)
                            .compose(RxRetry.transformer(policy))
                            .flatMap(item -> request(Client.ADAPTER, Kind.POST, rig.script("+5000 ok ."), rig)),
                    Long.MAX_VALUE);
            rig.runOut();

            assertThat(feed.attempts).containsExactly(0L, 1100L);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "!io"})
    void anRxTransformerLearnsOfAWriteBehindSubscribeOnWhenItFailsOrTimesOut(String answer) {
        try (Rig rig = Client.ADAPTER.rig()) {
            Script post = rig.script(answer);
            Single<String> hopped =
                    Single.defer(() -> Single.fromPublisher(request(Client.ADAPTER, Kind.POST, post, rig))
                            .subscribeOn(Schedulers.computation()));

            rig.run(hopped.toFlowable(), rig.policy().attemptTimeout(ofSeconds(1)));

            assertThat(post.attempts).hasSize(1);
        }
    }
}
