package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What a pacer learns about concurrency, on every surface that takes one. The simulator measures it more widely. */
class OverloadTest {
    private final Random luck = new Random(1);
    private final List<Pacer.Status> statuses = new ArrayList<>();
    private final List<Long> waits = new ArrayList<>();
    private Pacer pacer = Pacer.adaptive();
    private int requests;
    private int lost;
    private long endedAt;

    private RetryPolicy.Builder paced(RetryPolicy.Builder preset) {
        return preset.pacer(pacer).random(new SplittableRandom(1)::nextDouble);
    }

    private long about(int millis) {
        return (long) (millis * Math.exp(0.3 * luck.nextGaussian()));
    }

    private Mono<String> answersAfter(Rig rig, LongSupplier millis) {
        return Mono.create(sink -> {
            requests++;
            rig.after(millis.getAsLong(), () -> sink.success("done"));
        });
    }

    /** Workers of 100 ms behind an endless queue, which go on working for a caller that has left. */
    private Mono<String> queueing(Rig rig, int workers) {
        Queue<Long> freeAt =
                new PriorityQueue<>(Stream.generate(() -> 0L).limit(workers).toList());
        return answersAfter(rig, () -> {
            long doneAt = Math.max(rig.now(), freeAt.remove()) + about(100);
            freeAt.add(doneAt);
            return doneAt - rig.now();
        });
    }

    private Mono<String> refusingBeyond(Rig rig, int slots, int millis) {
        return refusingBeyond(rig, slots, millis, "503");
    }

    private Mono<String> refusingBeyond(Rig rig, int slots, int millis, String refusal) {
        List<Long> ends = new ArrayList<>();
        return Mono.defer(() -> {
            ends.removeIf(end -> end <= rig.now());
            if (ends.size() == slots) {
                return answersAfter(rig, () -> 5).then(Mono.error(rig.failures.get(refusal)));
            }
            long work = about(millis);
            ends.add(rig.now() + work);
            return answersAfter(rig, () -> work);
        });
    }

    private Mono<String> allowingNoBurst(Rig rig, int gap, int millis) {
        return allowingNoBurst(rig, gap, () -> millis, "429,Retry-After=2");
    }

    private Mono<String> allowingNoBurst(Rig rig, int gap, LongSupplier millis, String refusal) {
        return allowingABurst(rig, gap, 1, millis, refusal);
    }

    private Mono<String> allowingABurst(Rig rig, int gap, int burst, LongSupplier millis, String refusal) {
        AtomicLong nextAt = new AtomicLong();
        return Mono.defer(() -> {
            if (rig.now() < nextAt.get() - (burst - 1L) * gap) {
                return answersAfter(rig, () -> 10).then(Mono.error(rig.failures.get(refusal)));
            }
            nextAt.set(Math.max(rig.now(), nextAt.get()) + gap);
            return answersAfter(rig, millis);
        });
    }

    private Mono<Void> call(Rig rig, Mono<String> service, RetryPolicy policy) {
        long startedAt = rig.now();
        return Flux.from(rig.surface.retry(service, policy))
                .doOnComplete(() -> {
                    statuses.add(pacer.status());
                    waits.add(rig.now() - startedAt);
                    endedAt = rig.now();
                })
                .doOnError(error -> lost++)
                .onErrorComplete()
                .then();
    }

    private void batch(Rig rig, int items, int open, Mono<String> service, RetryPolicy.Builder preset) {
        RetryPolicy policy = paced(preset).build();
        rig.subscribe(
                Flux.range(0, items)
                        .flatMap(item -> call(rig, service, policy), open)
                        .cast(String.class),
                1);
        rig.runOut();
    }

    /** Makes a call every 10 ms for half a minute. */
    private void people(Rig rig, Mono<String> service, RetryPolicy.Builder preset) {
        RetryPolicy policy = paced(preset).build();
        for (int person = 0; person < 3_000; person++) {
            rig.subscribe(call(rig, service, policy).cast(String.class), 1);
            rig.advance(10);
        }
        rig.runOut();
    }

