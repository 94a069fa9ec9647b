package io.github.retryreactive.http;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;

class RetryAfterTest {
    private static final Instant NOW = Instant.parse("2026-12-05T07:01:09Z");

    /** Runs a check under defaults with other digits, calendars, letter cases and offsets. */
    private static void everywhere(Runnable check) {
        Locale locale = Locale.getDefault();
        TimeZone zone = TimeZone.getDefault();
        try {
            Map.of(
                            "en-US",
                            "UTC",
                            "tr-TR",
                            "Europe/Istanbul",
                            "ar-EG",
                            "America/St_Johns",
                            "th-TH-u-ca-buddhist-nu-thai",
                            "Pacific/Kiritimati",
                            "de-DE",
                            "Asia/Kathmandu")
                    .forEach((language, place) -> {
                        Locale.setDefault(Locale.forLanguageTag(language));
                        TimeZone.setDefault(TimeZone.getTimeZone(place));
                        check.run();
                    });
        } finally {
            Locale.setDefault(locale);
            TimeZone.setDefault(zone);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            120                                 | PT2M
            ' 120 '                             | PT2M
            007                                 | PT7S
            0                                   | PT0S
            2.5                                 | PT2.5S
            0.0000000001                        | PT0.000000001S
            5, 30,7                             | PT30S
            Sat, 05 Dec 2026 07:03:09 GMT       | PT2M
            Saturday, 05-Dec-26 07:03:09 GMT    | PT2M
            Sat Dec  5 07:03:09 2026            | PT2M
            Sat, 05 Dec 2026 07:01:08 GMT       | PT0S
            Sun, 06 Nov 1994 08:49:37 GMT       | PT0S
            Sat, 05 Dec 2026 07:03:60 GMT       | PT2M51S
            Sat, 05 Dec 2026 23:59:60 GMT       | PT16H58M51S
            FRI, 05 DEC 2026 07:03:09 GMT       | PT2M
            sat, 5 dec 2026 07:03:09 gmt        | PT2M
            Sat, 05 Dec 2026 07:03:09 UTC       | PT2M
            Sat, 05 Dec 2026 07:03:09 +0000     | PT2M
            Sat, 05 Dec 2026 08:03:09 +0100     | PT2M
            Wednesday, 05-Dec-2026 07:03:09 GMT | PT2M
            05 December 2026 07:03:09 GMT       | PT2M
            """)
    void secondsAndDatesAreReadAsServersWriteThem(String value, Duration wait) {
        everywhere(() -> assertThat(RetryAfter.parse(value, NOW)).contains(wait));
    }

    @ParameterizedTest
    @NullSource
    @ValueSource(
            strings = {
                "",
                " ",
                "-3",
                "NaN",
                "Infinity",
                "7abc",
                "1e3",
                "0x10",
                "1 2",
                "\u0663",
                "soon",
                "Sat, 31 Feb 2026 07:03:09 GMT",
                "Sat, 05 Foo 2026 07:03:09 GMT",
                "Sat, 05 Dec 2026 24:03:09 GMT",
                "Sat, 05 Dec 2026 07:03:61 GMT",
                "Sat, 05 Dec 2026 07:03:09 PST",
                "Sat, 05 Dec 2026 07:03:09 +9900"
            })
    void anythingElseIsNoHint(String value) {
        everywhere(() -> assertThat(RetryAfter.parse(value, NOW)).isEmpty());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Saturday, 05-Dec-76 07:01:09 GMT | 2026-12-05T07:01:09Z | 2076-12-05T07:01:09Z
            Saturday, 05-Dec-76 07:01:10 GMT | 2026-12-05T07:01:09Z | 2026-12-05T07:01:09Z
            Saturday, 01-Jan-77 00:00:00 GMT | 2026-12-05T07:01:09Z | 2026-12-05T07:01:09Z
            Friday, 01-Jan-00 00:00:00 GMT   | 2099-12-31T23:59:00Z | 2100-01-01T00:00:00Z
            """)
    void aTwoDigitYearIsTheLatestThatIsAtMostFiftyYearsAhead(String value, Instant now, Instant retryAt) {
        everywhere(() -> assertThat(RetryAfter.parse(value, now).map(now::plus)).contains(retryAt));
    }

    @Test
    void aDateIsMeasuredToTheNanosecond() {
        assertThat(RetryAfter.parse("Sat, 05 Dec 2026 07:01:10 GMT", NOW.plusMillis(250)))
                .contains(ofMillis(750));
    }

    @Test
    void thirtyDigitsAreAVeryLongTimeThatStillFitsInNanoseconds() {
        everywhere(() -> assertThat(RetryAfter.parse("9".repeat(30), NOW).map(Duration::toNanos))
                .contains(Long.MAX_VALUE));
    }

    @Test
    void valuesOver256CharactersAreNotParsed() {
        assertThat(RetryAfter.parse("0".repeat(255) + "7", NOW)).contains(ofSeconds(7));
        assertThat(RetryAfter.parse("0".repeat(256) + "7", NOW)).isEmpty();
    }
}
