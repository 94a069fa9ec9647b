/**
 * Reports a retry policy to Micrometer: {@link io.github.retryreactive.micrometer.RetryMetrics} as meters, and {@link
 * io.github.retryreactive.micrometer.RetryTracing} as events in the caller's trace.
 */
@NullMarked
package io.github.retryreactive.micrometer;

import org.jspecify.annotations.NullMarked;
