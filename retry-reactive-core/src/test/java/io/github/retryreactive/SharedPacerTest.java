package io.github.retryreactive;

import static io.github.retryreactive.Moment.atMillis;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.entry;

import io.github.retryreactive.internal.pacer.Turn;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Shares and turns in the line by itself. {@code SharingTest} in the conformance suite runs them through both libraries. */
class SharedPacerTest {
    @Test
    void aShareHasItsPartOfEveryLimit() {
        Pacer whole = Pacer.builder()
                .alsoMaxRate(100, ofMinutes(2))
                .maxRate(5, ofMillis(1))
                .maxRate(2, ofSeconds(1))
                .maxCost(1, ofSeconds(1))
                .maxCost(100_000, ofMinutes(1))
                .maxConcurrency(3)
                .maxWaiting(10)
                .adaptive(false)
                .build();
        Pacer part = whole.upTo(0.5).upTo(0.58);

        assertThat(whole.maxRates()).containsExactly(entry(ofSeconds(1), 2), entry(ofMinutes(2), 100));
        assertThat(whole.upTo(0.25).maxRates()).containsExactly(entry(ofSeconds(2), 1), entry(ofMinutes(2), 25));
        assertThat(part.maxRates()).containsEntry(ofMinutes(2), 29);
        assertThat(part.maxCost()).hasValue(29_000);
        assertThat(part.costPeriod()).hasValue(ofMinutes(1));
        assertThat(part.maxConcurrency()).hasValue(1);
        assertThat(part.maxWaiting()).isEqualTo(2);
        assertThat(part.share()).isEqualTo(0.29);
        assertThat(part.isAdaptive()).isFalse();
        assertThat(Pacer.adaptive().upTo(0.5).maxConcurrency()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, -0.5, 1.01, 80, Double.NaN})
    void anImpossibleShareIsRefused(double share) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Pacer.adaptive().upTo(share))
                .withMessage("upTo must be above 0 and at most 1, but was " + share);
    }

    @Test
    void impossibleLimitsAreRefusedByName() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Pacer.builder().maxCost(0, ofSeconds(1)))
                .withMessage("maxCost must be 1 or more, but was 0");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Pacer.builder().alsoMaxRate(1, ofSeconds(0)))
                .withMessage("alsoMaxRate's period must be positive, but was PT0S");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHundredThousandPoliciesGetATurnEachAndEachTurnWakesOneCall(boolean withShares) {
        int policies = 100_000;
        Pacer pacer = Pacer.builder().maxConcurrency(1).build();
        Turn running = Turns.joinAs(pacer, Moment.ZERO, "first", 1, () -> {});
        List<Turn> turns = new ArrayList<>();
        Queue<Integer> woken = new ArrayDeque<>();
        for (int policy = 0; policy < policies; policy++) {
            Pacer own = withShares ? pacer.upTo(0.5) : pacer;
            for (int call : new int[] {2 * policy, 2 * policy + 1}) {
                turns.add(Turns.joinAs(own, Moment.ZERO, policy, 1, () -> woken.add(call)));
            }
        }

        int[] order = new int[turns.size()];
        for (int i = 0; i < order.length; i++) {
            running.release(Moment.ZERO);
            order[i] = woken.remove();
            running = turns.get(order[i]);
            assertThat(running.poll(Moment.ZERO) == Turn.GO && woken.isEmpty()).isTrue();
        }

        assertThat(order)
                .isEqualTo(IntStream.range(0, order.length)
                        .map(i -> 2 * (i % policies) + i / policies)
                        .toArray());
    }

    @Test
    void theLineKeepsNothingOfAPolicyOrAShareWhoseCallsHaveGone() {
        Pacer pacer = Pacer.builder().maxConcurrency(1).build();
        Turn running = Turns.joinAs(pacer, Moment.ZERO, "running", 1, () -> {});
        List<WeakReference<Object>> gone = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            Object policy = new Object();
            gone.add(new WeakReference<>(policy));
            Turns.joinAs(i % 2 == 0 ? pacer : pacer.upTo(0.5), Moment.ZERO, policy, 1, () -> {})
                    .release(Moment.ZERO);
        }
        System.gc();

        assertThat(gone).filteredOn(policy -> policy.get() != null).hasSizeLessThanOrEqualTo(2);
        running.release(Moment.ZERO);
    }

    @Test
    void aStandstillIsJudgedByTheShareWhoseSlotsAreHeld() {
        Pacer pacer =
                Pacer.builder().maxConcurrency(1).maxCost(10, ofMinutes(10)).build();
        Pacer share = pacer.upTo(0.1);
        Turns.joinAs(share, Moment.ZERO, "batch", 1, () -> {}).release(Moment.ZERO);
        Turn waiting = Turns.joinAs(share, Moment.ZERO, "batch", 1, () -> {});
        Turns.joinAs(pacer, atMillis(40_000), "chat", 1, () -> {});
        assertThat(waiting.findsStandstill()).isFalse();

        waiting.poll(atMillis(70_000));
        assertThat(waiting.findsStandstill()).isTrue();
    }

    /** Calls here set no second timer, so a wake-up that is lost leaves one waiting. */
    @Test
    void inAnyTreeOfSharesEveryLimitIsExactAndEveryCallIsServedInOrder() {
        for (int seed = 0; seed < 150; seed++) {
            Traffic traffic = new Traffic(new Random(seed));
            traffic.run();

            assertThat(traffic.calls).as("seed %d", seed).allMatch(call -> call.released);
            traffic.pacers.forEach(traffic::checkLimits);
            traffic.checkOrder();
        }
    }

    private record Event(long at, int number, Runnable action) {}

    private record Node(Pacer pacer, Node parent) {
        boolean isWithin(Node other) {
            return equals(other) || (parent != null && parent.isWithin(other));
        }
    }

    private static final class Traffic {
        final List<Node> pacers = new ArrayList<>();
        final List<Call> calls = new ArrayList<>();
        private final List<Call> started = new ArrayList<>();
        private final Queue<Event> events =
                new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingInt(Event::number));
        private final Random random;
        private long now;
        private int scheduled;

        Traffic(Random random) {
            this.random = random;
            Pacer.Builder limits = Pacer.builder()
                    .maxRate(1 + random.nextInt(20), ofSeconds(1))
                    .alsoMaxRate(10 + random.nextInt(60), ofSeconds(7))
                    .maxCost(100 + random.nextInt(1_000), ofSeconds(3))
                    .maxConcurrency(1 + random.nextInt(8));
            pacers.add(new Node(limits.build(), null));
            for (int i = 0; i < 4; i++) {
                Node parent = pacers.get(random.nextInt(pacers.size()));
                pacers.add(new Node(parent.pacer.upTo(random.nextInt(1, 5) / 4.0), parent));
            }
        }

        void run() {
            for (int i = 0; i < 150; i++) {
                after(random.nextLong(3) * random.nextInt(5_000), () -> calls.add(new Call()));
            }
            while (!events.isEmpty()) {
                Event event = events.remove();
                now = event.at;
                event.action.run();
            }
        }

        private void after(long millis, Runnable action) {
            events.add(new Event(now + millis, scheduled++, action));
        }

        void checkLimits(Node node) {
            Pacer pacer = node.pacer;
            List<Call> own =
                    started.stream().filter(call -> call.node.isWithin(node)).toList();
            for (int i = 0; i < own.size(); i++) {
                long at = own.get(i).startedAt;
                List<Call> soFar = own.subList(0, i + 1);
                pacer.maxRates()
                        .forEach((period, most) -> assertThat(soFar.stream()
                                        .filter(call -> (at - call.startedAt) * 1_000_000 < period.toNanos())
                                        .count())
                                .isLessThanOrEqualTo(most));
                assertThat(soFar.stream()
                                .filter(call -> at - call.startedAt < 3_000)
                                .mapToLong(call -> call.cost)
                                .sum())
                        .isLessThanOrEqualTo(pacer.maxCost().orElseThrow());
                assertThat(soFar.stream().filter(call -> call.endedAt > at).count())
                        .isLessThanOrEqualTo(pacer.maxConcurrency().orElseThrow());
            }
            assertThat(pacer.status().waiting()).isZero();
        }

        void checkOrder() {
            for (Node node : pacers) {
                assertThat(started.stream()
                                .filter(call -> call.node.equals(node) && call.policy == 0)
                                .map(calls::indexOf))
                        .isSorted();
            }
        }

        private final class Call {
            final Node node = pacers.get(random.nextInt(pacers.size()));
            final int policy = random.nextInt(3);
            final long cost = random.nextLong(node.pacer.maxCost().orElseThrow() + 1) / (1 + random.nextInt(20));
            long startedAt = -1;
            long endedAt;
            boolean released;
            private final Turn turn = Turns.joinAs(node.pacer, atMillis(now), policy, cost, () -> after(0, this::poll));
            private int timer;

            Call() {
                poll();
                if (random.nextInt(5) == 0) {
                    after(random.nextInt(5_000), this::release);
                }
            }

            void poll() {
                int mine = ++timer;
                long wait = released || startedAt >= 0 ? Turn.UNTIL_WOKEN : turn.poll(atMillis(now));
                if (wait == Turn.GO) {
                    startedAt = now;
                    started.add(this);
                    after(random.nextInt(600), this::release);
                } else if (wait != Turn.UNTIL_WOKEN) {
                    assertThat(wait).isPositive();
                    after((wait + 999_999) / 1_000_000, () -> {
                        if (mine == timer) {
                            poll();
                        }
                    });
                }
            }

            void release() {
                if (!released) {
                    released = true;
                    endedAt = now;
                    turn.release(atMillis(now));
                }
            }
        }
    }
}
