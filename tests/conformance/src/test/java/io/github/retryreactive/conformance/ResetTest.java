package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.Resettable;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** After a reset, a policy behaves as a new one does. */
class ResetTest {
    private static final Map<String, UnaryOperator<RetryPolicy.Builder>> PARTS = Map.of(
            "ratio", policy -> policy.budget(RetryBudget.ratio(0.1, 10)),
            "window", policy -> policy.budget(RetryBudget.window(0.1, 0.1, ofMinutes(1))),
            "refunding", policy -> policy.budget(RetryBudget.refunding(0.1, 0.1, ofMinutes(1))),
            "tokenBucket", policy -> policy.budget(RetryBudget.tokenBucket(10, 0.1)),
            "breaker", policy -> policy.gate(Gate.circuitBreaker()),
            "throttle", policy -> policy.gate(Gate.adaptiveThrottle()),
            "pacer", policy -> policy.pacer(Pacer.adaptive()),
            "limits",
                    policy -> policy.pacer(
                            Pacer.builder().maxRate(200, ofMinutes(10)).build().upTo(0.9)),
            "hedge", policy -> policy.idempotency(Idempotency.ALWAYS).hedge(Hedge.adaptive()),
            "targets alone", policy -> policy);

    static Stream<String> parts() {
        return PARTS.keySet().stream().sorted();
    }

    @ParameterizedTest
    @MethodSource("parts")
    void aTestOnANewClockSeesTheSameAttemptsAsTheFirst(String part) {
        Random random = new Random();
        RetryPolicy policy = PARTS.get(part)
                .apply(RetryPolicy.builder().maxElapsed(ofSeconds(5)).random(random::nextDouble))
                .build();
        Targets<String> targets = part.startsWith("targets") ? Targets.spread(List.of("a", "b", "c")) : null;

        List<String> first = outage(policy, targets, random);
        policy.reset();
        List<String> afterReset = outage(policy, targets, random);
        List<String> withoutReset = outage(policy, targets, random);

        assertThat(afterReset).isEqualTo(first);
        assertThat(withoutReset).isNotEqualTo(first);
    }

    /** Returns the attempts of 60 calls to a healthy service with a slow tail, and then of 60 that its target "a" refuses. */
    private static List<String> outage(RetryPolicy policy, Targets<String> targets, Random random) {
        random.setSeed(1);
        try (Rig rig = new Rig(Surface.MONO_TRANSFORMER)) {
            List<String> attempts = new ArrayList<>();
            Script healthy = rig.script("+10 ok .");
            for (int i = 0; i < 120; i++) {
                Script source = rig.script(i >= 60 ? "+10 !503" : i % 40 == 5 ? "+400 ok ." : "+10 ok .");
                Function<String, Publisher<String>> attempt = name ->
                        Flux.from(name.equals("a") ? source : healthy).doFirst(() -> attempts.add(rig.now() + name));
                Setup setup = new Setup(policy);
                rig.subscribe(
                        targets == null
                                ? rig.surface.retry(attempt.apply("a"), setup)
                                : rig.surface.across(targets, attempt, setup),
                        1);
                rig.advance(50);
            }
            rig.advance(6000);
            return attempts;
        }
    }

    @OnSurfaces(TRANSFORMER)
    void callsInAPausedLineGoOnAndKeepToTheirSlots(Rig rig) {
        Pacer pacer = Pacer.builder().maxConcurrency(2).build();
        RetryPolicy policy = RetryPolicy.bulk().pacer(pacer).maxAttempts(1).build();
        rig.start(rig.script("+5000 ok ."), new Setup(policy));
        rig.start(rig.script("!429,Retry-After=600"), new Setup(policy));
        Script waiting = rig.script("+100 ok .");
        IntStream.range(0, 3).forEach(call -> rig.start(waiting, new Setup(policy)));
        rig.advance(1000);
        assertThat(pacer.status().state()).isEqualTo(Pacer.State.PAUSED);

        policy.reset();
        assertThat(pacer.status().state()).isEqualTo(Pacer.State.HEALTHY);
        rig.runOut();

        assertThat(waiting.attempts).containsExactly(1000L, 1100L, 1200L);
    }

    @OnSurfaces
    void aResetReachesTheOwnBudgetOfACopyAndLeavesTheSwitchAlone(Rig rig) {
        RetryPolicy original = rig.policy().build();
        RetryBudget ofTenant = RetryBudget.ratio(0, 2);
        RetryPolicy copy = original.toBuilder().budget(ofTenant).build();
        rig.run(rig.script("!io"), new Setup(copy));
        assertThat(ofTenant.balance()).hasValue(0);

        original.disableRetries();
        original.reset();

        assertThat(ofTenant.balance()).hasValue(2);
        assertThat(copy.retriesEnabled()).isFalse();
    }

    @OnSurfaces(Trait.ACROSS)
    void targetsKeepTheirCountsForTheMeters(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "!io");
        RetryPolicy policy = rig.policy().build();
        replicas.load(policy.toBuilder().build(), 10, 20);
        long failures = replicas.status("a").failures();
        assertThat(replicas.status("a").state()).isEqualTo(Targets.State.SICK);

        policy.reset();

        assertThat(replicas.status("a").state()).isEqualTo(Targets.State.HEALTHY);
        assertThat(replicas.status("a").failures()).isEqualTo(failures).isPositive();

        replicas.load(policy, 10, 20);
        assertThat(replicas.status("a").state()).isEqualTo(Targets.State.SICK);
        replicas.targets.reset();
        assertThat(replicas.status("a").state()).isEqualTo(Targets.State.HEALTHY);
    }

    static class Own implements RetryBudget {
        int resets;

        @Override
        public boolean tryRetry(CallContext call) {
            return true;
        }

        public void reset() {
            resets++;
        }
    }

    static final class OptedIn extends Own implements Resettable {}

    @Test
    void aBudgetOfYourOwnIsResetOnlyIfItOptsIn() {
        Own own = new Own();
        Own optedIn = new OptedIn();
        RetryPolicy policy = RetryPolicy.builder().budget(optedIn).build();
        RetryPolicy copy = policy.toBuilder().build();

        RetryPolicy.builder().budget(own).build().reset();
        policy.reset();

        assertThat(own.resets).isZero();
        assertThat(optedIn.resets).isOne();
        assertThat(copy.budget()).containsSame(optedIn);
    }
}
