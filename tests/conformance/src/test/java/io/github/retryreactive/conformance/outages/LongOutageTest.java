package io.github.retryreactive.conformance.outages;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Gate;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.conformance.outages.Host.Reply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** 200 calls a second under {@code interactive()}, with 3% background failures and an outage of five minutes. */
class LongOutageTest {
    private static final Duration GAP = Duration.ofMillis(5);
    private static final int CALLS_A_MINUTE = 12_000;

    enum Protection {
        BREAKER(Gate::circuitBreaker, 0.005, 0.999),
        THROTTLE(Gate::adaptiveThrottle, 0.25, 0.99),
        BUDGET_ALONE(null, 1.12, 0.999);

        @SuppressWarnings("ImmutableEnumChecker") // A method reference.
        private final Supplier<Gate> gate;

        private final double mostLoad;
        private final double leastSuccess;

        Protection(Supplier<Gate> gate, double mostLoad, double leastSuccess) {
            this.gate = gate;
            this.mostLoad = mostLoad;
            this.leastSuccess = leastSuccess;
        }
    }

    record Figures(int refusedBefore, double load, double firstMinuteAfter, double secondMinuteAfter) {
        void assertMeets(Protection targets) {
            assertThat(refusedBefore).isZero();
            assertThat(load).isPositive().isLessThanOrEqualTo(targets.mostLoad);
            assertThat(secondMinuteAfter).isGreaterThanOrEqualTo(targets.leastSuccess);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"BREAKER", "THROTTLE"})
    void theServiceIsSparedDuringTheOutageAndCallsSucceedAMinuteAfterIt(Protection protection) {
        for (Host.Library library : Host.Library.values()) {
            new Run(library.newHost(), protection, 7).measure().assertMeets(protection);
        }
    }

    /** Prints the figures of docs/results.md. */
    @Tag("long")
    @ParameterizedTest
    @EnumSource
    void theTargetsHoldOverManySeeds(Protection protection) {
        List<Figures> runs = IntStream.range(0, 50)
                .mapToObj(seed -> new Run(
                                (seed % 2 == 0 ? Host.Library.REACTOR : Host.Library.RXJAVA).newHost(),
                                protection,
                                seed)
                        .measure())
                .toList();

        System.out.printf(
                "%s: load %s, success in the first minute after %s, in the second %s%n",
                protection,
                range(runs, Figures::load),
                range(runs, Figures::firstMinuteAfter),
                range(runs, Figures::secondMinuteAfter));
        runs.forEach(figures -> figures.assertMeets(protection));
    }

    private static String range(List<Figures> runs, ToDoubleFunction<Figures> figure) {
        var statistics = runs.stream().mapToDouble(figure).summaryStatistics();
        return String.format(Locale.ROOT, "%.5f to %.5f", statistics.getMin(), statistics.getMax());
    }

    private static final class Run {
        private final Host host;
        private final Random random;
        private final RetryPolicy policy;
        private double failureRate = 0.03;
        private int requests;
        private int refused;

        Run(Host host, Protection protection, long seed) {
            this.host = host;
            random = new Random(seed);
            RetryPolicy.Builder builder = RetryPolicy.interactive()
                    .random(random::nextDouble)
                    .listener(event -> refused += event.stopReason().equals(Optional.of(StopReason.REJECTED)) ? 1 : 0);
            policy = (protection.gate == null ? builder : builder.gate(protection.gate.get())).build();
        }

        Figures measure() {
            aMinuteOfCalls();
            int refusedBefore = refused;
            requests = 0;
            failureRate = 1;
            for (int minute = 0; minute < 5; minute++) {
                aMinuteOfCalls();
            }
            double load = requests / (5.0 * CALLS_A_MINUTE);
            failureRate = 0.03;
            List<CompletableFuture<?>> first = aMinuteOfCalls();
            List<CompletableFuture<?>> second = aMinuteOfCalls();
            host.advance(Duration.ofSeconds(5));
            return new Figures(refusedBefore, load, shareSucceeded(first), shareSucceeded(second));
        }

        private List<CompletableFuture<?>> aMinuteOfCalls() {
            List<CompletableFuture<?>> calls = new ArrayList<>();
            for (int i = 0; i < CALLS_A_MINUTE; i++) {
                calls.add(host.call(policy, this::serve));
                host.advance(GAP);
            }
            return calls;
        }

        private Reply serve() {
            requests++;
            return random.nextDouble() < failureRate ? Reply.FAIL : Reply.SUCCEED;
        }

        private static double shareSucceeded(List<CompletableFuture<?>> calls) {
            return calls.stream()
                    .mapToInt(call -> call.isDone() && !call.isCompletedExceptionally() ? 1 : 0)
                    .average()
                    .orElseThrow();
        }
    }
}
