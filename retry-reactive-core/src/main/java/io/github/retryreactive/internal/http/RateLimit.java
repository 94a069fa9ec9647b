package io.github.retryreactive.internal.http;

import static io.github.retryreactive.internal.http.HeaderText.DECIMAL;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a response says is left of a rate limit, in any vendor's headers. A malformed header is ignored. {@code
 * HttpFailure.hint()} lists the headers.
 *
 * <p>A pacer reads more of them than a retry does. If a call costs more than 1, the pacer compares that with {@code
 * x-ratelimit-remaining-tokens} or {@code anthropic-ratelimit-tokens-remaining}, and works out when enough will be back. If
 * the response does not give the limit's size, the call waits for the reset. For a share, the pacer also reads the size of a
 * window from {@code X-RateLimit-Limit}, {@code RateLimit-Limit} or the 7th draft's {@code limit}.
 */
public final class RateLimit {
    private static final long UNKNOWN = -1;

    /** No quota lasts longer than a month, so a later reset is a mistake. */
    private static final Duration LATEST_RESET = Duration.ofDays(32);

    private static final int LONGEST_LIST = 4096;
    private static final Pattern NUMBER = Pattern.compile(DECIMAL);
    private static final BigDecimal MOST_REMAINING = BigDecimal.valueOf(Long.MAX_VALUE);

    private static final Dialect[] DIALECTS = {
        // Discord sends both resets. The relative one comes first, because it needs no clock.
        Dialect.window("x-ratelimit-%s", "x-ratelimit-reset-after", "x-ratelimit-reset"),
        Dialect.window("ratelimit-%s", "ratelimit-reset"),
        Dialect.bucket(Kind.REQUEST_BUCKET, "x-ratelimit-%s-requests"),
        Dialect.bucket(Kind.SPENT_TOKENS, "x-ratelimit-%s-tokens"),
        Dialect.bucket(Kind.REQUEST_BUCKET, "anthropic-ratelimit-requests-%s"),
        Dialect.bucket(Kind.SPENT_TOKENS, "anthropic-ratelimit-tokens-%s"),
        Dialect.bucket(Kind.SPENT_TOKENS, "anthropic-ratelimit-input-tokens-%s"),
        Dialect.bucket(Kind.SPENT_TOKENS, "anthropic-ratelimit-output-tokens-%s")
    };

    /** The limits on all of a request's tokens, which is what a call's cost stands for. */
    private static final Dialect[] COST_DIALECTS = {
        Dialect.bucket(Kind.TOKEN_BUCKET, "x-ratelimit-%s-tokens"),
        Dialect.bucket(Kind.TOKEN_BUCKET, "anthropic-ratelimit-tokens-%s")
    };

    private enum Kind {
        /** No more requests are allowed until the reset. */
        WINDOW,
        /** Requests are allowed again one by one at a steady rate, and the reset is when the bucket is full. */
        REQUEST_BUCKET,
        /** A language model's tokens, read as a limit on requests. It counts only once nothing remains. */
        SPENT_TOKENS,
        /** A language model's tokens, which refill steadily and are compared with a call's cost. */
        TOKEN_BUCKET
    }

    private final Kind kind;
    private final long remaining;
    private final long size;
    private final long nanosUntilFull;
    private final long nanosUntilReset;

