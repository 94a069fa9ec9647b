/**
 * Retries for every call of a Spring {@code WebClient}. Start at {@link
 * io.github.retryreactive.reactor.webclient.WebClientRetry}.
 *
 * <p>An operator on a call sees only errors. A filter sees the request too, so it knows the method behind a timeout and
 * whether the body can be sent again. This package needs spring-webflux 6.2 or later, and works with any connector.
 */
@NullMarked
package io.github.retryreactive.reactor.webclient;

import org.jspecify.annotations.NullMarked;
