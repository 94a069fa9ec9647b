package io.github.retryreactive.http;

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
    private static final int LONGEST_VALUE = 256;
    private static final String DECIMAL = "[0-9]+(?:\\.[0-9]+)?";
    private static final Pattern NUMBER = Pattern.compile(DECIMAL);

    /** One number, or several where a proxy has folded repeated headers into a line. */
    private static final Pattern NUMBERS = Pattern.compile(DECIMAL + "(?:[ \\t]*,[ \\t]*" + DECIMAL + ")*");

    /** 292 years: as long as fits in nanoseconds, so that callers can convert it to any unit. */
    private static final BigDecimal MOST_NANOS = BigDecimal.valueOf(Long.MAX_VALUE);

    private RetryAfter() {}

    /**
     * Returns the wait that a header value asks for, or empty if it is missing, malformed or over 256 characters long.
     * Never throws.
     *
     * <p>The value is seconds, with a fraction or without, or a date in any of RFC 9110's three forms. A date in the past
     * gives zero.
     *
     * @param now what to measure a date against: best the response's {@code Date}, so that clock skew cancels out
     */
    public static Optional<Duration> parse(@Nullable String value, Instant now) {
        Optional<Duration> seconds = parseNumber(value, 9);
        if (seconds.isPresent()) {
            return seconds;
        }
        // Not Duration.between, which finds that centuries overflow nanoseconds by catching an exception.
        return HttpDate.parse(value, now)
                .map(date -> Duration.ofSeconds(date.getEpochSecond() - now.getEpochSecond(), -now.getNano()))
                .map(wait -> wait.isNegative() ? Duration.ZERO : wait);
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
        return parseNumber(value, 6);
    }

    private static Optional<Duration> parseNumber(@Nullable String value, int digitsToNanos) {
        String text = trimmedOrEmpty(value);
        if (!NUMBERS.matcher(text).matches()) {
            return Optional.empty();
        }
        BigDecimal longest = BigDecimal.ZERO;
        for (Matcher number = NUMBER.matcher(text); number.find(); ) {
            longest = longest.max(new BigDecimal(number.group()));
        }
        BigDecimal nanos = longest.movePointRight(digitsToNanos).setScale(0, RoundingMode.CEILING);
        return Optional.of(Duration.ofNanos(nanos.min(MOST_NANOS).longValue()));
    }

    static String trimmedOrEmpty(@Nullable String value) {
        return value == null || value.length() > LONGEST_VALUE ? "" : value.trim();
    }
}
