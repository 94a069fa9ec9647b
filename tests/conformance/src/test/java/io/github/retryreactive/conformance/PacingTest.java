package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.RETRY_WHEN;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;

/** What a pacer promises, on every surface that takes one. */
class PacingTest {
    private static Pacer oneASecond() {
        return Pacer.builder().maxRate(1, ofSeconds(1)).build();
    }

    private static Pacer oneAtATime() {
        return Pacer.builder().maxConcurrency(1).build();
    }

    private static List<Probe> start(Rig rig, int calls, Publisher<String> source, RetryPolicy.Builder policy) {
        Setup shared = new Setup(policy.build());
        return Stream.generate(() -> rig.start(source, shared)).limit(calls).toList();
    }

    @OnSurfaces(TRANSFORMER)
    void aHealthyServiceIsNotPaced(Rig rig) {
        Script service = rig.script("+10 a .");
        start(rig, 200, service, rig.policy().pacer(Pacer.adaptive()));

        assertThat(service.attempts).hasSize(200).containsOnly(0L);
        assertThat(rig.events).isEmpty();
    }

    @OnSurfaces(TRANSFORMER)
    void maxRateIsExactAndCountsRetries(Rig rig) {
        Script service = rig.script("!io", "a .");
        start(
                rig,
                4,
                service,
                rig.policy().pacer(Pacer.builder().maxRate(2, ofSeconds(1)).build()));
        rig.runOut();

        assertThat(service.attempts).containsExactly(0L, 0L, 1000L, 1000L, 2000L);
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void aStreamKeepsItsSlotUntilItEnds(Rig rig) {
        Script service = rig.script("a +500 b .");
        start(rig, 3, service, rig.policy().pacer(oneAtATime()));
        rig.runOut();

        assertThat(service.attempts).containsExactly(0L, 500L, 1000L);
    }

    @OnSurfaces(TRANSFORMER)
    void aCallThatWaitsToRetryHoldsNoSlot(Rig rig) {
        Script service = rig.script("+10 !io", "+20 a .");
        start(rig, 2, service, rig.policy().pacer(oneAtATime()));
        rig.runOut();

        assertThat(service.attempts).containsExactly(0L, 10L, 110L);
    }

    @OnSurfaces(TRANSFORMER)
    void oneHintPausesEveryCallAndTheyDoNotAllReturnAtOnce(Rig rig) {
        Script service = rig.script("!429,Retry-After=5", "+10 a .");
        start(rig, 20, service, rig.policy().pacer(Pacer.adaptive()));
        rig.runOut();

        assertThat(service.attempts).hasSize(21).startsWith(0L, 5000L).doesNotHaveDuplicates();
        assertThat(rig.events).filteredOn(event -> event.contains("SUCCESS")).hasSize(20);
    }

    @OnSurfaces(TRANSFORMER)
    void aCallFailsAtOnceIfTheRateLimitPutsItsTurnTooLate(Rig rig) {
        Script service = rig.script("a .");
        List<Probe> calls =
                start(rig, 4, service, rig.policy().maxElapsed(ofMillis(2500)).pacer(oneASecond()));
        rig.runOut();

        assertThat(service.attempts).containsExactly(0L, 1000L, 2000L);
        assertThat(calls.get(3).signals()).containsExactly("0 !CallRejectedException");
        assertThat(rig.events).contains("0 STOP#0 CallRejectedException TURN_TOO_LATE");
    }

    @OnSurfaces(TRANSFORMER)
    void waitingCallsFailAsSoonAsAPauseOutlastsTheirTime(Rig rig) {
        Script service = rig.script("+10 !429,Retry-After=30");
        List<Probe> calls =
                start(rig, 3, service, rig.policy().maxElapsed(ofSeconds(3)).pacer(oneAtATime()));
        rig.runOut();

        assertThat(service.attempts).containsExactly(0L);
        assertThat(calls.get(2).signals()).containsExactly("10 !CallRejectedException");
    }

    @OnSurfaces(TRANSFORMER)
    void aCallWaitsNoLongerThanItsTimeAllows(Rig rig) {
        List<Probe> calls = start(
                rig, 3, rig.script(""), rig.policy().maxElapsed(ofSeconds(3)).pacer(oneAtATime()));
        rig.runOut();

        assertThat(calls.get(2).signals()).containsExactly("3000 !CallRejectedException");
    }

    @OnSurfaces(TRANSFORMER)
    void aFullLineRefusesTheNextCall(Rig rig) {
        Pacer pacer = Pacer.builder().maxConcurrency(1).maxWaiting(1).build();
        Script service = rig.script("+100 a .");
        start(rig, 3, service, rig.policy().pacer(pacer));
        rig.runOut();

        assertThat(service.attempts).containsExactly(0L, 100L);
        assertThat(rig.events).contains("0 STOP#0 CallRejectedException LINE_FULL");
    }

    @OnSurfaces(TRANSFORMER)
    void aCancelledCallLeavesTheLineAtOnceAndTheNextTakesItsTurn(Rig rig) {
        Pacer pacer = oneASecond();
        Script service = rig.script("a .");
        List<Probe> calls = start(rig, 3, service, rig.policy().pacer(pacer));
        rig.advance(400);

        calls.get(1).cancel();

        assertThat(pacer.status().waiting()).isOne();
        rig.runOut();
        assertThat(service.attempts).containsExactly(0L, 1000L);
        assertThat(calls.get(2).signals()).isEqualTo(rig.success(1000, "a"));
    }

    @OnSurfaces(TRANSFORMER)
    void waitingIsNotPartOfTheAttemptTimeout(Rig rig) {
        List<Probe> calls = start(
                rig,
                2,
                rig.script("+50 a ."),
                rig.policy().attemptTimeout(ofMillis(60)).pacer(oneASecond()));
        rig.runOut();

        assertThat(calls.get(1).signals()).isEqualTo(rig.success(1050, "a"));
    }

    @OnSurfaces(TRANSFORMER)
    void stackedLayersTakeOneTurnAndDoNotDeadlock(Rig rig) {
        Pacer pacer = Pacer.builder().maxConcurrency(1).maxRate(1, ofSeconds(1)).build();
        Script service = rig.script("+10 !io", "+10 a .");
        Publisher<String> inner =
                rig.surface.retry(service, rig.policy().pacer(pacer).build());
        List<Probe> calls = start(rig, 2, inner, rig.policy().pacer(pacer));
        rig.runOut();

        assertThat(service.attempts).containsExactly(0L, 1000L, 2000L);
        assertThat(calls)
                .allSatisfy(call -> assertThat(call.signals()).last().asString().endsWith(" ."));
    }

    @OnSurfaces(TRANSFORMER)
    void aRetryThatWaitedForTheUsersOwnLimitStillCostsBudget(Rig rig) {
        Script service = rig.script("!io");

        rig.run(service, rig.policy().budget(RetryBudget.ratio(0, 1)).pacer(oneASecond()));

        assertThat(service.attempts).containsExactly(0L, 1000L);
        assertThat(rig.events).last().isEqualTo("2000 STOP#2 io BUDGET_EXHAUSTED");
    }

    @OnSurfaces(TRANSFORMER)
    void aRetryAtALearnedPaceCostsNoBudgetButStillCountsAsAnAttempt(Rig rig) {
        Script service = rig.script("!429,Retry-After=1");

        rig.run(service, rig.policy().budget(RetryBudget.ratio(0, 1)).pacer(Pacer.adaptive()));

        assertThat(service.attempts).hasSize(4);
        assertThat(rig.events).last().asString().endsWith("ATTEMPTS_EXHAUSTED");
    }

    @OnSurfaces(TRANSFORMER)
    void listenersHearTheStateThePaceTheLineAndTheTimeWaited(Rig rig) {
        List<RetryEvent> events = new ArrayList<>();
        List<String> changes = new ArrayList<>();
        RetryListener listener = new RetryListener() {
            @Override
            public void onEvent(RetryEvent event) {
                events.add(event);
            }

            @Override
            public void onStateChange(String policyName, String change) {
                changes.add(change);
            }
        };
        Setup setup = new Setup(
                rig.policy().listener(listener).pacer(Pacer.adaptive()).build());
        Script service = rig.script("!429,Retry-After=5", "a .");
        rig.start(service, setup);
        rig.start(service, setup);
        rig.runOut();
        for (int i = 0; i < 30; i++) {
            rig.run(service, setup);
        }

        assertThat(events.get(1).type()).isEqualTo(RetryEvent.Type.QUEUED);
        assertThat(events.get(1).toString()).contains("paused, 1 waiting");
        assertThat(events.get(2).delay()).isEqualTo(ofSeconds(5));
        assertThat(events.get(2).pacerStatus().orElseThrow().pace()).isPresent();
        assertThat(changes)
                .containsExactly(
                        "the pacer went from HEALTHY to PAUSED",
                        "the pacer went from PAUSED to PACING",
                        "the pacer went from PACING to HEALTHY");
    }

    @OnSurfaces(RETRY_WHEN)
    void retryWhenRefusesAPacerAndNamesTheTransformer(Rig rig) {
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        rig.surface.retry(rig.script("a ."), RetryPolicy.bulk().build()))
                .withMessageContaining("transformer");
    }

    @Test
    void reactorAndRxJavaCanShareOnePacer() {
        try (Rig rig = new Rig(Surface.MONO_TRANSFORMER)) {
            RetryPolicy policy = rig.policy().pacer(oneASecond()).build();
            Script service = rig.script("a .");
            for (int i = 0; i < 4; i++) {
                Surface surface = i % 2 == 0 ? Surface.SINGLE_TRANSFORMER : Surface.MONO_TRANSFORMER;
                rig.subscribe(surface.retry(service, policy), 1);
            }
            // The two virtual clocks must move together.
            for (int i = 0; i < 50; i++) {
                rig.advance(100);
            }

            assertThat(service.attempts).containsExactly(0L, 1000L, 2000L, 3000L);
        }
    }
}
