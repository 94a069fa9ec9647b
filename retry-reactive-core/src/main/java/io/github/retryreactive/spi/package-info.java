/**
 * What adapters call. Applications do not need this package.
 *
 * <p>A {@link io.github.retryreactive.spi.RetryCall} makes the decisions for one subscription, and knows nothing of
 * threads: whoever drives it does the subscribing and the waiting. Its interfaces, but for {@link
 * io.github.retryreactive.spi.FailureReader}, are for calling and not for implementing.
 */
@NullMarked
package io.github.retryreactive.spi;

import org.jspecify.annotations.NullMarked;
