package io.github.retryreactive;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.temporal.ChronoUnit;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AdaptiveThrottleGateTest {
    private static final double LUCKY = 0.9999;

    private AdaptiveThrottleGate throttle = Gate.adaptiveThrottle();
    private GateCaller caller = new GateCaller(throttle).drawing(LUCKY);

    private void use(AdaptiveThrottleGate.Builder builder) {
        throttle = builder.build();
        caller = new GateCaller(throttle).drawing(LUCKY);
    }

    /** Asks first, since the throttle learns the time from calls. */
    private double probabilityNow() {
        assertThat(caller.drawing(LUCKY).isLetThrough()).isTrue();
        return throttle.refusalProbability();
    }

    @ParameterizedTest
    @CsvSource({"100, 0, 0", "50, 50, 0", "50, 51, 1", "10, 89, 79", "5, 15, 10"})
    void refusesWithTheProbabilityOfTheSreBook(int accepts, int failures, double excess) {
        caller.succeed(accepts).fail(failures);

        assertThat(throttle.refusalProbability()).isEqualTo(excess / (accepts + failures + 1));
    }

    @Test
    void refusesOnlyDrawsBelowTheProbabilityAndCountsTheRefusal() {
        caller.succeed(10).fail(29);
        assertThat(throttle.refusalProbability()).isEqualTo(19 / 40.0);

        assertThat(caller.drawing(19 / 40.0).isLetThrough()).isTrue();
        assertThat(caller.drawing(0.47).isLetThrough()).isFalse();

        assertThat(throttle.refusalProbability()).isEqualTo(20 / 41.0);
    }

    @Test
    void aRefusalThatRacesAnOutcomeLosesNeither() {
        caller.succeed(10)
                .fail(29)
                .overtakenBy(() -> caller.drawing(LUCKY).fail(1).drawing(0));

        assertThat(caller.isLetThrough()).isFalse();

        assertThat(throttle.refusalProbability()).isEqualTo(21 / 42.0);
    }

    @Test
    void refusesNothingBelowTwentyRequestsAndNeverMoreThanNineInTen() {
        assertThat(caller.drawing(0).fail(19).isLetThrough()).isTrue();

        caller.fail(1);

        assertThat(throttle.refusalProbability()).isEqualTo(0.9);
    }

    @Test
    void attemptsInFlightOrCancelledAreNotTakenForFailures() {
        caller.drawing(0);
        for (int i = 0; i < 1000; i++) {
            caller.acquire();
            caller.acquire().onIgnored(caller);
        }

        assertThat(throttle.refusalProbability()).isZero();
    }

    @Test
    void aHealthyServiceTakesNothingFromTheRandomSource() {
        CallContext noRandom = new CallContext() {
            @Override
            public long nanoTime() {
                return 0;
            }

            @Override
            public double random() {
                throw new AssertionError("drew");
            }
        };
        caller.succeed(100);

        assertThat(throttle.tryAcquire(noRandom)).isPresent();
    }

    @Test
    void forgetsOutcomesAfterThirtySecondsATenthAtATime() {
        caller.succeed(30)
                .after(ofSeconds(4))
                .fail(40)
                .after(ofSeconds(4))
                .succeed(5)
                .fail(15);

        caller.after(ofSeconds(22).minusNanos(1));
        assertThat(probabilityNow()).isEqualTo(20 / 91.0);
        caller.after(ofNanos(1));
        assertThat(probabilityNow()).isEqualTo(50 / 61.0);
        caller.after(ofSeconds(3));
        assertThat(probabilityNow()).isEqualTo(10 / 21.0);
        caller.after(ofSeconds(3));
        assertThat(probabilityNow()).isZero();
    }

    @Test
    void anOutcomeCountsWhenItArrivesHoweverLongTheAttemptTook() {
        use(AdaptiveThrottleGate.builder().minRequests(0));
        Gate.Permit slow = caller.acquire();

        caller.after(ofMinutes(5)).fail(slow);

        assertThat(probabilityNow()).isEqualTo(0.5);
    }

    @Test
    void aClientThatCallsOnceAMinuteIsNeverRefused() {
        caller.fail(1000).drawing(0);

        for (int minute = 0; minute < 60; minute++) {
            caller.after(ofMinutes(1)).fail(1);
            assertThat(throttle.refusalProbability()).isZero();
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {60, 86_400})
    void afterTheClockJumpsBackTheCountsStandForOneWindow(long seconds) {
        caller.fail(100).after(ofSeconds(-seconds));
        assertThat(probabilityNow()).isEqualTo(0.9);

        caller.after(ofSeconds(30));

        assertThat(probabilityNow()).isZero();
    }

    @ParameterizedTest
    @ValueSource(longs = {30, 31, 86_400})
    void aReadingOlderThanTheWindowDoesNotEmptyIt(long seconds) {
        caller.fail(100).after(ofSeconds(-seconds)).fail(1).after(ofSeconds(seconds));
        assertThat(probabilityNow()).isEqualTo(0.9);

        caller.after(ofSeconds(30));
        assertThat(probabilityNow()).isZero();
    }

    @Test
    void aThreadWithASlightlyOldTimeDoesNotShortenTheWindow() {
        caller.fail(100).after(ofSeconds(-1)).fail(1).after(ofSeconds(30));

        assertThat(probabilityNow()).isEqualTo(0.9);
    }

    @ParameterizedTest
    @ValueSource(longs = {Long.MIN_VALUE, Long.MAX_VALUE - 1})
    void worksWhereverTheClockStandsAndWhenItWraps(long start) {
        caller.at(start).fail(100).after(ofSeconds(26));
        assertThat(probabilityNow()).isEqualTo(0.9);

        caller.after(ofSeconds(4));
        assertThat(probabilityNow()).isZero();
    }

    @Test
    void everySettingTakesEffect() {
        use(AdaptiveThrottleGate.builder()
                .requestsPerAccept(1)
                .minRequests(3)
                .maxRefusalProbability(0.5)
                .window(ofMillis(1)));
        assertThat(throttle).hasToString("adaptiveThrottle(1.0, PT0.001S)");

        caller.succeed(2).fail(1);
        assertThat(probabilityNow()).isEqualTo(0.25);
        caller.fail(10);
        assertThat(probabilityNow()).isEqualTo(0.5);
        caller.after(ofMillis(1));
        assertThat(probabilityNow()).isZero();
    }

    @Test
    void anEndlessWindowForgetsNothing() {
        use(AdaptiveThrottleGate.builder().window(ChronoUnit.FOREVER.getDuration()));

        caller.fail(100).after(ofDays(36_500));

        assertThat(probabilityNow()).isEqualTo(0.9);
    }

    @Test
    void refusesImpossibleSettingsByName() {
        for (double value : new double[] {0.99, Double.POSITIVE_INFINITY, Double.NaN}) {
            assertRefused(b -> b.requestsPerAccept(value), "requestsPerAccept", value);
        }
        for (double value : new double[] {0, 1, Double.NaN}) {
            assertRefused(b -> b.maxRefusalProbability(value), "maxRefusalProbability", value);
        }
        assertRefused(b -> b.minRequests(-1), "minRequests", -1);
        assertRefused(b -> b.window(ofNanos(999_999)), "window", ofNanos(999_999));
    }

    private static void assertRefused(UnaryOperator<AdaptiveThrottleGate.Builder> setting, String name, Object value) {
        assertThatIllegalArgumentException()
                .isThrownBy(setting.apply(AdaptiveThrottleGate.builder())::build)
                .withMessageStartingWith(name + " must be ")
                .withMessageEndingWith(", but was " + value);
    }
}