    private OptionalInt learnedHalfway() {
        return statuses.get(statuses.size() / 2).concurrency();
    }

    @OnSurfaces(TRANSFORMER)
    void aBatchLearnsHowManyRequestsAServiceTakesAtOnce(Rig rig) {
        batch(rig, 1_000, 64, refusingBeyond(rig, 10, 200), RetryPolicy.bulk());

        assertThat(lost).isZero();
        assertThat(learnedHalfway().orElseThrow()).isBetween(10, 11);
        assertThat(statuses.get(500)).asString().containsPattern("at most 1[01] in flight");
        assertThat(requests).isLessThan(1_150);
        assertThat(endedAt).isLessThan(23_000);
    }

    @OnSurfaces(TRANSFORMER)
    void aCallIsNotStarvedByNewOnesWhenTheServiceIsOneShort(Rig rig) {
        batch(rig, 20_000, 32, refusingBeyond(rig, 31, 200), RetryPolicy.bulk());

        assertThat(lost).isZero();
    }

    @OnSurfaces(TRANSFORMER)
    void aServiceWhoseTwoWorkersTakeMinutesIsNotTakenForDead(Rig rig) {
        batch(rig, 300, 64, refusingBeyond(rig, 2, 300_000), RetryPolicy.bulk());

        assertThat(lost).isZero();
    }

    @OnSurfaces(TRANSFORMER)
    void theLastCallsOfABatchAreNotTakenForBadItemsWhenTheServiceIsFull(Rig rig) {
        for (int items = 90; items < 110; items++) {
            pacer = Pacer.adaptive();
            batch(rig, items, 64, refusingBeyond(rig, 2, 120_000, items % 2 == 0 ? "503" : "429"), RetryPolicy.bulk());
        }

        assertThat(lost).isZero();
    }

    @OnSurfaces(TRANSFORMER)
    void aSmallBatchThatStartsAllAtOnceWaitsForSlowWorkers(Rig rig) {
        for (String refusal : List.of("503", "503,Retry-After=2", "429,Retry-After=2")) {
            for (int workers = 1; workers <= 4; workers++) {
                pacer = Pacer.adaptive();
                batch(rig, 30, 32, refusingBeyond(rig, workers, 60_000, refusal), RetryPolicy.bulk());
            }
        }

        assertThat(lost).isZero();
    }

    @OnSurfaces(TRANSFORMER)
    void aSingleWorkerThatAsksForAShortWaitIsNotTakenForARateLimit(Rig rig) {
        batch(rig, 100, 16, refusingBeyond(rig, 1, 20_000, "429,Retry-After=2"), RetryPolicy.bulk());

        assertThat(lost).isZero();
        assertThat(requests).isLessThan(145);
    }

    @OnSurfaces(TRANSFORMER)
    void retriesGetTheirShareOfALimitThatAllowsOneRequestAfterEachPause(Rig rig) {
        for (int open = 4; open <= 16; open++) {
            pacer = Pacer.adaptive();
            batch(rig, 200, open, allowingNoBurst(rig, 2_000, 100), RetryPolicy.bulk());
        }

        assertThat(lost).isZero();
    }

    @OnSurfaces(TRANSFORMER)
    void aRetryAndAFirstAttemptTakeTurnsAtGoingFirstAfterAPause(Rig rig) {
        Mono<String> limited = allowingNoBurst(rig, 2_000, 1);
        RetryPolicy policy = paced(RetryPolicy.bulk()).build();
        List<Boolean> admittedRetry = new ArrayList<>();

        for (int item = 0; item < 50; item++) {
            AtomicInteger attempts = new AtomicInteger();
            Mono<String> request = limited.doOnSubscribe(start -> attempts.incrementAndGet())
                    .doOnNext(done -> admittedRetry.add(attempts.get() > 1));
            rig.after(item < 10 ? 0 : 100, () -> rig.start(request, new Setup(policy)));
        }
        rig.advance(11_000);

        assertThat(admittedRetry).containsExactly(false, false, true, false, true, false);
    }

