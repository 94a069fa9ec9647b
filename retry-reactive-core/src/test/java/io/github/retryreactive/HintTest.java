package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.HIGHEST_DRAW;
import static io.github.retryreactive.DrivenCall.doubling;
import static io.github.retryreactive.DrivenCall.everySecond;
import static io.github.retryreactive.DrivenCall.start;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HintTest {
    private static HttpError retryAfter(String value) {
        return HttpError.get(503, "Retry-After: " + value);
    }

    private static List<Duration> thousandWaits(RetryPolicy.Builder policy, Throwable error) {
        policy.random(new Random(7)::nextDouble);
        return Stream.generate(() -> start(policy).waitAfter(error)).limit(1000).toList();
    }

    @ParameterizedTest
    @CsvSource({"0,11000", "0.5,12000", "0.75,12500"})
    void byDefaultTheWaitIsTheHintPlusTheDrawPlusUpToAFifthOfTheHint(double draw, long millis) {
        assertThat(start(everySecond().random(() -> draw)).retry(retryAfter("10")))
                .isEqualTo(ofMillis(millis));
    }

    @ParameterizedTest
    @CsvSource({"10,10000", "0.5,1000", "0,1000"})
    void atLeastWaitsTheLargerOfHintAndDraw(String hint, long millis) {
        assertThat(start(everySecond().retryAfterMode(RetryAfterMode.AT_LEAST)).retry(retryAfter(hint)))
                .isEqualTo(ofMillis(millis));
    }

    @Test
    void callersToldTheSameTimeDoNotWakeTogetherAndNoneWakesEarly() {
        List<Duration> waits = thousandWaits(RetryPolicy.builder(), retryAfter("5"));

        assertThat(Collections.min(waits)).isBetween(ofSeconds(5), ofMillis(5100));
        assertThat(Collections.max(waits)).isBetween(ofSeconds(6), ofMillis(6200));
        assertThat(busiestTenthOfASecond(waits)).isLessThan(130);
    }

    @Test
    void aHintThatFitsTheTimeLeftNeverFailsByChanceAndIsStillSpread() {
        List<Duration> waits = thousandWaits(everySecond().maxElapsed(ofMillis(5500)), retryAfter("5"));

        assertThat(Collections.min(waits)).isGreaterThanOrEqualTo(ofSeconds(5));
        assertThat(Collections.max(waits)).isLessThan(ofMillis(5500));
        assertThat(busiestTenthOfASecond(waits)).isLessThan(250);
    }

    private static long busiestTenthOfASecond(List<Duration> waits) {
        return Collections.max(waits.stream()
                .collect(Collectors.groupingBy(wait -> wait.toMillis() / 100, Collectors.counting()))
                .values());
    }

    @Test
    void aHintFitsUpToTheLastNanosecond() {
        RetryPolicy.Builder policy = everySecond().random(() -> HIGHEST_DRAW);

        assertThat(start(policy.maxElapsed(ofSeconds(5).plusNanos(1))).retry(retryAfter("5")))
                .isEqualTo(ofSeconds(5));
        assertThat(start(policy.maxElapsed(ofSeconds(5))).stopReason(retryAfter("5")))
                .isEqualTo(StopReason.TIME_EXHAUSTED);
        assertThat(start(policy.maxElapsed(ofSeconds(6)).random(() -> 0)).retry(retryAfter("5")))
                .isEqualTo(ofSeconds(5));
    }

    @ParameterizedTest
    @CsvSource({
        "60,RETRY",
        "60.001,RETRY_AFTER_TOO_LONG",
        "999999999999999999999999999999,RETRY_AFTER_TOO_LONG",
        "'Fri, 31 Dec 9999 23:59:59 GMT',RETRY_AFTER_TOO_LONG"
    })
    void aHintOverAMinuteStopsTheCallRatherThanBeingShortened(String hint, String verdict) {
        assertThat(start(everySecond()).verdictOn(retryAfter(hint))).isEqualTo(verdict);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-3", "NaN", "7abc"})
    void aMalformedHintLeavesThePlainBackoff(String hint) {
        assertThat(start(everySecond()).retry(retryAfter(hint))).isEqualTo(ofSeconds(1));
    }

    @Test
    void theBackoffGoesOnGrowingPastAHint() {
        DrivenCall call = start(doubling());
        call.retry(retryAfter("5"));

        assertThat(call.retry()).isEqualTo(ofSeconds(2));
    }

    @Test
    void aPushbackIsWaitedExactlyAndRestartsTheBackoff() {
        DrivenCall call = start(doubling());
        call.retry();
        call.retry();

        assertThat(call.retry(HttpError.get(503, "grpc-retry-pushback-ms: 250")))
                .isEqualTo(ofMillis(250));
        assertThat(List.of(call.retry(), call.retry())).containsExactly(ofSeconds(1), ofSeconds(2));
    }

    @Test
    void theFirstHintFoundAppliesAndHeadersComeFirst() {
        RetryPolicy.Builder policy = everySecond()
                .retryAfterMode(RetryAfterMode.AT_LEAST)
                .hintFrom(error -> Optional.empty())
                .hintFrom(error -> Optional.of(RetryHint.after(ofSeconds(7))))
                .hintFrom(error -> Optional.of(RetryHint.doNotRetry()));

        assertThat(start(policy).retry()).isEqualTo(ofSeconds(7));
        assertThat(start(policy).retry(retryAfter("3"))).isEqualTo(ofSeconds(3));
        assertThat(start(everySecond().hintFrom(error -> Optional.empty())).retry())
                .isEqualTo(ofSeconds(1));
    }

    @Test
    void aHintCanRefuseARetryButNeverMakesOne() {
        RetryPolicy.Builder refusing = everySecond().hintFrom(error -> Optional.of(RetryHint.doNotRetry()));

        assertThat(start(refusing).stopReason(new IOException())).isEqualTo(StopReason.SERVER_REFUSED);
        assertThat(start(everySecond()).stopReason(HttpError.get(404, "Retry-After: 1")))
                .isEqualTo(StopReason.NOT_RETRYABLE);
    }

    @Test
    void hintsAreValues() {
        RetryHint second = RetryHint.after(ofSeconds(1));
        List<RetryHint> others =
                List.of(RetryHint.after(ofSeconds(2)), RetryHint.exactly(ofSeconds(1)), RetryHint.doNotRetry());

        assertThat(second)
                .isEqualTo(RetryHint.after(ofSeconds(1)))
                .hasSameHashCodeAs(RetryHint.after(ofSeconds(1)))
                .isNotIn(others);
        assertThat(others)
                .extracting(RetryHint::toString)
                .containsExactly("after(PT2S)", "exactly(PT1S)", "doNotRetry");
        assertThat(second.delay()).contains(ofSeconds(1));
        assertThat(RetryHint.doNotRetry().delay()).isEmpty();
    }
}
