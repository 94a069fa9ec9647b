package io.github.retryreactive;

import static io.github.retryreactive.Moment.ZERO;
import static io.github.retryreactive.Moment.atMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

/** Each budget beside a plain count of what it promises. In a script, true is a call and false a failure. */
class BudgetPropertiesTest {
    @Property(seed = "1")
    void aRatioBudgetIsExactlyACounterOfHundredths(
            @ForAll @IntRange(max = 300) int percent,
            @ForAll @IntRange(min = 1, max = 5) int burst,
            @ForAll List<Boolean> script) {
        RetryBudget budget = RetryBudget.ratio(percent / 100.0, burst);
        int hundredths = burst * 100;
        for (boolean isCall : script) {
            if (isCall) {
                budget.onCall(ZERO);
                hundredths = Math.min(burst * 100, hundredths + percent);
            } else {
                assertThat(budget.tryRetry(ZERO)).isEqualTo(hundredths >= 100);
                hundredths -= hundredths >= 100 ? 100 : 0;
            }
        }
    }

    @Property(seed = "2")
    void aTokenBucketIsExactlyGrpcs(
            @ForAll @IntRange(min = 1, max = 20) int tokens,
            @ForAll @IntRange(min = 1, max = 3000) int gain,
            @ForAll List<Boolean> script) {
        RetryBudget budget = RetryBudget.tokenBucket(tokens, gain / 1000.0);
        int thousandths = tokens * 1000;
        for (boolean succeeds : script) {
            if (succeeds) {
                budget.onSuccess(ZERO);
                thousandths = Math.min(tokens * 1000, thousandths + gain);
            } else {
                thousandths = Math.max(0, thousandths - 1000);
                assertThat(budget.onFailure(ZERO) && budget.tryRetry(ZERO)).isEqualTo(thousandths > tokens * 500);
            }
        }
    }

    @Property(seed = "3", tries = 100, edgeCases = EdgeCasesMode.NONE)
    void aWindowBudgetNeverOverspendsAndErrsByATenthOfTheWindowAtMost(
            @ForAll @IntRange(max = 100) int percent, @ForAll @IntRange(max = 5) int reserve, @ForAll long seed) {
        RetryBudget budget = RetryBudget.window(percent / 100.0, reserve, ofSeconds(1));
        Random random = new Random(seed);
        List<Long> calls = new ArrayList<>();
        List<Long> retries = new ArrayList<>();
        long now = 0;
        for (int step = 0; step < 200; step++) {
            now += random.nextInt(step % 20 == 0 ? 1200 : 60);
            if (random.nextBoolean()) {
                budget.onCall(atMillis(now));
                calls.add(now);
            } else if (budget.tryRetry(atMillis(now))) {
                retries.add(now);
                assertThat(100 * since(now - 1000, retries))
                        .isLessThanOrEqualTo(percent * since(now - 1000, calls) + 100L * reserve);
            } else {
                assertThat(100 * (since(now - 1100, retries) + 1))
                        .isGreaterThan(percent * since(now - 900, calls) + 100L * reserve);
            }
        }
    }

    /** A retry may succeed at any later time, even after it has left the window. */
    @Property(seed = "5", tries = 200, edgeCases = EdgeCasesMode.NONE)
    void aRefundingBudgetIsAWindowBudgetFromWhichEachSuccessRemovesTheLatestRetry(
            @ForAll @IntRange(max = 100) int percent, @ForAll @IntRange(max = 5) int reserve, @ForAll long seed) {
        RetryBudget budget = RetryBudget.refunding(percent / 100.0, reserve, ofSeconds(1));
        Random random = new Random(seed);
        List<Long> calls = new ArrayList<>();
        List<Long> retries = new ArrayList<>();
        long now = 0;
        for (int step = 0; step < 300; step++) {
            now += random.nextInt(step % 30 == 0 ? 1200 : 60);
            int choice = random.nextInt(5);
            if (choice < 2) {
                budget.onCall(atMillis(now));
                calls.add(now);
            } else if (choice == 2 && !retries.isEmpty()) {
                budget.onRetrySuccess(atMillis(now));
                retries.remove(retries.size() - 1);
            } else if (budget.tryRetry(atMillis(now))) {
                retries.add(now);
                assertThat(100 * since(now - 1000, retries))
                        .isLessThanOrEqualTo(percent * since(now - 1000, calls) + 100L * reserve);
            } else {
                assertThat(100 * (since(now - 1020, retries) + 1))
                        .isGreaterThan(percent * since(now - 980, calls) + 100L * reserve);
            }
        }
    }

    private static long since(long start, List<Long> times) {
        return times.stream().filter(time -> time > start).count();
    }

    @Property(seed = "4")
    void aWindowBudgetSurvivesAnyJumpsOfTheClockAndThenWorksAsNew(@ForAll @Size(max = 20) List<Long> readings) {
        RetryBudget budget = RetryBudget.window(0, 3, ofSeconds(1));
        for (long reading : readings) {
            budget.onCall(new Moment(reading));
            assertThat(RetryBudgetTest.drain(budget, new Moment(reading))).isBetween(0, 3);
        }

        RetryBudgetTest.drain(budget, ZERO);
        // Within a window of an earlier reading, the clock looks like a slow thread's, and time stands still.
        for (int millis = 0; millis < 3200; millis += 100) {
            budget.onCall(atMillis(millis));
        }
        assertThat(RetryBudgetTest.drain(budget, atMillis(3200))).isEqualTo(3);
    }
}
