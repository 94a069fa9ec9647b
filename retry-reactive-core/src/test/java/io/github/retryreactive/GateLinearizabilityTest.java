package io.github.retryreactive;

import static java.time.Duration.ofSeconds;

import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lincheck explores the interleavings of two callers, whose clocks disagree, and of an observer. */
@Tag("long")
class GateLinearizabilityTest {

    @ParameterizedTest
    @ValueSource(classes = {Breaker.class, OpenBreaker.class, Throttle.class})
    void underRacesAGateActsAsIfCallsCameOneAtATimeAndNeverBlocks(Class<?> gate) {
        new ModelCheckingOptions()
                .iterations(25)
                .invocationsPerIteration(100)
                .actorsBefore(4)
                .actorsPerThread(4)
                .actorsAfter(4)
                .checkObstructionFreedom(true)
                .check(gate);
    }

    @Param(name = "second", gen = IntGen.class, conf = "0:6")
    @Param(name = "outcome", gen = IntGen.class, conf = "0:2")
    public abstract static class TwoCallers {
        private final Gate.Permit[] held = new Gate.Permit[2];

        abstract Gate gate();

        @Operation(nonParallelGroup = "first")
        public boolean firstStepsOn(@Param(name = "second") int second, @Param(name = "outcome") int outcome) {
            return stepOn(0, second, outcome);
        }

        @Operation(nonParallelGroup = "other")
        public boolean otherStepsOn(@Param(name = "second") int second, @Param(name = "outcome") int outcome) {
            return stepOn(1, second, outcome);
        }

        /** Starts an attempt or ends the one in flight, and returns whether one is now in flight. */
        private boolean stepOn(int who, int second, int outcome) {
            GateCaller caller =
                    new GateCaller(gate()).at(second * 1_000_000_000L).drawing(0.55);
            Gate.Permit permit = held[who];
            held[who] = permit == null ? gate().tryAcquire(caller).orElse(null) : null;
            if (permit != null) {
                switch (outcome) {
                    case 0 -> permit.onSuccess(caller);
                    case 1 -> caller.fail(permit);
                    default -> permit.onIgnored(caller);
                }
            }
            return held[who] != null;
        }
    }

    public static class Breaker extends TwoCallers {
        private final AtomicInteger announced = new AtomicInteger();
        final CircuitBreakerGate breaker = CircuitBreakerGate.builder()
                .windowSize(2)
                .openTime(Backoff.fixed(ofSeconds(1)))
                .probeTimeout(ofSeconds(4))
                .recoverySteps(2)
                .onStateChange((from, to) -> announced.addAndGet(weightOf(to) - weightOf(from)))
                .build();

        private static int weightOf(CircuitBreakerGate.State state) {
            return switch (state) {
                case CLOSED -> 0;
                case OPEN -> 1;
                case HALF_OPEN -> 100;
                case RECOVERING -> 10_000;
            };
        }

        @Override
        Gate gate() {
            return breaker;
        }

        @Operation
        public CircuitBreakerGate.State state() {
            return breaker.state();
        }

        @Validate
        public void theChangesAnnouncedAddUpToTheState() {
            if (announced.get() != weightOf(breaker.state())) {
                throw new IllegalStateException("A change was announced twice or not at all");
            }
        }
    }

    /** Starts where the races for the probe are. */
    public static class OpenBreaker extends Breaker {
        public OpenBreaker() {
            new GateCaller(breaker).fail(1);
        }
    }

    public static class Throttle extends TwoCallers {
        private final AdaptiveThrottleGate throttle = AdaptiveThrottleGate.builder()
                .minRequests(1)
                .requestsPerAccept(1)
                .window(ofSeconds(5))
                .build();

        @Override
        Gate gate() {
            return throttle;
        }

        @Operation
        public double refusalProbability() {
            return throttle.refusalProbability();
        }
    }
}
