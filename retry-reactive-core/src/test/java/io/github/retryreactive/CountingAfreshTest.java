package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.doubling;
import static io.github.retryreactive.DrivenCall.start;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.spi.CallFactory;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What items and healthy attempts do to the counts. */
class CountingAfreshTest {
    private static Duration deliverThenRetry(DrivenCall stream) {
        stream.call.onFirstItem();
        return stream.retry();
    }

    @Test
    void byDefaultAFailureBeforeTheFirstItemIsRetriedAndOneAfterItIsNot() {
        DrivenCall stream = start(doubling());
        stream.retry();
        stream.call.onFirstItem();

        assertThat(stream.stopReason(new IOException())).isEqualTo(StopReason.ITEM_DELIVERED);
    }

    @Test
    void continueResubscribesAndGoesOnCounting() {
        DrivenCall stream = start(doubling().maxAttempts(3).afterItem(AfterItem.CONTINUE));

        assertThat(List.of(deliverThenRetry(stream), deliverThenRetry(stream)))
                .containsExactly(ofSeconds(1), ofSeconds(2));
        assertThat(stream.stopReason(new IOException())).isEqualTo(StopReason.ATTEMPTS_EXHAUSTED);
    }

    @Test
    void resetSurvivesAnyNumberOfBurstsAndStartsEachFromTheBaseDelay() {
        DrivenCall stream =
                start(doubling().maxAttempts(3).maxElapsed(ofSeconds(4)).afterItem(AfterItem.RESET));
        for (int burst = 0; burst < 5; burst++) {
            assertThat(List.of(deliverThenRetry(stream), stream.retry())).containsExactly(ofSeconds(1), ofSeconds(2));
        }

        assertThat(stream.stopReason(new IOException())).isEqualTo(StopReason.ATTEMPTS_EXHAUSTED);
    }

    @Test
    void onlyAnAttemptThatItselfLastedCountsAfresh() {
        DrivenCall call = start(doubling().resetAfter(ofSeconds(10)));
        call.retry();

        assertThat(call.after(ofSeconds(10).minusNanos(1)).retry()).isEqualTo(ofSeconds(2));
        assertThat(call.after(ofSeconds(10)).retry()).isEqualTo(ofSeconds(1));
        assertThat(call.lastEvent().attempt()).isOne();
        assertThat(call.lastEvent().elapsed()).isZero();
    }

    @Test
    void anAttemptThatHungUntilItsTimeoutWasNotHealthy() {
        DrivenCall call = start(doubling().resetAfter(ofSeconds(1)).attemptTimeout(ofSeconds(5)));
        call.retry();

        assertThat(call.follow(call.after(ofSeconds(5)).call.onTimeout())).isEqualTo(ofSeconds(2));
    }

    @Test
    void countingAfreshRestoresARulesOwnLimit() {
        DrivenCall call = start(doubling()
                .resetAfter(ofMinutes(1))
                .retryOnly(RetryRule.transientFailures().atMost(1)));
        call.retry();

        assertThat(call.after(ofMinutes(1)).failAlways(new IOException())).hasSize(1);
    }

    @Test
    void countingAfreshEarnsAsANewCallDoes() {
        SpyBudget budget = new SpyBudget();
        DrivenCall call = start(doubling().budget(budget).resetAfter(ofMinutes(1)));

        call.after(ofMinutes(1)).retry();
        call.call.onSuccess();

        assertThat(budget.heard).containsExactly("call", "success", "call", "failure", "retry", "success");
    }

    @ParameterizedTest
    @CsvSource({",1", "RESET,1", "CONTINUE,2", "STOP,2"})
    void aStreamThatResumesIsRetriedAfterItemsAndByDefaultCountsAfresh(AfterItem afterItem, long secondWait) {
        RetryPolicy.Builder policy = afterItem == null ? doubling() : doubling().afterItem(afterItem);
        DrivenCall stream = new DrivenCall(policy, CallFactory::forResuming).startIn(null);
        deliverThenRetry(stream);

        assertThat(deliverThenRetry(stream)).isEqualTo(ofSeconds(secondWait));
    }
}
