package io.github.retryreactive.internal.pacer;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.internal.pacer.Failure.Kind;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NoiseFilterTest {
    private final NoiseFilter filter = new NoiseFilter();

    private boolean fails(Kind kind) {
        return filter.isCongestion(new Failure(kind, 0, 0, 0));
    }

    private int failuresUntilCongestion(Kind kind) {
        return IntStream.rangeClosed(1, 100)
                .filter(count -> fails(kind))
                .findFirst()
                .orElseThrow();
    }

    @ParameterizedTest
    @CsvSource({"RATE_LIMIT, 4", "ERROR, 8", "TIMEOUT, 8", "UNREACHABLE, 8"})
    void itTakesARunAndThenEveryFailureOfThatKindCountsUntilAReset(Kind kind, int run) {
        assertThat(failuresUntilCongestion(kind)).isEqualTo(run);
        assertThat(failuresUntilCongestion(kind)).isOne();

        filter.reset(false);

        assertThat(failuresUntilCongestion(kind)).isEqualTo(run);
    }

    @Test
    void anotherKindOfFailureNeedsARunOfItsOwn() {
        failuresUntilCongestion(Kind.RATE_LIMIT);

        assertThat(failuresUntilCongestion(Kind.ERROR)).isEqualTo(8);
    }

    @Test
    void aHintCountsAtOnceAndMakesRefusalsWithoutOneStrays() {
        failuresUntilCongestion(Kind.RATE_LIMIT);

        assertThat(filter.isCongestion(new Failure(Kind.RATE_LIMIT, 1, 0, 0))).isTrue();
        assertThat(failuresUntilCongestion(Kind.RATE_LIMIT)).isEqualTo(4);
    }

    @ParameterizedTest
    @CsvSource({"RATE_LIMIT", "ERROR"})
    void afterCutsThatDidNotHelpHintsNeedARunOfFourEvenOnceHealthyAgain(Kind kind) {
        Failure hinted = new Failure(kind, 1, 0, 0);
        filter.reset(true);
        assertThat(IntStream.range(0, 5).mapToObj(count -> filter.isCongestion(hinted)))
                .containsExactly(false, false, false, true, true);

        filter.reset(true);
        filter.onSuccess(2);
        filter.reset(false);
        assertThat(filter.isCongestion(hinted)).isFalse();
    }

    /** Each row has the cuts' places on the way back, in percent. */
    @ParameterizedTest
    @CsvSource({
        "70 60 50 40 30, true",
        "70 60 50 40, false",
        "79 9 79 9 79 9 79 9, true",
        "9 14 14 26 31 40 54 57, false",
        "20 20 20 20 20, false",
        "70 8 70 8 70 8 70 8, false",
        "70 60 50 40 80 70 60, false",
        "70 60 50 40 80 70 60 50, true"
    })
    void faultsThatKeepComingSoonerOnTheWayBackFromACutNeedANewRun(String cuts, boolean isNoise) {
        failuresUntilCongestion(Kind.ERROR);

        long doubts = Stream.of(cuts.split(" "))
                .filter(percent -> filter.doubtsCut(Integer.parseInt(percent) / 100.0))
                .count();

        assertThat(doubts).isEqualTo(isNoise ? 1 : 0);
        assertThat(failuresUntilCongestion(Kind.ERROR)).isEqualTo(isNoise ? 8 : 1);
    }

    @Test
    void strayCutsAreCountedAfreshAfterADoubt() {
        assertThat(IntStream.range(0, 9).filter(cut -> filter.doubtsCut(0.7 - cut * 0.05)))
                .containsExactly(4, 8);
    }

    @Test
    void hintsThatAreForBadItemsNeedARunOfFour() {
        filter.onBadItem(new Failure(Kind.ERROR, 1, 0, 0));
        filter.onSuccess(1);

        assertThat(IntStream.range(0, 5).mapToObj(count -> filter.isCongestion(new Failure(Kind.ERROR, 1, 0, 0))))
                .containsExactly(false, false, false, true, true);
    }

    @Test
    void aBadItemWithoutAHintLeavesTheOthersHintInDoubt() {
        Failure hinted = new Failure(Kind.ERROR, 1, 0, 0);
        filter.onBadItem(hinted);

        filter.onBadItem(new Failure(Kind.ERROR, 0, 0, 0));

        assertThat(filter.isCongestion(hinted)).isFalse();
    }

    @Test
    void aHintOfAnotherLengthThanTheBadItemsCountsAtOnce() {
        filter.onBadItem(new Failure(Kind.ERROR, 1, 0, 0));

        assertThat(filter.isCongestion(new Failure(Kind.ERROR, 2, 0, 0))).isTrue();
    }

    @Test
    void aRetrysSuccessShowsThatHintsAreNotOnlyForBadItems() {
        filter.onBadItem(new Failure(Kind.ERROR, 1, 0, 0));

        filter.onSuccess(2);

        assertThat(filter.isCongestion(new Failure(Kind.ERROR, 1, 0, 0))).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"RATE_LIMIT, 0.02", "ERROR, 0.4"})
    void failuresThatComeAtAnyLoadAreNoise(Kind kind, double share) {
        Random random = new Random(1);
        for (int answer = 0; answer < 2_000; answer++) {
            if (random.nextDouble() < share) {
                assertThat(fails(kind)).isFalse();
            } else {
                filter.onSuccess(1);
            }
        }
    }

    @Test
    void failuresThatOutnumberTheSuccessesAreCongestionInTheEnd() {
        boolean alarmed = false;
        for (int answer = 0; answer < 500; answer++) {
            if (answer % 9 % 2 == 0) {
                alarmed |= fails(Kind.ERROR);
            } else {
                filter.onSuccess(1);
            }
        }

        assertThat(alarmed).as("five of nine fail").isTrue();
    }

    @Test
    void anItemsFailuresCountAfterAllIfItSucceeds() {
        filter.onSuccess(10);

        assertThat(failuresUntilCongestion(Kind.ERROR)).isEqualTo(2);
    }

    @Test
    void successesMakeItQuietAgain() {
        fails(Kind.ERROR);
        assertThat(filter.isQuiet()).isFalse();

        filter.onSuccess(1);

        assertThat(filter.isQuiet()).isTrue();
    }
}
