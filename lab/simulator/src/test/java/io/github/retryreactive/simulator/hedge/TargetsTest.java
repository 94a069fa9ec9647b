package io.github.retryreactive.simulator.hedge;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.reactor.ReactorRetry;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;

/** Holds hedging to its targets, for 50,000 calls, 20 at once, through the real transformer. */
class TargetsTest {
    private static final int CALLS = 50_000;

    @Test
    void aTailOfFivePercentIsCutFrom64To17Milliseconds() {
        Traffic plain = new Traffic(Tail.LOGNORMAL, CALLS, 1);
        plain.run(20, call -> call);

        assertThat(plain.percentile(0.99)).isBetween(62.0, 66.0);
        cutsTheLognormalTail(1);
    }

    @Test
    void stallsOfASecondAreCutTo35Milliseconds() {
        cutsTheStalls(1);
    }

    @Tag("long")
    @Test
    void theTailsAreCutOnOtherSeeds() {
        for (int seed = 2; seed <= 20; seed++) {
            cutsTheLognormalTail(seed);
            cutsTheStalls(seed);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SLOWDOWN", "OUTAGE"})
    void aServiceThatIsSlowOrDownGetsAtMostFivePercentMore(Tail tail) {
        // With no budget and no retries, every extra request is a hedge and only the share holds them back.
        RetryPolicy.Builder policy = RetryPolicy.builder().retryOnly(RetryRule.when(error -> false));

        Traffic adaptive = run(tail, policy.hedge(Hedge.adaptive()), 1);
        Traffic fixed = run(tail, policy.hedge(Hedge.after(ofMillis(20))), 1);

        // Both may have saved 20 hedges before the service changed.
        assertThat(adaptive.extraRequestsPerCall()).isBetween(0.01, tail == Tail.SLOWDOWN ? 0.05 : 0.05041);
        assertThat(fixed.extraRequestsPerCall()).isBetween(0.049, 0.05041);
        assertThat(adaptive.failures()).isEqualTo(fixed.failures()).isEqualTo(tail == Tail.SLOWDOWN ? 0 : CALLS);
    }

    private static void cutsTheLognormalTail(int seed) {
        Traffic hedged = run(Tail.LOGNORMAL, RetryPolicy.interactive().hedge(Hedge.adaptive(0.085)), seed);

        assertThat(hedged.percentile(0.99)).as("seed " + seed).isLessThanOrEqualTo(17.0);
        assertThat(hedged.extraRequestsPerCall()).isLessThanOrEqualTo(0.085);
    }

    private static void cutsTheStalls(int seed) {
        Traffic hedged = run(Tail.STALLS, RetryPolicy.interactive().hedge(Hedge.adaptive()), seed);

        assertThat(hedged.percentile(0.99)).as("seed " + seed).isLessThanOrEqualTo(35);
        assertThat(hedged.extraRequestsPerCall()).isLessThanOrEqualTo(0.05);
    }

    private static Traffic run(Tail tail, RetryPolicy.Builder policy, int seed) {
        Traffic traffic = new Traffic(tail, CALLS, seed);
        Function<Publisher<Long>, Publisher<Long>> transformer =
                ReactorRetry.transformer(policy.idempotency(Idempotency.ALWAYS).build(), traffic.scheduler);
        traffic.run(20, call -> call.transform(transformer));
        return traffic;
    }
}
