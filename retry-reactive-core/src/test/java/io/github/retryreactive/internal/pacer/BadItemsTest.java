package io.github.retryreactive.internal.pacer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadItemsTest {
    private static final long SECOND = 1_000_000_000;

    private final BadItems badItems = new BadItems();

    /** Fails a call that began at time zero. */
    private boolean isBadAt(long seconds, int attempt) {
        return badItems.explain(
                seconds * SECOND, new Failure(Failure.Kind.ERROR, 0, 0, seconds * SECOND), attempt, false);
    }

    @Test
    void aCallIsBadFromItsThirdFailureIfAnotherHasSucceededMeanwhile() {
        assertThat(isBadAt(0, 1)).isFalse();
        assertThat(isBadAt(1, 3)).isFalse();

        badItems.onSuccess(SECOND, 1, SECOND);
        isBadAt(2, 1);

        assertThat(isBadAt(2, 2)).isFalse();
        assertThat(isBadAt(100, 3)).isTrue();
    }

    @Test
    void aCallIsBadFromItsSecondFailureWhileEveryLaterCallSucceedsAndNoRetryDoes() {
        isBadAt(0, 1);
        // A call of the same burst, whose failure came late.
        badItems.explain(2 * SECOND, new Failure(Failure.Kind.TIMEOUT, 0, 2 * SECOND, 2 * SECOND), 1, false);
        Failure second = new Failure(Failure.Kind.RATE_LIMIT, 0, SECOND, 4 * SECOND);
        assertThat(badItems.explain(4 * SECOND, second, 2, true)).isFalse();

        badItems.onSuccess(3 * SECOND, 1, 3 * SECOND);
        assertThat(badItems.explain(4 * SECOND, second, 2, true)).isTrue();
        assertThat(badItems.explain(4 * SECOND, second, 2, true))
                .as("a success excuses one failure")
                .isFalse();

        badItems.onSuccess(3 * SECOND, 1, 3 * SECOND);
        // After a pause a new call may go first, and a limit without a burst then refuses the retry.
        Failure hinted = new Failure(Failure.Kind.RATE_LIMIT, SECOND, SECOND, 4 * SECOND);
        assertThat(badItems.explain(4 * SECOND, hinted, 2, true)).isFalse();

        badItems.onSuccess(3 * SECOND, 2, 3 * SECOND);
        assertThat(badItems.explain(4 * SECOND, second, 2, true)).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "TIMEOUT, 0, true, true",
        "UNREACHABLE, 0, false, false",
        "RATE_LIMIT, 0, false, true",
        "RATE_LIMIT, 0, true, false",
        "RATE_LIMIT, 1, true, true"
    })
    void aFailureToConnectOrAKnownLimitIsNeverTheItems(
            Failure.Kind kind, long pause, boolean isLimited, boolean isBad) {
        badItems.onSuccess(0, 2, 0);

        assertThat(badItems.explain(SECOND, new Failure(kind, pause, 0, 2 * SECOND), 3, isLimited))
                .isEqualTo(isBad);
    }

    @ParameterizedTest
    @CsvSource({"1, 100, true", "2, 9, true", "2, 11, false"})
    void whereRetriesSucceedAnEarlySuccessSoonStopsCountingOnceANewCallFails(int attempt, long at, boolean isBad) {
        badItems.onSuccess(SECOND, attempt, SECOND);
        assertThat(isBadAt(at, 3)).isTrue();

        isBadAt(at, 1);

        assertThat(isBadAt(at, 4)).isEqualTo(isBad);
    }

    @ParameterizedTest
    @CsvSource({"59, false", "61, true"})
    void aRetrysSuccessIsRememberedForAMinute(long secondsBefore, boolean isBad) {
        badItems.onSuccess(-secondsBefore * SECOND, 2, -secondsBefore * SECOND);
        badItems.onSuccess(SECOND, 1, SECOND);
        isBadAt(2, 1);

        assertThat(isBadAt(100, 3)).isEqualTo(isBad);
    }

    @ParameterizedTest
    @CsvSource({"7, 0, true", "8, 1, false", "8, 2, true", "11, 2, false"})
    void afterARunOfEarlyFailuresNoItemIsBadUntilLaterAttemptsSucceed(int run, long successStart, boolean isBad) {
        IntStream.range(0, run).forEach(call -> isBadAt(1, 1));

        badItems.onSuccess(2 * SECOND, 1, successStart * SECOND);

        assertThat(isBadAt(3, 3)).isEqualTo(isBad);
    }
}
