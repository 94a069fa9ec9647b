package io.github.retryreactive.boot.internal;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a policy's properties start from. A backoff does not tell its base and cap, so they are repeated here, for
 * properties that change only one of them; a test holds them to the core's.
 */
record Baseline(RetryPolicy.Builder policy, Duration base, Duration cap) {

    static Baseline of(@Nullable Preset preset) {
        if (preset == null) {
            return new Baseline(RetryPolicy.builder(), ofMillis(200), ofSeconds(5));
        }
        return switch (preset) {
            case INTERACTIVE -> new Baseline(RetryPolicy.interactive(), ofMillis(200), ofSeconds(1));
            case BACKGROUND -> new Baseline(RetryPolicy.background(), ofSeconds(1), ofSeconds(30));
            case RECONNECTING -> new Baseline(RetryPolicy.reconnecting(), ofSeconds(1), ofSeconds(30));
        };
    }
}
