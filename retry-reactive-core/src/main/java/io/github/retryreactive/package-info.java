/**
 * Decides whether and when a failed call is tried again.
 *
 * <p>When every client retries at once, a short fault becomes a long outage. A {@link
 * io.github.retryreactive.RetryPolicy} prevents that: it retries only what is transient and safe to repeat, spreads
 * retries with a {@link io.github.retryreactive.Backoff}, obeys the server's hints, and limits the extra load with a
 * {@link io.github.retryreactive.RetryBudget} or a {@link io.github.retryreactive.Gate}.
 *
 * <p>Nothing here waits or owns a thread. The Reactor and RxJava adapters do the waiting, on their schedulers.
 */
@NullMarked
package io.github.retryreactive;

import org.jspecify.annotations.NullMarked;
