package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.DEMAND;
import static io.github.retryreactive.conformance.Trait.ONE_VALUE;
import static io.github.retryreactive.conformance.Trait.REACTOR;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.CallContext;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.conformance.Client.Kind;
import io.github.retryreactive.internal.client.Propagation;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.internal.Scopes;
import io.reactivex.rxjava3.core.Flowable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.publisher.Flux;
import reactor.util.context.Context;

/** A pacer's line keeps moving and keeps its limits, whatever the calls in it and the layers around them do. */
class SharedLineTest {

    private static RetryPolicy.Builder paced(Pacer.Builder limits) {
        return RetryPolicy.builder().backoff(Backoff.fixed(ofMillis(100))).pacer(limits.build());
    }

    private static List<Probe> start(Rig rig, int calls, Publisher<String> source, Setup setup) {
        return Stream.generate(() -> rig.start(source, setup)).limit(calls).toList();
    }

    private static void assertAllSucceed(List<Probe> calls) {
        assertThat(calls)
                .allSatisfy(call -> assertThat(call.signals()).last().asString().endsWith(" ."));
    }

    /** Stands for time passing before a call, on the rig's own clock. */
    private static Flux<String> after(long millis, Publisher<String> call, Rig rig) {
        rig.trackSchedulers(true);
        return rig.surface.is(REACTOR)
                ? Flux.from(call).delaySubscription(ofMillis(millis))
                : Flux.from(Flowable.fromPublisher(call).delaySubscription(millis, TimeUnit.MILLISECONDS));
    }

    @OnSurfaces(TRANSFORMER)
    void callsWhoseSchedulerIsStuckDoNotHoldUpThoseBehindThem(Rig rig) {
        for (Pacer.Builder limit :
                List.of(Pacer.builder().maxConcurrency(1), Pacer.builder().maxRate(1, ofSeconds(1)))) {
            RetryPolicy policy = paced(limit).build();
            rig.start(rig.script("+10 a ."), new Setup(policy));
            start(rig, 1_000, rig.script("a ."), new Setup(policy).scheduler(Timers.stuckAt(rig)));
            List<Probe> healthy = start(rig, 3, rig.script("+10 a ."), new Setup(policy));

            rig.advance(10_000);

            assertAllSucceed(healthy);
        }
    }

    @OnSurfaces(TRANSFORMER)
    void oneBusyThreadOfAPoolDelaysItsCallsLittleAndKeepsTheirOrder(Rig rig) {
        AtomicInteger tasks = new AtomicInteger();
        Timers pool = Timers.on(
                rig,
                (task, nanos) -> tasks.incrementAndGet() % 8 == 0
                        ? Timers.STUCK.schedule(task, nanos)
                        : rig.after(nanos / 1_000_000, task));
        Setup setup = new Setup(paced(Pacer.builder().maxConcurrency(1)).build()).scheduler(pool);
        List<Integer> order = new ArrayList<>();
        rig.subscribe(Flux.empty(), 1);

        for (int i = 0; i < 100; i++) {
            int call = i;
            rig.start(Flux.from(rig.script("+1 a .")).doOnSubscribe(subscription -> order.add(call)), setup);
        }
        rig.advance(5_000);

        assertThat(order).hasSize(100).isSorted();
    }

    @OnSurfaces(TRANSFORMER)
    void aCallThatWasPassedGetsItsPlaceBack(Rig rig) {
        RetryPolicy policy = paced(Pacer.builder().maxConcurrency(1)).build();
        Timers busyForASecond =
                Timers.on(rig, (task, nanos) -> rig.after(Math.max(1_000 - rig.now(), nanos / 1_000_000), task));
        Script late = rig.script("+10 a .");
        Script others = rig.script("+2000 a .");

        rig.start(rig.script("+10 a ."), new Setup(policy));
        rig.start(late, new Setup(policy).scheduler(busyForASecond));
        start(rig, 2, others, new Setup(policy));
        rig.runOut();

        assertThat(others.attempts.get(0)).isLessThan(300);
        assertThat(late.attempts).containsExactly(others.attempts.get(0) + 2_000);
    }

