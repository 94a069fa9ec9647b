package io.github.retryreactive.internal.pacer;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.internal.pacer.Failure.Kind;
import java.util.Random;
import java.util.stream.IntStream;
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

    private int cutsUntilDoubt(double wayBack) {
        return IntStream.rangeClosed(1, 100)
                .filter(count -> filter.doubtsCut(wayBack))
                .findFirst()
                .orElse(0);
    }

    @ParameterizedTest
    @CsvSource({"0.08, 0, 1", "0.09, 8, 8", "0.79, 8, 8", "0.8, 0, 1"})
    void faultsThatKeepComingOnTheWayBackFromACutNeedANewRun(double wayBack, int cuts, int run) {
        failuresUntilCongestion(Kind.ERROR);

        assertThat(cutsUntilDoubt(wayBack)).isEqualTo(cuts);
        assertThat(failuresUntilCongestion(Kind.ERROR)).isEqualTo(run);
        assertThat(cutsUntilDoubt(0.5)).isEqualTo(8);
    }

    @Test
    void aCutAtTheRefusedRateMakesUpForTwoOnTheWayBack() {
        IntStream.range(0, 7).forEach(cut -> filter.doubtsCut(0.5));

        filter.doubtsCut(1);

        assertThat(cutsUntilDoubt(0.5)).isEqualTo(3);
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
