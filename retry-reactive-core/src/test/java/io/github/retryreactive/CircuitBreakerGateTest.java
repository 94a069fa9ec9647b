package io.github.retryreactive;

import static io.github.retryreactive.CircuitBreakerGate.State.CLOSED;
import static io.github.retryreactive.CircuitBreakerGate.State.HALF_OPEN;
import static io.github.retryreactive.CircuitBreakerGate.State.OPEN;
import static io.github.retryreactive.CircuitBreakerGate.State.RECOVERING;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CircuitBreakerGateTest {
    private static final Duration FIRST_OPEN_TIME = ofMillis(500);

    private final List<String> changes = new ArrayList<>();
    private CircuitBreakerGate breaker;
    private GateCaller caller;

    CircuitBreakerGateTest() {
        use(CircuitBreakerGate.builder());
    }

    private void use(CircuitBreakerGate.Builder builder) {
        breaker = builder.onStateChange((from, to) -> changes.add(from + ">" + to))
                .build();
        caller = new GateCaller(breaker).after(ofDays(3));
    }

    private Gate.Permit firstProbe() {
        return caller.fail(10).after(FIRST_OPEN_TIME).acquire();
    }

    /** Leaves the clock at the end of the open time, and the breaker ready for a probe. */
    private void assertOpenFor(Duration time) {
        assertThat(breaker.state()).isEqualTo(OPEN);
        assertThat(caller.after(time.minusNanos(1)).isLetThrough()).isFalse();
        assertThat(caller.after(ofNanos(1)).isLetThrough()).isTrue();
    }

    private long percentLetThrough() {
        return IntStream.range(0, 100)
                .filter(i -> caller.drawing(i / 100.0).isLetThrough())
                .count();
    }

    @Test
    void opensWhenHalfOfTheLastTwentyAttemptsFailed() {
        CircuitBreakerGate standard = Gate.circuitBreaker();
        GateCaller client = new GateCaller(standard).fail(9).succeed(10);
        assertThat(standard).hasToString("circuitBreaker(10 of 20, CLOSED)");

        assertThat(client.fail(1).isLetThrough()).isFalse();
        assertThat(standard.state()).isEqualTo(OPEN);
    }

    @Test
    void forgetsAFailureAfterTwentyAttempts() {
        caller.fail(9).succeed(11).fail(9);
        assertThat(breaker.state()).isEqualTo(CLOSED);

        caller.fail(1);
        assertThat(breaker.state()).isEqualTo(OPEN);
    }

    @Test
    void aCancelledAttemptCountsNeitherWay() {
        caller.fail(9);
        assertThat(percentLetThrough()).isEqualTo(100);

        caller.fail(1);
        assertThat(breaker.state()).isEqualTo(OPEN);
    }

    @ParameterizedTest
    @CsvSource({"100, 0.07, 7", "3, 0.5, 2", "1, 1, 1", "20, 0.000001, 1", "10000, 0.01, 100", "70, 1, 70"})
    void opensAtTheFirstCountThatReachesTheRatio(int window, double ratio, int failures) {
        use(CircuitBreakerGate.builder().windowSize(window).failureRatio(ratio));

        caller.fail(failures);

        assertThat(breaker.state()).isEqualTo(OPEN);
    }

    @ParameterizedTest
    @CsvSource({"0, 1", "0.5, 1.5"})
    void theOpenTimeIsJitteredAndGrowsToThirtySeconds(double draw, double factor) {
        caller.drawing(draw).fail(10);

        for (long half : new long[] {500, 1000, 2000, 4000, 8000, 15_000, 15_000}) {
            assertOpenFor(ofMillis((long) (half * factor)));
            caller.fail(1);
        }
    }

    @Test
    void anOpenTimeCanBuildOnThePreviousOneUntilTheBreakerCloses() {
        use(CircuitBreakerGate.builder().openTime(step -> step.previousDelay().plusSeconds(3)));

        caller.fail(10);
        assertOpenFor(ofSeconds(3));
        caller.fail(1);
        assertOpenFor(ofSeconds(6));
        caller.succeed(1).after(ofMinutes(1)).fail(10);
        assertOpenFor(ofSeconds(3));
    }

    @Test
    void knowsHowLongItStaysShut() {
        assertThat(breaker.staysShutFor(caller, Duration.ZERO)).isFalse();

        caller.fail(10).after(ofMillis(100));
        assertThat(breaker.staysShutFor(caller, ofMillis(400).minusNanos(1))).isTrue();
        assertThat(breaker.staysShutFor(caller, ofMillis(400))).isFalse();
        assertThat(breaker.staysShutFor(caller, ChronoUnit.FOREVER.getDuration()))
                .isFalse();

        caller.after(ofMillis(400)).acquire();
        assertThat(breaker.staysShutFor(caller, Duration.ZERO))
                .as("the probe may succeed")
                .isFalse();
    }

    @Test
    void letsOneProbeThroughAtATime() {
        firstProbe();

        assertThat(breaker.state()).isEqualTo(HALF_OPEN);
        assertThat(percentLetThrough()).isZero();
    }

    @Test
    void ofTwoCallsThatRaceForTheProbeOneGetsIt() {
        caller.fail(10).after(FIRST_OPEN_TIME).overtakenBy(caller::acquire);

        assertThat(caller.isLetThrough()).isFalse();
        assertThat(changes).containsExactly("CLOSED>OPEN", "OPEN>HALF_OPEN");
    }

    @Test
    void twoFailuresThatRaceOpenItOnce() {
        Gate.Permit tenth = caller.fail(9).acquire();

        caller.overtakenBy(() -> caller.fail(1)).fail(tenth);

        assertThat(changes).containsExactly("CLOSED>OPEN");
        assertOpenFor(FIRST_OPEN_TIME);
    }

    @Test
    void aCancelledProbeMakesRoomForTheNextAtOnce() {
        firstProbe().onIgnored(caller);

        Gate.Permit second = caller.acquire();
        assertThat(caller.isLetThrough()).isFalse();
        second.onSuccess(caller);
        assertThat(changes).containsExactly("CLOSED>OPEN", "OPEN>HALF_OPEN", "HALF_OPEN>RECOVERING");
    }

    /** Takes probes until one is refused, and cancels them after a time, as zip does. Returns how many it got. */
    private int probesOfAWideZip(Duration cancelledAfter) {
        List<Gate.Permit> probes = new ArrayList<>();
        while (breaker.tryAcquire(caller).map(probes::add).isPresent()) {
            assertThat(probes.size()).isLessThan(10_000);
        }
        caller.after(cancelledAfter);
        probes.forEach(probe -> probe.onIgnored(caller));
        return probes.size();
    }

    @Test
    void probesThatARefusalCancelsDoubleUpToALimitAndStartFromOneWhenItReopens() {
        caller.fail(10).after(FIRST_OPEN_TIME);

        for (int zip = 0; zip < 15; zip++) {
            assertThat(probesOfAWideZip(Duration.ZERO)).isEqualTo(Math.min(1 << zip, 4096));
        }
        caller.fail(1).after(ofSeconds(1));

        assertThat(probesOfAWideZip(Duration.ZERO)).isOne();
    }

    @Test
    void aHangingServiceWhoseCallersTimeOutGetsAtMostSixteenProbesAtOnce() {
        caller.fail(10).after(FIRST_OPEN_TIME);

        assertThat(IntStream.range(0, 7).map(i -> probesOfAWideZip(ofMillis(100))))
                .containsExactly(1, 2, 4, 8, 16, 16, 16);
    }

    @Test
    void aVeryOldReadingShortensNeitherTheOpenTimeNorAProbeNorTheRecovery() {
        Runnable staleCall = () -> {
            caller.after(ofMinutes(-5)).isLetThrough();
            caller.after(ofMinutes(5));
        };
        caller.fail(10);
        staleCall.run();
        assertOpenFor(FIRST_OPEN_TIME);

        Gate.Permit probe = caller.acquire();
        staleCall.run();
        assertThat(caller.isLetThrough()).isFalse();

        probe.onSuccess(caller);
        staleCall.run();
        assertThat(percentLetThrough()).isEqualTo(20);
    }

    @Test
    void aLostProbeIsReplacedEveryThirtySeconds() {
        firstProbe();

        for (int i = 0; i < 3; i++) {
            assertThat(caller.after(ofSeconds(30).minusNanos(1)).isLetThrough()).isFalse();
            caller.after(ofNanos(1)).acquire();
        }
    }

    @Test
    void aReplacedProbeThatFailsOrIsCancelledDoesNotDisturbItsSuccessor() {
        use(CircuitBreakerGate.builder().probeTimeout(ofSeconds(2)));
        Gate.Permit first = firstProbe();
        Gate.Permit second = caller.after(ofSeconds(2)).acquire();
        Gate.Permit third = caller.after(ofSeconds(2)).acquire();

        caller.fail(first);
        second.onIgnored(caller);

        assertThat(caller.isLetThrough()).isFalse();
        third.onSuccess(caller);
        assertThat(breaker.state()).isEqualTo(RECOVERING);
    }

    @Test
    void aServiceThatAnswersSlowerThanTheProbeTimeoutStillComesBack() {
        Gate.Permit slow = firstProbe();
        Gate.Permit next = caller.after(ofSeconds(30)).acquire();

        slow.onSuccess(caller);
        assertThat(breaker.state()).isEqualTo(RECOVERING);

        next.onSuccess(caller.after(ofSeconds(2)));
        assertThat(percentLetThrough()).as("the recovery did not start again").isEqualTo(60);
    }

    @Test
    void aProbeFromBeforeTheBreakerReopenedIsIgnored() {
        Gate.Permit stale = firstProbe();
        caller.after(ofSeconds(30)).fail(1);

        stale.onSuccess(caller);

        assertOpenFor(ofSeconds(1));
    }

    @Test
    void outcomesFromBeforeItOpenedChangeNoLaterState() {
        List<Gate.Permit> stale =
                IntStream.range(0, 80).mapToObj(i -> caller.acquire()).toList();

        caller.fail(10);
        stale.subList(0, 20).forEach(caller::fail);
        assertOpenFor(FIRST_OPEN_TIME);

        Gate.Permit probe = caller.acquire();
        stale.subList(20, 40).forEach(permit -> permit.onSuccess(caller));
        assertThat(breaker.state()).isEqualTo(HALF_OPEN);

        probe.onSuccess(caller);
        stale.subList(40, 60).forEach(caller::fail);
        assertThat(breaker.state()).isEqualTo(RECOVERING);

        caller.after(ofMinutes(1));
        stale.subList(60, 80).forEach(caller::fail);
        assertThat(breaker.state()).isEqualTo(CLOSED);
    }

    @Test
    void trafficReturnsInStepsOfTwentyPercentASecondEach() {
        firstProbe().onSuccess(caller);

        for (int percent = 20; percent < 100; percent += 20) {
            assertThat(percentLetThrough()).isEqualTo(percent);
            caller.after(ofSeconds(1).minusNanos(1));
            assertThat(percentLetThrough()).isEqualTo(percent);
            assertThat(breaker.state()).isEqualTo(RECOVERING);
            caller.after(ofNanos(1));
        }
        assertThat(percentLetThrough()).isEqualTo(100);
        assertThat(changes)
                .containsExactly("CLOSED>OPEN", "OPEN>HALF_OPEN", "HALF_OPEN>RECOVERING", "RECOVERING>CLOSED");
    }

    @Test
    void theStepsOfTheRecoveryCanBeSet() {
        use(CircuitBreakerGate.builder().recoverySteps(4).recoveryStepTime(ofSeconds(10)));

        firstProbe().onSuccess(caller);
        caller.after(ofSeconds(29));

        assertThat(percentLetThrough()).isEqualTo(75);
    }

    @Test
    void withOneStepAProbeClosesItAtOnce() {
        use(CircuitBreakerGate.builder().recoverySteps(1));

        firstProbe().onSuccess(caller);

        assertThat(changes).containsExactly("CLOSED>OPEN", "OPEN>HALF_OPEN", "HALF_OPEN>CLOSED");
    }

    @Test
    void reopensDuringTheRecoveryByTheSameRuleAndForLonger() {
        firstProbe().onSuccess(caller);

        caller.fail(10);

        assertOpenFor(ofSeconds(1));
    }

    @Test
    void failuresDuringTheRecoveryStillCountOnceClosedButTheOpenTimeStartsAfresh() {
        firstProbe().onSuccess(caller);
        Gate.Permit last = caller.fail(9).acquire();

        caller.after(ofSeconds(4)).fail(last);

        assertThat(changes).endsWith("RECOVERING>CLOSED", "CLOSED>OPEN");
        assertOpenFor(FIRST_OPEN_TIME);
    }

    @Test
    void aClientThatCallsOnceAMinuteIsNeverRefused() {
        caller.drawing(0.999);
        for (int minute = 0; minute < 30; minute++) {
            caller.after(ofMinutes(1)).fail(1);
        }
        assertThat(breaker.state()).isEqualTo(OPEN);

        caller.after(ofMinutes(1)).succeed(1).after(ofMinutes(1)).succeed(1);

        assertThat(breaker.state()).isEqualTo(CLOSED);
    }

    @Test
    void afterTheClockJumpsBackEachStateLastsNoLongerThanItsOwnTime() {
        caller.fail(10);
        assertThat(caller.after(ofDays(-10)).isLetThrough()).isFalse();
        assertOpenFor(FIRST_OPEN_TIME);

        caller.acquire();
        assertThat(caller.after(ofDays(-10)).isLetThrough()).isFalse();
        caller.after(ofSeconds(30)).succeed(1).after(ofDays(-10));

        assertThat(percentLetThrough()).isEqualTo(20);
        caller.after(ofSeconds(4));
        assertThat(percentLetThrough()).isEqualTo(100);
    }

    @Test
    void aThreadWithASlightlyOldTimeDoesNotShortenTheOpenTime() {
        caller.fail(10);

        assertThat(caller.after(ofSeconds(-1)).isLetThrough()).isFalse();

        assertOpenFor(FIRST_OPEN_TIME.plusSeconds(1));
    }

    @ParameterizedTest
    @ValueSource(longs = {Long.MIN_VALUE, -1, 0, Long.MAX_VALUE - 1})
    void worksWhereverTheClockStandsAndWhenItWraps(long start) {
        caller.at(start).fail(10);

        assertOpenFor(FIRST_OPEN_TIME);
    }

    @Test
    void aListenerThatThrowsStopsNeitherTheBreakerNorOtherListeners() {
        use(CircuitBreakerGate.builder().onStateChange((from, to) -> {
            throw new IllegalStateException("from a listener");
        }));

        try (CapturedLog log = new CapturedLog()) {
            caller.fail(10);
            assertThat(log.lines).singleElement().asString().contains("from a listener");
        }

        assertThat(changes).containsExactly("CLOSED>OPEN");
    }

    @Test
    void breakersFromOneBuilderShareNothing() {
        CircuitBreakerGate.Builder builder = CircuitBreakerGate.builder();
        CircuitBreakerGate earlier = builder.build();
        use(builder);

        new GateCaller(earlier).fail(10);

        assertThat(breaker.state()).isEqualTo(CLOSED);
        assertThat(changes).isEmpty();
    }

    @Test
    void refusesImpossibleSettingsByName() {
        assertRefused(b -> b.windowSize(0), "windowSize must be from 1 to 10000, but was 0");
        assertRefused(b -> b.windowSize(10_001), "windowSize must be from 1 to 10000, but was 10001");
        for (double ratio : new double[] {0, 50, Double.NaN}) {
            assertRefused(b -> b.failureRatio(ratio), "failureRatio must be above 0 and at most 1, but was " + ratio);
        }
        assertRefused(b -> b.recoverySteps(0), "recoverySteps must be at least 1, but was 0");
        assertRefused(b -> b.probeTimeout(Duration.ZERO), "probeTimeout must be positive, but was PT0S");
        assertRefused(b -> b.recoveryStepTime(ofSeconds(-1)), "recoveryStepTime must be positive, but was PT-1S");
        assertThatNullPointerException()
                .isThrownBy(() -> CircuitBreakerGate.builder().openTime(null))
                .withMessage("openTime must not be null");
    }

    private static void assertRefused(UnaryOperator<CircuitBreakerGate.Builder> setting, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(setting.apply(CircuitBreakerGate.builder())::build)
                .withMessage(message);
    }
}