    @OnSurfaces(TRANSFORMER)
    void innerCallsThatStartLateKeepTheRate(Rig rig) {
        Load load = new Load(rig);
        RetryPolicy policy = paced(Pacer.builder().maxRate(5, ofSeconds(1))).build();
        Publisher<String> inner = rig.surface.retry(load.of(rig.script("a .")), policy);

        List<Probe> calls = start(
                rig, 50, Flux.defer(() -> after(20_000 - Math.min(rig.now(), 19_999), inner, rig)), new Setup(policy));
        rig.runOut();

        assertAllSucceed(calls);
        assertThat(load.mostInASecond()).isEqualTo(5);
    }

    @OnSurfaces(TRANSFORMER)
    void andTakeOverTheOuterStartSoThatTheyDoNotTimeOutInLine(Rig rig) {
        Load load = new Load(rig);
        RetryPolicy.Builder policy = paced(Pacer.builder().maxRate(10, ofSeconds(1)));
        Publisher<String> inner = rig.surface.retry(load.of(rig.script("a .")), policy.build());

        List<Probe> calls = start(
                rig,
                200,
                after(1, inner, rig),
                new Setup(policy.attemptTimeout(ofMillis(900)).build()));
        rig.runOut();

        assertAllSucceed(calls);
        assertThat(load.mostInASecond()).isEqualTo(10);
    }

    @OnSurfaces(TRANSFORMER)
    void norDoTheyInsideTheirOwnPolicyWhereTheyNeedAStartOfTheirOwn(Rig rig) {
        Load load = new Load(rig);
        RetryPolicy policy = paced(Pacer.builder().maxRate(10, ofSeconds(1)))
                .attemptTimeout(ofMillis(200))
                .build();
        Publisher<String> inner = rig.surface.retry(load.of(rig.script("+150 a .")), policy);

        List<Probe> calls = start(rig, 200, after(100, inner, rig), new Setup(policy));
        rig.runOut();

        assertAllSucceed(calls);
        assertThat(load.starts).hasSize(200);
        assertThat(load.mostInASecond()).isLessThanOrEqualTo(10);
    }

    @OnSurfaces(TRANSFORMER)
    void norDoesACallThatFollowsATokenThroughTheSamePacer(Rig rig) {
        Load load = new Load(rig);
        RetryPolicy policy = paced(Pacer.builder().maxRate(3, ofMillis(300)))
                .attemptTimeout(ofMillis(200))
                .build();
        Publisher<String> request = rig.surface.retry(load.of(rig.script("+10 a .")), policy);

        List<Probe> calls = start(rig, 9, Flux.from(request).thenMany(after(1, request, rig)), new Setup(policy));
        rig.runOut();

        assertAllSucceed(calls);
        assertThat(load.starts).hasSize(18);
    }

    @OnSurfaces(TRANSFORMER)
    void norDoesAFanOutWhoseCallsEachTakeLessThanTheTimeout(Rig rig) {
        Random random = new Random(1);
        for (int round = 0; round < 30; round++) {
            Pacer.Builder limits = Pacer.builder().maxRate(1, ofMillis(1 + random.nextInt(1_000)));
            RetryPolicy.Builder policy =
                    paced(random.nextBoolean() ? limits : limits.maxConcurrency(1 + random.nextInt(3)));
            RetryPolicy inner = policy.maxAttempts(1).build();
            Flux<String> fanOut = Flux.merge(Stream.generate(() -> rig.script("+" + random.nextInt(300) + " a ."))
                    .limit(2 + random.nextInt(9))
                    .map(request -> rig.surface.retry(request, inner))
                    .toList());

            List<Probe> calls = start(
                    rig,
                    1 + random.nextInt(3),
                    fanOut.thenMany(Flux.just("all")),
                    new Setup(policy.attemptTimeout(ofMillis(300)).build()));
            rig.advance(60_000);

            assertAllSucceed(calls);
        }
    }

    @OnSurfaces(TRANSFORMER)
    void innerCallsThatNeedNotWaitDoNotPutOffTheTimeout(Rig rig) {
        RetryPolicy.Builder policy =
                paced(Pacer.builder().maxRate(1_000, ofSeconds(1))).maxAttempts(1);
        Flux<String> step = after(300, rig.surface.retry(rig.script("+10 a ."), policy.build()), rig);

        List<String> signals = rig.run(step.repeat(10).thenMany(Flux.just("all")), policy.attemptTimeout(ofSeconds(1)));

        assertThat(signals).containsExactly("1000 !TimeoutException");
    }

