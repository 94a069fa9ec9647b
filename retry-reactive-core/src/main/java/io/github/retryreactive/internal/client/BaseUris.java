package io.github.retryreactive.internal.client;

import io.github.retryreactive.Targets;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.http.Destination;
import io.github.retryreactive.internal.log.EventText;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.routing.TargetSet;
import java.net.URI;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An HTTP client's targets: which requests are meant for them, and what such a request's URL is at each. Thread-safe. */
public final class BaseUris {
    private static final Pattern HOST = Pattern.compile("[a-z0-9._-]+|\\[[0-9a-f:.]+]");
    private static final int MOST_ADDRESSED = 1024;

    private final Targets<URI> targets;

    /** The bases that requests have named. A client keeps naming its base URL after that has left the list. */
    private final Set<String> addressed = ConcurrentHashMap.newKeySet();

    private volatile Listed listed;

    BaseUris(Targets<URI> targets) {
        this.targets = Require.nonNull(targets, "targets");
        this.listed = new Listed(targets.current());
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
        Set<String> bases = listedNow().bases;
        if (destination == null) {
            return new Routed((path.isEmpty() || path.startsWith("/") ? path : "/" + path) + suffix);
        }
        for (int end = path.length(); end >= 0; end = path.lastIndexOf('/', end - 1)) {
            String base = destination + path.substring(0, end);
            if (bases.contains(base) || addressed.contains(base)) {
                if (addressed.size() < MOST_ADDRESSED) {
                    addressed.add(base);
                }
                return new Routed(path.substring(end) + suffix);
            }
        }
        return null;
    }

    @SuppressWarnings("ReferenceEquality") // The list is the same object until it changes.
    private Listed listedNow() {
        List<URI> current = targets.current();
        Listed known = listed;
        if (known.uris != current) {
            known = new Listed(current);
            listed = known;
        }
        return known;
    }

    /** Returns a base's path without a slash at its end, or throws an {@link IllegalArgumentException} if it is no base. */
    private static String checkedPath(URI base) {
        Destination place = Destination.of(base);
        String fault;
        if (base.getScheme() == null
                || !(place.scheme().equals("http") || place.scheme().equals("https"))) {
            fault = "does not start with http:// or https://";
        } else if (!HOST.matcher(place.host()).matches() || place.port() < 1 || place.port() > 65_535) {
            fault = "has no valid host and port";
        } else if (base.getRawAuthority().contains("@")) {
            fault = "has a user name or password, which belongs in a header";
        } else if (base.getRawQuery() != null || base.getRawFragment() != null) {
            fault = "has a query or a fragment, which belongs to a request";
        } else {
            String path = base.getRawPath();
            return path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
        }
        throw new IllegalArgumentException("A target must be a base URI such as https://example.com/api, but '"
                + EventText.escape(TargetSet.withoutSecrets(base.toString())) + "' " + fault);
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
            String path = checkedPath(base); // It may have been listed since the call began.
            return base.getScheme() + "://" + base.getRawAuthority() + path + rest;
        }
    }

    private static final class Listed {
        final List<URI> uris;
        final Set<String> bases = new HashSet<>();

        Listed(List<URI> uris) {
            this.uris = uris;
            for (URI base : uris) {
                bases.add(Destination.of(base).text() + checkedPath(base));
            }
        }
    }
}
