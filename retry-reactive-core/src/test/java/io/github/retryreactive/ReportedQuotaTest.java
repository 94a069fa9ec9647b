package io.github.retryreactive;

import static io.github.retryreactive.Moment.atMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.http.RateLimit;
import io.github.retryreactive.internal.pacer.Failure;
import io.github.retryreactive.internal.pacer.Nesting;
import io.github.retryreactive.internal.pacer.Turn;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a response's headers mean for calls that have a cost or a share. */
class ReportedQuotaTest {
    private static final long SECOND = 1_000_000_000;

    private final Pacer pacer = Pacer.adaptive();

    /** A bucket of 60,000 tokens that gains 1,000 a second. */
    private static String[] tokensLeft(int tokens) {
        return new String[] {
            "x-ratelimit-limit-tokens:60000",
            "x-ratelimit-remaining-tokens:" + tokens,
            "x-ratelimit-reset-tokens:" + (60_000 - tokens) + "ms"
        };
    }

    private static Turn start(Pacer at, long cost, long millis) {
        Turn turn = Turns.joinAs(at, atMillis(millis), "default", cost, () -> {});
        assertThat(turn.poll(atMillis(millis))).isEqualTo(Turn.GO);
        return turn;
    }

    private static void answer(Turn turn, long millis, long longestWait, String... lines) {
        Function<String, List<String>> headers = HttpError.headers(lines);
        turn.onQuota(atMillis(millis), RateLimit.tightest(headers), RateLimit.ofTokens(headers), longestWait);
        turn.release(atMillis(millis));
    }

    private void report(String... lines) {
        answer(start(pacer, 0, 0), 0, Nanos.UNLIMITED, lines);
    }

    /** A call that has to wait leaves again. */
    private static double secondsToWait(Pacer at, long cost, long millis) {
        Turn turn = Turns.joinAs(at, atMillis(millis), "default", cost, () -> {});
        long wait = turn.poll(atMillis(millis));
        turn.release(atMillis(millis));
        return Math.round(wait / 1e6) / 1e3;
    }

    @Test
    void aCallWaitsUntilTheBucketHoldsItsCost() {
        report(tokensLeft(5_000));

        assertThat(secondsToWait(pacer, 24_000, 0)).isEqualTo(19);
        assertThat(secondsToWait(pacer, 5_000, 0)).isZero();
        assertThat(secondsToWait(pacer, 0, 0)).isZero();
        assertThat(secondsToWait(pacer, 3_000, 1_000)).isEqualTo(2);
    }

    @Test
    void aCallWhoseTokensWouldComeTooLateFailsAtOnceAndHoldsNobodyUp() {
        report(tokensLeft(5_000));
        Turn hurried = new Turn(pacer.share, "hurried", OptionalLong.of(24_000), 1, 1, () -> {}, null);
        pacer.share.line.join(Moment.ZERO, hurried, 18 * SECOND, null, Nesting.LATER);

        assertThat(hurried.poll(Moment.ZERO)).isEqualTo(Turn.TOO_LATE);
        assertThat(secondsToWait(pacer, 5_000, 0)).isZero();
    }

    @Test
    void aCostBeyondTheBucketsSizeWaitsOnlyUntilItIsFull() {
        report(tokensLeft(5_000));

        assertThat(secondsToWait(pacer, 1_000_000, 0)).isEqualTo(55);
    }

    @Test
    void aBucketSavesUpNoMoreThanItsSize() {
        report(tokensLeft(5_000));
        start(pacer, 60_000, 600_000);

        assertThat(secondsToWait(pacer, 1_000, 600_000)).isEqualTo(1);
    }

    @Test
    void onlyTheAttemptsThatStartedAfterTheReportingOneAreTakenOff() {
        report(tokensLeft(50_000));
        Turn earlier = start(pacer, 20_000, 0);
        Turn reporting = start(pacer, 20_000, 0);
        start(pacer, 4_000, 0);

        answer(reporting, 0, Nanos.UNLIMITED, tokensLeft(10_000));
        assertThat(secondsToWait(pacer, 7_000, 0)).isEqualTo(1);
        answer(earlier, 0, Nanos.UNLIMITED, tokensLeft(30_000));
        assertThat(secondsToWait(pacer, 7_000, 0)).isEqualTo(1);
    }

