package io.github.retryreactive.internal.pacer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PaceTest {
    private static final long MILLI = 1_000_000;
    private static final long SECOND = 1_000 * MILLI;

    private final Pace pace = new Pace(0, 100);
    private long now;

    private void succeed(int times, long apart) {
        for (int i = 0; i < times; i++) {
            now += apart;
            pace.onSuccess(now, MILLI);
        }
    }

    @Test
    void startsAreEvenlySpacedAndALateTimerMakesUpLittle() {
        pace.onStart(11 * MILLI, 11 * MILLI);
        assertThat(pace.dueAt()).isEqualTo(20 * MILLI);

        pace.onStart(SECOND, SECOND);
        assertThat(pace.dueAt()).isEqualTo(SECOND + 8 * MILLI);
    }

    @Test
    void inSlowStartEachSuccessAddsOneAttemptInFlightUntilThePaceIsIdle() {
        pace.onSuccess(0, SECOND / 10);
        assertThat(pace.perSecond).isEqualTo(110);
        assertThat(pace.isIdle()).isFalse();

        IntStream.range(0, 100).forEach(i -> pace.onSuccess(0, SECOND / 10));

        assertThat(pace.perSecond).isEqualTo(400);
        assertThat(pace.isIdle()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"12.5, 50", "0, 25", "200, 100"})
    void aCutGoesAThirdOfTheWayToTheDeliveredRateAndLeavesAtLeastAQuarter(double delivered, double expected) {
        pace.cut(delivered, 0, 0);

        assertThat(pace.perSecond).isCloseTo(expected, within(1e-6));
    }

    @ParameterizedTest
    @CsvSource({"0, 20", "1, 40"})
    void aCutStartsFromWhatCallersUsedOrAfterAPauseTwiceThatAndNotFromAnIdlePace(long timeToReturn, double rate) {
        IntStream.range(0, 200).forEach(i -> pace.onStart(0, 50 * MILLI));
        IntStream.range(0, 200).forEach(i -> pace.onStart(0, -1));

        pace.cut(rate, 0, timeToReturn);

        assertThat(pace.perSecond).isCloseTo(rate, within(0.01));
    }

    @Test
    void itReturnsToTheRefusedRateAndThenSpeedsUp() {
        pace.cut(72.9, 0, 0);
        assertThat(pace.wayBack()).isZero();

        succeed(35, MILLI);
        assertThat(pace.wayBack()).isCloseTo(1, within(1e-6));
        assertThat(pace.perSecond).isCloseTo(100, within(0.01));
        succeed(1, MILLI);
        assertThat(pace.perSecond).isCloseTo(100.8, within(0.1));
        succeed(35, MILLI);
        assertThat(pace.perSecond).isCloseTo(201, within(1.0));
    }

    @ParameterizedTest
    @CsvSource({"51.2, 80, 4000", "12.5, 50, 2500"})
    void afterAPauseTheWayBackTakesTimeButLessFromADeepCut(double delivered, double cutTo, int halfwayMillis) {
        pace.cut(delivered, SECOND, 10 * SECOND);

        succeed(1_000 + halfwayMillis, MILLI);

        assertThat(pace.perSecond).isCloseTo(Math.sqrt(cutTo * 100), within(0.01));
    }
}
