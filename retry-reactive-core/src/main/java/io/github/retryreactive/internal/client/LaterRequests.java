package io.github.retryreactive.internal.client;

import io.github.retryreactive.internal.http.Destination;
import java.net.URI;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Sees when a later filter or an interceptor sends an attempt's request and goes on to another, as it does to follow a 303
 * itself. That other request's failure does not show that the first had no effect. Thread-safe.
 */
public final class LaterRequests {
    private @Nullable Sent own;

    /** What went out first, unless that was a read which was sent ahead of a write. */
    private @Nullable Sent first;

    private @Nullable Sent firstWithBody;
    private boolean wentOn;

    /** Whether the caller's body went to two addresses, of which either may have taken it. */
    private boolean wasCopied;

    /** Takes the request that the attempt handed on. */
    public synchronized void noteOwn(String method, URI uri) {
        own = new Sent(method, uri);
    }

    /**
     * Takes a request that goes out, perhaps more than once.
     *
     * @param hasCallersBody tells a copy of the caller's write from a request for a token
     */
    public synchronized void noteSent(String method, @Nullable URI uri, boolean hasCallersBody) {
        Sent sent = new Sent(method, uri);
        if (first == null || (isRead(first.method) && !isRead(method))) {
            first = sent;
            wentOn = false;
        } else {
            wentOn |= !sent.asksSameAs(first);
        }
        if (!hasCallersBody || isRead(method)) {
            return;
        }
        if (firstWithBody == null) {
            firstWithBody = sent;
        } else {
            wasCopied |= !sent.asksSameAs(firstWithBody) || !sent.goesWhere(firstWithBody);
        }
    }

    /** Answers for a failure that names no request. It misses a request that was never noted. */
    public synchronized boolean wentOn() {
        return wentOn || wasCopied;
    }

    /** Returns true if more was sent than the request that failed. The attempt's own may have been rewritten on its way. */
    public synchronized boolean wentOnTo(String method, URI uri) {
        Sent failed = new Sent(method, uri);
        return wasCopied || (own != null && first != null && !failed.asksSameAs(own) && !failed.asksSameAs(first));
    }

    /** Answers for a client that shows only the request that failed. Any other change may be a mere rewrite. */
    public static boolean wentOnToRead(String ownMethod, String failedMethod) {
        return !isRead(ownMethod) && isRead(failedMethod);
    }

    private static boolean isRead(String method) {
        return method.equals("GET") || method.equals("HEAD");
    }

    private static final class Sent {
        final String method;

        /** Jetty gives none for the path {@code //}. */
        private final @Nullable URI uri;

        Sent(String method, @Nullable URI uri) {
            this.method = method;
            this.uri = uri;
        }

        /** Leaves out the host, which a load balancer changes. */
        boolean asksSameAs(Sent other) {
            return method.equals(other.method)
                    && (uri == null || other.uri == null || resourceOf(uri).equals(resourceOf(other.uri)));
        }

        boolean goesWhere(Sent other) {
            return uri == null
                    || other.uri == null
                    || Destination.of(uri)
                            .text()
                            .equals(Destination.of(other.uri).text());
        }

        /** Some connectors fill in an empty path or drop an empty query. */
        private static String resourceOf(URI uri) {
            String path = Objects.toString(uri.getRawPath(), "");
            return (path.isEmpty() ? "/" : path) + '?' + Objects.toString(uri.getRawQuery(), "");
        }
    }
}
