package io.github.retryreactive.conformance;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.CallContext;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** For each pair of features, each keeps the promise that its page makes, under seeded random traffic. */
class PairsTest {
    private static final int CALLS = 300;
    private static final int ATTEMPTS = 3;
    private static final long MOST_COST = 300;
    private static final long SHUT_FROM = 2_000;
    private static final long SHUT_UNTIL = 3_000;

    enum Feature {
        BUDGET,
        GATE,
        PACER,
        /** Every other call belongs to a batch that has half of the pacer. */
        SHARE,
        COST,
        /** A second rate, at a pacer that keeps only the limits that it was given. */
        PLAIN_LIMITS,
        HEDGE,
        TIMEOUTS,
        DEADLINE,
        LAYERS
    }

    static Stream<Arguments> pairs() {
        List<Arguments> cases = new ArrayList<>();
        for (Surface surface : List.of(
                Surface.MONO_TRANSFORMER,
                Surface.FLUX_TRANSFORMER,
                Surface.SINGLE_TRANSFORMER,
                Surface.FLOWABLE_TRANSFORMER)) {
            for (Feature first : Feature.values()) {
                EnumSet.range(first, Feature.LAYERS).stream()
                        .skip(1)
                        .forEach(second -> cases.add(Arguments.of(surface, EnumSet.of(first, second))));
            }
            cases.add(Arguments.of(surface, EnumSet.allOf(Feature.class)));
        }
        return cases.stream();
    }

    @ParameterizedTest(name = "{0} {1}")
    @MethodSource("pairs")
    void eachKeepsItsPromise(Surface surface, Set<Feature> features) {
        for (int seed = 0; seed < 3; seed++) {
            try (Rig rig = new Rig(surface)) {
                Traffic traffic = new Traffic(rig, features, new Random(seed));
                traffic.run();
                assertThat(traffic.calls)
                        .allSatisfy(call ->
                                assertThat(call.ends).as("ends of a call").hasSize(1));
                features.forEach(traffic::check);
            }
        }
    }

    private record Call(long start, Load requests, List<Long> ends) {}

    private static final class Traffic {
        final List<Call> calls = new ArrayList<>();
        private final Rig rig;
        private final Set<Feature> features;
        private final Random random;
        private final Load load;
        private final List<RetryEvent> events = new ArrayList<>();
        private final Load batchLoad;
        private final Load costs;
        private final Pacer pacer;
        private int openPermits;
        private boolean paceWasLearned;

        Traffic(Rig rig, Set<Feature> features, Random random) {
            this.rig = rig;
            this.features = features;
            this.random = random;
            this.load = new Load(rig);
            this.batchLoad = new Load(rig);
            this.costs = new Load(rig);
            Pacer.Builder limits = Pacer.builder().maxRate(40, ofSeconds(1)).maxConcurrency(4);
            if (features.contains(Feature.COST)) {
                limits.maxCost(MOST_COST, ofSeconds(1));
            }
            if (features.contains(Feature.PLAIN_LIMITS)) {
                limits.alsoMaxRate(100, ofSeconds(3)).adaptive(false);
            }
            this.pacer = limits.build();
        }

        void run() {
            RetryPolicy people = policy();
            RetryPolicy batch =
                    people.toBuilder().name("batch").pacer(pacer.upTo(0.5)).build();
            for (int i = 0; i < CALLS; i++) {
                boolean isBatch = features.contains(Feature.SHARE) && i % 2 == 0;
                long cost = features.contains(Feature.COST) ? (i % 7 == 0 ? 48 : 2) : 1;
                Call call = new Call(rig.now(), new Load(rig), new ArrayList<>());
                calls.add(call);
                RetryPolicy policy = isBatch ? batch : people;
                Publisher<String> work = load.of(costs.of(call.requests.of(Flux.defer(this::answer)), cost));
                work = rig.surface.retry(isBatch ? batchLoad.of(work) : work, new Setup(policy).cost(cost));
                if (features.contains(Feature.LAYERS)) {
                    work = rig.surface.retry(work, policy.toBuilder().noHedge().build());
                }
                work = features.contains(Feature.DEADLINE) ? rig.withDeadline(400, work) : work;
                rig.subscribe(Flux.from(work).doOnTerminate(() -> call.ends.add(rig.now())), Long.MAX_VALUE);
                rig.advance(random.nextInt(40));
            }
            rig.runOut();
        }

        private Script answer() {
            paceWasLearned |= pacer.status().state() != Pacer.State.HEALTHY;
            int latency = random.nextInt(10) == 0 ? 500 : 5 + random.nextInt(20);
            return rig.script("+" + latency + (random.nextInt(5) == 0 ? " !io" : " a ."));
        }

