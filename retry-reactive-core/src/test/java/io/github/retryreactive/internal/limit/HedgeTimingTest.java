package io.github.retryreactive.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HedgeTimingTest {
    private static final long MILLI = 1_000_000;
    private static final long SECOND = 1000 * MILLI;

    private final Random random = new Random(1);
    private HedgeTiming timing = HedgeTiming.adaptive(0.05);
    private long now = -SECOND;

    /** Returns the share of answers that outlasted the delay. */
    private double answer(int count, long interval, LongSupplier latency) {
        int slow = 0;
        for (int i = 0; i < count; i++) {
            now += interval;
            long delay = timing.delay(now);
            long took = latency.getAsLong();
            slow += delay != HedgeTiming.NEVER && took >= delay ? 1 : 0;
            timing.onLatency(now, took);
        }
        return (double) slow / count;
    }

    private LongSupplier around(long typical) {
        return () -> (long) (typical * Math.exp(0.2 * random.nextGaussian()));
    }

    @ParameterizedTest
    @CsvSource({"100000, 0.05", "10000000, 0.05", "60000000000, 0.05", "10000000, 0.01", "10000000, 0.5"})
    void nearlyTheShareOfAnswersOutlastTheDelayAtAnyScale(long typical, double share) {
        timing = HedgeTiming.adaptive(share);

        assertThat(answer(20_000, Math.min(typical / 20, 3 * SECOND), around(typical)))
                .isBetween(0.8 * share, 1.05 * share);
    }

    @Test
    void thereIsNoDelayUntilASlowAnswerCanBeToldFromTheRest() {
        answer(20, MILLI, around(MILLI));
        assertThat(timing.delay(now)).isEqualTo(HedgeTiming.NEVER);

        answer(1, MILLI, around(MILLI));
        assertThat(timing.delay(now)).isBetween(MILLI, 2 * MILLI);
    }

    @Test
    void answersThatAllTakeTheSameTimeAreNotHedged() {
        assertThat(answer(2000, MILLI, () -> 10 * MILLI)).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {30, 300, 30_000})
    void theDelayFollowsAChangeWithinSeconds(int callsPerSecond) {
        long interval = SECOND / callsPerSecond;
        answer(3000, interval, around(10 * MILLI));

        answer(callsPerSecond, interval, around(70 * MILLI));
        assertThat(timing.delay(now)).isGreaterThan(60 * MILLI);

        answer(3000, interval, around(70 * MILLI));
        answer(4 * callsPerSecond, interval, around(10 * MILLI));
        assertThat(timing.delay(now)).isBetween(12 * MILLI, 17 * MILLI);
    }

    @Test
    void theDelayStillFollowsAfterTheClockIsSetBack() {
        now = 1000 * SECOND;
        answer(2000, 10 * MILLI, around(70 * MILLI));

        now = 0;
        answer(200, 10 * MILLI, around(10 * MILLI));

        assertThat(timing.delay(now)).isLessThan(17 * MILLI);
    }

    @Test
    void aShareTooSmallToMeasureWaitsForTheSlowestRecentAnswer() {
        timing = HedgeTiming.adaptive(1e-6);

        answer(1500, MILLI, () -> MILLI);
        answer(1, MILLI, () -> SECOND);

        assertThat(timing.delay(now + SECOND)).isEqualTo(SECOND + 1);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.01, 0.05, 0.085, 0.3, 1})
    void hedgesNeverExceedTheLargerOfTwentyAndTheShareOfAllCalls(double share) {
        timing = HedgeTiming.fixed(MILLI, share);
        int hedges = 0;

        for (int calls = 1; calls <= 5000; calls++) {
            timing.onCall();
            hedges += timing.tryHedge() ? 1 : 0;
            assertThat((double) hedges).isLessThanOrEqualTo(Math.max(20, share * calls));
        }

        assertThat((double) hedges).isGreaterThanOrEqualTo(share * 5000 - 1);
    }

    @Test
    void aLongCalmSavesTwentyHedgesWhichThreadsCannotOverdraw() {
        IntStream.range(0, 10_000).parallel().forEach(call -> timing.onCall());
        AtomicInteger hedges = new AtomicInteger();

        IntStream.range(0, 10_000).parallel().forEach(call -> hedges.addAndGet(timing.tryHedge() ? 1 : 0));

        assertThat(hedges).hasValue(20);
    }
}
