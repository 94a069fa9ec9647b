package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.HedgingTest.hedging;
import static io.github.retryreactive.conformance.Trait.DEMAND;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import reactor.core.publisher.Flux;

/** A hedge is an attempt, so every limit on attempts applies. One that is refused leaves the call as it was. */
class HedgeLimitsTest {

    /** Runs calls in turn whose first attempt takes 500 ms, and returns how many were hedged. All must succeed. */
    private static int hedgesAmong(int calls, Rig rig, RetryPolicy.Builder policy) {
        Setup setup = new Setup(policy.build());
        int hedges = 0;
        for (int call = 0; call < calls; call++) {
            long start = rig.now();
            Script source = rig.script("+500 a .");
            Probe probe = rig.start(source, setup);
            rig.advance(500);
            assertThat(probe.signals()).isEqualTo(rig.success(start + 500, "a"));
            hedges += source.attempts.size() - 1;
        }
        return hedges;
    }

    @OnSurfaces(TRANSFORMER)
    void hedgesStayWithinTheirShare(Rig rig) {
        assertThat(hedgesAmong(600, rig, hedging(rig))).isEqualTo(30);
    }

    @OnSurfaces(TRANSFORMER)
    void aHedgeCountsTowardsMaxAttempts(Rig rig) {
        Script source = rig.script("+100 !io");

        assertThat(rig.run(source, hedging(rig).maxAttempts(3))).containsExactly("350 !io");
        assertThat(source.attempts).containsExactly(0L, 50L, 250L);
        assertThat(hedgesAmong(1, rig, hedging(rig).maxAttempts(1))).isZero();
    }

    @OnSurfaces(TRANSFORMER)
    void noHedgeStartsAfterMaxElapsed(Rig rig) {
        assertThat(hedgesAmong(1, rig, hedging(rig).maxElapsed(ofMillis(40)))).isZero();
    }

    @OnSurfaces(TRANSFORMER)
    void aHedgePaysTheBudget(Rig rig) {
        assertThat(hedgesAmong(5, rig, hedging(rig).budget(RetryBudget.ratio(0, 2))))
                .isEqualTo(2);
        assertThat(hedgesAmong(5, rig, hedging(rig).budget(RetryBudget.window(0, 0.05, ofSeconds(60)))))
                .isEqualTo(3);
    }

    @OnSurfaces(TRANSFORMER)
    void aHedgePaysTheTokenBucketAndARefusedOnePaysNothing(Rig rig) {
        RetryBudget bucket = RetryBudget.tokenBucket(10, 0.001);

        assertThat(hedgesAmong(4, rig, hedging(rig).budget(bucket))).isEqualTo(4);
        // The successes have bought the last hedge that leaves more than half.
        assertThat(hedgesAmong(10, rig, hedging(rig).budget(bucket))).isEqualTo(1);
        // Had the nine refusals cost a token each, a thousand successes would not be enough for another.
        for (int call = 0; call < 1000; call++) {
            rig.start(rig.script("a ."), RetryPolicy.builder().budget(bucket));
        }
        assertThat(hedgesAmong(2, rig, hedging(rig).budget(bucket))).isEqualTo(1);
    }

    @OnSurfaces(TRANSFORMER)
    void aRefusedHedgeCostsNothingOfTheShare(Rig rig) {
        RetryPolicy.Builder policy = hedging(rig);

        assertThat(hedgesAmong(30, rig, policy.budget(RetryBudget.ratio(0, 1)))).isEqualTo(1);
        assertThat(hedgesAmong(30, rig, policy.noBudget())).isEqualTo(19);
    }

    @OnSurfaces(TRANSFORMER)
    void aGateCountsTheLoserNeitherWay(Rig rig) {
        NotingGate gate = new NotingGate(permit -> true);

        rig.run(rig.script("", "b ."), hedging(rig).gate(gate));
        rig.run(rig.script("+60 a .", ""), hedging(rig).gate(gate));
        rig.run(rig.script("+60 a .", "!io"), hedging(rig).gate(gate));

        assertThat(gate.outcomes)
                .containsExactly("1 ignored", "2 success", "4 ignored", "3 success", "6 failure", "5 success");
    }

    @OnSurfaces(TRANSFORMER)
    void aHedgeThatTheGateRefusesIsSkippedAndCostsNoBudget(Rig rig) {
        RetryBudget budget = RetryBudget.ratio(0, 1);

        assertThat(hedgesAmong(1, rig, hedging(rig).budget(budget).gate(new NotingGate(permit -> permit == 1))))
                .isZero();
        assertThat(budget.balance()).hasValue(1);
        assertThat(rig.events).containsExactly("500 SUCCESS#1");
    }

