package io.github.retryreactive.internal;

import io.github.retryreactive.RetryHint;
import org.jspecify.annotations.Nullable;

/** Compares what servers say about retrying. */
public final class Hints {
    private Hints() {}

    /** Returns the refusal or the longer wait. Of two that are equal, it returns the first. */
    public static @Nullable RetryHint stricter(@Nullable RetryHint first, @Nullable RetryHint second) {
        if (first == null || second == null) {
            return first == null ? second : first;
        }
        boolean secondIsStricter = first.delay().isPresent()
                && second.delay()
                        .map(wait -> wait.compareTo(first.delay().get()) > 0)
                        .orElse(true);
        return secondIsStricter ? second : first;
    }
}
