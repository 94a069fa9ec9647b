package io.github.retryreactive.internal.http;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Dates as RFC 9110 5.6.7 defines them and as servers really write them.
 *
 * <p>{@code DateTimeFormatter} is no help here: it rejects a wrong weekday and a leap second, and loads locale and zone
 * data from disk, which must not happen on an event loop.
 */
public final class HttpDate {
    private static final List<String> MONTHS =
            Arrays.asList("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec");

    private static final String WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}(?:, *| +))?";
    private static final String DAY = "(?<day>[0-9]{1,2})";
    private static final String MONTH = "(?<month>[a-z]{3})[a-z]{0,6}";
    private static final String TIME = "(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2}):(?<second>[0-5][0-9]|60)";
    private static final String ZONE = "(?: *(?:gmt|utc|ut|z))?(?: *(?<offset>[+-][0-9]{2}:?[0-9]{2}))?";

    /** "Sat, 05 Dec 2026 07:03:09 GMT" and "Saturday, 05-Dec-26 07:03:09 GMT". */
    private static final Pattern DAY_FIRST =
            Pattern.compile(WEEKDAY + DAY + "[ -]+" + MONTH + "[ -]+(?<year>[0-9]{4}|[0-9]{2}) +" + TIME + ZONE);

    /** "Sat Dec  5 07:03:09 2026". */
    private static final Pattern MONTH_FIRST =
            Pattern.compile(WEEKDAY + MONTH + " +" + DAY + " +" + TIME + " +(?<year>[0-9]{4})" + ZONE);

    /** "2026-12-05T07:03:09.5Z". Atlassian leaves the seconds out. */
    private static final Pattern ISO = Pattern.compile("(?<year>[0-9]{4})-(?<month>[0-9]{2})-(?<day>[0-9]{2})[t ]"
            + "(?<hour>[0-9]{2}):(?<minute>[0-9]{2})(?::(?<second>[0-5][0-9]|60)(?:\\.(?<fraction>[0-9]+))?)?"
            + ZONE);

    private HttpDate() {}

    /** Returns the response's {@code Date}, or else our own time. Measuring against the former cancels clock skew. */
    public static Instant serverTime(Function<String, List<String>> headers) {
        Instant now = Instant.now();
        for (String value : headers.apply("Date")) {
            Optional<Instant> date = parse(value, now);
            if (date.isPresent()) {
                return date.get();
            }
        }
        return now;
    }

    /** Reads an ISO 8601 or RFC 3339 time. */
    static Optional<Instant> parseIso(String value) {
        Matcher date = ISO.matcher(value.toLowerCase(Locale.ROOT));
        if (!date.matches()) {
            return Optional.empty();
        }
        try {
            String fraction = date.group("fraction");
            int nanos = fraction == null ? 0 : Integer.parseInt((fraction + "00000000").substring(0, 9));
            return Optional.of(
                    in(number(date, "year"), number(date, "month"), date).plusNanos(nanos));
        } catch (DateTimeException noSuchDate) {
            return Optional.empty();
        }
    }

    /** Reads a date in any of RFC 9110's three forms. */
    public static Optional<Instant> parse(@Nullable String value, Instant now) {
        String text = HeaderText.trimmedOrEmpty(value).toLowerCase(Locale.ROOT);
        Matcher date = DAY_FIRST.matcher(text);
        if (!date.matches() && !date.usePattern(MONTH_FIRST).matches()) {
            return Optional.empty();
        }
        try {
            int year = number(date, "year");
            return Optional.of(date.group("year").length() == 4 ? in(year, date) : inNearCentury(year, date, now));
        } catch (DateTimeException noSuchDate) {
            return Optional.empty();
        }
    }

    /** A two-digit year is the latest that is at most 50 years ahead. */
    private static Instant inNearCentury(int twoDigits, Matcher date, Instant now) {
        LocalDateTime limit = LocalDateTime.ofInstant(now, ZoneOffset.UTC).plusYears(50);
        int year = limit.getYear() - Math.floorMod(limit.getYear() - twoDigits, 100);
        Instant latest = in(year, date);
        return latest.isAfter(limit.toInstant(ZoneOffset.UTC)) ? in(year - 100, date) : latest;
    }

    private static Instant in(int year, Matcher date) {
        return in(year, MONTHS.indexOf(date.group("month")) + 1, date);
    }

    private static Instant in(int year, int month, Matcher date) {
        String offset = date.group("offset");
        return LocalDate.of(year, month, number(date, "day"))
                .atTime(LocalTime.of(number(date, "hour"), number(date, "minute")))
                .plusSeconds(number(date, "second"))
                .toInstant(offset == null ? ZoneOffset.UTC : ZoneOffset.of(offset));
    }

    private static int number(Matcher date, String field) {
        String digits = date.group(field);
        return digits == null ? 0 : Integer.parseInt(digits);
    }
}