    @OnSurfaces(TRANSFORMER)
    void aRateLimitWithoutABurstIsNotTakenForASingleWorker(Rig rig) {
        batch(rig, 300, 64, allowingNoBurst(rig, 100, 1_000), RetryPolicy.bulk());

        assertThat(lost).isZero();
        // One at a time would take 300 s.
        assertThat(endedAt).isLessThan(60_000);
    }

    @OnSurfaces(TRANSFORMER)
    void aWindowOfOneDoesNotHideARateLimitWithoutABurst(Rig rig) {
        Mono<String> one = refusingBeyond(rig, 1, 2_000, "429");
        Mono<String> limited = allowingNoBurst(rig, 500, () -> about(2_000), "429");

        batch(rig, 1_000, 32, Mono.defer(() -> rig.now() < 60_000 ? one : limited), RetryPolicy.bulk());

        assertThat(lost).isZero();
        // One at a time would take 2,000 s.
        assertThat(endedAt).isLessThan(700_000);
    }

    @OnSurfaces(TRANSFORMER)
    void requestsThatCancelEachOtherGetPastARateLimitWithoutABurst(Rig rig) {
        RetryPolicy once = paced(RetryPolicy.bulk()).maxAttempts(1).build();
        Mono<String> service = allowingNoBurst(rig, 50, 1_000);
        Mono<String> all = Flux.range(0, 3)
                .flatMap(request -> rig.surface.retry(service, once))
                .then(Mono.just("done"));

        List<String> signals = rig.run(all, RetryPolicy.bulk().noPacer().random(() -> 0.5));

        assertThat(signals).last().asString().endsWith(" .");
    }

    @OnSurfaces(TRANSFORMER)
    void callsThatACrowdedServiceHasRefusedOutlastItsOutage(Rig rig) {
        Mono<String> crowded = refusingBeyond(rig, 2, 200);
        Mono<String> away = answersAfter(rig, () -> 5).then(Mono.error(rig.failures.get("503")));

        batch(
                rig,
                300,
                4,
                Mono.defer(() -> rig.now() > 15_000 && rig.now() < 300_000 ? away : crowded),
                RetryPolicy.bulk());

        assertThat(lost).isZero();
    }

    @OnSurfaces(TRANSFORMER)
    void anOutageWhoseFailuresAreSlowIsNoticedUnderALearnedLimit(Rig rig) {
        for (int millis : List.of(20_000, 30_000)) {
            pacer = Pacer.adaptive();
            long start = rig.now();
            Mono<String> crowded = refusingBeyond(rig, 8, 100, "429");
            Mono<String> gateway = answersAfter(rig, () -> millis).then(Mono.error(rig.failures.get("503")));
            Mono<String> service =
                    Mono.defer(() -> rig.now() > start + 10_000 && rig.now() < start + 600_000 ? gateway : crowded);

            batch(rig, 2_000, 16, service, RetryPolicy.bulk());
        }

        assertThat(lost).isZero();
    }

    @OnSurfaces(TRANSFORMER)
    void anOutageThatBeginsAsTheLastCallsStartIsNotTakenForBadItems(Rig rig) {
        Mono<String> slow = answersAfter(rig, () -> about(1_000));
        Mono<String> away = answersAfter(rig, () -> 20).then(Mono.error(rig.failures.get("503")));

        batch(rig, 90, 64, Mono.defer(() -> rig.now() > 0 && rig.now() < 300_000 ? away : slow), RetryPolicy.bulk());

        assertThat(lost).isZero();
    }

    @OnSurfaces(TRANSFORMER)
    void oneBadItemAmongAnswersThatTakeNoTimeFailsWithinTwoMinutes(Rig rig) {
        RetryPolicy policy = paced(RetryPolicy.bulk()).build();
        Flux<Void> batch = Flux.range(0, 20)
                .flatMap(
                        item -> call(rig, item == 5 ? Mono.error(rig.failures.get("429")) : Mono.just("done"), policy));

        rig.subscribe(batch.cast(String.class), 1);
        rig.advance(120_000);

        assertThat(statuses).hasSize(19);
        assertThat(lost).isOne();
    }