    @Test
    void aHigherFigureCountsOnlyAsFarAsAttemptsOnTheirWayCannotExplainIt() {
        report(tokensLeft(20_000));
        start(pacer, 10_000, 0);
        answer(start(pacer, 10_000, 0), 0, Nanos.UNLIMITED, tokensLeft(10_000));
        assertThat(secondsToWait(pacer, 10_000, 0)).isEqualTo(10);

        answer(start(pacer, 10_000, 10_000), 10_000, Nanos.UNLIMITED, tokensLeft(18_000));
        assertThat(secondsToWait(pacer, 10_000, 10_000)).isEqualTo(2);
    }

    @Test
    void ofAFirstBurstTheLowestFigureCounts() {
        List<Turn> burst = List.of(start(pacer, 9_000, 0), start(pacer, 9_000, 0), start(pacer, 9_000, 0));
        answer(burst.get(0), 0, Nanos.UNLIMITED, tokensLeft(20_000));
        answer(burst.get(1), 0, Nanos.UNLIMITED, tokensLeft(2_000));
        answer(burst.get(2), 0, Nanos.UNLIMITED, tokensLeft(11_000));

        assertThat(secondsToWait(pacer, 9_000, 0)).isEqualTo(7);
    }

    /** The three attempts together cost all the tokens that the server last reported. */
    private List<Turn> threeAttemptsAtOnce() {
        report(tokensLeft(30_000));
        return List.of(start(pacer, 10_000, 0), start(pacer, 10_000, 0), start(pacer, 10_000, 0));
    }

    @ParameterizedTest
    @CsvSource({"0,1,2", "0,2,1", "1,0,2", "1,2,0", "2,0,1", "2,1,0"})
    void tokensThatTheServerDidNotTakeAreBackOnceAllHaveAnsweredInAnyOrder(int first, int second, int third) {
        List<Turn> burst = threeAttemptsAtOnce();

        IntStream.of(first, second, third).forEach(i -> answer(burst.get(i), 0, Nanos.UNLIMITED, tokensLeft(2_000)));

        assertThat(secondsToWait(pacer, 3_000, 0)).isEqualTo(1);
    }

    @Test
    void requestsThatTheServerDidNotCountAreBackOnceAllHaveAnswered() {
        report(requestsLeft(3));
        List<Turn> burst = List.of(start(pacer, 1, 0), start(pacer, 1, 0), start(pacer, 1, 0));

        burst.forEach(turn -> answer(turn, 0, Nanos.UNLIMITED, requestsLeft(0)));

        assertThat(secondsToWait(pacer, 1, 0)).isEqualTo(1);
    }

    @Test
    void anAttemptThatEndsWithoutHeadersMayHaveTakenItsTokens() {
        List<Turn> burst = threeAttemptsAtOnce();

        answer(burst.get(0), 0, Nanos.UNLIMITED, tokensLeft(20_000));
        burst.get(1).release(atMillis(0));
        answer(burst.get(2), 0, Nanos.UNLIMITED, tokensLeft(10_000));

        assertThat(secondsToWait(pacer, 10_000, 0)).isEqualTo(10);
    }

    @Test
    void streamsThatAreStillSilentKeepTheirTokens() {
        List<Turn> burst = threeAttemptsAtOnce();
        burst.subList(1, 3).forEach(Turn::markAnswered);

        answer(burst.get(0), 0, Nanos.UNLIMITED, tokensLeft(20_000));

        assertThat(secondsToWait(pacer, 10_000, 0)).isEqualTo(10);
    }

