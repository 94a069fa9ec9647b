package io.github.retryreactive.boot.internal;

import static io.github.retryreactive.StopReason.BUDGET_EXHAUSTED;
import static io.github.retryreactive.StopReason.REJECTED;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.StopReason;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class RecentStopsTest {
    /** Overflows during each test, as {@code System.nanoTime()} may. */
    private final AtomicLong clock = new AtomicLong(Long.MAX_VALUE - 1);

    private final RecentStops stops = new RecentStops(clock::get);

    @Test
    void aStopCountsForFiveMinutes() {
        stop(REJECTED);
        advance(60);
        stop(REJECTED);
        stop(BUDGET_EXHAUSTED);
        stops.onEvent(RetryEvent.builder(RetryEvent.Type.SUCCESS).build());

        advance(239);
        assertThat(stops.byReason()).isEqualTo(Map.of("rejected", 2L, "budget-exhausted", 1L));
        advance(1);
        assertThat(stops.byReason()).isEqualTo(Map.of("rejected", 1L, "budget-exhausted", 1L));
        advance(60);
        assertThat(stops.byReason()).isEmpty();
    }

    @Test
    void steadyStopsGiveASteadyCount() {
        for (int second = 1; second < 1000; second++) {
            advance(1);
            stop(REJECTED);
        }

        assertThat(stops.byReason()).isEqualTo(Map.of("rejected", 300L));
    }

    @Test
    void aLongSilenceLeavesNothingBehind() {
        stop(REJECTED);
        advance(Duration.ofDays(365).toSeconds());
        stop(BUDGET_EXHAUSTED);

        assertThat(stops.byReason()).isEqualTo(Map.of("budget-exhausted", 1L));
    }

    private void stop(StopReason reason) {
        stops.onEvent(
                RetryEvent.builder(RetryEvent.Type.STOP).stopReason(reason).build());
    }

    private void advance(long seconds) {
        clock.addAndGet(Duration.ofSeconds(seconds).toNanos());
    }
}
