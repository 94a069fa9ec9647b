package io.github.retryreactive.internal.client;

import io.github.retryreactive.RetryPolicy;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/**
 * Keeps one policy, and so one budget and gate, for each destination of an HTTP client. Beyond {@value #CAPACITY}
 * destinations, the one that has gone longest without a call is forgotten. Thread-safe.
 */
public final class DestinationPolicies {
    /** How many destinations are remembered. */
    public static final int CAPACITY = 1024;

    private final Function<? super String, RetryPolicy> factory;
    private final Map<String, RetryPolicy> leastRecentFirst = new LinkedHashMap<>(16, 0.75f, true);

    /**
     * Makes an empty set of policies.
     *
     * @param factory makes the policy for a destination such as {@code https://example.com:443}; if first calls race, it
     *     may run more than once, and all use one of its results
     */
    public DestinationPolicies(Function<? super String, RetryPolicy> factory) {
        this.factory = Objects.requireNonNull(factory, "policyPerDestination");
    }

    /**
     * Returns the policy for a destination, however its URL was spelled.
     *
     * @param port negative for the scheme's default
     */
    public RetryPolicy policyFor(String scheme, String host, int port) {
        String destination = destination(scheme, host, port);
        synchronized (leastRecentFirst) {
            RetryPolicy known = leastRecentFirst.get(destination);
            if (known != null) {
                return known;
            }
        }
        // Outside the lock, so that the user's code never holds up other calls.
        RetryPolicy made = Objects.requireNonNull(
                factory.apply(destination), () -> "The policy for " + destination + " must not be null");
        synchronized (leastRecentFirst) {
            RetryPolicy earlier = leastRecentFirst.putIfAbsent(destination, made);
            if (leastRecentFirst.size() > CAPACITY) {
                leastRecentFirst.remove(leastRecentFirst.keySet().iterator().next());
            }
            return earlier != null ? earlier : made;
        }
    }

    private static String destination(String scheme, String host, int port) {
        int defaultPort = scheme.equalsIgnoreCase("https") ? 443 : 80;
        boolean bareIpv6 = host.contains(":") && !host.startsWith("[");
        return (scheme + "://" + (bareIpv6 ? "[" + host + "]" : host) + ":" + (port < 0 ? defaultPort : port))
                .toLowerCase(Locale.ROOT);
    }
}
