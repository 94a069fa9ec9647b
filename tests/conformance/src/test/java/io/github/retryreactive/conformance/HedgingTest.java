package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.DEMAND;
import static io.github.retryreactive.conformance.Trait.MAY_BE_EMPTY;
import static io.github.retryreactive.conformance.Trait.ONE_VALUE;
import static io.github.retryreactive.conformance.Trait.REACTOR;
import static io.github.retryreactive.conformance.Trait.RETRY_WHEN;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Flux;

/** How an attempt and its hedge decide a call. {@link HedgeLimitsTest} has what keeps a hedge from being sent. */
class HedgingTest {

    /** The rig's policy, with a hedge after 50 ms. */
    static RetryPolicy.Builder hedging(Rig rig) {
        return rig.policy().idempotency(Idempotency.ALWAYS).hedge(Hedge.after(ofMillis(50)));
    }

    @OnSurfaces(TRANSFORMER)
    void aFastAnswerIsNotHedgedAndLeavesNoTimer(Rig rig) {
        Script source = rig.script("+49 a .");

        assertThat(rig.run(source, hedging(rig))).isEqualTo(rig.success(49, "a"));
        assertThat(source.attempts).containsExactly(0L);
        assertThat(rig.lastTimerAt()).isEqualTo(49);
    }

    @OnSurfaces(TRANSFORMER)
    void aHedgeThatAnswersFirstWinsAndTheSlowAttemptIsCancelled(Rig rig) {
        Script source = rig.script("+1000 slow .", "+10 fast .");
        List<RetryEvent> events = new ArrayList<>();

        assertThat(rig.run(source, hedging(rig).listener(events::add))).isEqualTo(rig.success(60, "fast"));
        assertThat(source.cancellations).containsExactly(60L);
        assertThat(rig.events).containsExactly("50 HEDGE#2", "60 SUCCESS#2");
        assertThat(events.get(0).delay()).isEqualTo(ofMillis(50));
        assertThat(events.get(1).wonByHedge()).isTrue();
    }