    @OnSurfaces(TRANSFORMER)
    void aGateThatThrowsAtAHedgeDoesNotFailTheCall(Rig rig) {
        Gate broken = new NotingGate(permit -> {
            if (permit > 1) {
                throw new IllegalStateException("broken");
            }
            return true;
        });

        assertThat(hedgesAmong(1, rig, hedging(rig).gate(broken))).isZero();
    }

    @OnSurfaces(TRANSFORMER)
    void aHedgeNeverWaitsForThePacer(Rig rig) {
        Pacer oneAtATime = Pacer.builder().maxConcurrency(1).build();
        Pacer oneASecond = Pacer.builder().maxRate(1, ofSeconds(1)).build();

        assertThat(hedgesAmong(3, rig, hedging(rig).pacer(oneAtATime))).isZero();
        assertThat(hedgesAmong(1, rig, hedging(rig).pacer(oneASecond))).isZero();
    }

    @OnSurfaces(TRANSFORMER)
    void theLoserAndARefusedHedgeGiveTheirSlotsBackToThePacer(Rig rig) {
        RetryPolicy.Builder policy =
                hedging(rig).pacer(Pacer.builder().maxConcurrency(2).build());

        assertThat(hedgesAmong(3, rig, policy)).isEqualTo(3);
        assertThat(hedgesAmong(3, rig, policy.gate(new NotingGate(permit -> permit % 2 == 1))))
                .isZero();
        assertThat(hedgesAmong(3, rig, policy.noGate())).isEqualTo(3);
    }

    @OnSurfaces(TRANSFORMER)
    void noHedgeIsSentAfterAServersHint(Rig rig) {
        Script source = rig.script("!503,Retry-After=1", "+200 !io", "+200 c .");

        rig.run(source, hedging(rig));

        assertThat(source.attempts).hasSize(3);
        assertThat(rig.events).noneMatch(event -> event.contains("HEDGE"));
    }

    @OnSurfaces(TRANSFORMER)
    void aHedgeThatAnInnerLayerRefusesDoesNotFailTheCall(Rig rig) {
        Script source = rig.script("+500 a .");
        for (RetryPolicy.Builder inner :
                List.of(RetryPolicy.builder(), RetryPolicy.builder().wrapFinalError())) {
            long start = rig.now();
            inner.gate(new NotingGate(permit -> permit == 1));

            assertThat(rig.run(rig.surface.retry(source, inner.build()), hedging(rig)))
                    .isEqualTo(rig.success(start + 500, "a"));
        }
        assertThat(source.attempts).hasSize(2);
    }

    @OnSurfaces(TRANSFORMER)
    void anAttemptIsNotHedgedWhileALayerInsideItIsRetrying(Rig rig) {
        Script source = rig.script("!io", "a .");

        assertThat(rig.run(rig.surface.retry(source, rig.policy().build()), hedging(rig)))
                .isEqualTo(rig.success(100, "a"));
    }

    @OnSurfaces({TRANSFORMER, DEMAND})
    void anAttemptIsNotHedgedAfterALayerInsideItWasToldToWait(Rig rig) {
        Script source = rig.script("!503,Retry-After=3600");
        Flux<String> withFallback = Flux.from(
                        rig.surface.retry(source, rig.policy().build()))
                .onErrorResume(error -> rig.script("+500 cached ."));

        assertThat(rig.run(withFallback, hedging(rig))).isEqualTo(rig.success(500, "cached"));
        assertThat(source.attempts).hasSize(1);
    }

    /** Numbers the requests for a permit from 1, and notes each permit's outcome. */
    private static final class NotingGate implements Gate {
        final List<String> outcomes = new ArrayList<>();
        private final AtomicInteger asked = new AtomicInteger();
        private final IntPredicate grants;

        NotingGate(IntPredicate grants) {
            this.grants = grants;
        }

        @Override
        public Optional<Permit> tryAcquire(CallContext context) {
            int number = asked.incrementAndGet();
            if (!grants.test(number)) {
                return Optional.empty();
            }
            return Optional.of(new Permit() {
                @Override
                public void onSuccess(CallContext call) {
                    outcomes.add(number + " success");
                }

                @Override
                public void onFailure(CallContext call, Throwable failure) {
                    outcomes.add(number + " failure");
                }

                @Override
                public void onIgnored(CallContext call) {
                    outcomes.add(number + " ignored");
                }
            });
        }
    }
}
