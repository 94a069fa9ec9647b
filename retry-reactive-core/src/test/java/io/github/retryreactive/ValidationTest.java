package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.everySecond;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Bad settings are refused with a message that names the setting and the value. */
class ValidationTest {
    private static final Duration SECOND = ofSeconds(1);
    private static final Duration NEGATIVE = ofSeconds(-1);
    private static final Backoff JITTER = Backoff.fullJitter(SECOND, ofSeconds(5));
    private static final RetryRule RULE = RetryRule.onStatus(500);

    private static Arguments row(String setting, String value, ThrowingCallable use) {
        return arguments(setting, value, use);
    }

    static Stream<Arguments> impossibleSettings() {
        return Stream.of(
                row("name", "' '", everySecond().name(" ")::build),
                row("maxAttempts", "0", everySecond().maxAttempts(0)::build),
                row("maxAttempts", "-1", everySecond().maxAttempts(-1)::build),
                row("maxElapsed", "PT0S", everySecond().maxElapsed(Duration.ZERO)::build),
                row("attemptTimeout", "PT-1S", everySecond().attemptTimeout(NEGATIVE)::build),
                row("totalTimeout", "PT0S", everySecond().totalTimeout(Duration.ZERO)::build),
                row("resetAfter", "PT-1S", everySecond().resetAfter(NEGATIVE)::build),
                row("maxRetryAfter", "PT-1S", everySecond().maxRetryAfter(NEGATIVE)::build),
                row("retryOnly", "none", everySecond().retryOnly()::build),
                row("neverRetry", "atMost", everySecond().neverRetry(RULE.atMost(1))::build),
                row("neverRetry", "withBackoff", everySecond().neverRetry(RULE.withBackoff(JITTER))::build),
                row("neverRetry", "hadNoEffect", everySecond().neverRetry(RULE.hadNoEffect())::build),
                row("neverRetry", "notServiceFault", everySecond().neverRetry(RULE.notServiceFault())::build),
                row("types", "empty", () -> RetryRule.on()),
                row("statuses", "empty", () -> RetryRule.onStatus()),
                row("status", "99", () -> RetryRule.onStatus(500, 99)),
                row("status", "1000", () -> RetryRule.onStatus(1000)),
                row("atMost", "-1", () -> RULE.atMost(-1)),
                row("base", "PT-1S", () -> Backoff.fullJitter(NEGATIVE, SECOND)),
                row("cap", "PT1S", () -> Backoff.decorrelatedJitter(ofSeconds(2), SECOND)),
                row("delay", "PT-1S", () -> Backoff.fixed(NEGATIVE)),
                row("spread", "1.1", () -> Backoff.proportionalJitter(SECOND, SECOND, 1.1)),
                row("spread", "-0.1", () -> Backoff.proportionalJitter(SECOND, SECOND, -0.1)),
                row("spread", "NaN", () -> Backoff.proportionalJitter(SECOND, SECOND, Double.NaN)),
                row("multiplier", "0.9", () -> JITTER.withMultiplier(0.9)),
                row("multiplier", "Infinity", () -> JITTER.withMultiplier(Double.POSITIVE_INFINITY)),
                row("floor", "PT6S", () -> JITTER.withFloor(ofSeconds(6))),
                row("floor", "PT-1S", () -> JITTER.withFloor(NEGATIVE)),
                row("random", "1.0", () -> JITTER.delays(() -> 1).findFirst()),
                row("random", "-0.1", () -> JITTER.delays(() -> -0.1).findFirst()),
                row("random", "NaN", () -> JITTER.delays(() -> Double.NaN).findFirst()),
                row("ratio", "-0.1", () -> RetryBudget.ratio(-0.1, 1)),
                row("ratio", "NaN", () -> RetryBudget.ratio(Double.NaN, 1)),
                row("ratio", "1001", () -> RetryBudget.ratio(1001, 1)),
                row("burst", "0", () -> RetryBudget.ratio(0.1, 0)),
                row("ratio", "-0.1", () -> RetryBudget.window(-0.1, 1, SECOND)),
                row("ratio", "1001", () -> RetryBudget.window(1001, 1, SECOND)),
                row("minPerSecond", "-1", () -> RetryBudget.window(0.1, -1, SECOND)),
                row("minPerSecond", "Infinity", () -> RetryBudget.window(0.1, Double.POSITIVE_INFINITY, SECOND)),
                row("window", "PT0S", () -> RetryBudget.window(0.1, 1, Duration.ZERO)),
                row("window", "PT0.000999999S", () -> RetryBudget.window(0.1, 1, ofNanos(999_999))),
                row("ratio", "-0.1", () -> RetryBudget.refunding(-0.1, 1, SECOND)),
                row("minPerSecond", "-1", () -> RetryBudget.refunding(0.1, -1, SECOND)),
                row("window", "PT0S", () -> RetryBudget.refunding(0.1, 1, Duration.ZERO)),
                row("maxTokens", "0", () -> RetryBudget.tokenBucket(0, 0.1)),
                row("maxTokens", "1001", () -> RetryBudget.tokenBucket(1001, 0.1)),
                row("tokenRatio", "0.0", () -> RetryBudget.tokenBucket(10, 0)),
                row("tokenRatio", "1001", () -> RetryBudget.tokenBucket(10, 1001)),
                row("hint", "PT-1S", () -> RetryHint.after(NEGATIVE)));
    }

    @ParameterizedTest(name = "{0} = {1}")
    @MethodSource("impossibleSettings")
    void anImpossibleSettingIsNamedWithItsValue(String setting, String value, ThrowingCallable use) {
        assertThatIllegalArgumentException().isThrownBy(use).withMessageContainingAll(setting, value);
    }

    static Stream<Arguments> missingSettings() {
        return Stream.of(
                row("name", "null", () -> everySecond().name(null)),
                row("backoff", "null", () -> everySecond().backoff(null)),
                row("maxElapsed", "null", () -> everySecond().maxElapsed(null)),
                row("budget", "null", () -> everySecond().budget(null)),
                row("gate", "null", () -> everySecond().gate(null)),
                row("retryOnly", "null", () -> everySecond().retryOnly(RULE, null)),
                row("listener", "null", () -> everySecond().listener(null)),
                row("test", "null", () -> RetryRule.when(null)),
                row("cap", "null", () -> Backoff.fullJitter(SECOND, null)),
                row("log", "null", () -> RetryListener.logging(null)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("missingSettings")
    void aNullIsNamedAtOnce(String setting, String value, ThrowingCallable use) {
        assertThatNullPointerException().isThrownBy(use).withMessageContainingAll(setting, value);
    }

    @Test
    void theEndsOfEachRangeAreAllowed() {
        assertThatCode(() -> everySecond()
                        .maxRetryAfter(Duration.ZERO)
                        .maxElapsed(ofNanos(1))
                        .alsoRetry(RetryRule.onStatus(100, 999).atMost(0))
                        .backoff(Backoff.proportionalJitter(SECOND, SECOND, 0).withMultiplier(1))
                        .backoff(Backoff.proportionalJitter(Duration.ZERO, SECOND, 1)
                                .withFloor(SECOND))
                        .budget(RetryBudget.ratio(0, 1))
                        .budget(RetryBudget.ratio(1000, Integer.MAX_VALUE))
                        .budget(RetryBudget.window(0, 0, ofMillis(1)))
                        .budget(RetryBudget.window(1000, 0, ChronoUnit.FOREVER.getDuration()))
                        .budget(RetryBudget.tokenBucket(1, 0.001))
                        .budget(RetryBudget.tokenBucket(1000, 1000))
                        .build())
                .doesNotThrowAnyException();
    }
}
