package io.github.retryreactive.internal.pacer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WindowTest {
    private final Window window = new Window();

    private void succeed(int times, long now, int inFlight) {
        IntStream.range(0, times).forEach(i -> window.onSuccess(now, inFlight, true, false));
    }

    @Test
    void thereIsNoneUntilAFailureAndThenEachTakesItsPlaceWithIt() {
        succeed(5, 0, 10);
        assertThat(window.size()).isInfinite();

        window.shrink(12, 0);
        assertThat(window.size()).isEqualTo(11);
        window.shrink(11, 0);
        assertThat(window.size()).isEqualTo(10);
        window.shrink(1, 0);
        assertThat(window.size()).isOne();
    }

    @Test
    void itGrowsByOneInTwentySuccessesOnceItsHoldIsOver() {
        window.shrink(11, 100);

        succeed(50, 99, 10);
        succeed(19, 100, 10);
        assertThat(window.size()).isEqualTo(10);
        succeed(2, 100, 10);
        assertThat(window.size()).isEqualTo(11);
    }

    @Test
    void slowStartAddsHalfAPlaceForEachSuccessAndStopsWhenTheWindowIsIdle() {
        window.slowStart(6);
        assertThat(window.size()).isEqualTo(6);

        succeed(4, 0, 3);
        assertThat(window.size()).isEqualTo(8);
        succeed(100, 0, 3);
        assertThat(window.size()).isEqualTo(12);
        assertThat(window.isIdle(3)).isTrue();
    }

    @Test
    void aQueueHalvesAWindowThatCallsWaitForAndOtherwiseOnlyStopsTheGrowth() {
        window.onQueue(100, true);
        assertThat(window.size()).isEqualTo(100);
        window.onQueue(90, false);
        assertThat(window.size()).isEqualTo(90);

        window.onQueue(80, true);
        assertThat(window.size()).isEqualTo(40);
    }

    @Test
    void quickAnswersGiveBackWhatAQueueTookButNotWhatARefusalDid() {
        window.onQueue(10, false);
        IntStream.range(0, 10).forEach(i -> window.onSuccess(0, 10, true, true));
        assertThat(window.size()).isEqualTo(15);

        window.shrink(11, 0);
        IntStream.range(0, 10).forEach(i -> window.onSuccess(0, 10, true, true));
        assertThat(window.size()).isEqualTo(10);
    }

    @Test
    void silenceOpensAHeldWindowOnlyIfOtherAttemptsAreInFlight() {
        window.shrink(2, 100);

        window.onSilence(99, 1);
        assertThat(window.size()).isOne();
        window.onSilence(99, 2);
        assertThat(window.size()).isEqualTo(4);
    }

    @Test
    void itExplainsOnlyARefusalWithMoreInFlightThanAnyRecentSuccess() {
        assertThat(window.explains(1)).isFalse();
        succeed(1, 0, 10);
        assertThat(window.explains(10)).isFalse();
        assertThat(window.explains(11)).isTrue();

        window.onRoundEnd();

        assertThat(window.explains(8)).isFalse();
        assertThat(window.explains(9)).isTrue();
    }
}
