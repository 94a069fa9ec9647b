package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.REACTOR;
import static io.github.retryreactive.conformance.Trait.RETRY_WHEN;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** Policies, shares and costs at one pacer, through both libraries. */
class SharingTest {
    private static final Pacer.Builder ONE_A_SECOND = Pacer.builder().maxRate(1, ofSeconds(1));
    private static final Pacer.Builder TEN_A_SECOND = Pacer.builder().maxRate(10, ofSeconds(1));
    private static final Pacer.Builder HUNDRED_TOKENS = Pacer.builder().maxCost(100, ofSeconds(1));

    private static RetryPolicy.Builder named(String name, Pacer pacer) {
        return RetryPolicy.builder()
                .name(name)
                .backoff(Backoff.fixed(ofMillis(100)))
                .pacer(pacer);
    }

    private static Setup costing(long cost, RetryPolicy.Builder policy) {
        return new Setup(policy.build()).cost(cost);
    }

    /** Starts calls that each play this line, and returns the times at which their attempts begin. */
    private static List<Long> start(Rig rig, int calls, String line, Setup setup) {
        Script service = rig.script(line);
        IntStream.range(0, calls).forEach(call -> rig.start(service, setup));
        return service.attempts;
    }

    private static List<Long> start(Rig rig, int calls, RetryPolicy.Builder policy) {
        return start(rig, calls, "+10 a .", new Setup(policy.build()));
    }

    @OnSurfaces(TRANSFORMER)
    void policiesWithDifferentNamesTakeTurnsAndOneNameIsOneQueue(Rig rig) {
        Pacer pacer = ONE_A_SECOND.build();
        List<Long> batch = start(rig, 4, named("batch", pacer));
        List<Long> sameName = start(rig, 1, named("batch", pacer));
        List<Long> chat = start(rig, 2, named("chat", pacer));
        rig.runOut();

        assertThat(batch).containsExactly(0L, 1_000L, 3_000L, 5_000L);
        assertThat(chat).containsExactly(2_000L, 4_000L);
        assertThat(sameName).containsExactly(6_000L);
    }

    @OnSurfaces(TRANSFORMER)
    void aPolicysRetriesComeOutOfItsOwnTurns(Rig rig) {
        Pacer pacer = Pacer.builder().maxRate(1, ofSeconds(1)).adaptive(false).build();
        start(rig, 10, "!io", new Setup(named("failing", pacer).build()));
        List<Long> healthy = start(rig, 4, named("healthy", pacer));
        rig.runOut();

        assertThat(healthy).containsExactly(2_000L, 4_000L, 6_000L, 8_000L);
    }

    @OnSurfaces(TRANSFORMER)
    void aNewCallProbesAnOutageAlthoughAnotherPolicysRetriesAreSavingTheirAttempts(Rig rig) {
        Pacer pacer = Pacer.adaptive();
        start(
                rig,
                8,
                "!io",
                new Setup(RetryPolicy.bulk()
                        .name("batch")
                        .pacer(pacer)
                        .random(() -> 0.5)
                        .build()));
        rig.advance(200_000);
        assertThat(pacer.status().state()).isEqualTo(Pacer.State.PROBING);

        List<Long> job = start(rig, 1, named("job", pacer));
        rig.advance(21_000);

        assertThat(job).hasSize(1);
    }

    @OnSurfaces(TRANSFORMER)
    void manyPoliciesWhoseSchedulerIsStuckHoldTheOthersUpOnlyBriefly(Rig rig) {
        Pacer pacer = Pacer.builder().maxConcurrency(1).build();
        start(rig, 1, named("first", pacer));
        for (int i = 0; i < 1_000; i++) {
            Setup stuck = new Setup(
                    named("stuck " + i, i % 2 == 0 ? pacer : pacer.upTo(0.5)).build());
            rig.start(rig.script("a ."), stuck.scheduler(Timers.stuckAt(rig)));
        }
        List<Long> healthy = start(rig, 3, named("healthy", pacer));
        rig.advance(10_000);

        assertThat(healthy).hasSize(3);
    }

