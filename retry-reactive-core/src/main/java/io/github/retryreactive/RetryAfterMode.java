package io.github.retryreactive;

/** How a server's hint combines with the backoff. Neither mode waits less than the hint. */
public enum RetryAfterMode {
    /**
     * The hint, plus the backoff's draw, plus up to 20% of the hint at random, so that callers who were told the same
     * time do not return together. The extra is narrowed to the time left, so a hint that fits never fails by chance.
     */
    ADD,
    /** The larger of the hint and the backoff's draw. */
    AT_LEAST
}
