package io.github.retryreactive.simulator.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TimelineTest {
    @Test
    void aLongRunWidensTheBucketsAndLosesNoRequest() {
        Timeline timeline = new Timeline(Duration.ofMillis(10));
        for (int hour = 0; hour < 1_000; hour++) {
            timeline.addRequest(Duration.ofHours(hour).toNanos());
        }
        double perSecond = IntStream.range(0, timeline.size())
                .mapToDouble(timeline::requestsPerSecond)
                .sum();
        assertThat(timeline.size()).isLessThanOrEqualTo(65_536);
        assertThat(perSecond * timeline.startSeconds(1)).isCloseTo(1_000, within(1e-6));
    }
}
