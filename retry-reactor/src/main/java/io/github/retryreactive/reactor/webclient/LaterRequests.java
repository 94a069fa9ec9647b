package io.github.retryreactive.reactor.webclient;

import java.net.URI;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.reactive.ClientHttpRequest;

/**
 * Sees when a later filter sends an attempt's request and goes on to another, as it does to follow a 303 itself. That
 * other request's failure does not show that the first had no effect.
 */
final class LaterRequests {
    /** What our filter handed on. */
    private volatile @Nullable HttpRequest own;

    /** What the connector got first, unless that was a read which a later filter sent ahead of a write. */
    private volatile @Nullable ClientHttpRequest first;

    private volatile boolean wentOn;

    void noteOwn(HttpRequest request) {
        own = request;
    }

    void noteSent(ClientHttpRequest request) {
        ClientHttpRequest before = first;
        if (before == null || (isRead(before) && !isRead(request))) {
            first = request;
            wentOn = false;
        } else if (before != request
                && !isSame(before.getMethod(), before.getURI(), request.getMethod(), request.getURI())) {
            wentOn = true;
        }
    }

    /** Answers for a failure that names no request. It misses a request that a later filter made from scratch. */
    boolean wentOn() {
        return wentOn;
    }

    /** Returns true if the request that failed is another. A later filter or the connector may have rewritten the attempt's own. */
    boolean wentOnTo(HttpMethod method, URI uri) {
        HttpRequest handedOn = own;
        ClientHttpRequest sent = first;
        return handedOn != null
                && sent != null
                && !isSame(method, uri, handedOn.getMethod(), handedOn.getURI())
                && !isSame(method, uri, sent.getMethod(), sent.getURI());
    }

    private static boolean isRead(ClientHttpRequest request) {
        return HttpMethod.GET.equals(request.getMethod()) || HttpMethod.HEAD.equals(request.getMethod());
    }

    /** The same request to another host is only a failover. Jetty gives no URI for the path {@code //}. */
    private static boolean isSame(
            HttpMethod method, @Nullable URI uri, HttpMethod otherMethod, @Nullable URI otherUri) {
        return method.equals(otherMethod)
                && (uri == null || otherUri == null || resourceOf(uri).equals(resourceOf(otherUri)));
    }

    /** Some connectors fill in an empty path or drop an empty query. */
    private static String resourceOf(URI uri) {
        String path = Objects.toString(uri.getRawPath(), "");
        return (path.isEmpty() ? "/" : path) + '?' + Objects.toString(uri.getRawQuery(), "");
    }
}
