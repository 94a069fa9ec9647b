package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.everySecond;
import static io.github.retryreactive.DrivenCall.start;
import static io.github.retryreactive.DrivenCall.stopIn;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.spi.Decision;
import io.github.retryreactive.spi.RetryCall;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimeLimitTest {
    private static Duration timer(DrivenCall call) {
        return ofNanos(call.call.startTimeout());
    }

    private static Decision timeOut(DrivenCall call) {
        return call.after(timer(call)).call.onTimeout();
    }

    @Test
    void anHourAllowsAttemptsAt0And25And50MinutesAndEndsAt50() {
        DrivenCall call = start(RetryPolicy.builder().maxElapsed(ofHours(1)).backoff(Backoff.fixed(ofMinutes(25))));

        call.failAlways(new IOException());

        assertThat(call.events).extracting(event -> event.elapsed().toMinutes()).containsExactly(0L, 25L, 50L);
        assertThat(call.lastEvent().stopReason()).contains(StopReason.TIME_EXHAUSTED);
    }

    @ParameterizedTest
    @CsvSource({"999,RETRY", "1000,TIME_EXHAUSTED", "1900,TIME_EXHAUSTED", "5000,TIME_EXHAUSTED"})
    void aWaitThatWouldEndAtOrAfterEitherLimitStopsTheCallNow(long failedAtMillis, String verdict) {
        for (RetryPolicy.Builder policy : List.of(
                everySecond().maxElapsed(ofSeconds(2)),
                everySecond().maxElapsed(ofSeconds(2)).totalTimeout(ofHours(1)),
                everySecond().totalTimeout(ofSeconds(2)))) {
            assertThat(start(policy).after(ofMillis(failedAtMillis)).verdictOn(new IOException()))
                    .isEqualTo(verdict);
        }
    }

    @Test
    void noRetryStartsAtTheLimitEvenIfItsTimerRanLate() {
        IOException failure = new IOException();
        DrivenCall call = start(everySecond().maxElapsed(ofSeconds(2)));
        call.waitAfter(failure);

        Decision.Stop stop = call.after(ofSeconds(2)).call.resume(false);

        assertThat(stop.reason()).isEqualTo(StopReason.TIME_EXHAUSTED);
        assertThat(stop.error()).isSameAs(failure);
    }

    @Test
    void maxElapsedLeavesARunningAttemptAlone() {
        RetryCall call = start(everySecond().maxElapsed(ofSeconds(2))).call;

        assertThat(call.hasTimeouts()).isFalse();
        assertThat(call.startTimeout()).isEqualTo(RetryCall.NO_TIMEOUT);
    }

    @Test
    void aClockThatJumpsBackGivesNoNegativeTime() {
        DrivenCall call = start(everySecond().maxElapsed(ofSeconds(2))).after(ofDays(-1));

        call.retry();

        assertThat(call.lastEvent().elapsed()).isZero();
    }

    @Test
    void anAttemptTimeoutIsAFailureLikeAnyOther() {
        DrivenCall call = start(everySecond().name("forecast").maxAttempts(2).attemptTimeout(ofMillis(200)));
        call.follow(timeOut(call));

        Decision.Stop stop = stopIn(timeOut(call));

        assertThat(stop.reason()).isEqualTo(StopReason.ATTEMPTS_EXHAUSTED);
        assertThat(stop.error())
                .isInstanceOf(TimeoutException.class)
                .hasMessageContainingAll("Attempt 2", "attemptTimeout", "forecast", "PT0.2S");
        assertThat(call.lastEvent().elapsed()).isEqualTo(ofMillis(1400));
    }

    @Test
    void aWriteIsNotRepeatedAfterItsAttemptTimeout() {
        DrivenCall call = start(everySecond().idempotency(Idempotency.NEVER).attemptTimeout(ofSeconds(1)));

        assertThat(stopIn(timeOut(call)).reason()).isEqualTo(StopReason.NOT_IDEMPOTENT);
    }

    @Test
    void theTotalTimeoutCutsTheAttemptsAndHasTheLastFailureAsItsCause() {
        IOException failure = new IOException();
        DrivenCall call = start(everySecond().attemptTimeout(ofSeconds(2)).totalTimeout(ofMillis(2500)));
        assertThat(timer(call)).isEqualTo(ofSeconds(2));
        call.retry(failure);
        assertThat(timer(call)).isEqualTo(ofMillis(1500));

        Decision.Stop stop = stopIn(timeOut(call));

        assertThat(stop.reason()).isEqualTo(StopReason.TIME_EXHAUSTED);
        assertThat(stop.error()).isInstanceOf(TimeoutException.class).hasMessageContainingAll("totalTimeout", "PT2.5S");
        assertThat(stop.error().getCause()).isSameAs(failure);
    }

    @Test
    void theTotalTimeoutHasNoCauseIfNothingHasFailed() {
        DrivenCall silent = start(everySecond().totalTimeout(ofSeconds(2)));
        DrivenCall pending = start(everySecond().totalTimeout(ofSeconds(2)));
        pending.retry(ValueJudge.UNWANTED);

        assertThat(stopIn(timeOut(silent)).error())
                .isInstanceOf(TimeoutException.class)
                .hasNoCause();
        assertThat(stopIn(timeOut(pending)).error())
                .isInstanceOf(TimeoutException.class)
                .hasNoCause();
    }

    @Test
    void theTotalTimeoutEndsTheCallEvenIfItsTimerRanEarly() {
        DrivenCall call = start(everySecond().totalTimeout(ofSeconds(9)));

        assertThat(stopIn(call.after(timer(call).dividedBy(2)).call.onTimeout()).reason())
                .isEqualTo(StopReason.TIME_EXHAUSTED);
    }

    @Test
    void theTotalTimeoutRunsFromTheFirstDemand() {
        DrivenCall call = start(everySecond().totalTimeout(ofSeconds(5))).after(ofHours(1));

        assertThat(timer(call)).isEqualTo(ofSeconds(5));
        call.retry();
        assertThat(timer(call)).isEqualTo(ofSeconds(4));
    }

    @Test
    void betweenAttemptsOnlyTheTotalTimeoutRuns() {
        RetryPolicy.Builder policy = everySecond().attemptTimeout(ofSeconds(1));
        DrivenCall unbounded = start(policy);
        DrivenCall bounded = start(policy.totalTimeout(ofSeconds(5)));
        unbounded.waitAfter(new IOException());
        bounded.waitAfter(new IOException());

        assertThat(unbounded.call.startTimeout()).isEqualTo(RetryCall.NO_TIMEOUT);
        assertThat(timer(bounded)).isEqualTo(ofSeconds(5));
        assertThat(stopIn(bounded.call.onTimeout()).reason()).isEqualTo(StopReason.TIME_EXHAUSTED);
    }
}
