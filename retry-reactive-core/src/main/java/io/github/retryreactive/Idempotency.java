package io.github.retryreactive;

/** Which calls may be repeated after an attempt that may have had an effect. */
public enum Idempotency {
    /**
     * GET, HEAD, OPTIONS, TRACE, PUT and DELETE, and any request with an {@code Idempotency-Key}. An error that does
     * not name its request, such as a bare timeout, counts as safe.
     */
    BY_METHOD,
    /** All of them: for POSTs that only read. */
    ALWAYS,
    /** None: for writes. Only an attempt that provably had no effect is repeated, so a bare timeout is not. */
    NEVER
}
