package io.github.retryreactive.internal.pacer;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MeasuredLimitsTest {
    private static final long SECOND = 1_000_000_000;

    private final MeasuredLimits limits = new MeasuredLimits(0);

    private void endRound(long second, int starts) {
        limits.onStart(false);
        limits.onRoundEnd(second * SECOND, starts, 20, 8);
    }

    private long gapOfHalfAt(long second) {
        return limits.gap(second * SECOND, 0.5);
    }

    @Test
    void nothingHoldsUntilTwoLongRoundsHaveShownTheLimit() {
        endRound(1, 16);
        endRound(2, 15);
        assertThat(gapOfHalfAt(2)).isZero();
        assertThat(limits.dueAt(2 * SECOND, 0.5, 2 * SECOND, 100)).isZero();

        endRound(4, 16);
        assertThat(limits.dueAt(4 * SECOND, 0.5, 4 * SECOND, 3)).isEqualTo(4 * SECOND + SECOND / 10);
    }

    @Test
    void aResultHoldsForThirtyRoundsAndIsThenMeasuredAgain() {
        endRound(2, 50);
        endRound(4, 50);

        assertThat(limits.dueAt(4 * SECOND, 0.5, 0, 4)).isEqualTo(64 * SECOND);
        assertThat(gapOfHalfAt(63)).isPositive();
        assertThat(gapOfHalfAt(64)).isZero();
        endRound(66, 600);
        assertThat(gapOfHalfAt(66)).isZero();
        endRound(68, 50);
        assertThat(gapOfHalfAt(68)).isPositive();
    }

    @Test
    void aResultHoldsForAtMostHalfAnHourAndOnlyUntilALongRoundEnds() {
        endRound(1_000, 50);
        endRound(2_000, 50);
        assertThat(limits.dueAt(2_000 * SECOND, 0.5, 0, 4)).isEqualTo(3_800 * SECOND);

        endRound(2_000, 1);
        assertThat(gapOfHalfAt(2_000)).isPositive();
        endRound(2_001, 16);
        assertThat(gapOfHalfAt(2_001)).isZero();
    }

    @Test
    void aLongRoundThatWasNeverIdleShowsTheLimitByItsMean() {
        endRound(60, 600);
        limits.onStart(true);
        limits.onRoundEnd(120 * SECOND, 600, 200, 8);

        assertThat(gapOfHalfAt(120)).isEqualTo(SECOND / 5);
    }

    @Test
    void theSmallestShareStillGetsOneAttemptInFlight() {
        endRound(2, 50);
        endRound(4, 50);

        assertThat(limits.dueAt(4 * SECOND, 0.01, 0, 0)).isEqualTo(5 * SECOND);
    }
}