    @OnSurfaces(TRANSFORMER)
    void thePacerBecomesHealthyAgainWhileCallsWaitForTheUsersOwnLimit(Rig rig) {
        pacer = Pacer.builder().maxConcurrency(2).build();
        Mono<String> service = answersAfter(rig, () -> 50)
                .filter(done -> rig.now() > 2_000)
                .switchIfEmpty(Mono.error(rig.failures.get("503")));

        batch(rig, 500, 64, service, RetryPolicy.bulk());

        assertThat(statuses.get(0).state()).isEqualTo(Pacer.State.PACING);
        assertThat(statuses.get(250).state()).isEqualTo(Pacer.State.HEALTHY);
    }

    @OnSurfaces(TRANSFORMER)
    void aBatchKeepsAQueueShorterThanThePolicysTimeout(Rig rig) {
        batch(rig, 2_000, 256, queueing(rig, 4), RetryPolicy.bulk().attemptTimeout(ofSeconds(1)));

        assertKeptFourWorkersBusy();
    }

    @OnSurfaces(TRANSFORMER)
    void aBatchKeepsAQueueShorterThanTheClientsTimeout(Rig rig) {
        Mono<String> timeout = Mono.create(sink -> rig.after(1_000, () -> sink.error(new TimeoutException())));

        batch(rig, 2_000, 256, Mono.firstWithSignal(queueing(rig, 4), timeout), RetryPolicy.bulk());

        assertKeptFourWorkersBusy();
    }

    /** The first 256 requests are sent before anything is known, and most of them time out. Later, 3 in 100 may. */
    private void assertKeptFourWorkersBusy() {
        assertThat(lost).isZero();
        assertThat(learnedHalfway().orElseThrow()).isBetween(4, 38);
        assertThat(requests).isLessThan(2_000 + 256 + 60);
        assertThat(endedAt).isLessThan(63_000);
    }

    @OnSurfaces(TRANSFORMER)
    void underOverloadTheNewestCallsAreServedWhileTheyStillHaveTime(Rig rig) {
        people(rig, queueing(rig, 5), RetryPolicy.interactive().attemptTimeout(ofSeconds(1)));

        // Five workers can answer 1,435 of the 3,000 calls in that time.
        assertThat(waits).hasSizeGreaterThan(1_300);
        assertThat(waits.stream().sorted().toList().get(waits.size() / 2)).isLessThan(1_000);
    }

    @OnSurfaces(TRANSFORMER)
    void aServiceThatIsSlowAtAnyLoadIsNotHeldBack(Rig rig) {
        people(
                rig,
                answersAfter(rig, () -> luck.nextInt(5) == 0 ? 20 : about(450)),
                RetryPolicy.interactive().attemptTimeout(ofSeconds(1)));

        assertThat(statuses).hasSize(3_000).extracting(Pacer.Status::state).containsOnly(Pacer.State.HEALTHY);
    }

    @OnSurfaces(TRANSFORMER)
    void aServiceThatTurnsSlowAtAnyLoadLosesNoCall(Rig rig) {
        people(
                rig,
                answersAfter(rig, () -> about(rig.now() < 10_000 ? 100 : 450)),
                RetryPolicy.interactive().attemptTimeout(ofSeconds(1)));

        assertThat(lost).isZero();
    }

    @OnSurfaces(TRANSFORMER)
    void failuresThatComeAtAnyLoadDoNotSlowABatchForGood(Rig rig) {
        Mono<String> service = answersAfter(rig, () -> 50)
                .filter(done -> rig.now() > 1_000 && luck.nextInt(10) >= 7)
                .switchIfEmpty(Mono.error(rig.failures.get("500")));

        batch(rig, 5_000, 64, service, RetryPolicy.bulk());

        assertThat(endedAt).isLessThan(300_000);
    }

