package io.github.retryreactive;

/** Which calls may be repeated after an attempt that may have had an effect. */
public enum Idempotency {
    /**
     * Repeats GET, HEAD, OPTIONS, TRACE, QUERY, PUT and DELETE, any request with an {@code Idempotency-Key}, and one that
     * the server invites us to retry. An error that does not name its request, such as a bare timeout, counts as safe.
     * The default rule does not repeat a database, Redis or gRPC call whose outcome is unknown.
     */
    BY_METHOD,
    /** Use this when every call only reads, as a search by POST or a SELECT does. Any failure is then safe to repeat. */
    ALWAYS,
    /** Use this for writes. A call is retried only when the failure proves that it had no effect. */
    NEVER
}