        private RetryPolicy policy() {
            RetryPolicy.Builder policy = RetryPolicy.builder()
                    .maxAttempts(ATTEMPTS)
                    .backoff(Backoff.fullJitter(ofMillis(50), ofMillis(200)))
                    .idempotency(Idempotency.ALWAYS)
                    .random(random::nextDouble)
                    .listener(events::add);
            for (Feature feature : features) {
                switch (feature) {
                    case BUDGET -> policy.budget(RetryBudget.ratio(0.1, 5));
                    case GATE -> policy.gate(this::permit);
                    case PACER, SHARE, COST, PLAIN_LIMITS -> policy.pacer(pacer);
                    case HEDGE -> policy.hedge(Hedge.after(ofMillis(30), 0.05));
                    case TIMEOUTS -> policy.attemptTimeout(ofMillis(200)).totalTimeout(ofMillis(600));
                    case DEADLINE, LAYERS -> {}
                }
            }
            return policy.build();
        }

        private Optional<Gate.Permit> permit(CallContext call) {
            if (rig.now() >= SHUT_FROM && rig.now() < SHUT_UNTIL) {
                return Optional.empty();
            }
            openPermits++;
            return Optional.of(new Gate.Permit() {
                @Override
                public void onSuccess(CallContext call) {
                    openPermits--;
                }

                @Override
                public void onFailure(CallContext call, Throwable failure) {
                    openPermits--;
                }

                @Override
                public void onIgnored(CallContext call) {
                    openPermits--;
                }
            });
        }

        /** Also checks that the traffic gave the feature something to do. */
        void check(Feature feature) {
            switch (feature) {
                case BUDGET -> {
                    long served = calls.stream()
                            .filter(call -> !call.requests.starts.isEmpty())
                            .count();
                    assertThat(paceWasLearned).isFalse();
                    assertThat(load.starts.size() - served)
                            .as("retries and hedges")
                            .isLessThanOrEqualTo(5 + served / 10);
                    assertThat(stops()).contains(StopReason.BUDGET_EXHAUSTED);
                }
                case GATE -> {
                    assertThat(load.starts).noneMatch(at -> at >= SHUT_FROM && at < SHUT_UNTIL);
                    assertThat(openPermits).isZero();
                    assertThat(stops()).contains(StopReason.REJECTED);
                }
                case PACER -> {
                    assertThat(load.mostInASecond()).isLessThanOrEqualTo(40);
                    assertThat(load.mostAtOnce).isLessThanOrEqualTo(4);
                    assertThat(count(RetryEvent.Type.QUEUED)).isPositive();
                    assertEverySlotIsFree();
                }
                case SHARE -> {
                    assertThat(batchLoad.mostInASecond()).isBetween(15L, 20L);
                    assertThat(batchLoad.mostAtOnce).isEqualTo(2);
                    check(Feature.PACER);
                }
                case COST -> {
                    assertThat(costs.mostInASecond()).isBetween(MOST_COST - 48, MOST_COST);
                    check(Feature.PACER);
                }
                case PLAIN_LIMITS -> {
                    assertThat(load.mostIn(3_000)).isBetween(70L, 100L);
                    assertThat(paceWasLearned).isFalse();
                    check(Feature.PACER);
                }
                case HEDGE -> {
                    assertThat(count(RetryEvent.Type.HEDGE))
                            .isBetween(policy().pacer().isPresent() ? 0L : 1L, 20 + CALLS / 20L);
                    assertThat(calls).allMatch(call -> call.requests.mostAtOnce <= 2);
                    assertThat(load.running).as("losers left running").isZero();
                }
                case TIMEOUTS -> {
                    assertThat(load.longest).isEqualTo(200);
                    assertThat(calls).allMatch(call -> call.ends.get(0) <= call.start + 600);
                }
                case DEADLINE -> {
                    assertThat(calls)
                            .allMatch(call -> call.ends.get(0) <= call.start + 400
                                    && call.requests.starts.stream().allMatch(at -> at < call.start + 400));
                    assertThat(stops()).containsAnyOf(StopReason.TIME_EXHAUSTED, StopReason.TURN_TOO_LATE);
                }
                case LAYERS -> {
                    // The outer layer retries only its own timeout of an inner call that had not yet retried.
                    int most = features.contains(Feature.TIMEOUTS) ? 2 * ATTEMPTS : ATTEMPTS;
                    assertThat(calls)
                            .allMatch(call -> call.requests.starts.size() <= most)
                            .anyMatch(call -> call.requests.starts.size() > 1);
                }
            }
        }

        private void assertEverySlotIsFree() {
            Script held = rig.script("");
            List<Probe> holders = Stream.generate(
                            () -> rig.start(held, RetryPolicy.builder().pacer(pacer)))
                    .limit(5)
                    .toList();
            rig.advance(10_000);
            assertThat(held.attempts).hasSize(4);
            holders.forEach(Probe::cancel);
        }

        private List<StopReason> stops() {
            return events.stream().flatMap(event -> event.stopReason().stream()).toList();
        }

        private long count(RetryEvent.Type type) {
            return events.stream().filter(event -> event.type() == type).count();
        }
    }
}
