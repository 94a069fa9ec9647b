package io.github.retryreactive.internal.limit;

import io.github.retryreactive.internal.Nanos;

/** What the rules need to know about an attempt in a pacer's line. The line's lock guards what changes. */
abstract class Waiter {
    final boolean isRetry;
    final int attemptsLeft;

    /** When it joined the line, and later when it started. */
    long since;

    long deadline = Nanos.UNLIMITED;

    Waiter(boolean isRetry, int attemptsLeft) {
        this.isRetry = isRetry;
        this.attemptsLeft = attemptsLeft;
    }

    /** Returns how long it was willing to wait when it joined. */
    final long patience() {
        return deadline - since;
    }

    final boolean mayGiveUp() {
        return attemptsLeft != Line.UNLIMITED_ATTEMPTS;
    }

    /** Returns the longest gap between probes that suits it. A call that cannot wait long needs news of a recovery soon. */
    final long longestGap() {
        return Math.max(3_000_000_000L, patience() / 10);
    }
}