    @OnSurfaces(TRANSFORMER)
    void scatteredFailuresThatAskForAWaitDoNotSlowABatchForGood(Rig rig) {
        Mono<String> service = answersAfter(rig, () -> about(200))
                .filter(done -> luck.nextInt(5) > 0)
                .switchIfEmpty(Mono.error(rig.failures.get("503,Retry-After=2")));

        batch(rig, 1_000, 32, service, RetryPolicy.bulk());

        assertThat(lost).isZero();
        // A pause of its own for each failure would take 500 s.
        assertThat(endedAt).isLessThan(500_000);
    }

    @OnSurfaces(TRANSFORMER)
    void scatteredFailuresThatComeBeforeABatchsFirstSuccessDoNotStallIt(Rig rig) {
        Mono<String> failing = answersAfter(rig, () -> 20).then(Mono.error(rig.failures.get("503")));
        Mono<String> service = Mono.defer(() -> luck.nextInt(10) < 4 ? failing : answersAfter(rig, () -> about(100)));

        for (int run = 0; run < 20; run++) {
            pacer = Pacer.adaptive();
            batch(rig, 300, 64, service, RetryPolicy.bulk().totalTimeout(ofSeconds(30)));
        }

        // A few of the 6,000 calls fail so often by chance that their backoff takes all their time.
        assertThat(lost).isLessThan(30);
    }

    @OnSurfaces(TRANSFORMER)
    void anOutageDoesNotTurnScatteredFailuresIntoALimit(Rig rig) {
        Mono<String> failing = answersAfter(rig, () -> 10).then(Mono.error(rig.failures.get("503")));
        Mono<String> good = answersAfter(rig, () -> about(200));

        for (int run = 0; run < 10; run++) {
            pacer = Pacer.adaptive();
            long start = rig.now();
            Mono<String> service = Mono.defer(() -> {
                boolean isAway = rig.now() > start + 1_000 && rig.now() < start + 4_000;
                return isAway || luck.nextInt(10) == 0 ? failing : good;
            });

            batch(rig, 1_500, 200, service, RetryPolicy.bulk());

            assertThat(endedAt - start).isLessThan(25_000);
        }
    }

    @OnSurfaces(TRANSFORMER)
    void aLimitThatHasBeenLiftedDoesNotLiveOnInScatteredFailures(Rig rig) {
        Mono<String> failing = answersAfter(rig, () -> 10).then(Mono.error(rig.failures.get("503")));
        Mono<String> good = answersAfter(rig, () -> about(100));
        Mono<String> noisy = Mono.defer(() -> luck.nextInt(100) < 8 ? failing : good);
        long total = 0;

        for (int run = 0; run < 8; run++) {
            Mono<String> limited =
                    run % 2 == 0 ? refusingBeyond(rig, 2, 100) : allowingABurst(rig, 50, 5, () -> about(100), "503");
            pacer = Pacer.adaptive();
            long start = rig.now();

            batch(rig, 3_000, 32, Mono.defer(() -> rig.now() < start + 5_000 ? limited : noisy), RetryPolicy.bulk());
            total += endedAt - start;
        }

        // Chance decides when the noise shows, so this is a mean. At the limit's 20 a second, a run would take 150 s.
        assertThat(total / 8).isLessThan(60_000);
        assertThat(lost).isZero();
    }

    @OnSurfaces(TRANSFORMER)
    void cutsThatCloseInOnALimitAreNotTakenForScatteredFailures(Rig rig) {
        batch(rig, 2_000, 16, allowingABurst(rig, 100, 10, () -> 50, "503"), RetryPolicy.bulk());

        assertThat(lost).isZero();
        assertThat(requests).isLessThan(2_150);
    }

