package io.github.retryreactive.simulator.input;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads numbers and durations as people write them. Bad ones raise {@link IllegalArgumentException}. */
public final class Values {
    private static final Pattern DURATION = Pattern.compile("(\\d*\\.?\\d+) ?(ms|s|m|min|h)");
    private static final Pattern THOUSANDS = Pattern.compile("_|,(?=\\d{3}(\\D|$))");
    private static final Duration LONGEST = Duration.ofDays(1);

    private Values() {}

    public static CommandLine registerWith(CommandLine command) {
        return command.registerConverter(Duration.class, converter(Values::duration))
                .registerConverter(Integer.class, converter(Values::count))
                .registerConverter(int.class, converter(Values::count));
    }

    /** Reads {@code 200ms}, {@code 1.5s}, {@code 2min}, {@code PT0.2S} or {@code 0}. */
    public static Duration duration(String text) {
        Matcher parts = DURATION.matcher(text.strip().toLowerCase(Locale.ROOT));
        Duration duration;
        if (parts.matches()) {
            double unit = switch (parts.group(2)) {
                case "ms" -> 1e6;
                case "s" -> 1e9;
                case "h" -> 3600e9;
                default -> 60e9;
            };
            duration = Duration.ofNanos(Math.round(Double.parseDouble(parts.group(1)) * unit));
        } else {
            try {
                duration = text.equals("0") ? Duration.ZERO : Duration.parse(text);
            } catch (DateTimeParseException e) {
                throw new IllegalArgumentException("'" + text + "' is not a duration such as 200ms, 1.5s or 2min", e);
            }
        }
        if (duration.isNegative() || duration.compareTo(LONGEST) > 0) {
            throw new IllegalArgumentException("'" + text + "' is not between 0 and 24h");
        }
        return duration;
    }

    /** Reads {@code 1000000}, {@code 1,000,000}, {@code 1_000_000} or {@code 1e6}. */
    public static int count(String text) {
        try {
            return new BigDecimal(THOUSANDS.matcher(text.strip()).replaceAll("")).intValueExact();
        } catch (NumberFormatException | ArithmeticException e) {
            throw new IllegalArgumentException("'" + text + "' is not a whole number of at most 2,147,483,647", e);
        }
    }

    /** Reads {@code 0.1} or {@code 10%}. */
    static double number(String text) {
        try {
            return text.endsWith("%")
                    ? new BigDecimal(text.substring(0, text.length() - 1))
                            .movePointLeft(2)
                            .doubleValue()
                    : new BigDecimal(text).doubleValue();
        } catch (NumberFormatException | ArithmeticException e) {
            throw new IllegalArgumentException("'" + text + "' is not a number such as 0.1 or 10%", e);
        }
    }

    /** Writes a duration as {@link #duration} reads it. */
    public static String text(Duration duration) {
        boolean seconds = duration.toSeconds() > 0;
        BigDecimal amount = BigDecimal.valueOf(duration.toNanos(), seconds ? 9 : 6);
        return amount.stripTrailingZeros().toPlainString() + (seconds ? "s" : "ms");
    }

    public static int within(String option, int value, int least, int most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(
                    String.format(Locale.ROOT, "%s must be from %,d to %,d, but was %,d", option, least, most, value));
        }
        return value;
    }

    public static Duration atLeast(String option, Duration value, Duration least) {
        if (value.compareTo(least) < 0) {
            throw new IllegalArgumentException(
                    option + " must be at least " + text(least) + ", but was " + text(value));
        }
        return value;
    }

    /** Picocli prints only this exception's message without a class name. */
    private static <T> ITypeConverter<T> converter(ITypeConverter<T> reader) {
        return text -> {
            try {
                return reader.convert(text);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        };
    }
}
