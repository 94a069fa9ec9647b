package io.github.retryreactive.internal.pacer;

import static java.time.Duration.ofNanos;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StartLimitTest {
    private static final long PERIOD = 100;

    private record Start(long at, long cost) {}

    @ParameterizedTest
    @ValueSource(longs = {1, 7, 1_000, Long.MAX_VALUE})
    void aStartIsDueAtTheFirstMomentAtWhichItsCostFits(long most) {
        Random random = new Random(most);
        StartLimit limit = new StartLimit(new Allowance(most, ofNanos(PERIOD)), true);
        List<Start> starts = new ArrayList<>();
        long now = 0;
        for (int i = 0; i < 1_000; i++) {
            long cost = random.nextInt(20) == 0 ? most : random.nextLong(most / 8 + 2);
            long expected = now;
            while (cost > most - costAt(expected, starts)) {
                expected++;
            }
            assertThat(limit.dueAt(now, cost, 0)).isEqualTo(expected);

            limit.onStart(expected, cost);
            starts.add(new Start(expected, cost));
            if (random.nextInt(4) == 0) {
                Start unused = starts.remove(Math.max(0, starts.size() - 1 - random.nextInt(4)));
                limit.takeBack(unused.at, unused.cost);
            }
            now = expected + random.nextLong(3) * random.nextInt(10);
            long past = now - PERIOD;
            starts.removeIf(start -> start.at <= past);
        }
    }

    private static long costAt(long time, List<Start> starts) {
        return starts.stream()
                .filter(start -> start.at + PERIOD > time)
                .mapToLong(Start::cost)
                .sum();
    }

    @Test
    void aRateCountsEachStartAsOneAndAllowsForThoseAhead() {
        StartLimit limit = new StartLimit(new Allowance(2, ofNanos(PERIOD)), false);
        limit.onStart(10, 0);
        assertThat(limit.dueAt(20, 500, 0)).isEqualTo(20);
        limit.onStart(20, 500);

        assertThat(limit.dueAt(20, 0, 0)).isEqualTo(110);
        assertThat(limit.dueAt(20, 0, 1)).isEqualTo(120);
        assertThat(limit.dueAt(20, 0, 4)).isEqualTo(310);
    }
}
