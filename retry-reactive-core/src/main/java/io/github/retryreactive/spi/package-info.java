/**
 * What adapters call. Applications do not need this package.
 *
 * <p>A {@link io.github.retryreactive.spi.RetryCall} makes the decisions for one subscription, and knows nothing of
 * threads. A {@link io.github.retryreactive.spi.RetryLoop} drives one from a reactive library's signals, and settles
 * the races between them, so that an adapter only translates types.
 */
@NullMarked
package io.github.retryreactive.spi;

import org.jspecify.annotations.NullMarked;
