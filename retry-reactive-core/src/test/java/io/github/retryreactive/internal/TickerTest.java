package io.github.retryreactive.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.KeyedSchedule;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class TickerTest {
    private long now = 100_000;
    private Ticker ticker = every(Duration.ofSeconds(10));

    private Ticker every(Duration period) {
        return new Ticker(KeyedSchedule.every(period, "any").within(Duration.ZERO), () -> now);
    }

    private void assertNextTick(long wait, long slot) {
        assertThat(ticker.millisToWait()).isEqualTo(wait);
        now += wait;
        assertThat(ticker.tick()).contains(Instant.ofEpochMilli(slot));
    }

    @Test
    void ticksOnceInEachSlotAndMakesUpForTimeSpentInBetween() {
        assertNextTick(10_000, 110_000);
        assertThat(ticker.tick()).isEmpty();

        now += 300;
        assertNextTick(9_700, 120_000);
    }

    @Test
    void anEarlyWakeUpNeitherTicksNorLosesTheSlot() {
        assertNextTick(10_000, 110_000);
        now += ticker.millisToWait() - 1;
        assertThat(ticker.tick()).isEmpty();

        now += 2;

        assertNextTick(0, 120_000);
    }

    @Test
    void aVeryLateWakeUpTicksOnceForTheLatestSlot() {
        now = 175_000;

        assertNextTick(0, 170_000);
        assertNextTick(5_000, 180_000);
    }

    @Test
    void slotsThatPassWhileTheConsumerRunsAreSkipped() {
        assertNextTick(10_000, 110_000);
        now = 120_000;
        assertNextTick(0, 120_000);

        now = 143_000;
        assertNextTick(7_000, 150_000);
    }

    @Test
    void aClockSetBackByUpToAPeriodRepeatsNoSlot() {
        assertNextTick(10_000, 110_000);

        now -= 10_000;

        assertNextTick(20_000, 120_000);
    }

    @Test
    void aClockSetBackFurtherIsFollowedRatherThanWaitedFor() {
        assertNextTick(10_000, 110_000);

        now = 42_000;

        assertNextTick(8_000, 50_000);
    }

    @Test
    void aLongWaitLooksAtTheWallClockEveryMinute() {
        ticker = every(Duration.ofDays(1));

        assertThat(ticker.millisToWait()).isEqualTo(60_000);
    }
}
