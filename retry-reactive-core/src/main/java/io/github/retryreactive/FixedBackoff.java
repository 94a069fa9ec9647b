package io.github.retryreactive;

import java.time.Duration;

/** The same delay every time. */
final class FixedBackoff implements Backoff {
    private final Duration delay;

    FixedBackoff(Duration delay) {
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
