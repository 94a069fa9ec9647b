package io.github.retryreactive.boot.internal;

import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a policy's properties start from. The base and the cap serve properties that change only part of a backoff. */
record Baseline(RetryPolicy.Builder policy, Duration base, Duration cap) {
    private static final int RETRIES_TO_REACH_ANY_CAP = 64;

    static Baseline of(@Nullable Preset preset) {
        RetryPolicy.Builder policy = preset == null ? RetryPolicy.builder() : builderOf(preset);
        // A backoff has no getters. Every preset has full jitter, whose middle draw is half the ceiling.
        List<Duration> ceilings = policy.build()
                .backoff()
                .delays(() -> 0.5)
                .limit(RETRIES_TO_REACH_ANY_CAP)
                .map(half -> half.multipliedBy(2))
                .toList();
        return new Baseline(policy, ceilings.get(0), ceilings.get(ceilings.size() - 1));
    }

    private static RetryPolicy.Builder builderOf(Preset preset) {
        return switch (preset) {
            case INTERACTIVE -> RetryPolicy.interactive();
            case BACKGROUND -> RetryPolicy.background();
            case RECONNECTING -> RetryPolicy.reconnecting();
            case TRANSACTION -> RetryPolicy.transaction();
            case BULK -> RetryPolicy.bulk();
        };
    }
}