    @OnSurfaces(TRANSFORMER)
    void badItemsThatAskForAWaitDoNotLowerThePaceForTheOthers(Rig rig) {
        RetryPolicy policy = paced(RetryPolicy.bulk().maxAttempts(5)).build();
        Mono<String> bad = answersAfter(rig, () -> 50).then(Mono.error(rig.failures.get("503,Retry-After=2")));
        Mono<String> good = answersAfter(rig, () -> about(100));
        Flux<Void> batch = Flux.range(0, 2_000).flatMap(item -> call(rig, item % 100 == 7 ? bad : good, policy), 64);

        rig.subscribe(batch.cast(String.class), 1);
        rig.runOut();

        assertThat(lost).isEqualTo(20);
        // A pause of its own for each failure would take 200 s.
        assertThat(endedAt).isLessThan(120_000);
    }

    @OnSurfaces(TRANSFORMER)
    void processesThatShareALimitDoNotTakeEachOthersRefusalsForNoise(Rig rig) {
        Mono<String> service = allowingABurst(rig, 50, 5, () -> about(300), "503");

        for (int process = 0; process < 20; process++) {
            pacer = Pacer.adaptive();
            RetryPolicy policy =
                    paced(RetryPolicy.bulk()).random(luck::nextDouble).build();
            rig.subscribe(
                    Flux.range(0, 300)
                            .flatMap(item -> call(rig, service, policy), 64)
                            .cast(String.class),
                    1);
        }
        rig.runOut();

        assertThat(lost).isZero();
        assertThat(requests).isLessThan(9_500);
    }

    @OnSurfaces(TRANSFORMER)
    void aBurstOfBadCallsCostsNoGoodOne(Rig rig) {
        for (String error : List.of("429", "503")) {
            pacer = Pacer.adaptive();
            RetryPolicy policy = paced(RetryPolicy.interactive()).build();
            Mono<String> bad = answersAfter(rig, () -> 20).then(Mono.error(rig.failures.get(error)));
            IntStream.range(0, 12).forEach(call -> rig.start(bad, new Setup(policy)));

            people(rig, answersAfter(rig, () -> about(100)), RetryPolicy.interactive());

            assertThat(lost).isZero();
        }
    }

    @OnSurfaces(TRANSFORMER)
    void aBatchThatAnOuterLayerRepeatsIsStillPaced(Rig rig) {
        batchInAFourthAttempt(
                rig, 2_000, 64, refusingBeyond(rig, 10, 300), RetryPolicy.bulk().maxAttempts(1));

        assertThat(statuses).hasSizeGreaterThan(1_700);
    }

    @OnSurfaces(TRANSFORMER)
    void aBatchThatAnOuterLayerRepeatsStillOutlastsAnOutage(Rig rig) {
        pacer = Pacer.builder().maxConcurrency(8).build(); // So that it has seen the successes before the outage.
        Mono<String> service = Mono.defer(() -> rig.now() > 1_000 && rig.now() < 590_000
                ? Mono.error(rig.failures.get("503"))
                : answersAfter(rig, () -> 100));

        batchInAFourthAttempt(rig, 100, 1, service, RetryPolicy.bulk());

        assertThat(statuses).hasSize(100);
    }

    private void batchInAFourthAttempt(Rig rig, int items, int open, Mono<String> service, RetryPolicy.Builder preset) {
        RetryPolicy policy = paced(preset).build();
        Mono<String> batch = Flux.range(0, items)
                .flatMap(item -> call(rig, service, policy), open)
                .then(Mono.just("done"));
        AtomicInteger runs = new AtomicInteger();
        rig.run(
                Mono.defer(() -> runs.incrementAndGet() < 4 ? Mono.error(rig.failures.get("io")) : batch),
                rig.policy());
    }

    @OnSurfaces(TRANSFORMER)
    void aBatchWithQuickAndSlowPhasesIsNotSlowed(Rig rig) {
        Mono<String> service = answersAfter(rig, () -> requests % 300 < 100 ? 1_000 : 25_000);

        batch(rig, 3_000, 64, service, RetryPolicy.bulk().attemptTimeout(ofSeconds(60)));

        // Sixty-four at a time, the work takes 797 s.
        assertThat(endedAt).isLessThan(850_000);
    }

