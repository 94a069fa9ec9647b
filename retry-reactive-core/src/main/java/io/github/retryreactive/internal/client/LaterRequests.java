package io.github.retryreactive.internal.client;

import io.github.retryreactive.internal.http.Destination;
import java.net.URI;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sees when a later filter or an interceptor sends the caller's request and goes on to another, as it does to follow a 303
 * itself. That other request's failure does not show that the first had no effect. Thread-safe.
 *
 * <p>They may also rewrite the caller's request, and send others ahead of it, such as one for a token. So it is known by its
 * body, or by its method and path. Until one is known, the first write stands for it.
 */
public final class LaterRequests {
    private @Nullable Sent handedOn;

    /** The caller's request as it went out. */
    private @Nullable Sent callers;

    private boolean isKnown;
    private @Nullable Sent last;

    /** Whether the caller's request went to two addresses, of which either may have acted on it. */
    private boolean wasCopied;

    /** Takes the request that the attempt handed on. */
    public synchronized void noteHandedOn(String method, URI uri) {
        handedOn = new Sent(method, uri);
    }

    /** Takes a request that goes out. It may be noted more than once. */
    public synchronized void noteSent(String method, @Nullable URI uri, boolean hasCallersBody) {
        Sent sent = new Sent(method, uri);
        last = sent;
        if (handedOn == null || wentOnToRead(handedOn.method, method)) {
            return;
        }
        boolean isCallers = (hasCallersBody && !isRead(method)) || sent.matches(handedOn, LaterRequests::pathOf);
        if (callers == null || (isCallers && !isKnown)) {
            callers = sent;
            isKnown = isCallers;
            wasCopied = false;
        } else if (isCallers || !isKnown || sent.asksSameAs(callers)) {
            wasCopied |= !sent.asksSameAs(callers) || !sent.matches(callers, LaterRequests::destinationOf);
        }
    }

    /** Forgets the requests so far, which turn out never to have left or not to be the caller's. */
    public synchronized void forgetSent() {
        callers = null;
        wasCopied = false;
    }

    /** Returns true if the caller's request was copied, or another was noted after it. */
    public synchronized boolean wentOn() {
        return wasCopied || (callers != null && last != null && !last.asksSameAs(callers));
    }

    /**
     * The same for a failure that names its request, as that was before any rewrite by the connector.
     *
     * @param uri null to go by the method alone
     */
    public synchronized boolean wentOnTo(String method, @Nullable URI uri) {
        Sent failed = new Sent(method, uri);
        return wentOn()
                || (callers != null && handedOn != null && !failed.asksSameAs(callers) && !failed.asksSameAs(handedOn));
    }

    /** Answers for a client that shows only the request that failed. Any other change may be a mere rewrite. */
    public static boolean wentOnToRead(String callersMethod, String laterMethod) {
        return !isRead(callersMethod) && isRead(laterMethod);
    }

    public static boolean isRead(String method) {
        return method.equals("GET") || method.equals("HEAD");
    }

    private static String destinationOf(URI uri) {
        return Destination.of(uri).text();
    }

    /** Some connectors fill in an empty path. */
    private static String pathOf(URI uri) {
        String path = Objects.toString(uri.getRawPath(), "");
        return path.isEmpty() ? "/" : path;
    }

    private static final class Sent {
        final String method;

        /** Jetty gives none for the path {@code //}. */
        private final @Nullable URI uri;

        Sent(String method, @Nullable URI uri) {
            this.method = method;
            this.uri = uri;
        }

        /** Leaves out the host, which a load balancer changes. Some connectors drop an empty query. */
        boolean asksSameAs(Sent other) {
            return matches(other, address -> pathOf(address) + '?' + Objects.toString(address.getRawQuery(), ""));
        }

        boolean matches(Sent other, Function<URI, String> part) {
            return method.equals(other.method)
                    && (uri == null
                            || other.uri == null
                            || uri.equals(other.uri)
                            || part.apply(uri).equals(part.apply(other.uri)));
        }
    }
}
