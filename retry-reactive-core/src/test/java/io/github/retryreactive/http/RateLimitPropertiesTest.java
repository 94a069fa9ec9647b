package io.github.retryreactive.http;

import static io.github.retryreactive.HttpError.headers;
import static io.github.retryreactive.HttpError.response;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryHint;
import io.github.retryreactive.internal.http.RateLimit;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;

class RateLimitPropertiesTest {
    private static final Duration A_MONTH = Duration.ofDays(32);

    /** Random text seldom gets past a parser's first character, so most values are real ones with a piece inserted. */
    @Provide
    Arbitrary<String> values() {
        Arbitrary<String> damaged = Combinators.combine(
                        Arbitraries.of(
                                "0",
                                "1700000045.25",
                                "1h6m0.5s",
                                "20ms",
                                "2023-11-14T23:13:23.5+01:00",
                                "\"a\";r=0;t=30, b;r=5;t=1"),
                        Arbitraries.integers().between(0, 40),
                        Arbitraries.oneOf(
                                Arbitraries.strings()
                                        .withChars("0123456789 ,.:;=+-\"\\hmsZ")
                                        .ofMaxLength(2),
                                Arbitraries.strings().withChars("09").ofMaxLength(30)))
                .as((real, place, piece) -> new StringBuilder(real)
                        .insert(place % real.length(), piece)
                        .toString());
        return Arbitraries.oneOf(
                damaged, damaged, damaged, Arbitraries.strings().ofMaxLength(300));
    }

    @Property(seed = "11", tries = 2000, edgeCases = EdgeCasesMode.NONE)
    void noRateLimitHeaderThrowsOrRefusesARetryOrAsksForMoreThanAMonth(
            @ForAll("values") String remaining, @ForAll("values") String reset, @ForAll("values") String list) {
        String[] lines = {
            "x-ratelimit-remaining:0",
            "x-ratelimit-reset:" + reset,
            "ratelimit-remaining:" + remaining,
            "ratelimit-reset:" + reset,
            "RateLimit:" + list,
            "Date: Tue, 14 Nov 2023 22:13:20 GMT"
        };

        response("GET", null, 429, lines)
                .hint()
                .ifPresent(hint -> assertThat(hint.delay().orElseThrow()).isBetween(Duration.ZERO, A_MONTH));
        RateLimit limit = RateLimit.tightest(headers(lines));
        if (limit != null) {
            assertThat(limit.remaining()).isNotNegative();
            assertThat(limit.nanosUntilReset()).isBetween(0L, A_MONTH.toNanos());
        }
    }

    @Property(seed = "12")
    void everyWaitOfUpToAMonthSurvivesEveryUnit(
            @ForAll @LongRange(min = 1_000_000_001, max = 4_000_000_000L) long epochSecond,
            @ForAll @LongRange(max = 31 * 86_400_000L) long millis,
            @ForAll @IntRange(min = -12, max = 12) int zone) {
        Instant now = Instant.ofEpochSecond(epochSecond);
        Instant then = now.plusMillis(millis);
        String date = "Date:" + DateTimeFormatter.RFC_1123_DATE_TIME.format(now.atOffset(ZoneOffset.UTC));

        for (Object reset : List.of(
                BigDecimal.valueOf(millis, 3),
                BigDecimal.valueOf(then.toEpochMilli(), 3),
                then.toEpochMilli(),
                millis + "ms",
                millis / 60_000 + "m" + BigDecimal.valueOf(millis % 60_000, 3) + "s",
                then.atOffset(ZoneOffset.ofHours(zone)))) {
            assertThat(response("GET", null, 429, date, "x-ratelimit-remaining:0", "x-ratelimit-reset:" + reset)
                            .hint())
                    .as("%s", reset)
                    .contains(RetryHint.after(Duration.ofMillis(millis)));
        }
    }
}
