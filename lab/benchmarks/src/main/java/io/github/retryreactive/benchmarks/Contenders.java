package io.github.retryreactive.benchmarks;

import io.github.resilience4j.core.IntervalFunction;
import io.github.resilience4j.retry.RetryConfig;
import io.github.retryreactive.RetryPolicy;
import java.io.IOException;
import java.time.Duration;
import reactor.util.retry.Retry;
import reactor.util.retry.RetryBackoffSpec;

/** The {@code interactive()} preset, and each peer set as near to it as it allows. All are made once, as users would. */
final class Contenders {
    static final Duration BASE = Duration.ofMillis(200);
    static final Duration CAP = Duration.ofSeconds(1);

    @SuppressWarnings("StaticAssignmentOfThrowable") // Shared, so that its cost is nobody's.
    static final IOException FAILURE = new IOException("connection reset");

    static final RetryPolicy POLICY = RetryPolicy.interactive().build();
    static final RetryBackoffSpec BACKOFF = Retry.backoff(2, BASE).maxBackoff(CAP);
    static final io.github.resilience4j.retry.Retry RESILIENCE4J = resilience4j(BASE, CAP);

    private Contenders() {}

    static io.github.resilience4j.retry.Retry resilience4j(Duration base, Duration cap) {
        return io.github.resilience4j.retry.Retry.of(
                "peer",
                RetryConfig.custom()
                        .maxAttempts(3)
                        .intervalFunction(IntervalFunction.ofExponentialRandomBackoff(base, 2, cap))
                        .build());
    }
}
