package io.github.retryreactive.internal.http;

import static io.github.retryreactive.internal.http.HeaderText.DECIMAL;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a response says is left of a rate limit, in any vendor's headers. A malformed header is ignored. */
public final class RateLimit {
    private static final long UNKNOWN = -1;

    /** No quota lasts longer than a month, so a later reset is a mistake. */
    private static final Duration LATEST_RESET = Duration.ofDays(32);

    private static final int LONGEST_LIST = 4096;
    private static final Pattern NUMBER = Pattern.compile(DECIMAL);
    private static final BigDecimal MOST_REMAINING = BigDecimal.valueOf(Long.MAX_VALUE);

    private static final Dialect[] DIALECTS = {
        // Discord sends both resets. The relative one comes first, because it needs no clock.
        new Dialect(true, "x-ratelimit-remaining", "x-ratelimit-reset-after", "x-ratelimit-reset"),
        new Dialect(true, "ratelimit-remaining", "ratelimit-reset"),
        new Dialect(true, "x-ratelimit-remaining-requests", "x-ratelimit-reset-requests"),
        new Dialect(false, "x-ratelimit-remaining-tokens", "x-ratelimit-reset-tokens"),
        Dialect.anthropic(true, "requests"),
        Dialect.anthropic(false, "tokens"),
        Dialect.anthropic(false, "input-tokens"),
        Dialect.anthropic(false, "output-tokens")
    };

    private final long remaining;
    private final long nanosUntilReset;

    private RateLimit(long remaining, @Nullable Duration reset) {
        this.remaining = remaining;
        this.nanosUntilReset = reset == null || reset.compareTo(LATEST_RESET) > 0 ? UNKNOWN : reset.toNanos();
    }

    /**
     * Returns the limit that allows the fewest requests a second, or null if the response states none with its reset.
     * Of several spent limits it returns the one that resets last. A limit on tokens counts only once it is spent.
     *
     * @param headers gives all values of a header, whatever the letter case of its name
     */
    public static @Nullable RateLimit tightest(Function<String, List<String>> headers) {
        RateLimit tightest = null;
        for (RateLimit limit : all(headers)) {
            if (limit.nanosUntilReset != UNKNOWN && (tightest == null || limit.isTighterThan(tightest))) {
                tightest = limit;
            }
        }
        return tightest;
    }

    /** Returns true if nothing remains of some limit, whether or not the response says when it resets. */
    public static boolean isAnySpent(Function<String, List<String>> headers) {
        return all(headers).stream().anyMatch(limit -> limit.remaining == 0);
    }

    /** Returns how many more requests the server will accept before the reset. */
    public long remaining() {
        return remaining;
    }

    /** Returns the time from the response to the reset: zero or more, and at most 32 days. */
    public long nanosUntilReset() {
        return nanosUntilReset;
    }

    private boolean isTighterThan(RateLimit other) {
        if (remaining == 0 || other.remaining == 0) {
            return remaining == other.remaining ? nanosUntilReset > other.nanosUntilReset : remaining == 0;
        }
        return (double) nanosUntilReset / remaining > (double) other.nanosUntilReset / other.remaining;
    }

    private static List<RateLimit> all(Function<String, List<String>> headers) {
        List<RateLimit> limits = new ArrayList<>();
        for (String line : headers.apply("ratelimit")) {
            if (line.length() <= LONGEST_LIST) {
                readList(line, limits);
            }
        }
        for (Dialect dialect : DIALECTS) {
            dialect.read(headers, limits);
        }
        return limits;
    }

    /** Reads the IETF draft's list, such as {@code "minute";r=50;t=30, "day";r=900;t=7200}. */
    private static void readList(String line, List<RateLimit> limits) {
        for (String item : withoutQuotedText(line).split(",", -1)) {
            long remaining = UNKNOWN;
            Duration reset = null;
            for (String padded : item.split(";", -1)) {
                String parameter = padded.trim();
                if (parameter.startsWith("r=")) {
                    remaining = count(parameter.substring(2));
                } else if (parameter.startsWith("t=")) {
                    BigDecimal seconds = number(parameter.substring(2));
                    reset = seconds == null ? null : HeaderText.seconds(seconds);
                }
            }
            if (remaining != UNKNOWN) {
                limits.add(new RateLimit(remaining, reset));
            }
        }
    }

    /** A limit's name may hold commas and semicolons of its own. */
    private static String withoutQuotedText(String line) {
        StringBuilder rest = new StringBuilder();
        boolean quoted = false;
        boolean escaped = false;
        for (int i = 0; i < line.length(); i++) {
            char c = line.charAt(i);
            if (c == '"' && !escaped) {
                quoted = !quoted;
            } else if (!quoted) {
                rest.append(c);
            }
            escaped = quoted && !escaped && c == '\\';
        }
        return rest.toString();
    }

    private static long count(String value) {
        BigDecimal count = number(value);
        return count == null ? UNKNOWN : count.min(MOST_REMAINING).longValue();
    }

    private static @Nullable BigDecimal number(String value) {
        Matcher number = NUMBER.matcher(HeaderText.trimmedOrEmpty(value));
        return number.matches() ? new BigDecimal(number.group()) : null;
    }

    /** The names of one vendor's headers. */
    private static final class Dialect {
        private final boolean countsRequests;
        private final String remainingName;
        private final String[] resetNames;

        Dialect(boolean countsRequests, String remainingName, String... resetNames) {
            this.countsRequests = countsRequests;
            this.remainingName = remainingName;
            this.resetNames = resetNames;
        }

        static Dialect anthropic(boolean countsRequests, String unit) {
            String prefix = "anthropic-ratelimit-" + unit;
            return new Dialect(countsRequests, prefix + "-remaining", prefix + "-reset");
        }

        /** A gateway may add its own limit under the same names, so the values are paired by position. */
        void read(Function<String, List<String>> headers, List<RateLimit> limits) {
            List<String> values = headers.apply(remainingName);
            for (int i = 0; i < values.size(); i++) {
                long remaining = count(values.get(i));
                if (remaining == 0 || (remaining != UNKNOWN && countsRequests)) {
                    limits.add(new RateLimit(remaining, reset(headers, i)));
                }
            }
        }

        private @Nullable Duration reset(Function<String, List<String>> headers, int position) {
            for (String name : resetNames) {
                List<String> values = headers.apply(name);
                Duration reset = position < values.size()
                        ? ResetTime.parse(values.get(position), () -> HttpDate.serverTime(headers))
                        : null;
                if (reset != null) {
                    return reset;
                }
            }
            return null;
        }
    }
}
