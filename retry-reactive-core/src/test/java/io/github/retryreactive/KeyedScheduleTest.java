package io.github.retryreactive;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofNanos;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeyedScheduleTest {
    private static final KeyedSchedule HOURLY = KeyedSchedule.every(ofHours(1), "host-1");

    /** Computed from the Javadoc's formula by a separate program. A release that changes them moves users' jobs. */
    @ParameterizedTest
    @CsvSource({
        "'', PT1H, 3447624",
        "host-1, PT1M, 16583",
        "host-1, PT1H, 995001",
        "host-2, PT1H, 378627",
        "host-9999, P1D, 33677892",
        "host-9999, P36500D, 1229243075110",
        "München-東京-😀, PT1H, 3161870"
    })
    void anOffsetIsTheSameInEveryRelease(String key, Duration window, long millis) {
        assertThat(KeyedSchedule.offset(key, window)).isEqualTo(ofMillis(millis));
    }

    @ParameterizedTest
    @ValueSource(strings = {"host-%d", "%d", "%d.eu.example.com", "pod-%05d"})
    void keysThatAreAlikeAreSpreadEvenlyAndNeighboursAreUnrelated(String pattern) {
        IntUnaryOperator millis = i ->
                (int) KeyedSchedule.offset(pattern.formatted(i), ofMillis(100)).toMillis();

        assertEven(millis);
        assertEven(i -> Math.floorMod(millis.applyAsInt(i + 1) - millis.applyAsInt(i), 100));
    }

    private static void assertEven(IntUnaryOperator bucketOfKey) {
        int[] buckets = new int[100];
        for (int i = 1; i <= 9999; i++) {
            buckets[bucketOfKey.applyAsInt(i)]++;
        }
        double chiSquared = Arrays.stream(buckets)
                .mapToDouble(count -> Math.pow(count - 99.99, 2) / 99.99)
                .sum();
        assertThat(chiSquared).as("99 degrees of freedom, p = 0.001").isLessThan(148.2);
    }

    @Test
    void aWindowWithNoRoomGivesNoOffset() {
        assertThat(KeyedSchedule.offset("", Duration.ZERO)).isZero();
        assertThat(KeyedSchedule.offset("", ofNanos(999_999))).isZero();
        assertThat(KeyedSchedule.every(ofMillis(1), "").offset()).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "2030-01-01T06:00:00Z, 2030-01-01T06:16:35.001Z",
        "2030-01-01T06:16:35.000999999Z, 2030-01-01T06:16:35.001Z",
        "2030-01-01T06:16:35.001Z, 2030-01-01T07:16:35.001Z",
        "1969-12-31T22:59:00Z, 1969-12-31T23:16:35.001Z"
    })
    void theNextSlotIsAtTheOffsetAndStrictlyLater(Instant time, Instant slot) {
        assertThat(HOURLY.nextAfter(time)).isEqualTo(slot);
    }

    @Test
    void aSlotCanBeKeptToAWindowAfterATimeOfDayInEitherOrder() {
        Instant six = Instant.parse("2040-05-05T06:00:00Z");
        KeyedSchedule daily = KeyedSchedule.every(ofDays(1), "host-1");

        assertThat(Arrays.asList(
                        daily.within(ofMinutes(30)).alignedTo(six),
                        daily.alignedTo(six).within(ofMinutes(30))))
                .allSatisfy(schedule -> {
                    assertThat(schedule.nextAfter(Instant.parse("2030-01-01T12:00:00Z")))
                            .isEqualTo("2030-01-02T06:08:17.500Z");
                    assertThat(schedule).hasToString("every PT24H at PT8M17.5S from 2040-05-05T06:00:00Z");
                });
    }

    @Test
    void acceptsItsLimits() {
        assertThat(HOURLY.within(ofHours(1)).offset()).isEqualTo(HOURLY.offset());
        assertThat(KeyedSchedule.every(ofDays(36_500), "a").period()).isEqualTo(ofDays(36_500));
    }

    @Test
    void refusesImpossibleSettingsByName() {
        assertRefused(() -> KeyedSchedule.every(Duration.ZERO, "a"), "period must be positive");
        assertRefused(() -> KeyedSchedule.every(ofNanos(1_500_000), "a"), "period must be whole milliseconds");
        assertRefused(() -> KeyedSchedule.every(ofDays(36_501), "a"), "period must be at most 100 years");
        assertRefused(() -> KeyedSchedule.offset("a", ofMillis(-1)), "window must be zero or more");
        assertRefused(() -> HOURLY.within(ofMinutes(61)), "window must be at most the period of PT1H");
        assertThatNullPointerException()
                .isThrownBy(() -> KeyedSchedule.every(ofHours(1), null))
                .withMessage("key must not be null");
    }

    private static void assertRefused(ThrowingCallable setting, String message) {
        assertThatIllegalArgumentException().isThrownBy(setting).withMessageStartingWith(message);
    }
}
