package io.github.retryreactive;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every interleaving that Lincheck tries must give results that some order of the same operations gives. */
@Tag("lincheck")
class BudgetLincheckTest {
    /** Lincheck makes these itself, so they and their operations are public. */
    public static class Ratio {
        private final RetryBudget budget = RetryBudget.ratio(0.5, 1);

        @Operation
        public void call() {
            budget.onCall(Moment.ZERO);
        }

        @Operation
        public boolean retry() {
            return budget.tryRetry(Moment.ZERO);
        }

        @Operation
        public double balance() {
            return budget.balance().orElseThrow();
        }
    }

    /** The first operations also race to move the window, since the clock does not start in its first slice. */
    public static class Window {
        private final RetryBudget budget = RetryBudget.window(0.5, 1, ofSeconds(1));
        private final Moment now = Moment.atMillis(5000);

        @Operation
        public void call() {
            budget.onCall(now);
        }

        @Operation
        public boolean retry() {
            return budget.tryRetry(now);
        }

        @Operation
        public double balance() {
            return budget.balance().orElseThrow();
        }
    }

    /** Starts with a retry in an earlier slice, so that refunds also race with the move to the next one. */
    public static class Refunding {
        private final RetryBudget budget = RetryBudget.refunding(0.5, 2, ofSeconds(1));
        private final Moment now = Moment.atMillis(5500);

        public Refunding() {
            budget.tryRetry(Moment.atMillis(5000));
        }

        @Operation
        public void call() {
            budget.onCall(now);
        }

        @Operation
        public boolean retry() {
            return budget.tryRetry(now);
        }

        @Operation
        public void refund() {
            budget.onRetrySuccess(now);
        }

        @Operation
        public double balance() {
            return budget.balance().orElseThrow();
        }
    }

    public static class TokenBucket {
        private final RetryBudget budget = RetryBudget.tokenBucket(4, 0.6);

        @Operation
        public void succeed() {
            budget.onSuccess(Moment.ZERO);
        }

        @Operation
        public boolean fail() {
            return budget.onFailure(Moment.ZERO) && budget.tryRetry(Moment.ZERO);
        }

        @Operation
        public double balance() {
            return budget.balance().orElseThrow();
        }
    }

    /** Checks and then pays, in two steps. */
    public static class Racy {
        private final AtomicInteger retries = new AtomicInteger(1);

        @Operation
        public boolean retry() {
            return retries.get() > 0 && retries.decrementAndGet() < 1;
        }
    }

    private static ModelCheckingOptions scenarios(int count, int interleavings, int threads) {
        return new ModelCheckingOptions()
                .iterations(count)
                .invocationsPerIteration(interleavings)
                .threads(threads)
                .actorsPerThread(3)
                .actorsBefore(0)
                .actorsAfter(2);
    }

    @ParameterizedTest
    @ValueSource(classes = {Ratio.class, Window.class, Refunding.class, TokenBucket.class})
    void aBudgetIsExactBetweenTwoThreads(Class<?> budget) {
        scenarios(5, 30, 2).check(budget);
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(classes = {Ratio.class, Window.class, Refunding.class, TokenBucket.class})
    void aBudgetIsExactAmongThreeThreads(Class<?> budget) {
        scenarios(20, 200, 3).check(budget);
    }

    @Tag("long")
    @Test
    void evenTheQuickCheckCatchesABudgetThatChecksAndPaysInTwoSteps() {
        assertThatThrownBy(() -> scenarios(5, 30, 2).check(Racy.class))
                .hasMessageContaining("Invalid execution results");
    }
}