    /** Takes the limit's size, which may be {@code UNKNOWN}. */
    private RateLimit(Kind kind, long size, long remaining, @Nullable Duration reset) {
        this.kind = kind;
        this.remaining = remaining;
        this.size = kind == Kind.SPENT_TOKENS ? 0 : Math.max(0, size);
        if (reset == null || reset.compareTo(LATEST_RESET) > 0) {
            nanosUntilFull = 0;
            nanosUntilReset = UNKNOWN;
        } else {
            boolean showsWait = this.size > remaining || kind == Kind.WINDOW || kind == Kind.TOKEN_BUCKET;
            nanosUntilFull = showsWait ? reset.toNanos() : 0;
            nanosUntilReset = Math.min(nanosUntilFull, (long) nanosPerUnit());
        }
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

    /** Returns the limit on a language model's tokens of which the fewest remain, or null if the response states none. */
    public static @Nullable RateLimit ofTokens(Function<String, List<String>> headers) {
        List<RateLimit> limits = new ArrayList<>();
        if (!isFromCache(headers)) {
            for (Dialect dialect : COST_DIALECTS) {
                dialect.read(headers, limits);
            }
        }
        return limits.stream()
                .min(Comparator.comparingLong(RateLimit::remaining))
                .orElse(null);
    }

    /** Returns true if nothing remains of some limit, whether or not the response says when it resets. */
    public static boolean isAnySpent(Function<String, List<String>> headers) {
        return all(headers).stream().anyMatch(limit -> limit.remaining == 0);
    }

    /** Returns how many more requests or tokens the server will accept before the reset. */
    public long remaining() {
        return remaining;
    }

    /** Returns true if nothing remains, and the response shows when the next request will be accepted. */
    public boolean namesWait() {
        return remaining == 0 && (kind == Kind.WINDOW || nanosUntilReset > 0);
    }

    /**
     * Returns the time from the response until the server allows more than {@link #remaining}: zero or more, and at most
     * 32 days. It is zero for a bucket whose headers do not show that time.
     */
    public long nanosUntilReset() {
        return nanosUntilReset;
    }

    /** Returns how much remains when the limit is full, or zero if the response does not say. */
    public long size() {
        return size;
    }

    /** Returns the time from the response until the limit is full, or zero if the response does not show it. */
    public long nanosUntilFull() {
        return nanosUntilFull;
    }

    /** Returns true for a bucket whose headers show how fast it refills. */
    public boolean refillsSteadily() {
        return nanosPerUnit() != Double.POSITIVE_INFINITY;
    }

    /** Returns how long a bucket takes to gain one. It is infinite for a limit that is not known to refill steadily. */
    public double nanosPerUnit() {
        if (kind != Kind.WINDOW && size > remaining && nanosUntilFull > 0) {
            return (double) nanosUntilFull / (size - remaining);
        }
        // A full bucket does not show its rate, but both vendors state tokens by the minute.
        return kind == Kind.TOKEN_BUCKET && size > 0 ? 60e9 / size : Double.POSITIVE_INFINITY;
    }

    private boolean isTighterThan(RateLimit other) {
        if (remaining == 0 || other.remaining == 0) {
            return remaining == other.remaining ? nanosUntilReset > other.nanosUntilReset : remaining == 0;
        }
        return (double) nanosUntilReset / remaining > (double) other.nanosUntilReset / other.remaining;
    }

    private static List<RateLimit> all(Function<String, List<String>> headers) {
        List<RateLimit> limits = new ArrayList<>();
        if (isFromCache(headers)) {
            return limits;
        }
        for (String line : headers.apply("ratelimit")) {
            if (line.length() <= LONGEST_LIST) {
                readDraft(line, limits);
            }
        }
        for (Dialect dialect : DIALECTS) {
            dialect.read(headers, limits);
        }
        return limits;
    }

    /** The figures of a response from a cache are old, and may be another client's. */
    private static boolean isFromCache(Function<String, List<String>> headers) {
        return headers.apply("Age").stream().anyMatch(age -> count(age) > 0);
    }

    /** Reads both forms of the IETF draft's header. */
    private static void readDraft(String line, List<RateLimit> limits) {
        String[] items = withoutQuotedText(line).split(",", -1);
        // Draft 7: limit=100, remaining=50, reset=30
        readPairs(items, "remaining=", "reset=", limits);
        // Later drafts: "minute";r=50;t=30, "day";r=900;t=7200
        for (String item : items) {
            readPairs(item.split(";", -1), "r=", "t=", limits);
        }
    }

    private static void readPairs(String[] pairs, String remainingKey, String resetKey, List<RateLimit> limits) {
        long size = UNKNOWN;
        long remaining = UNKNOWN;
        BigDecimal seconds = null;
        for (String padded : pairs) {
            String pair = padded.split(";", -1)[0].trim();
            if (pair.startsWith(remainingKey)) {
                remaining = count(pair.substring(remainingKey.length()));
            } else if (pair.startsWith("limit=")) {
                size = count(pair.substring("limit=".length()));
            } else if (pair.startsWith(resetKey)) {
                seconds = number(pair.substring(resetKey.length()));
            }
        }
        if (remaining != UNKNOWN) {
            limits.add(
                    new RateLimit(Kind.WINDOW, size, remaining, seconds == null ? null : HeaderText.seconds(seconds)));
        }
    }

    /** A limit's name may hold commas and semicolons of its own. A quote that is never closed spoils the line. */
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
        return quoted ? "" : rest.toString();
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
        private final Kind kind;
        private final String sizeName;
        private final String remainingName;
        private final String[] resetNames;

        private Dialect(Kind kind, String names, String... resetNames) {
            this.kind = kind;
            this.sizeName = names.replace("%s", "limit");
            this.remainingName = names.replace("%s", "remaining");
            this.resetNames = resetNames;
        }

        static Dialect window(String names, String... resetNames) {
            return new Dialect(Kind.WINDOW, names, resetNames);
        }

        static Dialect bucket(Kind kind, String names) {
            return new Dialect(kind, names, names.replace("%s", "reset"));
        }

        /** A gateway may add its own limit under the same names, so the values are paired by position. */
        void read(Function<String, List<String>> headers, List<RateLimit> limits) {
            List<String> values = headers.apply(remainingName);
            for (int i = 0; i < values.size(); i++) {
                long remaining = count(values.get(i));
                if (remaining == 0 || (remaining != UNKNOWN && kind != Kind.SPENT_TOKENS)) {
                    long size = count(valueAt(i, headers.apply(sizeName)));
                    limits.add(new RateLimit(kind, size, remaining, reset(headers, i)));
                }
            }
        }

        private @Nullable Duration reset(Function<String, List<String>> headers, int position) {
            for (String name : resetNames) {
                Duration reset =
                        ResetTime.parse(valueAt(position, headers.apply(name)), () -> HttpDate.serverTime(headers));
                if (reset != null) {
                    return reset;
                }
            }
            return null;
        }

        private static String valueAt(int position, List<String> values) {
            return position < values.size() ? values.get(position) : "";
        }
    }
}
