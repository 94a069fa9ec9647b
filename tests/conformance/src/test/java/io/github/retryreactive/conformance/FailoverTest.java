package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Replicas.seeded;
import static io.github.retryreactive.conformance.Trait.ACROSS;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryAfterMode;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.Targets;
import io.github.retryreactive.Targets.State;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLHandshakeException;

/** Where one call's attempts go, and what they cost. */
class FailoverTest {
    @OnSurfaces(ACROSS)
    void aRetryGoesAtOnceToATargetThatTheCallHasNotTried(Rig rig) {
        Replicas replicas =
                Replicas.inOrder(rig, "a", "b", "c").set("a", "+5 !io").set("b", "+5 !503");

        assertThat(replicas.run(rig.policy())).isEqualTo(rig.success(20, "c"));
        assertThat(replicas.attempts).containsExactly("0 a", "5 b", "10 c");
        assertThat(replicas.targets.status())
                .extracting(Targets.Status::inFlight)
                .containsOnly(0);
        assertThat(replicas.targets.status())
                .extracting(Targets.Status::failures)
                .containsExactly(1L, 1L, 0L);
    }

    @OnSurfaces(ACROSS)
    void aRetryBacksOffOnceEveryTargetHasBeenTried(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "!io").set("b", "!io");

        assertThat(replicas.run(rig.policy())).containsExactly("200 !io");
        assertThat(replicas.attempts).containsExactly("0 a", "0 b", "100 a", "200 b");
    }

    @OnSurfaces(ACROSS)
    void aSingleTargetIsRetriedAsIfThereWereNoTargets(Rig rig) {
        Replicas replicas = Replicas.spread(rig, "a").set("a", "!503,Retry-After=2");

        replicas.run(rig.policy().maxAttempts(3).retryAfterMode(RetryAfterMode.AT_LEAST));

        assertThat(replicas.attempts).containsExactly("0 a", "2000 a", "4000 a");
    }

    @OnSurfaces(ACROSS)
    void aFailoverThatSucceedsCostsNoBudget(Rig rig) {
        RetryBudget budget = RetryBudget.ratio(0, 2);

        Replicas.inOrder(rig, "a", "b").set("a", "!io").run(rig.policy().budget(budget));

        assertThat(budget.balance()).hasValue(2);
    }

    @OnSurfaces(ACROSS)
    void aFailoverThatFailsIsPaidForAndNoMoreAreFreeIfTheBudgetCannotPay(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b", "c", "d");
        List.of("a", "b", "c").forEach(name -> replicas.set(name, "!io"));

        replicas.run(rig.policy().budget(RetryBudget.ratio(0, 1)));

        assertThat(replicas.attempts).containsExactly("0 a", "0 b", "0 c");
        assertThat(rig.events).last().isEqualTo("0 STOP#3 io BUDGET_EXHAUSTED");
    }

    @OnSurfaces(ACROSS)
    void aBurstThatMeetsADeadPrimaryLosesNoCall(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "+1 !refused");

        replicas.load(seeded(RetryPolicy.interactive().gate(Gate.circuitBreaker())), 500, 0);
        rig.advance(11);

        assertThat(replicas.lost()).isZero();
    }

    @OnSurfaces(ACROSS)
    void aWriteMovesOnOnlyIfItHadNoEffect(Rig rig) {
        Replicas unsure = Replicas.inOrder(rig, "a", "b").set("a", "!POST:503");
        Replicas refused = Replicas.inOrder(rig, "a", "b").set("a", "!POST:429");

        unsure.run(rig.policy());
        refused.run(rig.policy());

        assertThat(rig.events).first().isEqualTo("0 STOP#1 POST:503 NOT_IDEMPOTENT");
        assertThat(unsure.count("b")).isZero();
        assertThat(refused.count("b")).isOne();
    }

    @OnSurfaces(ACROSS)
    void aFailureThatIsNotRetriedDoesNotMoveOn(Rig rig) {
        for (String failure : List.of("404", "500", "bug", "503,x-should-retry=false")) {
            Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "!" + failure);

            assertThat(replicas.run(rig.policy())).singleElement().asString().endsWith(failure);
            assertThat(replicas.count("b")).isZero();
        }
    }

    @OnSurfaces(ACROSS)
    void aFailureThatIsNotTheTargetsFaultBacksOffAndStays(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "!bug");

        replicas.run(
                rig.policy().retryOnly(RetryRule.on(IllegalStateException.class).notServiceFault()));

        assertThat(replicas.attempts).containsExactly("0 a", "100 a", "200 a", "300 a");
        assertThat(replicas.status("a").failures()).isZero();
    }

    @OnSurfaces(ACROSS)
    void aRetryAfterPausesOnlyItsOwnTargetForEveryCall(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "!429,Retry-After=5");
        RetryPolicy policy = seeded(RetryPolicy.bulk());

        replicas.start(policy);
        replicas.heal("a");
        replicas.load(policy, 3, 2000);
        assertThat(replicas.status("a").state()).isEqualTo(State.PAUSED);
        replicas.start(policy);

        assertThat(replicas.attempts).containsExactlyInAnyOrder("0 a", "0 b", "0 b", "2000 b", "4000 b", "6000 a");
        assertThat(policy.pacer().orElseThrow().status().state()).isEqualTo(Pacer.State.HEALTHY);
    }

    @OnSurfaces(ACROSS)
    void aCallWaitsForTheFirstTargetToComeBackEvenIfAnotherAsksForTooLong(Rig rig) {
        Replicas replicas =
                Replicas.inOrder(rig, "a", "b").set("a", "!503,Retry-After=2").set("b", "!503,Retry-After=3600");

        replicas.run(rig.policy().maxAttempts(3).retryAfterMode(RetryAfterMode.AT_LEAST));

        assertThat(replicas.attempts).containsExactly("0 a", "0 b", "2000 a");
    }

    @OnSurfaces(ACROSS)
    void aCallStopsIfEveryTargetAsksForTooLong(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b")
                .set("a", "!503,Retry-After=3600")
                .set("b", "!503,Retry-After=3600");

        replicas.run(rig.policy());

        assertThat(rig.events).last().asString().endsWith("STOP#2 503,Retry-After=3600 RETRY_AFTER_TOO_LONG");
    }

    @OnSurfaces(ACROSS)
    void thePacerPausesOnlyUntilTheFirstTargetIsBack(Rig rig) {
        Replicas replicas =
                Replicas.inOrder(rig, "a", "b").set("a", "!429,Retry-After=2").set("b", "!429,Retry-After=600");
        RetryPolicy policy = seeded(RetryPolicy.bulk());
        replicas.start(policy);
        rig.advance(1);
        replicas.heal("a");

        replicas.start(policy);
        rig.advance(4000);

        assertThat(replicas.count("a", 1, 2000)).isZero();
        assertThat(replicas.lost()).isZero();
    }

    @OnSurfaces(ACROSS)
    void aHedgeGoesToAnotherTarget(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "");

        List<String> signals =
                replicas.run(rig.policy().idempotency(Idempotency.ALWAYS).hedge(Hedge.after(ofMillis(50))));

        assertThat(signals).isEqualTo(rig.success(60, "b"));
        assertThat(replicas.status("a").inFlight()).isZero();
    }

    @OnSurfaces(ACROSS)
    void aCallInThePacersLineGetsItsTargetWhenItsTurnComes(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "+10 !503,Retry-After=5");
        RetryPolicy policy =
                seeded(rig.policy().pacer(Pacer.builder().maxConcurrency(1).build()));

        replicas.load(policy, 5, 0);
        rig.advance(1000);

        assertThat(replicas.count("a")).isOne();
        assertThat(replicas.lost()).isZero();
    }

    @OnSurfaces({ACROSS, STREAM})
    void aStreamThatMayContinueStartsAnewOnTheNextTarget(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "one +5 !io");

        assertThat(replicas.run(rig.policy().afterItem(AfterItem.RESET))).containsExactly("0 one", "15 b", "15 .");
    }

    @OnSurfaces({ACROSS, STREAM})
    void aStreamThatWasHealthyForLongBacksOffAsANewCallWould(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "one +60000 !io");

        replicas.start(seeded(RetryPolicy.reconnecting().backoff(Backoff.fixed(ofSeconds(1)))));
        rig.advance(61_000);

        assertThat(replicas.attempts).containsExactly("0 a", "61000 a");
    }

    @OnSurfaces({ACROSS, STREAM})
    void aStreamThatKeepsBreakingAfterAnItemBacksOffEveryOtherTime(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "one !io").set("b", "one !io");

        replicas.start(seeded(rig.policy().afterItem(AfterItem.RESET)));
        rig.advance(100);

        assertThat(replicas.attempts).containsExactly("0 a", "0 b", "100 a", "100 b");
    }

    @OnSurfaces(ACROSS)
    void aRetryAfterHoldsAlthoughTheOtherTargetHasJustLeftTheList(Rig rig) {
        List<String> listed = new ArrayList<>(List.of("a"));
        Replicas replicas = new Replicas(rig, Targets.spread(() -> listed)).set("a", "+10 !503,Retry-After=5");

        replicas.start(seeded(rig.policy().maxAttempts(2)));
        listed.add("b");
        replicas.targets.current();
        listed.remove("b");
        rig.runOut();

        assertThat(replicas.attempts).containsExactly("0 a", "5010 a");
    }

    @OnSurfaces(ACROSS)
    void aBudgetThatThrowsOverAFailoverDoesNotKeepTheCallFromEnding(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "!io").set("b", "");
        RetryBudget broken = call -> {
            throw new IllegalStateException("broken");
        };

        assertThat(replicas.run(rig.policy().budget(broken).totalTimeout(ofSeconds(1))))
                .containsExactly("1000 !TimeoutException<io");
        assertThat(replicas.status("b").inFlight()).isZero();
    }

    @OnSurfaces(ACROSS)
    void aSupplierThatFailsForAHedgeDoesNotFailTheCall(Rig rig) {
        Replicas replicas = new Replicas(rig, Targets.spread(() -> rig.now() == 0 ? List.of("a") : null));

        assertThat(replicas.run(rig.policy().idempotency(Idempotency.ALWAYS).hedge(Hedge.after(ofMillis(5)))))
                .isEqualTo(rig.success(10, "a"));
    }

    @OnSurfaces(ACROSS)
    void aBadCertificateIsFinalForItsTargetOnly(Rig rig) {
        rig.failures.define("expired", new SSLHandshakeException("certificate_expired"));
        Replicas oneBad = Replicas.inOrder(rig, "a", "b").set("a", "!expired");
        Replicas allBad = Replicas.inOrder(rig, "a", "b").set("a", "!expired").set("b", "!expired");

        assertThat(oneBad.run(rig.policy())).isEqualTo(rig.success(10, "b"));
        allBad.run(rig.policy());

        assertThat(oneBad.status("a").failures()).isOne();
        assertThat(rig.events).last().asString().endsWith("STOP#2 expired NOT_RETRYABLE");
    }

    @OnSurfaces({ACROSS, STREAM})
    void aTargetThatIsRuledOutGivesAStreamNoFailover(Rig rig) {
        rig.failures.define("expired", new SSLHandshakeException("certificate_expired"));
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "!expired").set("b", "one !io");

        replicas.start(seeded(rig.policy().afterItem(AfterItem.RESET)));
        rig.advance(200);

        assertThat(replicas.attempts).containsExactly("0 a", "0 b", "100 b", "200 b");
    }

    @OnSurfaces(ACROSS)
    void aFailoverCostsAsMuchAtThePacerAsTheAttemptBeforeIt(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "!io");
        Pacer pacer = Pacer.builder().maxCost(100, ofSeconds(1)).build();
        Setup costly = new Setup(seeded(rig.policy().pacer(pacer))).cost(60);

        rig.subscribe(rig.surface.across(replicas.targets, replicas::at, costly), 1);
        rig.runOut();

        assertThat(replicas.attempts).containsExactly("0 a", "1000 b");
    }

    @OnSurfaces(ACROSS)
    void aCallStopsIfOnlyATargetThatItHasRuledOutIsLeft(Rig rig) {
        rig.failures.define("expired", new SSLHandshakeException("certificate_expired"));
        List<String> listed = new ArrayList<>(List.of("a"));
        Replicas replicas = new Replicas(rig, Targets.spread(() -> listed))
                .set("a", "+10 !expired")
                .set("b", "+10 !io");

        replicas.start(seeded(rig.policy()));
        listed.add("b");
        replicas.targets.current();
        rig.advance(15);
        listed.remove("b");
        replicas.targets.current();
        rig.runOut();

        assertThat(replicas.attempts).containsExactly("0 a", "10 b");
        assertThat(rig.events).last().asString().endsWith("STOP#2 io NOT_RETRYABLE");
    }

    @OnSurfaces(ACROSS)
    void eventsNameTheirTarget(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b", "c").set("a", "!io").set("b", "");
        List<RetryEvent> events = new ArrayList<>();
        RetryPolicy.Builder policy =
                rig.policy().idempotency(Idempotency.ALWAYS).listener(events::add);

        replicas.run(policy.hedge(Hedge.after(ofMillis(50))));
        replicas.start(policy.maxAttempts(1).build());
        Replicas.inOrder(rig, "d").start(policy.build()).cancel();

        assertThat(events)
                .extracting(event -> event.type() + " " + event.target().orElseThrow())
                .containsExactly("RETRY a", "HEDGE c", "SUCCESS c", "STOP a", "CANCEL d");
        assertThat(events.get(0).toString()).contains("attempt 1 on a failed");
    }

    @OnSurfaces(ACROSS)
    void anEmptyListIsAnOutageThatACallCanOutlast(Rig rig) {
        List<String> listed = new ArrayList<>();
        Replicas replicas = new Replicas(rig, Targets.spread(() -> listed));
        List<RetryEvent> events = new ArrayList<>();

        Probe call = replicas.start(rig.policy()
                .idempotency(Idempotency.NEVER)
                .listener(events::add)
                .build());
        listed.add("a");
        rig.runOut();

        assertThat(call.signals()).isEqualTo(rig.success(110, "a"));
        assertThat(events.get(0).failure().orElseThrow()).hasMessageContaining("returned an empty list");
    }

    @OnSurfaces(ACROSS)
    void aSupplierThatFailsFailsTheCallWithItsError(Rig rig) {
        Replicas replicas = new Replicas(rig, Targets.spread(() -> {
            throw (RuntimeException) rig.failures.get("bug");
        }));

        assertThat(replicas.run(rig.policy())).containsExactly("0 !IllegalStateException<bug");
    }

    @OnSurfaces(ACROSS)
    void aFunctionThatThrowsFailsTheCallAndLeavesNothingInFlight(Rig rig) {
        Replicas replicas = Replicas.spread(rig, "a").set("a", () -> {
            throw (RuntimeException) rig.failures.get("bug");
        });

        assertThat(replicas.run(rig.policy())).containsExactly("0 !bug");
        assertThat(replicas.status("a").inFlight()).isZero();
    }
}