    @OnSurfaces(TRANSFORMER)
    void theFirstAttemptCanStillWinAndHasOnlyOneHedge(Rig rig) {
        Script source = rig.script("+500 first .", "+1000 hedge .");
        List<RetryEvent> events = new ArrayList<>();

        assertThat(rig.run(source, hedging(rig).listener(events::add))).isEqualTo(rig.success(500, "first"));
        assertThat(source.attempts).containsExactly(0L, 50L);
        assertThat(source.cancellations).containsExactly(500L);
        assertThat(events.get(1).wonByHedge()).isFalse();
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void aStreamsFirstItemWinsAndTheRestComeFromTheSameAttempt(Rig rig) {
        Script source = rig.script("+70 a1 a2 .", "+10 b1 +500 b2 .");

        assertThat(rig.run(source, hedging(rig))).containsExactly("60 b1", "560 b2", "560 .");
        assertThat(source.cancellations).containsExactly(60L);
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void aStreamThatHasDeliveredIsNotHedged(Rig rig) {
        Script source = rig.script("+10 a1 +500 a2 .");

        assertThat(rig.run(source, hedging(rig))).containsExactly("10 a1", "510 a2", "510 .");
        assertThat(source.attempts).containsExactly(0L);
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void aResumedStreamIsHedgedFromTheLastItemDelivered(Rig rig) {
        Script rest = rig.script("", "b .");
        List<String> resumedAfter = new ArrayList<>();
        Setup setup = new Setup(hedging(rig).build()).resuming(item -> {
            resumedAfter.add(item);
            return rest;
        });

        assertThat(rig.run(rig.script("a !io"), setup)).containsExactly("0 a", "150 b", "150 .");
        assertThat(resumedAfter).containsExactly("a", "a");
    }

    @OnSurfaces({TRANSFORMER, MAY_BE_EMPTY})
    void anEmptyAnswerWins(Rig rig) {
        assertThat(rig.run(rig.script("+100 a .", "."), hedging(rig))).containsExactly("50 .");
    }

    @OnSurfaces({TRANSFORMER, DEMAND})
    void theDelayStartsWithTheSubscribersDemand(Rig rig) {
        Script source = rig.script("", "b .");
        Probe probe = rig.subscribe(rig.surface.retry(source, hedging(rig).build()), 0);

        rig.advance(1000);
        probe.request(1);
        rig.runOut();

        assertThat(probe.signals()).containsExactly("1050 b", "1050 .");
        assertThat(source.demand).containsExactly(1L, 1L);
    }

    @OnSurfaces(TRANSFORMER)
    void whenTheFirstAttemptFailsTheCallWaitsForTheHedge(Rig rig) {
        Script source = rig.script("+60 !io", "+500 b .");

        assertThat(rig.run(source, hedging(rig))).isEqualTo(rig.success(550, "b"));
        assertThat(rig.events).containsExactly("50 HEDGE#2", "550 SUCCESS#2");
    }

    @OnSurfaces(TRANSFORMER)
    void aHedgeThatMeetsTroubleOfItsOwnDoesNotFailTheCall(Rig rig) {
        rig.failures.define("poolFull", new RejectedExecutionException());
        for (String failure : List.of("io", "500", "503", "429", "409", "cancelled", "poolFull")) {
            long start = rig.now();

            assertThat(rig.run(
                            rig.script("+500 a .", "!" + failure), hedging(rig).maxAttempts(2)))
                    .as(failure)
                    .isEqualTo(rig.success(start + 500, "a"));
        }
    }

    @OnSurfaces(TRANSFORMER)
    void aFinalFailureOfEitherAttemptEndsTheCallAtOnce(Rig rig) {
        Script hedgeFails = rig.script("+500 a .", "+10 !404");
        Script firstFails = rig.script("+70 !bug", "+500 b .");
        Probe one = rig.start(hedgeFails, hedging(rig));
        Probe other = rig.start(firstFails, hedging(rig));

        rig.runOut();

        assertThat(one.signals()).containsExactly("60 !404");
        assertThat(hedgeFails.cancellations).containsExactly(60L);
        assertThat(other.signals()).containsExactly("70 !bug");
        assertThat(firstFails.cancellations).containsExactly(70L);
    }

    @OnSurfaces(TRANSFORMER)
    void whenBothFailTheCallIsRetriedAndTheRetryIsHedged(Rig rig) {
        Script source = rig.script("+80 !io1", "+10 !io2", "", "d .");

        assertThat(rig.run(source, hedging(rig))).isEqualTo(rig.success(230, "d"));
        assertThat(rig.events).containsExactly("50 HEDGE#2", "80 RETRY#2 io1 100", "230 HEDGE#4", "230 SUCCESS#4");
    }

    @OnSurfaces(TRANSFORMER)
    void aRetryObeysTheHintOfTheAttemptThatFailedFirst(Rig rig) {
        Script source = rig.script("+80 !io", "!503,Retry-After=5", "c .");

        rig.run(source, hedging(rig));

        assertThat(source.attempts).hasSize(3).last().matches(time -> time >= 5050);
    }

    @OnSurfaces({TRANSFORMER, ONE_VALUE})
    void anUnwantedValueDoesNotWin(Rig rig) {
        Setup setup = new Setup(hedging(rig).build()).retryingOn("pending"::equals);

        assertThat(rig.run(rig.script("+500 done .", "pending ."), setup)).isEqualTo(rig.success(500, "done"));
    }

    @OnSurfaces(TRANSFORMER)
    void eachAttemptHasItsOwnTimeout(Rig rig) {
        Script source = rig.script("", "+90 b .");

        assertThat(rig.run(source, hedging(rig).attemptTimeout(ofMillis(100)))).isEqualTo(rig.success(140, "b"));
        assertThat(source.cancellations).containsExactly(100L);
    }

    @OnSurfaces(TRANSFORMER)
    void theTotalTimeoutEndsBothAttempts(Rig rig) {
        Script source = rig.script("");

        assertThat(rig.run(source, hedging(rig).totalTimeout(ofMillis(200)))).containsExactly("200 !TimeoutException");
        assertThat(source.cancellations).containsExactly(200L, 200L);
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void theIdleTimeoutWatchesAHedgeThatHasWon(Rig rig) {
        assertThat(rig.run(rig.script("", "b"), hedging(rig).idleTimeout(ofMillis(200))))
                .containsExactly("50 b", "250 !TimeoutException");
    }

    @OnSurfaces(TRANSFORMER)
    void cancellingEndsBothAttempts(Rig rig) {
        Script source = rig.script("");
        Probe probe = rig.start(source, hedging(rig));

        rig.advance(70);
        probe.cancel();
        rig.runOut();

        assertThat(source.cancellations).containsExactly(70L, 70L);
        assertThat(rig.events).containsExactly("50 HEDGE#2", "70 CANCEL#2");
    }

    @OnSurfaces(TRANSFORMER)
    void aListenerThatCancelsOnHearingOfTheHedgeKeepsItFromBeingSent(Rig rig) {
        Script source = rig.script("");
        List<Probe> probes = new ArrayList<>();
        probes.add(
                rig.start(source, hedging(rig).listener(event -> probes.get(0).cancel())));

        rig.runOut();

        assertThat(source.attempts).containsExactly(0L);
        assertThat(source.cancellations).containsExactly(50L);
        assertThat(rig.events).containsExactly("50 HEDGE#2", "50 CANCEL#2");
    }

    @OnSurfaces({TRANSFORMER, REACTOR})
    void theLosersLateValueGoesToTheDiscardHook(Rig rig) {
        Remote source = new Remote();
        Probe probe = rig.start(source, hedging(rig));
        rig.advance(50);

        source.lines.get(1).answer("winner");
        source.lines.get(0).answer("loser");

        assertThat(probe.signals()).containsExactly("50 winner", "50 .");
        assertThat(probe.discarded()).containsExactly("loser");
    }

    /** The rig fails the test if the error reaches a global handler. */
    @OnSurfaces({TRANSFORMER, DEMAND})
    void theLosersLateErrorGoesNowhere(Rig rig) {
        Remote source = new Remote();
        Probe probe = rig.start(source, hedging(rig));
        rig.advance(50);

        source.lines.get(0).answer("winner");
        source.lines.get(1).fail(new IOException());

        assertThat(probe.signals()).containsExactly("50 winner", "50 .");
    }

    @OnSurfaces(TRANSFORMER)
    void aSchedulerThatRefusesTheHedgesTimersDoesNotFailTheCall(Rig rig) {
        for (int accepted : new int[] {0, 2}) {
            long start = rig.now();
            AtomicInteger timers = new AtomicInteger();
            RetryPolicy.Builder policy =
                    accepted == 0 ? hedging(rig) : hedging(rig).attemptTimeout(ofMillis(900));
            Setup setup = new Setup(policy.build()).scheduler((task, nanos) -> {
                if (timers.incrementAndGet() > accepted) {
                    throw new RejectedExecutionException();
                }
                return rig.after(nanos / 1_000_000, task);
            });

            assertThat(rig.run(rig.script("+500 a .", "b ."), setup)).isEqualTo(rig.success(start + 500, "a"));
        }
    }

    @OnSurfaces(TRANSFORMER)
    void aSchedulerThatRunsTasksInlineStillEndsTheCallOnce(Rig rig) {
        Setup setup = new Setup(hedging(rig).build()).scheduler(Timers.INLINE);

        assertThat(rig.run(rig.script("!io", "+10 a ."), setup)).isEqualTo(rig.success(10, "a"));
    }

    @OnSurfaces(TRANSFORMER)
    void anAdaptiveHedgeCountsLosersSoThatItsDelayDoesNotDriftDown(Rig rig) {
        Hedge hedge = Hedge.adaptive(0.2);
        Setup setup = new Setup(RetryPolicy.builder()
                .idempotency(Idempotency.ALWAYS)
                .hedge(hedge)
                .build());

        // Latencies are spread evenly up to 100 ms, and every hedge wins at once.
        for (int call = 0; call < 600; call++) {
            rig.start(rig.script("+" + (1 + call * 37 % 100) + " a .", "b ."), setup);
            rig.advance(100);
        }

        assertThat(hedge.delay().orElseThrow()).isBetween(ofMillis(75), ofMillis(95));
    }

    @OnSurfaces(TRANSFORMER)
    void anAdaptiveHedgeLearnsOfASlowdownFromCallsThatTheSubscriberCancels(Rig rig) {
        Hedge hedge = Hedge.adaptive();
        Setup setup = new Setup(hedging(rig).hedge(hedge).build());

        for (int call = 0; call < 100; call++) {
            Probe probe = rig.start(rig.script(call < 50 ? "+10 a ." : ""), setup);
            rig.advance(200);
            probe.cancel();
        }

        assertThat(hedge.delay().orElseThrow()).isGreaterThanOrEqualTo(ofMillis(200));
    }

    @OnSurfaces(TRANSFORMER)
    void aTransformerRefusesToHedgeWhatIsNotDeclaredSafe(Rig rig) {
        for (Idempotency idempotency : List.of(Idempotency.BY_METHOD, Idempotency.NEVER)) {
            RetryPolicy policy = hedging(rig).idempotency(idempotency).build();
            for (Setup setup : List.of(
                    new Setup(policy),
                    new Setup(policy).retryingOn(String::isEmpty),
                    new Setup(policy).resuming(Flux::just))) {
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> rig.surface.retry(Flux.never(), setup))
                        .withMessageContainingAll("hedge", "Idempotency.ALWAYS");
            }
        }
    }

    @OnSurfaces(RETRY_WHEN)
    void retryWhenRefusesAHedge(Rig rig) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> rig.surface.retry(Flux.never(), hedging(rig).build()))
                .withMessageContainingAll("hedge", "transformer");
    }
}