    /** In RxJava, a stuck scheduler cannot tell the rig's time to the calls that come later. */
    @OnSurfaces({TRANSFORMER, REACTOR})
    void aStuckPolicyHoldsTheOthersUpOnlyBrieflyHoweverManyCallsItHasAndGets(Rig rig) {
        Pacer pacer = Pacer.builder().maxConcurrency(1).build();
        Setup stuck = new Setup(named("stuck", pacer).build()).scheduler(Timers.stuckAt(rig));
        start(rig, 1, named("first", pacer));
        start(rig, 1_000, "a .", stuck);
        List<Long> healthy = start(rig, 100, named("healthy", pacer));
        for (int i = 0; i < 50; i++) {
            rig.advance(40);
            start(rig, 1, "a .", stuck);
        }
        assertThat(healthy).hasSizeGreaterThanOrEqualTo(3);

        rig.advance(4_000);
        assertThat(healthy).hasSize(100);
    }

    @OnSurfaces(TRANSFORMER)
    void aStuckCallBehindAnExpensiveOneThatIsCancelledHoldsNobodyUpForLong(Rig rig) {
        Pacer pacer = Pacer.builder().maxCost(100, ofSeconds(500)).build();
        RetryPolicy.Builder policy = named("default", pacer);
        start(rig, 1, policy);
        Probe expensive = rig.start(rig.script("a ."), costing(100, policy));
        start(rig, 1, "a .", new Setup(policy.build()).scheduler(Timers.stuckAt(rig)));
        List<Long> healthy = start(rig, 1, policy);

        expensive.cancel();
        rig.advance(2_000);

        assertThat(healthy).hasSize(1);
    }

    @OnSurfaces(TRANSFORMER)
    void aPolicyDoesNotLoseItsTurnToItsOwnInnerCallsThatBorrowASlot(Rig rig) {
        Pacer pacer = Pacer.builder().maxConcurrency(1).build();
        RetryPolicy.Builder http = named("http", pacer);
        Publisher<String> request = rig.surface.retry(rig.script("+10 a ."), http.build());
        Publisher<String> item =
                Flux.merge(request, request, request).takeLast(1).defaultIfEmpty("a");
        IntStream.range(0, 50).forEach(call -> rig.start(item, named("batch", pacer)));
        List<Long> lone = start(rig, 1, http);
        rig.runOut();

        assertThat(lone).containsExactly(30L);
    }

    @OnSurfaces(TRANSFORMER)
    void aShareLeavesTheRestOfTheRateToOthersWhoPassItsWaitingCalls(Rig rig) {
        Pacer pacer = TEN_A_SECOND.build();
        Pacer share = pacer.upTo(0.8);
        List<Long> batch = start(rig, 20, named("default", share));
        rig.advance(500);
        List<Long> chat = start(rig, 3, named("default", pacer));
        assertThat(share.status().waiting()).isEqualTo(12);
        assertThat(pacer.status().waiting()).isEqualTo(13);
        rig.runOut();

        assertThat(chat).containsExactly(500L, 500L, 1_000L);
        assertThat(batch).filteredOn(at -> at < 1_000).hasSize(8);
        assertThat(batch).filteredOn(at -> at < 2_000).hasSize(16);
    }

    @OnSurfaces(TRANSFORMER)
    void policiesOnOneShareDivideItAndAnotherShareIsApart(Rig rig) {
        Pacer pacer = TEN_A_SECOND.build();
        Pacer share = pacer.upTo(0.2);
        List<Long> first = start(rig, 4, named("first", share));
        List<Long> second = start(rig, 2, named("second", share));
        List<Long> apart = start(rig, 2, named("first", pacer.upTo(0.2)));
        rig.runOut();

        assertThat(first).containsExactly(0L, 0L, 1_000L, 2_000L);
        assertThat(second).containsExactly(1_000L, 2_000L);
        assertThat(apart).containsExactly(0L, 0L);
    }

