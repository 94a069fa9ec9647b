package io.github.retryreactive.internal.http;

import static io.github.retryreactive.internal.http.HeaderText.DECIMAL;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads when a rate limit resets. Vendors use one header name for several units, so the value's shape decides. */
final class ResetTime {
    private static final BigDecimal UNIX_SECONDS_FROM = BigDecimal.TEN.pow(9);
    private static final BigDecimal UNIX_MILLIS_FROM = BigDecimal.TEN.pow(12);
    private static final Pattern NUMBER = Pattern.compile(DECIMAL);

    /** One part of a duration as Go prints it, such as the "6m" of "6m0s". */
    private static final Pattern PART = Pattern.compile("(" + DECIMAL + ")(ms|us|\u00b5s|ns|d|h|m|s)");

    private ResetTime() {}

    /** Returns the time left, or null if the value is malformed. */
    static @Nullable Duration parse(String value, Supplier<Instant> serverTime) {
        String text = HeaderText.trimmedOrEmpty(value);
        if (NUMBER.matcher(text).matches()) {
            BigDecimal number = new BigDecimal(text);
            if (number.compareTo(UNIX_SECONDS_FROM) <= 0) {
                return HeaderText.seconds(number);
            }
            boolean millis = number.compareTo(UNIX_MILLIS_FROM) > 0;
            return HeaderText.untilUnixTime(millis ? number.movePointLeft(3) : number, serverTime.get());
        }
        Duration duration = withUnits(text);
        if (duration != null) {
            return duration;
        }
        Instant now = serverTime.get();
        Instant time = HttpDate.parseIso(text)
                .orElseGet(() -> HttpDate.parse(text, now).orElse(null));
        return time == null ? null : HeaderText.until(time, now);
    }

    private static @Nullable Duration withUnits(String text) {
        BigDecimal seconds = BigDecimal.ZERO;
        Matcher part = PART.matcher(text);
        int end = 0;
        while (part.region(end, text.length()).lookingAt()) {
            seconds = seconds.add(new BigDecimal(part.group(1)).multiply(secondsIn(part.group(2))));
            end = part.end();
        }
        return end > 0 && end == text.length() ? HeaderText.seconds(seconds) : null;
    }

    private static BigDecimal secondsIn(String unit) {
        return switch (unit) {
            case "d" -> BigDecimal.valueOf(86_400);
            case "h" -> BigDecimal.valueOf(3_600);
            case "m" -> BigDecimal.valueOf(60);
            case "s" -> BigDecimal.ONE;
            case "ms" -> BigDecimal.valueOf(1, 3);
            case "ns" -> BigDecimal.valueOf(1, 9);
            default -> BigDecimal.valueOf(1, 6);
        };
    }
}
