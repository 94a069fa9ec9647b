package io.github.retryreactive.http;

import io.github.retryreactive.RetryHint;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads the headers by which a server steers retries. */
final class ResponseHeaders {
    /** A refusal counts as the longest wait of all. */
    private static final Comparator<RetryHint> BY_WAIT =
            Comparator.comparing(hint -> hint.delay().orElse(null), Comparator.nullsLast(Duration::compareTo));

    private final Function<String, List<String>> values;

    ResponseHeaders(Function<String, List<String>> values) {
        this.values = values;
    }

    boolean saysShouldRetry(String answer) {
        return all("x-should-retry").anyMatch(value -> value.trim().equalsIgnoreCase(answer));
    }

    Optional<RetryHint> hint() {
        if (saysShouldRetry("false")) {
            return Optional.of(RetryHint.doNotRetry());
        }
        Stream<RetryHint> pushbacks = all("grpc-retry-pushback-ms").map(GrpcPushback::parse);
        return Stream.concat(pushbacks, present(retryAfter().map(RetryHint::after)))
                .max(BY_WAIT);
    }

    private Optional<Duration> retryAfter() {
        Optional<Duration> precise = Stream.concat(all("retry-after-ms"), all("x-ms-retry-after-ms"))
                .flatMap(value -> present(RetryAfter.parseMillis(value)))
                .max(Duration::compareTo);
        if (precise.isPresent()) {
            return precise;
        }
        return all("Retry-After")
                .flatMap(value -> present(RetryAfter.parse(value, serverTime())))
                .max(Duration::compareTo);
    }

    /** A date is measured against the server's own clock where possible, so that skew cancels out. */
    private Instant serverTime() {
        Instant now = Instant.now();
        return all("Date")
                .flatMap(value -> present(HttpDate.parse(value, now)))
                .findFirst()
                .orElse(now);
    }

    private Stream<String> all(String name) {
        return values.apply(name).stream();
    }

    /** {@code Optional.stream}, which Android 8 lacks. */
    private static <T> Stream<T> present(Optional<T> value) {
        return value.map(Stream::of).orElseGet(Stream::empty);
    }
}