    @OnSurfaces(TRANSFORMER)
    void aShareLeavesTheRestOfTheSlotsAndOfTheLine(Rig rig) {
        Pacer pacer = Pacer.builder().maxConcurrency(4).maxWaiting(4).build();
        List<Long> batch =
                start(rig, 5, "", new Setup(rig.policy().pacer(pacer.upTo(0.5)).build()));
        List<Long> chat = start(rig, 4, named("chat", pacer));
        rig.advance(100);

        assertThat(batch).hasSize(2);
        assertThat(rig.events).filteredOn(event -> event.endsWith("LINE_FULL")).hasSize(1);
        assertThat(chat).containsExactly(0L, 0L, 10L, 10L);
    }

    @OnSurfaces(TRANSFORMER)
    void everyRateHoldsAtOnceForRetriesToo(Rig rig) {
        Pacer pacer = Pacer.builder()
                .maxRate(2, ofSeconds(1))
                .alsoMaxRate(3, ofSeconds(10))
                .build();
        Script failing = rig.script("!io");

        rig.run(failing, named("default", pacer).maxAttempts(6));

        assertThat(failing.attempts).containsExactly(0L, 100L, 1_000L, 10_000L, 10_100L, 11_000L);
    }

    @OnSurfaces(TRANSFORMER)
    void eachRetryCostsAgainAndEventsTellTheTotal(Rig rig) {
        List<Long> totals = new ArrayList<>();
        Script service = rig.script("!io", "!io", "a .");

        rig.run(service, costing(40, named("default", HUNDRED_TOKENS.build()).listener(event -> {
            if (event.type() == RetryEvent.Type.RETRY || event.type() == RetryEvent.Type.SUCCESS) {
                totals.add(event.cost());
            }
        })));

        assertThat(service.attempts).containsExactly(0L, 100L, 1_000L);
        assertThat(totals).containsExactly(40L, 80L, 120L);
    }

    @OnSurfaces(TRANSFORMER)
    void aHedgeIsSentOnlyIfItsCostFitsItsShareAndThenCounts(Rig rig) {
        Pacer pacer = HUNDRED_TOKENS.build();
        RetryPolicy.Builder hedged =
                RetryPolicy.builder().idempotency(Idempotency.ALWAYS).hedge(Hedge.after(ofMillis(50), 1));
        List<Long> inShare = start(rig, 1, "+200 a .", costing(30, hedged.pacer(pacer.upTo(0.5))));
        List<Long> inWhole = start(rig, 1, "+200 a .", costing(30, hedged.pacer(pacer)));
        rig.advance(500);
        List<Long> later = start(rig, 1, "a .", costing(11, named("default", pacer)));
        rig.runOut();

        assertThat(inShare).containsExactly(0L);
        assertThat(inWhole).containsExactly(0L, 50L);
        assertThat(later).containsExactly(1_000L);
    }

    @OnSurfaces(TRANSFORMER)
    void cheapCallsDoNotStarveAnExpensiveOne(Rig rig) {
        Pacer pacer = HUNDRED_TOKENS.build();
        Setup cheap = costing(10, named("cheap", pacer));
        start(rig, 1, "a .", cheap);
        List<Long> expensive = start(rig, 1, "a .", costing(100, named("expensive", pacer.upTo(1))));
        for (int i = 0; i < 30; i++) {
            rig.advance(100);
            start(rig, 1, "a .", cheap);
        }

        assertThat(expensive).containsExactly(1_000L);
    }

    @OnSurfaces(TRANSFORMER)
    void aCallWhoseCostCannotFitInTimeFailsAtOnce(Rig rig) {
        Pacer pacer = HUNDRED_TOKENS.build();
        start(rig, 1, "a .", costing(60, named("default", pacer)));

        rig.run(rig.script("a ."), costing(41, rig.policy().pacer(pacer).maxElapsed(ofMillis(900))));

        assertThat(rig.events).containsExactly("0 STOP#0 CallRejectedException TURN_TOO_LATE");
    }

