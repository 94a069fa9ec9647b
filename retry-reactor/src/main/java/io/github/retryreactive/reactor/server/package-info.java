/**
 * The server's half of retrying at one layer across services. Start at {@link
 * io.github.retryreactive.reactor.server.RetryWebFilter}. This package needs Spring WebFlux 6.2 or later.
 */
@NullMarked
package io.github.retryreactive.reactor.server;

import org.jspecify.annotations.NullMarked;
