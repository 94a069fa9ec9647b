package io.github.retryreactive.http;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.HttpError;
import io.github.retryreactive.RetryHint;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.LongRange;

class HeaderPropertiesTest {
    private static final List<String> DATE_FORMS =
            List.of("EEE, dd MMM yyyy HH:mm:ss 'GMT'", "EEEE, dd-MMM-yy HH:mm:ss 'GMT'", "EEE MMM ppd HH:mm:ss yyyy");

    /** Random text seldom gets past a parser's first character, so most values are real ones with a piece changed. */
    @Provide
    Arbitrary<String> values() {
        Arbitrary<String> damaged = Combinators.combine(
                        Arbitraries.of(
                                "Sat, 05 Dec 2026 07:03:09 +0000",
                                "Saturday, 29-Feb-00 23:59:60 GMT",
                                "Sat Dec  5 07:03:09 9999",
                                "2.5, 7",
                                "2147483647"),
                        Arbitraries.integers().between(0, 40),
                        Arbitraries.strings().withChars("0123456789 ,.:+-").ofMaxLength(2))
                .as((real, place, piece) -> {
                    int from = place % real.length();
                    return new StringBuilder(real)
                            .replace(from, from + piece.length(), piece)
                            .toString();
                });
        return Arbitraries.oneOf(
                damaged,
                damaged,
                Arbitraries.strings().ofMaxLength(40),
                Arbitraries.strings().withChars("09,. ").ofMaxLength(300));
    }

    @Provide
    Arbitrary<Instant> instants() {
        return Arbitraries.longs()
                .between(Instant.MIN.getEpochSecond(), Instant.MAX.getEpochSecond())
                .map(second -> Instant.ofEpochSecond(second, 1));
    }

    @Property(seed = "1", tries = 2000)
    void retryAfterNeverThrowsAndIsNeverNegative(@ForAll("values") String value, @ForAll("instants") Instant now) {
        assertThat(RetryAfter.parse(value, now).filter(Duration::isNegative)).isEmpty();
    }

    @Property(seed = "2", tries = 1000)
    void aPushbackNeverThrowsAndFitsIn32Bits(@ForAll("values") String value) {
        assertThat(GrpcPushback.parse(value).delay().orElse(Duration.ZERO))
                .isBetween(Duration.ZERO, ofMillis(Integer.MAX_VALUE));
    }

    @Property(seed = "3", edgeCases = EdgeCasesMode.NONE)
    void malformedWaitsNeverRefuseARetry(
            @ForAll("values") String seconds, @ForAll("values") String millis, @ForAll("values") String date) {
        HttpFailure failure = HttpError.response(
                "GET", null, 503, "Retry-After:" + seconds, "retry-after-ms:" + millis, "Date:" + date);

        assertThat(failure.hint()).isNotEqualTo(Optional.of(RetryHint.doNotRetry()));
    }

    @Property(seed = "4")
    void everyWaitOfUpTo49YearsSurvivesAllFourSpellings(
            @ForAll @LongRange(max = 5_000_000_000L) long epochSecond,
            @ForAll @LongRange(max = 49L * 365 * 86_400) long seconds) {
        Instant now = Instant.ofEpochSecond(epochSecond);

        long number = seconds < 1_000_000_000 ? seconds : epochSecond + seconds;
        assertThat(RetryAfter.parse(Long.toString(number), now)).contains(ofSeconds(seconds));
        for (String form : DATE_FORMS) {
            String date = DateTimeFormatter.ofPattern(form, Locale.US)
                    .format(now.plusSeconds(seconds).atOffset(ZoneOffset.UTC));
            assertThat(RetryAfter.parse(date, now)).as(date).contains(ofSeconds(seconds));
        }
    }
}
