package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Replicas.seeded;
import static io.github.retryreactive.conformance.Trait.ACROSS;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import io.github.retryreactive.Targets.State;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** What many calls learn about their targets, and the load that follows. */
class TargetHealthTest {
    private static final List<String> THREE = List.of("a", "b", "c");

    @OnSurfaces(ACROSS)
    void oneBadReplicaOfThreeLosesNoCallAndAddsLittleLoadAtAnyRate(Rig rig) {
        for (long gap : new long[] {2, 100, 1000, 60_000}) {
            Replicas replicas = Replicas.spread(rig, "a", "b", "c").set("b", "+1 !503");

            replicas.load(seeded(RetryPolicy.interactive()), 500, gap);
            rig.advance(1000);

            assertThat(replicas.lost()).isZero();
            assertThat(replicas.attempts).as("a call every %d ms", gap).hasSizeLessThanOrEqualTo(515);
        }
    }

    @OnSurfaces(ACROSS)
    void theLoadStaysWithinTheBudgetWhenEveryTargetFails(Rig rig) {
        for (int size : new int[] {2, 3, 300}) {
            List<String> names = IntStream.range(0, size).mapToObj(i -> "t" + i).toList();
            Replicas replicas = new Replicas(rig, Targets.spread(names));
            names.forEach(name -> replicas.set(name, "+10 !503"));

            replicas.load(seeded(RetryPolicy.interactive()), 1000, 20);
            rig.advance(5000);

            assertThat(replicas.attempts).as("%d targets", size).hasSizeLessThanOrEqualTo(1110);
        }
    }

    @OnSurfaces(ACROSS)
    void aBatchRidesOutTenMinutesWithoutAnyTarget(Rig rig) {
        for (int size : new int[] {3, 20}) {
            List<String> names = IntStream.range(0, size).mapToObj(i -> "t" + i).toList();
            Replicas replicas = new Replicas(rig, Targets.spread(names));
            names.forEach(name -> replicas.set(name, "+1 !refused"));

            replicas.load(seeded(RetryPolicy.bulk()), 100, 50);
            rig.advance(595_000);
            replicas.heal("t1");
            rig.runOut();

            assertThat(replicas.lost()).as("%d targets", size).isZero();
        }
    }

    @OnSurfaces(ACROSS)
    void theBreakerOpensOnlyWhenNoTargetIsWell(Rig rig) {
        CircuitBreakerGate breaker = Gate.circuitBreaker();
        RetryPolicy policy = seeded(RetryPolicy.interactive().gate(breaker));
        Replicas replicas =
                Replicas.spread(rig, "a", "b", "c").set("a", "+5 !503").set("b", "+5 !503");

        replicas.load(policy, 300, 0);
        rig.advance(2000);
        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.CLOSED);

