package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.HedgingTest.hedging;
import static io.github.retryreactive.conformance.Trait.RETRY_WHEN;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import java.util.Random;
import java.util.stream.IntStream;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** Which retries a refunding budget gets back, and what that does for a service that is partly or wholly down. */
class RefundingBudgetTest {
    private static final int CALLS_A_MINUTE = 1200;

    /** Returns a budget that has spent 5 of its 10 retries, so that a refund too many shows in the balance. */
    private static RetryBudget halfSpent(Rig rig) {
        RetryBudget budget = RetryBudget.refunding(0, 0.01, ofSeconds(1000));
        run(rig, rig.script("!io"), rig.policy().maxAttempts(6).budget(budget));
        assertThat(budget.balance()).hasValue(5);
        return budget;
    }

    /** Unlike {@link Rig#run}, this ends before any retry has left the window. */
    private static Probe run(Rig rig, Script source, RetryPolicy.Builder policy) {
        Probe probe = rig.start(source, policy);
        rig.advance(60_000);
        return probe;
    }

    private static void assertSucceedsOnAttempt(int attempt, Rig rig, Script source, RetryPolicy.Builder policy) {
        assertThat(run(rig, source, policy).signals()).last().asString().endsWith(" .");
        assertThat(source.attempts).hasSize(attempt);
    }

    @OnSurfaces(TRANSFORMER)
    void onlyTheRetryThatSucceedsIsRefunded(Rig rig) {
        RetryBudget budget = halfSpent(rig);
        RetryPolicy.Builder policy = rig.policy().budget(budget);

        assertSucceedsOnAttempt(1, rig, rig.script("a ."), policy);
        assertThat(budget.balance()).hasValue(5);
        assertSucceedsOnAttempt(2, rig, rig.script("!503", "a ."), policy);
        assertThat(budget.balance()).hasValue(5);
        assertSucceedsOnAttempt(3, rig, rig.script("!503", "!io", "a ."), policy);
        assertThat(budget.balance()).hasValue(4);
    }

    @OnSurfaces(TRANSFORMER)
    void aRetryThatIsCancelledOrEndsInAnErrorThatIsNotRetriedIsNotRefunded(Rig rig) {
        RetryBudget budget = halfSpent(rig);

        run(rig, rig.script("!io", ""), rig.policy().budget(budget)).cancel();
        run(rig, rig.script("!io", "!bug"), rig.policy().budget(budget));

        assertThat(budget.balance()).hasValue(3);
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void aStreamIsRefundedOnceAtItsFirstItem(Rig rig) {
        RetryBudget budget = halfSpent(rig);

        rig.start(rig.script("!io", "+100 a +100 b c ."), rig.policy().budget(budget));

        rig.advance(199);
        assertThat(budget.balance()).hasValue(4);
        rig.advance(1);
        assertThat(budget.balance()).hasValue(5);
        rig.advance(100);
        assertThat(budget.balance()).hasValue(5);
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void everyReconnectionThatDeliversAnItemIsRefunded(Rig rig) {
        RetryBudget budget = halfSpent(rig);
        for (AfterItem afterItem : new AfterItem[] {AfterItem.CONTINUE, AfterItem.RESET}) {
            Script source = rig.script("a !io", "b !io", "c !io", "d .");

            assertSucceedsOnAttempt(4, rig, source, rig.policy().budget(budget).afterItem(afterItem));

            assertThat(budget.balance()).hasValue(5);
        }
    }

    @OnSurfaces(TRANSFORMER)
    void aHedgeIsNotRefundedWhetherItWinsOrLoses(Rig rig) {
        RetryBudget budget = halfSpent(rig);

        assertSucceedsOnAttempt(2, rig, rig.script("", "b ."), hedging(rig).budget(budget));
        assertThat(budget.balance()).hasValue(4);
        assertSucceedsOnAttempt(2, rig, rig.script("+60 a .", ""), hedging(rig).budget(budget));
        assertThat(budget.balance()).hasValue(3);
    }

    @OnSurfaces(TRANSFORMER)
    void aRetryAndItsHedgeGetOneRefundBetweenThem(Rig rig) {
        RetryBudget budget = halfSpent(rig);

        assertSucceedsOnAttempt(
                3, rig, rig.script("!io", "+60 a .", ""), hedging(rig).budget(budget));
        assertThat(budget.balance()).hasValue(4);
        assertSucceedsOnAttempt(
                3, rig, rig.script("!io", "", "b ."), hedging(rig).budget(budget));
        assertThat(budget.balance()).hasValue(3);
    }

    @OnSurfaces(TRANSFORMER)
    void aFreeRetryIsNotRefundedEvenAfterOneThatWasPaidFor(Rig rig) {
        RetryBudget budget = halfSpent(rig);
        RetryPolicy.Builder policy =
                rig.policy().budget(budget).alsoRetry(RetryRule.onStatus(409).notServiceFault());

        assertSucceedsOnAttempt(2, rig, rig.script("!409", "a ."), policy);
        assertThat(budget.balance()).hasValue(5);
        assertSucceedsOnAttempt(3, rig, rig.script("!io", "!409", "a ."), policy);
        assertThat(budget.balance()).hasValue(4);
    }

    @OnSurfaces(TRANSFORMER)
    void aRetryAtALearnedPaceIsNeitherChargedNorRefunded(Rig rig) {
        RetryBudget budget = halfSpent(rig);
        Script source = rig.script("!429,Retry-After=1", "+5000 a .");

        Probe probe = rig.start(source, rig.policy().budget(budget).pacer(Pacer.adaptive()));

        rig.advance(4000);
        assertThat(source.attempts).hasSize(2);
        assertThat(budget.balance()).hasValue(5);
        rig.advance(10_000);
        assertThat(probe.signals()).last().asString().endsWith(" .");
        assertThat(budget.balance()).hasValue(5);
    }

    @OnSurfaces(TRANSFORMER)
    void aRetryThatWaitedForTheUsersOwnLimitIsChargedAndRefunded(Rig rig) {
        RetryBudget budget = halfSpent(rig);
        Pacer oneASecond = Pacer.builder().maxRate(1, ofSeconds(1)).build();

        rig.start(rig.script("!io", "+100 a ."), rig.policy().budget(budget).pacer(oneASecond));

        rig.advance(1099);
        assertThat(budget.balance()).hasValue(4);
        rig.advance(1);
        assertThat(budget.balance()).hasValue(5);
    }

    @OnSurfaces(RETRY_WHEN)
    void retryWhenRefusesItAndNamesTheWayOut(Rig rig) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> rig.surface.retry(Flux.never(), refunding().build()))
                .withMessageContainingAll(
                        "retryWhen cannot honour the budget refunding(0.1, 0.1, PT1M)", "transformer");
    }