    /** A stream counts as answered before its headers come, and so does an attempt around another layer. */
    @Test
    void theLateFigureOfAnAttemptThatCountsAsAnsweredRaisesNothing() {
        List<Turn> burst = threeAttemptsAtOnce();
        burst.get(0).markAnswered();

        answer(burst.get(1), 0, Nanos.UNLIMITED, tokensLeft(10_000));
        answer(burst.get(2), 0, Nanos.UNLIMITED, tokensLeft(1_000));
        answer(burst.get(0), 0, Nanos.UNLIMITED, tokensLeft(20_000));

        assertThat(secondsToWait(pacer, 10_000, 0)).isEqualTo(9);
    }

    @Test
    void theFiguresOfOneBurstDoNotCountForTheNext() {
        report(tokensLeft(1_000));
        List<Turn> burst = List.of(start(pacer, 10_000, 30_000), start(pacer, 10_000, 30_000));

        burst.forEach(turn -> answer(turn, 30_000, Nanos.UNLIMITED, tokensLeft(8_000)));

        assertThat(secondsToWait(pacer, 9_000, 30_000)).isEqualTo(1);
    }

    @Test
    void withoutTheBucketsSizeACallWaitsForTheReset() {
        report("x-ratelimit-remaining-tokens:500", "x-ratelimit-reset-tokens:30s");

        assertThat(secondsToWait(pacer, 1_000, 10_000)).isEqualTo(20);
    }

    @Test
    void aReportHoldsACallForNoLongerThanMaxRetryAfter() {
        answer(start(pacer, 0, 0), 0, 3 * SECOND, tokensLeft(1));

        assertThat(secondsToWait(pacer, 50_000, 0)).isEqualTo(3);
    }

    @Test
    void aQuotaIsForgottenOnlyOnceItWouldBeFullAndIsNoLongerReported() {
        report(tokensLeft(30_000));
        start(pacer, 31_000, 1_000).release(atMillis(1_000));
        assertThat(secondsToWait(pacer, 1_000, 1_000)).isEqualTo(1);

        start(pacer, 29_000, 30_000).release(atMillis(30_000));
        assertThat(secondsToWait(pacer, 50_000, 30_000)).isZero();
    }

    @Test
    void aQuotaThatIsReportedAgainOwesNothingForThePast() {
        report(tokensLeft(59_000));
        start(pacer, 50_000, 2_000).release(atMillis(2_000));

        answer(start(pacer, 1_000, 3_000), 3_000, Nanos.UNLIMITED, tokensLeft(30_000));

        assertThat(secondsToWait(pacer, 30_000, 3_000)).isZero();
    }

    @Test
    void aFullBucketOfTokensIsTakenToRefillInAMinute() {
        report(tokensLeft(60_000));
        start(pacer, 60_000, 0);

        assertThat(secondsToWait(pacer, 5_000, 0)).isEqualTo(5);
    }

    @Test
    void slowCallsThatABucketOfRequestsHasCountedDoNotHoldOthersBack() {
        report(requestsLeft(59));
        IntStream.range(0, 50).forEach(call -> start(pacer, 1, 0));

        answer(start(pacer, 1, 20_000), 20_000, Nanos.UNLIMITED, requestsLeft(28));

        IntStream.range(0, 28).forEach(call -> start(pacer, 1, 20_000));
        assertThat(secondsToWait(pacer, 1, 20_000)).isEqualTo(1);
    }

    /** Leaves an empty bucket of requests that gains one a second, as reported by an attempt after the first burst. */
    private void emptyTheBucketOfRequests() {
        report(requestsLeft(1));
        report(requestsLeft(0));
    }

    @Test
    void anAttemptThatEndsWithoutHeadersDoesNotLiftABucketOfRequests() {
        emptyTheBucketOfRequests();

        start(pacer, 1, 1_000).release(atMillis(1_000));

        assertThat(secondsToWait(pacer, 1, 1_000)).isEqualTo(1);
    }

    @Test
    void aStartThatSendsNothingGoesBackIntoTheBucket() {
        emptyTheBucketOfRequests();

        start(pacer, 1, 1_000).onUnused(atMillis(1_000));

        assertThat(secondsToWait(pacer, 1, 1_000)).isZero();
    }

