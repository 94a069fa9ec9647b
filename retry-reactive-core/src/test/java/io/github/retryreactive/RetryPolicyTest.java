package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.HIGHEST_DRAW;
import static io.github.retryreactive.DrivenCall.everySecond;
import static io.github.retryreactive.DrivenCall.start;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.github.retryreactive.spi.CallFactory;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class RetryPolicyTest {
    private static final Duration SECOND = ofSeconds(1);

    /** With draws of a half, full jitter waits half of each ceiling. */
    private static List<Long> ceilingsInMillis(RetryPolicy.Builder policy) {
        return start(policy.random(() -> 0.5)).failAlways(new IOException()).stream()
                .map(wait -> wait.toMillis() * 2)
                .toList();
    }

    @Test
    void theDefaultIsFourAttemptsWithFullJitterFrom200MsTo5s() {
        assertThat(ceilingsInMillis(RetryPolicy.builder())).containsExactly(200L, 400L, 800L);
        assertThat(ceilingsInMillis(RetryPolicy.builder().maxAttempts(8))).endsWith(3200L, 5000L, 5000L);
    }

    @Test
    void theDefaultHasNoBudgetNoGateAndNoTimeLimit() {
        RetryPolicy policy = RetryPolicy.builder().build();

        assertThat(policy.name()).isEqualTo("default");
        assertThat(policy).hasToString("RetryPolicy[default]");
        assertThat(policy.budget()).isEmpty();
        assertThat(policy.gate()).isEmpty();
        assertThat(start(policy.toBuilder()).after(ofDays(1000)).failAlways(new IOException()))
                .hasSize(3);
    }

    @Test
    void theDefaultRandomSourceSpreadsCalls() {
        assertThat(Stream.generate(() -> start(RetryPolicy.builder()).retry())
                        .limit(100)
                        .distinct())
                .hasSizeGreaterThan(90);
    }

    @Test
    void aSeededRandomSourceRepeatsItsWaits() {
        Supplier<List<Duration>> waits = () ->
                start(RetryPolicy.builder().random(new Random(7)::nextDouble)).failAlways(new IOException());

        assertThat(waits.get()).hasSize(3).isEqualTo(waits.get());
    }

    @Test
    void interactiveMakesThreeAttemptsWithinThreeSeconds() {
        assertThat(ceilingsInMillis(RetryPolicy.interactive())).containsExactly(200L, 400L);
        assertThat(ceilingsInMillis(RetryPolicy.interactive().maxAttempts(6))).endsWith(800L, 1000L, 1000L);
        assertRetriesUntil(RetryPolicy.interactive(), ofSeconds(3));
    }

    @Test
    void backgroundMakesSixAttemptsWithinFifteenMinutesAndTakesHintsOfTen() {
        assertThat(ceilingsInMillis(RetryPolicy.background())).containsExactly(1000L, 2000L, 4000L, 8000L, 16_000L);
        assertThat(ceilingsInMillis(RetryPolicy.background().maxAttempts(7))).endsWith(30_000L);
        assertRetriesUntil(RetryPolicy.background(), ofMinutes(15));
        assertThat(start(RetryPolicy.background()).verdictOn(HttpError.get(503, "Retry-After: 600")))
                .isEqualTo("RETRY");
        assertThat(start(RetryPolicy.background()).stopReason(HttpError.get(503, "Retry-After: 601")))
                .isEqualTo(StopReason.RETRY_AFTER_TOO_LONG);
    }

    private static void assertRetriesUntil(RetryPolicy.Builder policy, Duration limit) {
        policy.random(() -> 0);
        assertThat(start(policy).after(limit.minusNanos(1)).verdictOn(new IOException()))
                .isEqualTo("RETRY");
        assertThat(start(policy).after(limit).stopReason(new IOException())).isEqualTo(StopReason.TIME_EXHAUSTED);
    }

    @Test
    void interactiveAndBackgroundEachBringAFreshWindowBudget() {
        assertThat(Stream.of(RetryPolicy.interactive(), RetryPolicy.interactive(), RetryPolicy.background())
                        .map(preset -> preset.build().budget().orElseThrow()))
                .doesNotHaveDuplicates()
                .allSatisfy(budget -> assertThat(budget).hasToString("window(0.1, 0.1, PT1M)"));
        assertThat(RetryPolicy.interactive().noBudget().build().budget()).isEmpty();
    }

    @Test
    void reconnectingNeverRunsOutAndCountsAfreshAfterAHealthyMinute() {
        DrivenCall stream = start(RetryPolicy.reconnecting().random(() -> 0.5));
        for (int i = 0; i < 200; i++) {
            stream.call.onFirstItem();
            stream.retry();
        }

        assertThat(stream.after(ofSeconds(59)).retry()).isEqualTo(ofSeconds(15));
        assertThat(stream.after(ofSeconds(60)).retry()).isEqualTo(ofMillis(500));
        assertThat(stream.retry(HttpError.get(503, "Retry-After: 31536000"))).isGreaterThan(ofDays(365));
    }

    @ParameterizedTest
    @CsvSource({
        "200,RETRY",
        "400,NOT_RETRYABLE",
        "404,NOT_RETRYABLE",
        "408,RETRY",
        "429,RETRY",
        "499,NOT_RETRYABLE",
        "500,RETRY"
    })
    void reconnectingRetriesEveryStatusButAClientErrorThatCannotPass(int status, String verdict) {
        assertThat(start(RetryPolicy.reconnecting()).verdictOn(HttpError.get(status)))
                .isEqualTo(verdict);
    }

    @Test
    void reconnectingRetriesErrorsThatAreNotTransient() {
        assertThat(start(RetryPolicy.reconnecting()).verdictOn(new IllegalStateException()))
                .isEqualTo("RETRY");
    }

    @Test
    void aPolicyIsUntouchedByWhatItsBuildersDoLater() {
        List<RetryEvent> heard = new ArrayList<>();
        RetryPolicy.Builder builder = everySecond();
        RetryPolicy policy = builder.build();
        for (RetryPolicy.Builder later : List.of(builder, policy.toBuilder())) {
            later.maxAttempts(1)
                    .neverRetry(RetryRule.on(IOException.class))
                    .hintFrom(error -> Optional.of(RetryHint.doNotRetry()))
                    .listener(heard::add);
        }

        assertThat(start(policy.toBuilder()).failAlways(new IOException())).containsExactly(SECOND, SECOND, SECOND);
        assertThat(heard).isEmpty();
    }

    @Test
    void aCopySharesTheBudgetAndTheGate() {
        RetryBudget budget = RetryBudget.ratio(0.1, 10);
        Gate gate = new SpyGate();

        RetryPolicy copy = everySecond().name("forecast").budget(budget).gate(gate).build().toBuilder()
                .build();

        assertThat(copy.name()).isEqualTo("forecast");
        assertThat(copy.budget()).containsSame(budget);
        assertThat(copy.gate()).containsSame(gate);
    }

    @Test
    void oneAttemptMeansNoRetries() {
        assertThat(start(everySecond().maxAttempts(1)).stopReason(new IOException()))
                .isEqualTo(StopReason.ATTEMPTS_EXHAUSTED);
    }

    @Test
    void limitsTooLongForNanosecondsDoNotOverflow() {
        Duration forever = ChronoUnit.FOREVER.getDuration();
        DrivenCall call = start(RetryPolicy.builder()
                .maxElapsed(forever)
                .totalTimeout(forever)
                .resetAfter(forever)
                .maxRetryAfter(forever)
                .random(() -> HIGHEST_DRAW)
                .backoff(Backoff.fixed(forever)));

        assertThat(call.waitAfter(HttpError.get(503, "Retry-After: 5")))
                .isBetween(ofDays(36_500), ofNanos(Long.MAX_VALUE / 2));
    }

    static Stream<Arguments> beyondRetryWhen() {
        return Stream.of(
                arguments("attemptTimeout", everySecond().attemptTimeout(SECOND)),
                arguments("totalTimeout", everySecond().totalTimeout(SECOND)),
                arguments("afterItem(STOP)", everySecond().afterItem(AfterItem.STOP)),
                arguments("afterItem(RESET)", everySecond().afterItem(AfterItem.RESET)),
                arguments("gate", everySecond().gate(new SpyGate())),
                arguments("tokenBucket(10, 0.1)", everySecond().budget(RetryBudget.tokenBucket(10, 0.1))));
    }

    @ParameterizedTest
    @MethodSource("beyondRetryWhen")
    void retryWhenRefusesWhatItCannotHonourAndNamesTheTransformer(String setting, RetryPolicy.Builder policy) {
        CallFactory calls = policy.name("forecast").build().calls();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> calls.forRetryWhen("Some.transformer"))
                .withMessageContainingAll(setting, "forecast", "Some.transformer");
    }

    static Stream<RetryPolicy.Builder> withinRetryWhen() {
        return Stream.of(
                RetryPolicy.builder(), RetryPolicy.interactive(), RetryPolicy.background(), RetryPolicy.reconnecting());
    }

    @ParameterizedTest
    @MethodSource("withinRetryWhen")
    void everyPresetWorksInRetryWhenWhichResubscribesAndReportsNoCancellation(RetryPolicy.Builder policy) {
        DrivenCall companion = new DrivenCall(policy, calls -> calls.forRetryWhen("")).startIn(null);

        companion.call.onFirstItem();
        companion.retry();
        companion.call.onCancel();

        assertThat(companion.events).extracting(RetryEvent::type).containsExactly(RetryEvent.Type.RETRY);
    }

    @Test
    void aSpecMadePerCallIsCheckedOnlyOnce() {
        CallFactory calls = RetryPolicy.interactive().build().calls();

        assertThat(calls.forRetryWhen("")).isSameAs(calls.forRetryWhen(""));
    }
}
