package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.HIGHEST_DRAW;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class BackoffTest {
    private static final Duration BASE = ofMillis(100);
    private static final Duration CAP = ofSeconds(1);

    private static List<Long> millis(Backoff backoff, double draw) {
        return backoff.delays(() -> draw).limit(6).map(Duration::toMillis).toList();
    }

    private static Arguments range(Backoff backoff, String lowest, String highest) {
        return arguments(backoff, "[" + lowest + "]", "[" + highest + "]");
    }

    /** Upper bounds are excluded, so the highest draw ends in the millisecond before. */
    static Stream<Arguments> ranges() {
        Backoff full = Backoff.fullJitter(BASE, CAP);
        Backoff exponential = Backoff.exponential(BASE, CAP);
        Backoff decorrelated = Backoff.decorrelatedJitter(BASE, CAP);
        return Stream.of(
                range(full, "0, 0, 0, 0, 0, 0", "99, 199, 399, 799, 999, 999"),
                range(Backoff.equalJitter(BASE, CAP), "50, 100, 200, 400, 500, 500", "99, 199, 399, 799, 999, 999"),
                range(
                        Backoff.proportionalJitter(BASE, CAP, 0.2),
                        "80, 160, 320, 640, 800, 800",
                        "119, 239, 479, 959, 1199, 1199"),
                range(decorrelated, "100, 100, 100, 100, 100, 100", "299, 899, 1000, 1000, 1000, 1000"),
                range(exponential, "100, 200, 400, 800, 1000, 1000", "100, 200, 400, 800, 1000, 1000"),
                range(Backoff.fixed(BASE), "100, 100, 100, 100, 100, 100", "100, 100, 100, 100, 100, 100"),
                range(exponential.withMultiplier(1.5), "100, 150, 225, 337, 506, 759", "100, 150, 225, 337, 506, 759"),
                range(
                        decorrelated.withMultiplier(2),
                        "100, 100, 100, 100, 100, 100",
                        "199, 399, 799, 1000, 1000, 1000"),
                range(full.withFloor(ofMillis(50)), "50, 50, 50, 50, 50, 50", "99, 199, 399, 799, 999, 999"),
                range(full.withFloor(ofMillis(200)), "200, 200, 200, 200, 200, 200", "299, 399, 399, 799, 999, 999"),
                range(full.withFloor(ofMillis(850)), "850, 850, 850, 850, 850, 850", "949, 999, 999, 999, 999, 999"),
                range(
                        Backoff.equalJitter(BASE, CAP).withFloor(ofMillis(300)),
                        "300, 300, 300, 400, 500, 500",
                        "349, 399, 399, 799, 999, 999"),
                range(
                        exponential.withFloor(ofMillis(300)),
                        "300, 300, 400, 800, 1000, 1000",
                        "300, 300, 400, 800, 1000, 1000"),
                range(
                        decorrelated.withFloor(ofMillis(200)),
                        "200, 200, 200, 200, 200, 200",
                        "599, 1000, 1000, 1000, 1000, 1000"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("ranges")
    void theLowestAndHighestDrawsGiveTheEndsOfTheDocumentedRange(Backoff backoff, String lowest, String highest) {
        assertThat(millis(backoff, 0)).hasToString(lowest);
        assertThat(millis(backoff, HIGHEST_DRAW)).hasToString(highest);
    }

    @Test
    void theCapHoldsAtRetry64AndFarBeyond() {
        assertThat(Backoff.exponential(ofSeconds(1), ofSeconds(30))
                        .delays(() -> 0)
                        .skip(5)
                        .limit(5000))
                .containsOnly(ofSeconds(30));
    }

    @Test
    void aZeroBaseStaysZeroWhenItsMultiplierHasOverflowed() {
        for (Backoff backoff :
                List.of(Backoff.fullJitter(Duration.ZERO, CAP), Backoff.decorrelatedJitter(Duration.ZERO, CAP))) {
            assertThat(backoff.delays(() -> HIGHEST_DRAW).limit(2000)).containsOnly(Duration.ZERO);
        }
    }

    @Test
    void aBackoffWithoutJitterDrawsNothing() {
        Stream<Duration> delays = Backoff.exponential(BASE, CAP).delays(() -> {
            throw new AssertionError("drawn");
        });

        assertThat(delays.findFirst()).contains(BASE);
    }

    @Test
    void yourOwnBackoffSeesItsPlaceAndItsLastDelay() {
        Backoff own = step -> step.previousDelay().plusMillis(step.retry() + (long) (100 * step.random()));

        assertThat(millis(own, 0.5)).containsExactly(50L, 101L, 153L, 206L, 260L, 315L);
    }

    @Test
    void formsThatDoNotGrowRefuseAMultiplierAndAFloor() {
        Backoff fixed = Backoff.fixed(CAP);

        assertThatThrownBy(() -> fixed.withMultiplier(2))
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageContainingAll("withMultiplier", "fixed(PT1S)");
        assertThatThrownBy(() -> fixed.withFloor(BASE))
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageContaining("withFloor");
    }

    @Test
    void aBackoffDescribesItself() {
        assertThat(Backoff.fullJitter(BASE, CAP).withFloor(BASE).withMultiplier(3))
                .hasToString("fullJitter(base=PT0.1S, cap=PT1S, multiplier=3.0, floor=PT0.1S)");
        assertThat(Backoff.decorrelatedJitter(BASE, CAP).toString()).startsWith("decorrelatedJitter(base=PT0.1S");
    }
}