    private static void refuse(Turn turn, long millis, String... lines) {
        turn.onQuota(atMillis(millis), RateLimit.tightest(HttpError.headers(lines)), null, Nanos.UNLIMITED);
        turn.onFailure(atMillis(millis), new Failure(Failure.Kind.RATE_LIMIT, 0, 0, 0));
    }

    @ParameterizedTest
    @CsvSource({"false, 1", "true, 10"})
    void afterARefusalThatTheBucketDidNotForeseeCallsWaitForAnswers(boolean refused, int seconds) {
        emptyTheBucketOfRequests();
        Turn turn = start(pacer, 1, 1_000);
        if (refused) {
            refuse(turn, 1_000, requestsLeft(0));
        } else {
            answer(turn, 1_000, Nanos.UNLIMITED, requestsLeft(0));
        }

        start(pacer, 1, 2_000);

        assertThat(secondsToWait(pacer, 1, 2_000)).isEqualTo(seconds);
    }

    @Test
    void evenAfterSuchARefusalAnAttemptWithoutHeadersHasEmptiedTheBucket() {
        emptyTheBucketOfRequests();
        refuse(start(pacer, 1, 1_000), 1_000, requestsLeft(0));

        start(pacer, 1, 2_000).release(atMillis(2_000));

        assertThat(secondsToWait(pacer, 1, 2_000)).isEqualTo(1);
    }

    @Test
    void aRefusalForWantOfTokensDoesNotCountAgainstTheBucketOfRequests() {
        emptyTheBucketOfRequests();
        refuse(start(pacer, 1, 1_000), 1_000, tokensLeft(0));
        answer(start(pacer, 1, 2_000), 2_000, Nanos.UNLIMITED, requestsLeft(0));

        start(pacer, 1, 3_000);

        assertThat(secondsToWait(pacer, 1, 3_000)).isEqualTo(1);
    }

    @Test
    void norDoesTheRefusalOfAnAttemptThatStartedBeforeTheBucketWasKnown() {
        Pacer limited = Pacer.builder().maxConcurrency(10).build();
        Turn first = start(limited, 1, 0);
        Turn second = start(limited, 1, 0);
        answer(first, 0, Nanos.UNLIMITED, requestsLeft(0));
        refuse(second, 0, requestsLeft(0));

        start(limited, 1, 1_000);

        assertThat(secondsToWait(limited, 1, 1_000)).isEqualTo(1);
    }

    @Test
    void aDailyBucketThatIsNoLongerReportedIsForgottenAfterAMinute() {
        String[] daily = {
            "x-ratelimit-limit-requests:1000", "x-ratelimit-remaining-requests:0", "x-ratelimit-reset-requests:24h"
        };
        report(daily);
        answer(start(pacer, 1, 87_000), 87_000, Nanos.UNLIMITED, daily);

        start(pacer, 1, 174_000).release(atMillis(174_000));

        assertThat(secondsToWait(pacer, 1, 174_000)).isZero();
    }

    /** To wait for another single attempt would save 429s, but calls with a time limit would fail meanwhile. */
    @Test
    void aWindowIsForgottenIfItsFirstAttemptEndsWithoutHeaders() {
        report("RateLimit:limit=10, remaining=0, reset=60");
        start(pacer, 1, 60_000).release(atMillis(60_000));

        start(pacer, 1, 60_000);

        assertThat(secondsToWait(pacer, 1, 60_000)).isZero();
    }

    @Test
    void aCallWithoutACostDoesNotWaitForTokens() {
        report("x-ratelimit-remaining-tokens:0", "x-ratelimit-reset-tokens:6m0s");

        assertThat(secondsToWait(pacer, 1, 0)).isZero();
    }

