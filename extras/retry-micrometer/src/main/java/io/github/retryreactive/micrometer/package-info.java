/** Micrometer meters for a retry policy. Start at {@link io.github.retryreactive.micrometer.RetryMetrics}. */
@NullMarked
package io.github.retryreactive.micrometer;

import org.jspecify.annotations.NullMarked;
