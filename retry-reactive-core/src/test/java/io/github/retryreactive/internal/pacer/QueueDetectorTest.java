package io.github.retryreactive.internal.pacer;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.internal.Nanos;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class QueueDetectorTest {
    private static final long TIMEOUT = 1_000;

    private final QueueDetector detector = new QueueDetector();

    private void answer(int times, long latency, long timeout) {
        IntStream.range(0, times).forEach(i -> detector.onAnswer(latency, timeout));
    }

    @Test
    void sixteenAnswersInARowThatAreLateAndSlowerThanTheyWereShowAQueue() {
        answer(200, 50, TIMEOUT);
        answer(100, 300, TIMEOUT);
        assertThat(detector.isSlow()).isFalse();

        answer(15, 400, TIMEOUT);
        assertThat(detector.isSlow()).isTrue();
        assertThat(detector.seesQueue()).isFalse();
        answer(1, 400, TIMEOUT);
        assertThat(detector.seesQueue()).isTrue();
    }

    @Test
    void oneQuickAnswerShowsThatThereIsNone() {
        answer(200, 50, TIMEOUT);
        answer(15, 900, TIMEOUT);
        answer(1, 10, TIMEOUT);
        answer(15, 900, TIMEOUT);

        assertThat(detector.seesQueue()).isFalse();
    }

    @Test
    void aServiceThatHasAlwaysBeenSlowHasNone() {
        answer(1, 100, TIMEOUT);
        answer(1_000, 700, TIMEOUT);

        assertThat(detector.isLate()).isTrue();
        assertThat(detector.isSlow()).isFalse();
    }

    @Test
    void afterACutOnlyAFurtherRiseCounts() {
        answer(200, 50, TIMEOUT);
        answer(16, 500, TIMEOUT);
        detector.onCut();

        answer(100, 600, TIMEOUT);
        assertThat(detector.isSlow()).isFalse();
        answer(16, 800, TIMEOUT);
        assertThat(detector.seesQueue()).isTrue();
    }

    @Test
    void theClientsTimeoutIsLearnedFromAnAttemptThatRanIntoItUntilALaterAnswerDisprovesIt() {
        answer(1, 500, Nanos.UNLIMITED);
        assertThat(detector.isLate()).isFalse();

        detector.seenTimeout = TIMEOUT;
        answer(200, 50, Nanos.UNLIMITED);
        answer(15, 500, Nanos.UNLIMITED);
        assertThat(detector.isLate()).isTrue();

        answer(1, 2 * TIMEOUT, Nanos.UNLIMITED);
        answer(100, 500, Nanos.UNLIMITED);
        assertThat(detector.isLate()).isFalse();
        assertThat(detector.isSlow()).isFalse();
    }
}
