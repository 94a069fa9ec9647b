package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.everySecond;
import static io.github.retryreactive.DrivenCall.start;
import static io.github.retryreactive.Moment.ZERO;
import static io.github.retryreactive.Moment.atMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class RetryBudgetTest {
    /** Fails until the budget refuses, and returns how many retries it paid for. */
    static int drain(RetryBudget budget, Moment now) {
        int paid = 0;
        while (budget.onFailure(now) && budget.tryRetry(now)) {
            assertThat(++paid).isLessThan(100_000);
        }
        return paid;
    }

    private static void call(RetryBudget budget, int times, Moment now) {
        IntStream.range(0, times).forEach(i -> budget.onCall(now));
    }

    private static int requestsForThousandFailingCalls(RetryPolicy.Builder policy) {
        HttpError unavailable = HttpError.get(503);
        return IntStream.range(0, 1000)
                .map(i -> 1 + start(policy).failAlways(unavailable).size())
                .sum();
    }

    @Test
    void aThousandFailingCallsMake4000RequestsWithoutABudgetAnd1109WithOne() {
        assertThat(requestsForThousandFailingCalls(everySecond())).isEqualTo(4000);
        assertThat(requestsForThousandFailingCalls(everySecond().budget(RetryBudget.ratio(0.1, 10))))
                .isEqualTo(1109);
    }

    static Stream<RetryBudget> burstsOfTen() {
        return Stream.of(
                RetryBudget.ratio(0, 10),
                RetryBudget.window(0, 1, ofSeconds(10)),
                RetryBudget.refunding(0, 1, ofSeconds(10)),
                RetryBudget.tokenBucket(21, 0.1));
    }

    @ParameterizedTest
    @MethodSource("burstsOfTen")
    void aHundredThreadsFailingAtOnceGetExactlyTheBurst(RetryBudget budget) throws Exception {
        CyclicBarrier together = new CyclicBarrier(100);
        Callable<String> failure = () -> {
            DrivenCall call = start(everySecond().budget(budget));
            together.await();
            return call.verdictOn(new IOException());
        };
        ExecutorService threads = Executors.newFixedThreadPool(100);
        List<String> verdicts = new ArrayList<>();
        try {
            for (Future<String> verdict : threads.invokeAll(Collections.nCopies(100, failure))) {
                verdicts.add(verdict.get());
            }
        } finally {
            threads.shutdownNow();
        }

        assertThat(Collections.frequency(verdicts, "RETRY")).isEqualTo(10);
        assertThat(Collections.frequency(verdicts, "BUDGET_EXHAUSTED")).isEqualTo(90);
    }

    @ParameterizedTest
    @MethodSource("burstsOfTen")
    void theBalanceIsTheNumberOfRetriesLeft(RetryBudget budget) {
        assertThat(budget.balance()).hasValue(10);
        start(everySecond().budget(budget)).retry();
        assertThat(budget.balance()).hasValue(9);
        start(everySecond().budget(budget).backoff(Backoff.fixed(Duration.ZERO)).unlimitedAttempts())
                .failAlways(new IOException());
        assertThat(budget.balance()).hasValue(0);
    }

    @Test
    void yourOwnBudgetNeedsOneMethod() {
        RetryBudget generous = any -> true;

        assertThat(start(everySecond().budget(generous)).failAlways(new IOException()))
                .hasSize(3);
        assertThat(generous.balance()).isEmpty();
        assertThat(generous.needsSuccesses()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"0.1,9,0", "0.1,10,1", "0.2,50,10", "0.29,100,29", "0.3333333333333333,3,1", "2.5,2,5", "0,100,0"})
    void callsEarnExactlyTheirRatio(double ratio, int calls, int retries) {
        for (RetryBudget budget : List.of(RetryBudget.ratio(ratio, 100), RetryBudget.window(ratio, 0, ofSeconds(10)))) {
            drain(budget, ZERO);
            call(budget, calls, ZERO);

            assertThat(drain(budget, ZERO)).as("%s", budget).isEqualTo(retries);
        }
    }

    @Test
    void aRatioBudgetSavesNoMoreThanItsBurst() {
        RetryBudget budget = RetryBudget.ratio(0.3, 10);
        budget.tryRetry(ZERO);

        call(budget, 1000, ZERO);

        assertThat(budget.balance()).hasValue(10);
        assertThat(budget).hasToString("ratio(0.3, 10)");
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 1234, -86_400_000, 9_000_000_000_000L})
    void aQuietClientRecoversWhenItsRetriesLeaveTheWindowWhereverTheClockStarts(long origin) {
        RetryBudget budget = RetryBudget.window(0.1, 1, ofSeconds(10));

        assertThat(drain(budget, atMillis(origin))).isEqualTo(10);
        assertThat(drain(budget, atMillis(origin + 9999))).isZero();
        assertThat(drain(budget, atMillis(origin + 10_000))).isEqualTo(10);
    }

    @Test
    void retriesLeaveTheWindowInTheOrderTheyCame() {
        RetryBudget budget = RetryBudget.window(0, 1, ofSeconds(10));
        IntStream.range(0, 4).forEach(i -> budget.tryRetry(atMillis(1500)));
        assertThat(drain(budget, atMillis(6500))).isEqualTo(6);

        assertThat(drain(budget, atMillis(11_499))).isZero();
        assertThat(drain(budget, atMillis(12_000))).isEqualTo(4);
        assertThat(drain(budget, atMillis(16_499))).isZero();
        assertThat(drain(budget, atMillis(17_000))).isEqualTo(6);
    }

    @ParameterizedTest
    @CsvSource({"14000,100", "15000,0"})
    void callsPayForRetriesOnlyWhileTheyAreInTheWindow(long millis, int retries) {
        RetryBudget budget = RetryBudget.window(0.1, 0, ofSeconds(10));
        call(budget, 1000, atMillis(5000));

        assertThat(drain(budget, atMillis(millis))).isEqualTo(retries);
    }

    @Test
    void aCallCountsForNineTenthsOfTheWindowEvenAtTheEdgeOfASlice() {
        RetryBudget budget = RetryBudget.window(1, 0, ofSeconds(10));
        budget.onCall(ZERO);
        budget.onCall(atMillis(1000));

        assertThat(drain(budget, atMillis(10_000))).isOne();
    }

    @Test
    void aClockThatJumpsBackNeitherRefillsTheWindowNorFreezesIt() {
        RetryBudget budget = RetryBudget.window(0, 1, ofSeconds(10));
        drain(budget, atMillis(3_600_000));

        assertThat(drain(budget, ZERO)).isZero();
        assertThat(drain(budget, atMillis(10_000))).isEqualTo(10);
    }

    @ParameterizedTest
    @ValueSource(longs = {10_000, 10_001, 25_000, 86_400_000})
    void readingsOlderThanTheWindowDoNotRefillIt(long staleBy) {
        RetryBudget budget = RetryBudget.window(0.1, 0.6, ofSeconds(10));
        int paid = 0;

        for (int millis = 0; millis < 1000; millis++) {
            budget.onCall(atMillis(millis));
            paid += drain(budget, atMillis(millis - staleBy)) + drain(budget, atMillis(millis));
        }

        assertThat(paid).isEqualTo(106);
        assertThat(drain(budget, atMillis(12_000))).isEqualTo(6);
    }

    @Test
    void timeThatPassedOnASecondClockIsNotCountedAgainOnTheFirst() {
        RetryBudget budget = RetryBudget.window(0, 1, ofSeconds(10));
        drain(budget, atMillis(3_600_000));
        drain(budget, ZERO);
        drain(budget, atMillis(6000));

        assertThat(drain(budget, atMillis(3_609_999))).isZero();
        assertThat(drain(budget, atMillis(3_610_000))).isEqualTo(10);
    }

    @Test
    void aThreadWithASlightlyOldReadingDoesNotMakeRetriesExpireEarly() {
        RetryBudget budget = RetryBudget.window(0, 1, ofSeconds(10));
        budget.tryRetry(atMillis(20_000));
        assertThat(drain(budget, atMillis(19_000))).isEqualTo(9);

        assertThat(drain(budget, atMillis(29_500))).isZero();
    }

    @Test
    void onlyARefundingBudgetGetsBackARetryThatSucceeds() {
        RetryBudget refunding = RetryBudget.refunding(0, 1, ofSeconds(10));
        RetryBudget window = RetryBudget.window(0, 1, ofSeconds(10));
        for (RetryBudget budget : List.of(refunding, window)) {
            drain(budget, ZERO);
            budget.onSuccess(ZERO);
            budget.onRetrySuccess(ZERO);
        }

        assertThat(drain(refunding, ZERO)).isOne();
        assertThat(drain(window, ZERO)).isZero();
        assertThat(refunding.needsSuccesses()).isTrue();
        assertThat(window.needsSuccesses()).isFalse();
        assertThat(refunding).hasToString("refunding(0.0, 1.0, PT10S)");
    }

    /** The success comes in the retry's slice, in a later one, at either edge of the window's end, and long after. */
    @ParameterizedTest
    @ValueSource(longs = {0, 199, 200, 9999, 10_000, 10_199, 10_200, 3_600_000})
    void aRefundLeavesNoCreditBehindWheneverItComes(long millis) {
        for (long later = millis; later <= millis + 12_000; later += 500) {
            RetryBudget budget = RetryBudget.refunding(0, 1, ofSeconds(10));
            budget.tryRetry(ZERO);
            budget.onCall(atMillis(millis));

            budget.onRetrySuccess(atMillis(millis));

            assertThat(budget.balance()).hasValue(10);
            assertThat(drain(budget, atMillis(later))).as("at %d ms", later).isEqualTo(10);
        }
    }

    @Test
    void aRefundFromAnEarlierSliceDoesNotPayForALaterRetry() {
        RetryBudget budget = RetryBudget.refunding(0, 1, ofSeconds(10));
        budget.tryRetry(ZERO);
        budget.onCall(atMillis(5000));
        budget.onRetrySuccess(atMillis(5000));
        assertThat(drain(budget, atMillis(5000))).isEqualTo(10);

        assertThat(drain(budget, atMillis(14_999))).isZero();
    }

    @Test
    void aSuccessLaterThanTheWindowCancelsANewerRetryWhichIsThenNotReturnedAgain() {
        RetryBudget budget = RetryBudget.refunding(0, 1, ofSeconds(10));
        drain(budget, ZERO);
        budget.tryRetry(atMillis(20_000));

        IntStream.range(0, 10).forEach(i -> budget.onRetrySuccess(atMillis(21_000)));

        assertThat(drain(budget, atMillis(25_000))).isEqualTo(10);
        assertThat(drain(budget, atMillis(34_999))).isZero();
    }

    @Test
    void failedRetriesLeaveTheWindowWhileOthersKeepSucceeding() {
        RetryBudget budget = RetryBudget.refunding(0, 1, ofSeconds(10));
        IntStream.range(0, 9).forEach(i -> budget.tryRetry(ZERO));

        for (int millis = 0; millis <= 11_000; millis += 100) {
            assertThat(budget.tryRetry(atMillis(millis))).isTrue();
            budget.onRetrySuccess(atMillis(millis));
        }

        assertThat(budget.balance()).hasValue(10);
    }

    @Test
    void aTokenBucketChargesEveryRetryableFailureWhetherOrNotItIsRetried() {
        RetryBudget budget = RetryBudget.tokenBucket(10, 0.1);
        RetryPolicy.Builder once = everySecond().maxAttempts(1).budget(budget);

        start(once).stop(HttpError.get(404));
        assertThat(budget.balance()).hasValue(4);
        start(once).stop(HttpError.get(503));
        start(once).stop(HttpError.post(503));
        assertThat(budget.balance()).hasValue(2);
    }

    @ParameterizedTest
    @CsvSource({"0.1,60,0", "0.1,61,1", "0.1009,60,0", "3,1000,4"})
    void anEmptyTokenBucketRetriesOnceSuccessesKeepItAboveHalf(double ratio, int successes, int retries) {
        RetryBudget budget = RetryBudget.tokenBucket(10, ratio);
        IntStream.range(0, 100).forEach(i -> budget.onFailure(ZERO));

        IntStream.range(0, successes).forEach(i -> budget.onSuccess(ZERO));

        assertThat(drain(budget, ZERO)).isEqualTo(retries);
    }
}