    @OnSurfaces(TRANSFORMER)
    void aWaitForTheSlotThatAHungSiblingHoldsIsTimed(Rig rig) {
        RetryPolicy.Builder policy = paced(Pacer.builder().maxConcurrency(1)).maxAttempts(1);
        Publisher<String> hangs = rig.surface.retry(rig.script(""), policy.build());

        List<String> signals = rig.run(Flux.merge(hangs, hangs), policy.attemptTimeout(ofSeconds(1)));

        assertThat(signals).containsExactly("1000 !TimeoutException");
    }

    @OnSurfaces(TRANSFORMER)
    void anAttemptIsTimedFromTheTurnOfAnInnerCallButTheCallKeepsItsOtherLimits(Rig rig) {
        RetryPolicy.Builder policy = paced(Pacer.builder().maxConcurrency(5));
        RetryPolicy untimed = policy.build();
        Script service = rig.script("");
        Publisher<String> hangs = after(50, rig.surface.retry(service, untimed), rig);
        rig.start(rig.script("+10 !429,Retry-After=5", "a ."), policy);
        policy.maxAttempts(1).attemptTimeout(ofMillis(300));

        Probe timed = rig.start(hangs, policy);
        Probe throughMiddle = rig.start(rig.surface.retry(hangs, untimed), policy);
        Probe impatient = rig.start(hangs, policy.maxElapsed(ofSeconds(3)));
        Probe hurried = rig.start(hangs, policy.totalTimeout(ofSeconds(2)));
        rig.runOut();

        assertThat(service.attempts).hasSize(2).allMatch(at -> at > 5_000);
        assertThat(timed.signals()).containsExactly((service.attempts.get(0) + 300) + " !TimeoutException");
        assertThat(throughMiddle.signals()).containsExactly((service.attempts.get(1) + 300) + " !TimeoutException");
        assertThat(impatient.signals()).containsExactly("3300 !TimeoutException");
        assertThat(hurried.signals()).containsExactly("2000 !TimeoutException");
    }

    @OnSurfaces(TRANSFORMER)
    void andKeepTheRateUnderALayerThatHasNoPacer(Rig rig) {
        RetryPolicy policy = paced(Pacer.builder().maxRate(1, ofMillis(50))).build();
        Script service = rig.script("a .");
        Publisher<String> middle = rig.surface.retry(
                rig.surface.retry(service, policy), RetryPolicy.builder().build());

        for (long delay : List.of(100L, 50L, 0L)) {
            rig.start(after(delay, middle, rig), new Setup(policy));
        }
        rig.runOut();

        assertThat(service.attempts).hasSize(3).doesNotHaveDuplicates();
    }

    @OnSurfaces(TRANSFORMER)
    void andGetTheProbeThatEndsAnOutage(Rig rig) {
        RetryPolicy policy = RetryPolicy.interactive().pacer(Pacer.adaptive()).build();
        Publisher<String> service = Flux.defer(() -> rig.script(rig.now() < 120_000 ? "+20 !io" : "+20 a ."));
        Publisher<String> call = after(1, rig.surface.retry(service, policy), rig);
        assertRecovers(rig, call, policy);
    }

    @OnSurfaces(TRANSFORMER)
    void evenThroughAMiddleLayerThatStartsLateToo(Rig rig) {
        RetryPolicy.Builder policy = RetryPolicy.interactive().pacer(Pacer.adaptive());
        Publisher<String> service = Flux.defer(() -> rig.script(rig.now() < 120_000 ? "+20 !io" : "+20 a ."));
        Publisher<String> middle =
                rig.surface.retry(after(1, rig.surface.retry(service, policy.build()), rig), policy.build());

        assertRecovers(rig, after(1, middle, rig), policy.build());
    }

    private static void assertRecovers(Rig rig, Publisher<String> call, RetryPolicy policy) {
        while (rig.now() < 240_000) {
            rig.start(call, new Setup(policy));
            rig.advance(500);
        }

        List<Probe> last = start(rig, 1, call, new Setup(policy));
        rig.advance(1_000);

        assertAllSucceed(last);
    }

    @OnSurfaces(TRANSFORMER)
    void andWaitOutAPause(Rig rig) {
        RetryPolicy policy = paced(Pacer.builder().maxConcurrency(5)).build();
        Script service = rig.script("a .");

        rig.start(after(50, rig.surface.retry(service, policy), rig), new Setup(policy));
        rig.start(rig.script("+10 !429,Retry-After=5", "a ."), new Setup(policy));
        rig.runOut();

        assertThat(service.attempts)
                .singleElement()
                .satisfies(at -> assertThat(at).isGreaterThanOrEqualTo(5_010));
    }