    @OnSurfaces(TRANSFORMER)
    void requestsThatHungInAnOutageDoNotShrinkTheWindowAfterIt(Rig rig) {
        Mono<String> service = answersAfter(rig, () -> rig.now() < 300_000 ? 1_000_000 : 25_000);

        batch(rig, 2_000, 256, service, RetryPolicy.bulk().attemptTimeout(ofSeconds(100)));

        // The outage, ten round trips of slow start, and eight at full speed.
        assertThat(endedAt).isLessThan(800_000);
    }

    @OnSurfaces(TRANSFORMER)
    void oneCallersShortTimeoutDoesNotMakeOtherAnswersLookLate(Rig rig) {
        Mono<String> hanging = Mono.create(sink -> rig.after(300, () -> sink.error(new TimeoutException())));
        rig.subscribe(Flux.empty(), 1);
        rig.after(6_000, () -> rig.start(hanging, paced(RetryPolicy.builder()).maxAttempts(1)));

        people(rig, answersAfter(rig, () -> 150), RetryPolicy.interactive().attemptTimeout(ofSeconds(10)));

        assertThat(statuses).extracting(Pacer.Status::state).containsOnly(Pacer.State.HEALTHY);
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void silentStreamsAllReconnectAfterAnOutageAndTakeNoPlaceInTheWindow(Rig rig) {
        Setup reconnecting = new Setup(paced(RetryPolicy.reconnecting()).build());
        Script silent = rig.script("");
        Mono<String> timeout = Mono.create(sink -> rig.after(1_000, () -> sink.error(new TimeoutException())));
        Flux<String> stream = Flux.defer(() -> rig.now() < 30_000 ? timeout : silent);
        IntStream.range(0, 20).forEach(i -> rig.start(stream, reconnecting));

        rig.advance(120_000);
        assertThat(silent.attempts).hasSize(20);

        rig.start(rig.script("+10 a ."), paced(RetryPolicy.builder()));
        rig.advance(5_000);
        assertThat(pacer.status().concurrency()).hasValue(4);
    }

    @ParameterizedTest
    @EnumSource
    void theFilterAndTheAdapterLearnFromSlowAnswersAndKeepToTheLimit(Client client) {
        try (Rig rig = client.rig()) {
            Setup setup = new Setup(
                    paced(RetryPolicy.bulk()).attemptTimeout(ofSeconds(1)).build());
            BiConsumer<Integer, Script> send = (calls, network) -> IntStream.range(0, calls)
                    .forEach(i -> rig.subscribe(client.call(Client.Kind.GET, network, setup, rig.failures), 1));
            send.accept(100, rig.script("+10 a ."));
            rig.advance(10);
            send.accept(25, rig.script("+600 a ."));
            rig.advance(600);
            assertThat(pacer.status().concurrency()).hasValue(10);

            Script next = rig.script("+600 a .");
            send.accept(25, next);
            rig.advance(599);

            assertThat(next.attempts).hasSize(10);
        }
    }

    @OnSurfaces(TRANSFORMER)
    void attemptsThatAreNeverAnsweredDoNotKeepTheWindowShut(Rig rig) {
        RetryPolicy policy = paced(RetryPolicy.bulk()).maxAttempts(1).build();
        Mono<String> timeout = Mono.create(sink -> rig.after(1_000, () -> sink.error(new TimeoutException())));
        IntStream.range(0, 8).forEach(i -> rig.start(timeout, new Setup(policy)));
        rig.advance(1_000);
        rig.start(rig.script("+10 a ."), new Setup(policy));
        rig.advance(1_000);
        assertThat(pacer.status().concurrency()).hasValue(4);

        Script silent = rig.script("");
        IntStream.range(0, 40).forEach(i -> rig.start(silent, new Setup(policy)));

        rig.advance(9_000);
        assertThat(silent.attempts).hasSize(4);
        rig.advance(25_000);
        assertThat(silent.attempts).hasSize(40);
    }
}