    @OnSurfaces(TRANSFORMER)
    void aCostBeyondTheLimitFailsThatCallAloneAndSaysWhy(Rig rig) {
        Pacer pacer = HUNDRED_TOKENS.build();
        List<String> messages = new ArrayList<>();
        RetryPolicy.Builder policy = RetryPolicy.reconnecting()
                .name("chat")
                .listener(event -> event.failure().ifPresent(error -> messages.add(error.getMessage())));
        Script service = rig.script("a .");

        Probe tooCostly = rig.start(service, costing(101, policy.pacer(pacer)));
        rig.start(service, costing(81, policy.pacer(pacer.upTo(0.8))));
        rig.start(service, costing(100, policy.pacer(pacer)));
        rig.start(service, costing(0, policy));

        assertThat(tooCostly.signals()).containsExactly("0 !IllegalArgumentException");
        assertThat(service.attempts).containsExactly(0L, 0L);
        assertThat(messages)
                .containsExactly(
                        "A call under retry policy 'chat' could never start: its cost must be at most 100, which is the pacer's maxCost, but was 101",
                        "A call under retry policy 'chat' could never start: its cost must be at most 80, which is the share of maxCost that upTo allows, but was 81");
    }

    @OnSurfaces
    void aNegativeCostIsRefused(Rig rig) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> rig.start(rig.script("a ."), costing(-1, rig.policy())))
                .withMessage("cost must be zero or more, but was -1");
    }

    @OnSurfaces(RETRY_WHEN)
    void retryWhenRefusesACost(Rig rig) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> rig.start(rig.script("a ."), costing(1, rig.policy())))
                .withMessage("retryWhen cannot honour cost: use transformer() instead");
    }

    @OnSurfaces(TRANSFORMER)
    void aCostCountsOnceWhicheverLayerHasIt(Rig rig) {
        for (boolean isOnOuter : new boolean[] {true, false}) {
            List<Long> totals = new ArrayList<>();
            RetryPolicy.Builder policy =
                    named("default", HUNDRED_TOKENS.build()).listener(event -> totals.add(event.cost()));
            Setup plain = new Setup(policy.build());
            Script service = rig.script("!io", "a .");
            long began = rig.now();
            Publisher<String> inner = rig.surface.retry(service, isOnOuter ? plain : costing(50, policy));

            rig.start(inner, isOnOuter ? costing(50, policy) : plain);
            rig.advance(200);
            rig.run(inner, isOnOuter ? costing(50, policy) : plain);

            assertThat(service.attempts).map(at -> at - began).containsExactly(0L, 100L, 1_000L);
            assertThat(totals).contains(100L);
        }
    }

    @OnSurfaces(TRANSFORMER)
    void aShareHoldsForRetriesWhicheverLayerHasIt(Rig rig) {
        for (boolean isOnOuter : new boolean[] {true, false}) {
            Pacer pacer =
                    Pacer.builder().maxRate(4, ofSeconds(1)).maxConcurrency(2).build();
            Pacer share = pacer.upTo(0.5);
            Script service = rig.script("!io", "!io", "a .");
            long began = rig.now();
            Publisher<String> inner = rig.surface.retry(
                    service, named("inner", isOnOuter ? pacer : share).build());

            rig.start(inner, named("outer", isOnOuter ? share : pacer));
            rig.advance(500);
            List<Long> chat =
                    start(rig, 2, "a .", new Setup(named("chat", pacer).build()));
            rig.runOut();

            assertThat(service.attempts).map(at -> at - began).containsExactly(0L, 100L, 1_000L);
            assertThat(chat).map(at -> at - began).containsExactly(500L, 500L);
        }
    }

    @OnSurfaces(TRANSFORMER)
    void aPacerThatDoesNotAdaptKeepsOnlyItsLimits(Rig rig) {
        Pacer pacer = Pacer.builder().maxRate(20, ofSeconds(1)).adaptive(false).build();
        RetryPolicy.Builder policy = named("default", pacer).random(() -> 0);
        Script refused = rig.script("!429,Retry-After=5", "a .");
        rig.start(refused, policy);
        List<Long> failing =
                start(rig, 20, "!503", new Setup(policy.maxAttempts(1).build()));
        rig.runOut();

        assertThat(failing).filteredOn(at -> at == 0).hasSize(19);
        assertThat(failing).last().isEqualTo(1_000L);
        assertThat(refused.attempts).containsExactly(0L, 5_100L);
        assertThat(pacer.status().state()).isEqualTo(Pacer.State.HEALTHY);
    }
}