    @OnSurfaces(TRANSFORMER)
    void pagesFetchedByRecursionKeepTheRateAndNeedOnlyOneSlot(Rig rig) {
        Load load = new Load(rig);

        rig.run(
                pages(
                        50,
                        load,
                        paced(Pacer.builder().maxRate(5, ofSeconds(1)).maxConcurrency(1))
                                .build(),
                        rig),
                RetryPolicy.builder());

        assertThat(load.starts).hasSize(50);
        assertThat(load.mostInASecond()).isEqualTo(5);
    }

    private static Publisher<String> pages(int left, Load load, RetryPolicy policy, Rig rig) {
        Flux<String> page = load.of(rig.script("a ."));
        return rig.surface.retry(
                left == 1 ? page : page.thenMany(Flux.defer(() -> after(1, pages(left - 1, load, policy, rig), rig))),
                policy);
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void anAttemptThatHasDeliveredHasUsedItsStart(Rig rig) {
        Load load = new Load(rig);
        RetryPolicy.Builder policy = paced(Pacer.builder().maxRate(5, ofSeconds(1)));
        Flux<String> page = load.of(rig.script("a ."));
        Publisher<String> twoPages = page.concatWith(after(1, rig.surface.retry(page, policy.build()), rig));

        List<Probe> calls = start(rig, 50, twoPages, new Setup(policy.build()));
        rig.runOut();

        assertAllSucceed(calls);
        assertThat(load.mostInASecond()).isEqualTo(5);
    }

    @OnSurfaces(TRANSFORMER)
    void anOuterAttemptGetsItsSlotBackWhenTheInnerCallEnds(Rig rig) {
        Load load = new Load(rig);
        RetryPolicy policy = paced(Pacer.builder().maxConcurrency(2)).build();
        Flux<String> work =
                Flux.from(rig.surface.retry(rig.script("+10 a ."), policy)).thenMany(load.of(rig.script("+1000 b .")));

        List<Probe> calls = start(rig, 50, work, new Setup(policy));
        rig.runOut();

        assertAllSucceed(calls);
        assertThat(load.mostAtOnce).isEqualTo(2);
    }

    @OnSurfaces(TRANSFORMER)
    void innerCallsSideBySideTakeTurnsWithTheirOuterSlot(Rig rig) {
        Load load = new Load(rig);
        RetryPolicy policy = paced(Pacer.builder().maxConcurrency(2)).build();
        Publisher<String> inner = rig.surface.retry(load.of(rig.script("+10 a .")), policy);

        List<Probe> calls =
                start(rig, 10, Flux.merge(inner, inner, inner).thenMany(Flux.just("all")), new Setup(policy));
        rig.runOut();

        assertAllSucceed(calls);
        assertThat(load.mostAtOnce).isEqualTo(2);
    }

    @OnSurfaces(TRANSFORMER)
    void aSourceWhoseCleanupThrowsStillTimesOutFreesItsSlotAndLosesToItsHedge(Rig rig) {
        Publisher<String> broken = subscriber -> subscriber.onSubscribe(new Subscription() {
            @Override
            public void request(long count) {}

            @Override
            public void cancel() {
                throw new IllegalStateException("cleanup");
            }
        });
        RetryPolicy policy = paced(Pacer.builder().maxConcurrency(1))
                .totalTimeout(ofSeconds(1))
                .build();
        Iterator<Publisher<String>> attempts =
                List.of(broken, rig.script("hedge .")).iterator();

        rig.start(broken, new Setup(policy)).cancel();
        Probe timedOut = rig.start(broken, new Setup(policy));
        Probe hedged = rig.start(
                Flux.defer(attempts::next),
                RetryPolicy.builder().idempotency(Idempotency.ALWAYS).hedge(Hedge.after(ofMillis(50))));
        rig.advance(1_000);

        assertThat(timedOut.signals()).containsExactly("1000 !TimeoutException");
        assertThat(hedged.signals()).isEqualTo(rig.success(50, "hedge"));
        assertThat(rig.run(rig.script("a ."), new Setup(policy))).isEqualTo(rig.success(1000, "a"));
    }

    @OnSurfaces({TRANSFORMER, STREAM, DEMAND})
    void aLineThatStandsStillWithEverySlotHeldSaysWhyOnce(Rig rig) {
        RetryPolicy policy =
                paced(Pacer.builder().maxConcurrency(2)).name("streams").build();
        Flux<Publisher<String>> streams =
                Flux.just(rig.script("+10 !io", "a b c ."), rig.script("a b c ."), rig.script("a b c ."));
        List<String> log = new ArrayList<>();
        Logger logger = Logger.getLogger("io.github.retryreactive");
        logger.setFilter(line -> !log.add(line.getMessage()));
        try {
            rig.subscribe(streams.flatMapSequential(stream -> rig.surface.retry(stream, policy), 3, 1), Long.MAX_VALUE);
            rig.advance(29_000);
            assertThat(log).isEmpty();
            rig.advance(20_000);
            assertThat(log).hasSize(1);
            rig.runOut();
        } finally {
            logger.setFilter(null);
        }

        assertThat(log).singleElement().asString().contains("[streams]", "maxConcurrency", "flatMapSequential");
    }

    @ParameterizedTest
    @EnumSource
    void aQueuedPostWhoseCancellationIsLateDoesNotStartBesideItsRepeat(Client client) {
        try (Rig rig = client.rig()) {
            Setup oneSlot = new Setup(paced(Pacer.builder().maxConcurrency(1)).build());
            Script post = rig.script("+10 ok .");
            Flux<String> lateCancel = Flux.from(client.call(Kind.POST, post, oneSlot, rig.failures))
                    .cancelOn(Timers.STUCK.forReactor());

            rig.start(rig.script("+1500 busy ."), oneSlot);
            List<String> signals = rig.run(lateCancel, rig.policy().attemptTimeout(ofSeconds(1)));

            assertThat(post.attempts).hasSize(1);
            assertThat(signals).isEqualTo(rig.success(1510, "ok"));
        }
    }

    @OnSurfaces({TRANSFORMER, ONE_VALUE})
    void aBudgetHoldsBehindAConcurrencyLimit(Rig rig) {
        Random random = new Random(1);
        Load load = new Load(rig);
        Flux<String> service = load.of(Flux.defer(() -> rig.script(random.nextInt(100) < 45 ? "+10 !io" : "+10 a .")));

        start(
                rig,
                2_000,
                service,
                new Setup(paced(Pacer.builder().maxConcurrency(8))
                        .budget(RetryBudget.window(0.1, 0, ofMinutes(1)))
                        .random(random::nextDouble)
                        .build()));
        rig.runOut();

        assertThat(load.starts.size() / 2_000.0).isBetween(1.05, 1.11);
    }

    @OnSurfaces(TRANSFORMER)
    void aShutGateRefusesEveryCallAtOnceAndOneThatShutsLaterWastesNoTurn(Rig rig) {
        Gate open = Gate.circuitBreaker();
        AtomicBoolean shut = new AtomicBoolean(true);
        Setup setup = new Setup(paced(Pacer.builder().maxRate(1, ofSeconds(1)))
                .gate(call -> shut.get() ? Optional.empty() : open.tryAcquire(call))
                .build());

        List<Probe> refused = start(rig, 5, rig.script("a ."), setup);
        shut.set(false);
        List<Probe> queued = start(rig, 5, rig.script("a ."), setup);
        shut.set(true);
        rig.runOut();

        assertThat(refused).allSatisfy(call -> assertThat(call.signals()).containsExactly("0 !CallRejectedException"));
        assertThat(queued.subList(1, 5))
                .allSatisfy(call -> assertThat(call.signals()).containsExactly("1000 !CallRejectedException"));
    }

    @ParameterizedTest
    @EnumSource
    void aQuotaThatResetsInADayPausesNoLongerThanMaxRetryAfter(Client client) {
        try (Rig rig = client.rig()) {
            Setup setup = new Setup(paced(Pacer.builder())
                    .maxAttempts(1)
                    .maxRetryAfter(ofSeconds(5))
                    .build());
            Script service = rig.script("!404,RateLimit=\"day\";r=0;t=86400", "ok .");

            rig.subscribe(client.call(Kind.GET, service, setup, rig.failures), 1);
            rig.subscribe(client.call(Kind.GET, service, setup, rig.failures), 1);
            rig.runOut();

            assertThat(service.attempts).containsExactly(0L, 5_000L);
        }
    }

    @OnSurfaces(TRANSFORMER)
    void anAttemptThatTimesOutInAnInnerLineIsNobodysFault(Rig rig) {
        CircuitBreakerGate breaker = CircuitBreakerGate.builder().windowSize(2).build();
        Publisher<String> inner = rig.surface.retry(
                rig.script("a ."),
                paced(Pacer.builder().maxRate(1, ofMinutes(1))).build());

        start(
                rig,
                10,
                inner,
                new Setup(RetryPolicy.builder()
                        .maxAttempts(1)
                        .attemptTimeout(ofSeconds(1))
                        .gate(breaker)
                        .build()));
        rig.runOut();

        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.CLOSED);
    }

