package io.github.retryreactive.internal.http;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What the header parsers share. A header is outside input, so nothing here throws or overflows. */
public final class HeaderText {
    /** A regular expression for a number with no sign and no exponent. */
    public static final String DECIMAL = "[0-9]+(?:\\.[0-9]+)?";

    private static final int LONGEST_VALUE = 256;

    /** 292 years: as long as fits in nanoseconds, so that callers can convert it to any unit. */
    private static final BigDecimal MOST_NANOS = BigDecimal.valueOf(Long.MAX_VALUE);

    private HeaderText() {}

    /** Returns the value without its padding, or "" if it is missing or too long to be worth parsing. */
    public static String trimmedOrEmpty(@Nullable String value) {
        return value == null || value.length() > LONGEST_VALUE ? "" : value.trim();
    }

    /** Converts seconds to a duration, rounding up to a nanosecond. */
    public static Duration seconds(BigDecimal seconds) {
        BigDecimal nanos = seconds.movePointRight(9).setScale(0, RoundingMode.CEILING);
        return Duration.ofNanos(nanos.min(MOST_NANOS).longValue());
    }

    /** Returns the wait until a Unix time, or zero if that time has passed. */
    public static Duration untilUnixTime(BigDecimal seconds, Instant now) {
        return until(Instant.EPOCH.plus(seconds(seconds)), now);
    }

    /** Returns the wait until a time, or zero if that time has passed. */
    public static Duration until(Instant time, Instant now) {
        // Not Duration.between, which finds that centuries overflow nanoseconds by catching an exception.
        Duration wait =
                Duration.ofSeconds(time.getEpochSecond() - now.getEpochSecond(), time.getNano() - now.getNano());
        return wait.isNegative() ? Duration.ZERO : wait;
    }
}