    @Test
    void aNextPageWaitsForTokensOfItsOwn() {
        report(tokensLeft(30_000));
        Turn page = start(pacer, 30_000, 0);
        Turn next = new Turn(pacer.share, "default", OptionalLong.empty(), 1, 1, () -> {}, page);
        pacer.share.line.join(Moment.ZERO, next, Nanos.UNLIMITED, page, Nesting.RECURSIVE);

        assertThat(next.poll(Moment.ZERO)).isEqualTo(30 * SECOND);
    }

    @Test
    void aShareSoonNoticesThatOtherCallsAnswersHaveMadeRoom() {
        String[] window = {"RateLimit:limit=100, remaining=22, reset=3000"};
        report(window);
        List<Turn> chat = List.of(start(pacer, 1, 0), start(pacer, 1, 0));
        Turn batch = Turns.joinAs(pacer.upTo(0.8), Moment.ZERO, "batch", 1, () -> {});
        assertThat(batch.poll(Moment.ZERO)).isEqualTo(3_000 * SECOND);
        assertThat(batch.recheckIn()).isLessThan(2 * SECOND);

        chat.forEach(turn -> answer(turn, 10, Nanos.UNLIMITED, window));

        assertThat(batch.poll(atMillis(1_050))).isEqualTo(Turn.GO);
    }

    @Test
    void anthropicsTotalCountsAndNeitherItsPartsNorACachedResponse() {
        String total = "anthropic-ratelimit-tokens-remaining:700";

        assertThat(RateLimit.ofTokens(HttpError.headers(total, "anthropic-ratelimit-output-tokens-remaining:5"))
                        .remaining())
                .isEqualTo(700);
        assertThat(RateLimit.ofTokens(HttpError.headers(total, "Age:3"))).isNull();
    }

    @Test
    void aShareLeavesTheRestOfTheTokensButAlwaysGetsItsPartOfTheRefill() {
        Pacer batch = pacer.upTo(0.5);
        report(tokensLeft(41_000));
        start(batch, 10_000, 0);
        assertThat(secondsToWait(batch, 5_000, 0)).isEqualTo(4);

        start(pacer, 30_000, 0);
        assertThat(secondsToWait(batch, 5_000, 0)).isEqualTo(10);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "X-RateLimit-Limit:100|X-RateLimit-Remaining:21|X-RateLimit-Reset:30",
                "RateLimit-Limit:100|RateLimit-Remaining:21|RateLimit-Reset:30",
                "RateLimit:limit=100, remaining=21, reset=30"
            })
    void aShareLeavesTheRestOfAWindowUntilItsReset(String lines) {
        Pacer batch = pacer.upTo(0.8);
        report(lines.split("\\|", -1));
        start(batch, 1, 0);

        assertThat(secondsToWait(batch, 1, 0)).isEqualTo(30);
        assertThat(secondsToWait(pacer, 1, 0)).isZero();
    }

    @Test
    void aShareLeavesTheRestOfABucketOfRequestsButAlwaysGetsItsPartOfTheRefill() {
        Pacer batch = pacer.upTo(0.25);
        answer(start(batch, 1, 0), 0, Nanos.UNLIMITED, requestsLeft(44));
        assertThat(secondsToWait(batch, 1, 0)).isEqualTo(2);

        report(requestsLeft(5));
        assertThat(secondsToWait(batch, 1, 0)).isEqualTo(4);
    }

    private static String[] requestsLeft(int requests) {
        return new String[] {
            "x-ratelimit-limit-requests:60",
            "x-ratelimit-remaining-requests:" + requests,
            "x-ratelimit-reset-requests:" + (60 - requests) + "s"
        };
    }

    @Test
    void aPacerThatDoesNotAdaptIgnoresTheHeaders() {
        Pacer plain = Pacer.builder().maxConcurrency(5).adaptive(false).build();
        answer(start(plain, 1, 0), 0, Nanos.UNLIMITED, tokensLeft(0));
        answer(start(plain, 1, 0), 0, Nanos.UNLIMITED, requestsLeft(0));

        assertThat(secondsToWait(plain, 50_000, 0)).isZero();
    }
}