    @OnSurfaces({TRANSFORMER, REACTOR})
    void aQueuedCallWhoseDeadlineIsLiftedGoesOn(Rig rig) {
        Setup setup = new Setup(paced(Pacer.builder().maxConcurrency(1)).build());
        rig.start(rig.script("+5000 a ."), setup);
        Context request = ReactorRetry.deadline(ofSeconds(1)).apply(Context.empty());

        Probe queued = rig.subscribe(
                Flux.from(rig.surface.retry(rig.script("b ."), setup)).contextWrite(request), 1);
        Propagation.answer(Scopes.in(request).caller(), 200, (name, value) -> {});
        rig.runOut();

        assertThat(queued.signals()).isEqualTo(rig.success(5_000, "b"));
    }

    @OnSurfaces({TRANSFORMER, ONE_VALUE})
    void callsWithShortDeadlinesDoNotMoveAnAdaptiveHedgesDelay(Rig rig) {
        Hedge alone = Hedge.adaptive();
        Hedge shared = Hedge.adaptive();
        Function<Hedge, RetryPolicy> reading = hedge -> RetryPolicy.builder()
                .idempotency(Idempotency.ALWAYS)
                .hedge(hedge)
                .build();
        RetryPolicy undisturbed = reading.apply(alone);
        RetryPolicy disturbed = reading.apply(shared);
        Random random = new Random(1);

        for (int i = 0; i < 600; i++) {
            String answer = "+" + (1 + random.nextInt(100)) + " a .";
            rig.start(rig.script(answer), new Setup(undisturbed));
            rig.start(rig.script(answer), new Setup(disturbed));
            for (int hurried = 0; hurried < 10; hurried++) {
                rig.subscribe(
                        rig.withDeadline(
                                40, rig.surface.retry(rig.script("+" + (1 + random.nextInt(100)) + " a ."), disturbed)),
                        1);
            }
            rig.advance(10);
        }

        assertThat(shared.delay().orElseThrow())
                .isCloseTo(alone.delay().orElseThrow(), ofMillis(1))
                .isGreaterThan(ofMillis(90));
    }