    private static RetryPolicy.Builder refunding() {
        return RetryPolicy.interactive().budget(RetryBudget.refunding(0.1, 0.1, ofSeconds(60)));
    }

    @OnSurfaces(TRANSFORMER)
    void withOneBadReplicaOfThreeItServes85PercentWhereAWindowBudgetLosesAQuarter(Rig rig) {
        assertThat(new Proxy(rig, refunding()).callFor(5, 1).served()).isGreaterThanOrEqualTo(0.85);
        assertThat(new Proxy(rig, RetryPolicy.interactive()).callFor(5, 1).served())
                .isLessThan(0.76);
    }

    @OnSurfaces(TRANSFORMER)
    void anOutageGetsAtMost112PercentOfTheLoadWhateverCameBefore(Rig rig) {
        for (int badBefore = 0; badBefore <= 1; badBefore++) {
            Proxy proxy = new Proxy(rig, refunding());
            proxy.callFor(1, badBefore);

            assertThat(proxy.callFor(2, 3).load()).isBetween(1.05, 1.12);
        }
    }

    @OnSurfaces(TRANSFORMER)
    void ifEveryCallSucceedsOnItsRetryTheLoadDoubles(Rig rig) {
        RetryPolicy.Builder policy = refunding();

        IntStream.range(0, 100).forEach(call -> {
            Script source = rig.script("!io", "a .");
            rig.start(source, policy);
            rig.advance(200);
            assertThat(source.attempts).hasSize(2);
        });
    }

    /** The share of calls that succeeded, and the requests per call. */
    private record Outcome(double served, double load) {}

    /** Sends each request to one of three replicas at random. */
    private static final class Proxy {
        private final Random random = new Random(1);
        private final Rig rig;
        private final Setup setup;

        Proxy(Rig rig, RetryPolicy.Builder policy) {
            this.rig = rig;
            this.setup = new Setup(policy.random(new Random(2)::nextDouble).build());
        }

        Outcome callFor(int minutes, int badReplicas) {
            Script good = rig.script("a .");
            Script bad = rig.script("!503");
            Publisher<String> replicas =
                    subscriber -> (random.nextInt(3) < badReplicas ? bad : good).subscribe(subscriber);
            int calls = minutes * CALLS_A_MINUTE;
            for (int call = 0; call < calls; call++) {
                rig.start(replicas, setup);
                rig.advance(60_000 / CALLS_A_MINUTE);
            }
            rig.advance(3000);
            double successes = good.attempts.size();
            return new Outcome(successes / calls, (successes + bad.attempts.size()) / calls);
        }
    }
}
