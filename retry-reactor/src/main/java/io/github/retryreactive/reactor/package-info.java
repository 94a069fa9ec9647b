/** Retries for Mono and Flux. Start at {@link io.github.retryreactive.reactor.ReactorRetry}. */
@NullMarked
package io.github.retryreactive.reactor;

import org.jspecify.annotations.NullMarked;