    @OnSurfaces(TRANSFORMER)
    void aFatalErrorInAGateIsRethrown(Rig rig) {
        OutOfMemoryError fatal = new OutOfMemoryError();

        assertThatThrownBy(() -> rig.start(rig.script("a ."), rig.policy().gate(call -> {
                    throw fatal;
                })))
                .isSameAs(fatal);
    }

    @OnSurfaces(TRANSFORMER)
    void aBorrowedPermitDoesNotOutlastAWaitInWhichTheGateShut(Rig rig) {
        Gate shutsAfterASecond = new Gate() {
            @Override
            public Optional<Permit> tryAcquire(CallContext call) {
                return Optional.of(new Permit() {
                    @Override
                    public void onSuccess(CallContext ended) {}

                    @Override
                    public void onFailure(CallContext ended, Throwable error) {}

                    @Override
                    public void onIgnored(CallContext ended) {}
                });
            }

            @Override
            public boolean staysShutFor(CallContext call, Duration wait) {
                return rig.now() > 1_000;
            }
        };
        RetryPolicy inner = paced(Pacer.builder().maxRate(1, ofSeconds(10)))
                .gate(shutsAfterASecond)
                .build();
        Script service = rig.script("a .");
        rig.start(service, new Setup(inner));

        rig.start(
                rig.surface.retry(service, inner),
                new Setup(RetryPolicy.builder().gate(shutsAfterASecond).build()));
        rig.runOut();

        assertThat(service.attempts).hasSize(1);
    }
}
