package io.github.retryreactive;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.constraints.DoubleRange;
import net.jqwik.api.constraints.LongRange;

class BackoffPropertiesTest {
    /** Exact in a double, with room to multiply. */
    private static final long LONGEST_EXACT = 1L << 50;

    private record At(int retry, Duration previousDelay, double random) implements Backoff.Step {}

    @Provide
    Arbitrary<At> steps() {
        Arbitrary<At> any = Combinators.combine(
                        Arbitraries.oneOf(
                                Arbitraries.integers().between(0, 70),
                                Arbitraries.integers().greaterOrEqual(0)),
                        Arbitraries.longs().between(0, LONGEST_EXACT).map(Duration::ofNanos),
                        Arbitraries.longs().between(0, (1L << 53) - 1).map(bits -> bits * 0x1p-53))
                .as(At::new)
                .withoutEdgeCases();
        Arbitrary<At> extremes = Arbitraries.of(
                new At(0, Duration.ZERO, 0),
                new At(Integer.MAX_VALUE, ofNanos(LONGEST_EXACT), DrivenCall.HIGHEST_DRAW));
        return Arbitraries.frequencyOf(Tuple.of(9, any), Tuple.of(1, extremes));
    }

    @Provide
    Arbitrary<Duration> anyLength() {
        return Arbitraries.longs().greaterOrEqual(0).flatMap(count -> Arbitraries.of(ofNanos(count), ofSeconds(count)));
    }

    private static List<Backoff> cappedForms(Duration base, Duration cap) {
        return List.of(
                Backoff.fullJitter(base, cap),
                Backoff.equalJitter(base, cap),
                Backoff.decorrelatedJitter(base, cap),
                Backoff.exponential(base, cap));
    }

    @Property(seed = "1")
    void everyFormStaysInItsRange(
            @ForAll @LongRange(max = LONGEST_EXACT) long base,
            @ForAll @LongRange(max = LONGEST_EXACT) long headroom,
            @ForAll("steps") At step) {
        long cap = base + headroom;
        long ceiling = base;
        for (int n = 0; n < Math.min(step.retry(), 64); n++) {
            ceiling = Math.min(cap, ceiling * 2);
        }
        long previous = Math.max(base, step.previousDelay().toNanos());
        Duration from = ofNanos(base);
        Duration to = ofNanos(cap);

        assertThat(Backoff.exponential(from, to).delay(step)).hasNanos(ceiling);
        assertThat(Backoff.fullJitter(from, to).delay(step).toNanos()).isBetween(0L, Math.max(0, ceiling - 1));
        assertThat(Backoff.equalJitter(from, to).delay(step).toNanos()).isBetween(ceiling / 2, ceiling);
        assertThat(Backoff.proportionalJitter(from, to, 0.2).delay(step).toNanos())
                .isBetween(ceiling * 4 / 5, ceiling * 6 / 5 + 1);
        assertThat(Backoff.decorrelatedJitter(from, to).delay(step).toNanos())
                .isBetween(base, Math.min(cap, 3 * previous));
    }

    @Property(seed = "2", tries = 1000)
    void noSettingsOverflow(
            @ForAll("anyLength") Duration one,
            @ForAll("anyLength") Duration other,
            @ForAll @DoubleRange(min = 1, max = 1e300) double multiplier,
            @ForAll("steps") At step) {
        Duration base = Collections.min(List.of(one, other));
        Duration cap = Collections.max(List.of(one, other));

        for (Backoff form : cappedForms(base, cap)) {
            assertThat(form.withMultiplier(multiplier).delay(step)).isBetween(Duration.ZERO, cap);
            assertThat(form.withMultiplier(multiplier).withFloor(cap).delay(step))
                    .isBetween(Duration.ZERO, cap);
        }
        assertThat(Backoff.proportionalJitter(base, cap, 1)
                        .withMultiplier(multiplier)
                        .delay(step))
                .isGreaterThanOrEqualTo(Duration.ZERO);
    }

    @Property(seed = "3")
    void aDelayIsNeverBelowTheFloorNorAboveTheCap(
            @ForAll @LongRange(max = 10_000) long base,
            @ForAll @LongRange(max = 10_000) long floor,
            @ForAll("steps") At step) {
        for (Backoff form : cappedForms(ofMillis(base), ofSeconds(10))) {
            assertThat(form.withFloor(ofMillis(floor)).delay(step)).isBetween(ofMillis(floor), ofSeconds(10));
        }
    }

    @Property(seed = "4", tries = 5, edgeCases = EdgeCasesMode.NONE)
    void drawsAreEvenOverTheirRangeAtTheCapAndAboveAFloor(@ForAll long seed) {
        Duration base = ofSeconds(1);
        Duration cap = ofSeconds(10);

        assertEven(Backoff.fullJitter(base, cap), seed, 0, 10_000);
        assertEven(Backoff.equalJitter(base, cap), seed, 5000, 10_000);
        assertEven(Backoff.proportionalJitter(base, cap, 0.2), seed, 8000, 12_000);
        assertEven(Backoff.fullJitter(base, cap).withFloor(ofSeconds(4)), seed, 4000, 10_000);
        Backoff decorrelated = Backoff.decorrelatedJitter(base, cap);
        assertEven(step -> decorrelated.delay(new At(1, ofSeconds(2), step.random())), seed, 1000, 6000);
    }

    /** Each tenth of the range expects 1,000 of 10,000 draws, with a standard deviation of 30. */
    private static void assertEven(Backoff backoff, long seed, long lowMillis, long highMillis) {
        Map<Long, Long> tenths = backoff.delays(new Random(seed)::nextDouble)
                .skip(10)
                .limit(10_000)
                .collect(Collectors.groupingBy(
                        delay -> Math.floorDiv((delay.toMillis() - lowMillis) * 10, highMillis - lowMillis),
                        Collectors.counting()));

        assertThat(tenths).hasSize(10).allSatisfy((tenth, draws) -> {
            assertThat(tenth).isBetween(0L, 9L);
            assertThat(draws).isBetween(850L, 1150L);
        });
    }
}
