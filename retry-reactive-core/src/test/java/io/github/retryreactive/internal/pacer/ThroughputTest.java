package io.github.retryreactive.internal.pacer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ThroughputTest {
    private static final long SECOND = 1_000_000_000;

    private final Throughput throughput = new Throughput(0);
    private long now;

    private double measure(int accepted) {
        throughput.accepted += accepted;
        now += SECOND;
        return throughput.measure(now);
    }

    @Test
    void aRiseCountsAtOnceAndAFallIsSmoothed() {
        assertThat(measure(90)).isCloseTo(90, within(0.01));
        assertThat(measure(-5)).isCloseTo(40, within(0.01));
        assertThat(measure(100)).isCloseTo(100, within(0.01));
        assertThat(throughput.best).isCloseTo(90, within(0.01));
    }

    @Test
    void aLimitIsTestedOftenOnlyWhilePausesDoNotChangeTheThroughput() {
        assertThat(throughput.timeToReturn(SECOND)).isEqualTo(20 * SECOND);

        IntStream.range(0, 5).forEach(i -> measure(100));
        assertThat(throughput.timeToReturn(SECOND)).isEqualTo(3 * SECOND);

        measure(90);
        assertThat(throughput.timeToReturn(SECOND)).isEqualTo(6 * SECOND);
    }
}
