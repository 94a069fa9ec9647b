package io.github.retryreactive.internal.pacer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ThroughputTest {
    private static final long SECOND = 1_000_000_000;

    private final Throughput throughput = new Throughput(0, 64);
    private long now;

    private double measure(int accepted) {
        IntStream.range(0, accepted).forEach(i -> throughput.onStart());
        now += SECOND;
        return throughput.measure(now);
    }

    @Test
    void aRiseCountsAtOnceAndAFallIsSmoothed() {
        assertThat(measure(90)).isCloseTo(90, within(0.01));
        IntStream.range(0, 5).forEach(i -> throughput.onFailure(100, new Failure(Failure.Kind.ERROR, 0, 0, 0)));
        assertThat(measure(0)).isCloseTo(40, within(0.01));
        assertThat(measure(100)).isCloseTo(100, within(0.01));
        // The best throughput is the highest mean, 90, and hints count as noise below half of it.
        assertThat(hasCollapsedTo(45.01, Failure.Kind.ERROR, 1)).isFalse();
        assertThat(hasCollapsedTo(44.99, Failure.Kind.ERROR, 1)).isTrue();
    }

    private boolean hasCollapsedTo(double perSecond, Failure.Kind kind, long pause) {
        return throughput.hasCollapsed(perSecond, new Failure(kind, pause, 0, 0));
    }

    @ParameterizedTest
    @CsvSource({"ERROR, 98", "RATE_LIMIT, 34"})
    void ofTheFailuresFromBeforePacingOnly429sAreTakenOff(Failure.Kind kind, double rate) {
        IntStream.rangeClosed(1, 66).forEach(number -> throughput.onFailure(number, new Failure(kind, 0, 0, 0)));

        assertThat(measure(100)).isCloseTo(rate, within(0.01));
    }

    @ParameterizedTest
    @CsvSource({"ERROR, 1, 50", "RATE_LIMIT, 1, 50", "RATE_LIMIT, 0, 40", "ERROR, 0, 10"})
    void aCollapseMustBeDeeperWhereAWrongGuessLetsMoreRefusalsThrough(Failure.Kind kind, long pause, double pace) {
        measure(100);

        assertThat(hasCollapsedTo(pace + 1, kind, pause)).isFalse();
        assertThat(hasCollapsedTo(pace - 1, kind, pause)).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"ERROR, 63, true", "ERROR, 65, false", "RATE_LIMIT, 1, false"})
    void theSuccessesOfTheBurstBeforePacingCountOnlyAgainstFaults(
            Failure.Kind kind, double pace, boolean hasCollapsed) {
        IntStream.rangeClosed(1, 100).forEach(number -> throughput.onSuccess(number, SECOND / 10));

        assertThat(hasCollapsedTo(pace, kind, 0)).isEqualTo(hasCollapsed);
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
