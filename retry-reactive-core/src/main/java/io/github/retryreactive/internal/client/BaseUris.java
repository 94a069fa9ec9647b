package io.github.retryreactive.internal.client;

import io.github.retryreactive.Targets;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.http.Destination;
import io.github.retryreactive.internal.log.EventText;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.routing.Names;
import java.net.URI;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An HTTP client's targets: which requests are meant for them, and what such a request's URL is at each. Thread-safe. */
public final class BaseUris {
    private static final Pattern HOST = Pattern.compile("[a-z0-9._-]+|\\[[0-9a-f:.]+]");
    private static final int MOST_REMEMBERED = 1024;

    private final Targets<URI> targets;

    /**
     * The bases that were listed at first, and those that requests have named since. A client keeps naming its base URL after
     * that has left the list.
     */
    private final Set<String> remembered = ConcurrentHashMap.newKeySet();

    private volatile Listed listed;

    /** Throws an {@link IllegalArgumentException} if a target that is listed now cannot be a base. */
    public BaseUris(Targets<URI> targets) {
        this.targets = Require.nonNull(targets, "targets");
        Listed first = new Listed(targets.current());
        for (URI base : first.uris) {
            if (faultOf(base) != null) {
                throw refusalOf(base);
            }
        }
        remembered.addAll(first.bases);
        this.listed = first;
    }

    public Targets<URI> targets() {
        return targets;
    }

    /**
     * Returns a request that is for the targets, because its URL is relative or lies under one of them; or else null.
     *
     * @param destination as {@link Destination#text} gives it, or null for a relative URL
     * @param path encoded, as the query is
     */
    public @Nullable Routed route(@Nullable String destination, String path, @Nullable String query) {
        String suffix = query == null ? "" : "?" + query;
        if (destination == null) {
            return new Routed((path.isEmpty() || path.startsWith("/") ? path : "/" + path) + suffix);
        }
        Set<String> bases = listedNow().bases;
        for (int end = path.length(); end >= 0; end = path.lastIndexOf('/', end - 1)) {
            String base = destination + path.substring(0, end);
            if (bases.contains(base) || remembered.contains(base)) {
                if (remembered.size() < MOST_REMEMBERED) {
                    remembered.add(base);
                }
                return new Routed(path.substring(end) + suffix);
            }
        }
        return null;
    }

    /** Does not throw, so that a bad list spares the requests for other hosts. An attempt at the targets reports the error. */
    @SuppressWarnings("ReferenceEquality") // The list is the same object until it changes.
    private Listed listedNow() {
        Listed known = listed;
        List<URI> current;
        try {
            current = targets.current();
        } catch (RuntimeException unreadable) {
            return known;
        }
        if (known.uris != current) {
            known = new Listed(current);
            listed = known;
        }
        return known;
    }

    private static IllegalArgumentException refusalOf(URI base) {
        return new IllegalArgumentException("A target must be a base URI such as https://example.com/api, but '"
                + EventText.escape(Names.withoutSecrets(base.toString())) + "' " + faultOf(base));
    }

    /** Returns why a URI cannot be a base, or null if it can. */
    public static @Nullable String faultOf(URI base) {
        Destination place = Destination.of(base);
        if (base.getScheme() == null
                || !(place.scheme().equals("http") || place.scheme().equals("https"))) {
            return "does not start with http:// or https://";
        }
        if (!HOST.matcher(place.host()).matches() || place.port() < 1 || place.port() > 65_535) {
            return "has no valid host and port";
        }
        if (base.getRawAuthority().contains("@")) {
            return "has a user name or password, which belongs in a header";
        }
        if (base.getRawQuery() != null || base.getRawFragment() != null) {
            return "has a query or a fragment, which belongs to a request";
        }
        return null;
    }

    /** Returns a base's path as a request has it: encoded, and without the slash that the rest of the request begins with. */
    private static String pathOf(URI base) {
        String ascii = base.toASCIIString();
        String path = (ascii.equals(base.toString()) ? base : URI.create(ascii)).getRawPath();
        return path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
    }

    /** One request for the targets. Immutable. */
    public final class Routed {
        /** What follows the base in its URL. */
        private final String rest;

        private Routed(String rest) {
            this.rest = rest;
        }

        Targets<URI> targets() {
            return targets;
        }

        /** Returns the URL for an attempt, or throws the error that the attempt is to fail with. */
        public String urlFor(AttemptRecord attempt) {
            URI base = attempt.targetAmong(targets);
            if (faultOf(base) != null) {
                // A supplier has listed it since the first check.
                throw Objects.requireNonNull(attempt.visit()).unusable(refusalOf(base));
            }
            return base.getScheme() + "://" + base.getRawAuthority() + pathOf(base) + rest;
        }
    }

    private static final class Listed {
        final List<URI> uris;
        final Set<String> bases = new HashSet<>();

        Listed(List<URI> uris) {
            this.uris = uris;
            for (URI base : uris) {
                if (faultOf(base) == null) {
                    bases.add(Destination.of(base).text() + pathOf(base));
                }
            }
        }
    }
}
