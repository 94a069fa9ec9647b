package io.github.retryreactive.reactor.webclient;

import org.jspecify.annotations.Nullable;
import org.springframework.http.client.reactive.ClientHttpRequest;
import reactor.core.Disposable;

/**
 * Closes the connection of an abandoned attempt on Reactor Netty, whose native request is a {@link Disposable}.
 *
 * <p>Cancelling is not enough there. A response that arrives during the cancellation can reach nobody, and then keeps
 * its buffers and its place in the pool for good. One that has just arrived is read by Spring without any limit.
 */
final class AttemptConnection {
    private volatile @Nullable Disposable exchange;

    void note(ClientHttpRequest request) {
        Object nativeRequest = request.getNativeRequest();
        exchange = nativeRequest instanceof Disposable disposable ? disposable : null;
    }

    /** Leaves alone a connection that has gone back to its pool. */
    void close() {
        Disposable open = exchange;
        if (open != null) {
            open.dispose();
        }
    }
}
