package io.github.retryreactive.http;

import static io.github.retryreactive.internal.http.HeaderText.DECIMAL;

import io.github.retryreactive.internal.http.HeaderText;
import io.github.retryreactive.internal.http.HttpDate;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.DoubleSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The {@code Retry-After} header. */
public final class RetryAfter {
    private static final Pattern NUMBER = Pattern.compile(DECIMAL);

    /** One number, or several where a proxy has folded repeated headers into a line. */
    private static final Pattern NUMBERS = Pattern.compile(DECIMAL + "(?:[ \\t]*,[ \\t]*" + DECIMAL + ")*");

    private static final BigDecimal UNIX_TIME_FROM = BigDecimal.TEN.pow(9);
    private static final BigDecimal UNIX_TIME_TO = BigDecimal.TEN.pow(10);

    private RetryAfter() {}

    /**
     * Returns the wait that a header value asks for, or empty if it is missing, malformed or over 256 characters long.
     * Never throws.
     *
     * <p>The value is seconds, with a fraction or without, or a date in any of RFC 9110's three forms. A number between
     * 10<sup>9</sup> and 10<sup>10</sup> is a Unix time, as some servers send it. A time in the past gives zero.
     *
     * @param now what to measure a date against: best the response's {@code Date}, so that clock skew cancels out
     */
    public static Optional<Duration> parse(@Nullable String value, Instant now) {
        BigDecimal seconds = largestNumber(value);
        if (seconds == null) {
            return HttpDate.parse(value, now).map(date -> HeaderText.until(date, now));
        }
        boolean isUnixTime = seconds.compareTo(UNIX_TIME_FROM) >= 0 && seconds.compareTo(UNIX_TIME_TO) < 0;
        return Optional.of(isUnixTime ? HeaderText.untilUnixTime(seconds, now) : HeaderText.seconds(seconds));
    }

    /**
     * Returns a header value for a server to send, drawn at random so that the clients it turns away do not all come
     * back at once. The header holds whole seconds: each one from {@code min} to {@code max} is equally likely, and if
     * there is none in between, {@code min} is rounded up.
     *
     * @throws IllegalArgumentException if {@code min} is negative or above {@code max}
     */
    public static String spread(Duration min, Duration max) {
        return spread(min, max, () -> ThreadLocalRandom.current().nextDouble());
    }

    /**
     * As {@link #spread(Duration, Duration)}, with your own random source.
     *
     * @param random values in [0, 1), such as {@code new Random(7)::nextDouble}
     */
    public static String spread(Duration min, Duration max, DoubleSupplier random) {
        if (Objects.requireNonNull(min, "min must not be null").isNegative()) {
            throw new IllegalArgumentException("min must be zero or more, but was " + min);
        }
        if (Objects.requireNonNull(max, "max must not be null").compareTo(min) < 0) {
            throw new IllegalArgumentException("max must be at least the min of " + min + ", but was " + max);
        }
        double draw = Objects.requireNonNull(random, "random must not be null").getAsDouble();
        if (!(draw >= 0 && draw < 1)) {
            throw new IllegalArgumentException("random must give values in [0, 1), but gave " + draw);
        }
        long first = wholeSeconds(min, RoundingMode.CEILING);
        long last = wholeSeconds(max, RoundingMode.FLOOR);
        return Long.toString(first + (long) (draw * (last - first + 1)));
    }

    /** At most 68 years, because many clients read the header into an int. */
    private static long wholeSeconds(Duration time, RoundingMode rounding) {
        BigDecimal seconds = BigDecimal.valueOf(time.getSeconds()).add(BigDecimal.valueOf(time.getNano(), 9));
        return seconds.setScale(0, rounding)
                .min(BigDecimal.valueOf(Integer.MAX_VALUE))
                .longValue();
    }

    static Optional<Duration> parseMillis(String value) {
        return Optional.ofNullable(largestNumber(value)).map(millis -> HeaderText.seconds(millis.movePointLeft(3)));
    }

    private static @Nullable BigDecimal largestNumber(@Nullable String value) {
        String text = HeaderText.trimmedOrEmpty(value);
        if (!NUMBERS.matcher(text).matches()) {
            return null;
        }
        BigDecimal largest = BigDecimal.ZERO;
        for (Matcher number = NUMBER.matcher(text); number.find(); ) {
            largest = largest.max(new BigDecimal(number.group()));
        }
        return largest;
    }
}
