package io.github.retryreactive.internal.backoff;

import io.github.retryreactive.Backoff;
import java.time.Duration;

/** The same delay every time. */
public final class FixedBackoff implements Backoff {
    private final Duration delay;

    public FixedBackoff(Duration delay) {
        this.delay = delay;
    }

    @Override
    public Duration delay(Step step) {
        return delay;
    }

    @Override
    public String toString() {
        return "fixed(" + delay + ")";
    }
}
