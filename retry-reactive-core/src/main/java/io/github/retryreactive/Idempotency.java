package io.github.retryreactive;

/** Which calls may be repeated after an attempt that may have had an effect. */
public enum Idempotency {
    /**
     * GET, HEAD, OPTIONS, TRACE, PUT and DELETE, and any request with an {@code Idempotency-Key}. An error that does
     * not name its request, such as a bare timeout, counts as safe.
     */
    BY_METHOD,
    /** Use this when every call only reads, as a search by POST or a SELECT does. Any failure is then safe to repeat. */
    ALWAYS,
    /** Use this for writes. A call is retried only when the failure proves that it had no effect. */
    NEVER
}