        replicas.set("c", "+5 !503").load(policy, 30, 10);
        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.OPEN);
    }

    @OnSurfaces(ACROSS)
    void healthyReplicasShareTheCallsEvenlyAlthoughARunOfOthersIsDead(Rig rig) {
        List<String> names = IntStream.range(0, 12).mapToObj(i -> "t" + i).toList();
        Replicas replicas = new Replicas(rig, Targets.spread(names));
        names.subList(0, 6).forEach(name -> replicas.set(name, "!refused"));

        replicas.load(seeded(RetryPolicy.interactive()), 1200, 1);

        assertThat(names.subList(6, 12))
                .allSatisfy(name -> assertThat(replicas.count(name)).isBetween(160L, 240L));
    }

    @OnSurfaces(ACROSS)
    void aReplicaThatFailsFastOrNeverAnswersAttractsNoTraffic(Rig rig) {
        for (String line : List.of("!500", "!404", "!bug", "")) {
            Replicas replicas = Replicas.spread(rig, "a", "b").set("a", line).set("b", "+100 b .");

            replicas.load(seeded(RetryPolicy.interactive()), 1000, 10);

            assertThat(replicas.count("a")).as(line).isLessThan(25);
        }
    }

    @OnSurfaces(ACROSS)
    void aReplicaWhoseOwnBreakerIsOpenAttractsNoTraffic(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b");
        RetryPolicy shut = RetryPolicy.builder().gate(call -> Optional.empty()).build();
        Setup setup = new Setup(seeded(rig.policy()));

        for (int i = 0; i < 10; i++) {
            rig.subscribe(
                    rig.surface.across(
                            replicas.targets,
                            name -> name.equals("a") ? rig.surface.retry(rig.script("."), shut) : replicas.at(name),
                            setup),
                    1);
        }

        assertThat(replicas.count("b")).isEqualTo(7);
    }

    @OnSurfaces(ACROSS)
    void aPrimaryThatNeverAnswersIsLeftEvenWithoutATimeout(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "");
        RetryPolicy policy = seeded(RetryPolicy.interactive());

        replicas.load(policy, 120, 1000);
        assertThat(replicas.count("a", 31_000, 120_000)).isEqualTo(2);
        assertThat(replicas.status("a").state()).isEqualTo(State.SICK);

        replicas.heal("a");
        replicas.load(policy, 40, 1000);
        assertThat(replicas.count("a", 150_000, 160_000)).isEqualTo(10);
    }

    @OnSurfaces(ACROSS)
    void aSlowPrimaryIsKeptIfThePolicysTimeoutAllowsForIt(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "+90000 a .");

        replicas.load(seeded(rig.policy().attemptTimeout(ofSeconds(100))), 100, 1000);

        assertThat(replicas.count("b")).isZero();
    }

    @OnSurfaces(ACROSS)
    void aPrimaryThatHangsIsLeftAlthoughOnlyTheCallersCancelIt(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "");
        RetryPolicy policy = seeded(RetryPolicy.interactive());

        for (int i = 0; i < 100; i++) {
            Probe call = replicas.start(policy);
            rig.advance(200);
            call.cancel();
        }

        assertThat(replicas.count("a")).isBetween(12L, 17L);
    }

    @OnSurfaces(ACROSS)
    void cancellingManyCallsTogetherOrAtOnceDoesNotMakeAPrimarySick(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "+1000 a .");
        RetryPolicy policy = seeded(RetryPolicy.interactive());

        List<Probe> batch =
                IntStream.range(0, 50).mapToObj(i -> replicas.start(policy)).toList();
        rig.advance(500);
        batch.forEach(Probe::cancel);
        IntStream.range(0, 50).forEach(i -> replicas.start(policy).cancel());

        assertThat(replicas.count("b")).isZero();
    }

    @OnSurfaces(ACROSS)
    void aPersonWhoIsTypingDoesNotMakeAPrimarySick(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "+300 a .");
        RetryPolicy policy = seeded(RetryPolicy.interactive());

        for (int key = 1; key <= 40; key++) {
            Probe search = replicas.start(policy);
            rig.advance(key % 8 == 0 ? 300 : 150);
            search.cancel();
        }

        assertThat(replicas.status("a").failures()).isZero();
    }

    @OnSurfaces({ACROSS, STREAM})
    void quietStreamsSayNothingAgainstTheirTarget(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "");
        RetryPolicy policy = seeded(RetryPolicy.reconnecting());

        replicas.load(policy, 5, 20_000);
        for (int i = 0; i < 20; i++) {
            Probe stream = replicas.start(policy);
            rig.advance(1000);
            stream.cancel();
        }

        assertThat(replicas.count("b")).isZero();
    }

    @OnSurfaces(ACROSS)
    void aHedgeThatWinsOnTheSameTargetIsNoFault(Rig rig) {
        Replicas replicas = Replicas.spread(rig, "a");
        replicas.set("a", () -> replicas.attempts.size() == 1 ? "" : "a .");

        replicas.run(rig.policy().idempotency(Idempotency.ALWAYS).hedge(Hedge.after(ofMillis(200))));

        assertThat(replicas.status("a").attempts()).isEqualTo(2);
        assertThat(replicas.status("a").failures()).isZero();
    }

    @OnSurfaces(ACROSS)
    void aBackupThatWasDownLongAgoRescuesACallFromALongRetryAfter(Rig rig) {
        Replicas replicas = Replicas.spread(rig, "a", "b").set("b", "!io");
        RetryPolicy policy = seeded(RetryPolicy.interactive());
        replicas.load(policy, 300, 200);
        replicas.heal("b");
        rig.advance(3_600_000);

        replicas.set("a", "!503,Retry-After=3600").start(policy);
        rig.advance(10);

        assertThat(replicas.lost()).isZero();
    }

    @OnSurfaces(ACROSS)
    void theFewProbesOfAPacerFindTheOneTargetThatHasReturned(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b", "c");
        THREE.forEach(name -> replicas.set(name, "+5 !503"));
        RetryPolicy policy = seeded(RetryPolicy.interactive().pacer(Pacer.adaptive()));
        replicas.load(policy, 200, 100);

        replicas.heal("c");
        replicas.load(policy, 100, 100);

        assertThat(replicas.count("c", 28_000, 30_000)).isGreaterThanOrEqualTo(18);
    }

    @OnSurfaces(ACROSS)
    void aCallSpendsNoAttemptOnATargetThatIsDownWhileAnotherMostlyAnswers(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "!503");
        RetryPolicy policy = seeded(rig.policy().maxAttempts(3));
        replicas.load(policy, 100, 100);
        Iterator<String> lines = List.of("!503", "!503", "b .").iterator();

        replicas.set("b", lines::next).start(policy);
        rig.advance(1000);

        assertThat(replicas.lost()).isZero();
    }

    @OnSurfaces(ACROSS)
    void aQuietClientRisksFewWritesAsProbes(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "!POST:503");

        replicas.load(seeded(RetryPolicy.interactive()), 203, 60_000);

        assertThat(replicas.lost()).isEqualTo(3 + 20);
    }

    @OnSurfaces(ACROSS)
    void aBusyPrimaryIsNotLeftForRunsOfFaultsThatComeByChance(Rig rig) {
        SplittableRandom luck = new SplittableRandom(1);
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", () -> luck.nextInt(20) == 0 ? "!500" : "a .");

        replicas.load(seeded(RetryPolicy.interactive()), 12_000, 10);

        assertThat(replicas.count("b", 60_000, 120_000)).isZero();
    }

    @OnSurfaces(ACROSS)
    void anOuterLayersTimeoutCountsAgainstTheTargetThatUsedItUp(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "");
        Setup inner = new Setup(seeded(rig.policy()));

        rig.run(
                rig.surface.across(replicas.targets, replicas::at, inner),
                rig.policy().attemptTimeout(ofSeconds(1)));

        assertThat(replicas.attempts).containsExactly("0 a", "1100 a", "2200 a", "3300 b");
    }

    @OnSurfaces(ACROSS)
    void aPrimaryThatFailsNowAndThenKeepsItsTraffic(Rig rig) {
        SplittableRandom luck = new SplittableRandom(1);
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", () -> luck.nextInt(50) == 0 ? "!503" : "+10 a .");

        replicas.load(seeded(RetryPolicy.interactive()), 1000, 10);

        assertThat(replicas.count("a")).isEqualTo(1000);
    }

    @OnSurfaces(ACROSS)
    void trafficReturnsToAPrimaryGradually(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "!refused");
        List<String> changes = new ArrayList<>();
        RetryPolicy policy = seeded(RetryPolicy.interactive().listener(new RetryListener() {
            @Override
            public void onEvent(RetryEvent event) {}

            @Override
            public void onStateChange(String policyName, String change) {
                changes.add(change);
            }
        }));
        replicas.load(policy, 2000, 20);
        assertThat(replicas.count("a")).isBetween(5L, 9L);

        replicas.heal("a");
        while (replicas.status("a").state() == State.SICK && rig.now() < 70_000) {
            replicas.load(policy, 1, 20);
        }
        long back = rig.now();
        replicas.load(policy, 600, 20);

        assertThat(replicas.count("a", back, back + 2000)).isBetween(3L, 25L);
        assertThat(replicas.count("a", back + 4000, back + 6000)).isBetween(35L, 70L);
        assertThat(replicas.count("a", back + 10_000, back + 12_000)).isEqualTo(100);
        assertThat(changes)
                .containsExactly(
                        "the target a went from HEALTHY to SICK",
                        "the target a went from SICK to RECOVERING",
                        "the target a went from RECOVERING to HEALTHY");
    }

    @OnSurfaces(ACROSS)
    void aFleetDoesNotReturnToATargetAllAtOnce(Rig rig) {
        RetryPolicy policy = seeded(rig.policy());
        List<Replicas> fleet = IntStream.range(0, 20)
                .mapToObj(i -> Replicas.inOrder(rig, "a", "b").set("a", "!refused"))
                .toList();
        Set<Long> returns = new HashSet<>();

        for (int second = 0; second < 60; second++) {
            for (Replicas process : fleet) {
                if (second == 30) {
                    process.heal("a");
                }
                boolean wasSick = process.status("a").state() == State.SICK;
                process.start(policy);
                rig.advance(50);
                if (wasSick && process.status("a").state() != State.SICK) {
                    returns.add(rig.now() / 1000);
                }
            }
        }

        assertThat(returns).hasSizeGreaterThan(8);
    }

    @OnSurfaces(ACROSS)
    void allTargetsReturnSoonAfterACommonOutage(Rig rig) {
        Replicas replicas = Replicas.spread(rig, "a", "b", "c");
        RetryPolicy policy = seeded(RetryPolicy.interactive());
        THREE.forEach(name -> replicas.set(name, "!refused"));
        replicas.load(policy, 1000, 60);

        THREE.forEach(replicas::heal);
        replicas.load(policy, 500, 10);

        assertThat(THREE)
                .allSatisfy(
                        name -> assertThat(replicas.count(name, 64_000, 65_000)).isGreaterThan(10));
    }

    @OnSurfaces(ACROSS)
    void aBackupThatFailedLongAgoIsTrustedAgain(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "!io").set("b", "!io");
        RetryPolicy policy = seeded(RetryPolicy.interactive());
        replicas.load(policy, 10, 100);
        rig.advance(5000);
        replicas.heal("a");
        replicas.load(policy, 120, 1000);
        long lostInOutage = replicas.lost();

        replicas.heal("b");
        replicas.set("a", "+1 !io").load(policy, 100, 0);
        rig.advance(11);

        assertThat(replicas.lost()).isEqualTo(lostInOutage);
    }

    @OnSurfaces(ACROSS)
    void whatIsKnownOfTheRemainingTargetsSurvivesAChangeOfTheList(Rig rig) {
        List<String> listed = new ArrayList<>(List.of("a", "b"));
        Replicas replicas = new Replicas(rig, Targets.spread(() -> listed)).set("a", "!503,Retry-After=30");
        RetryPolicy policy = seeded(RetryPolicy.interactive());
        replicas.load(policy, 20, 100);

        listed.set(1, "c");
        replicas.load(policy, 20, 100);

        assertThat(replicas.count("c", 2000, 4000)).isEqualTo(20);
        assertThat(replicas.count("a")).isOne();
        assertThat(replicas.targets.status()).extracting(Targets.Status::name).containsExactly("a", "c");
    }
}
