package io.github.retryreactive.internal.client;

import io.github.retryreactive.RetryPolicy;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one policy, and so one budget and gate, for each destination of an HTTP client. Beyond {@value #CAPACITY}
 * destinations, the one that has gone longest without a call is forgotten, unless it has a pacer and a call still holds its policy. Thread-safe.
 */
public final class DestinationPolicies {
    /** How many destinations are remembered. */
    public static final int CAPACITY = 1024;

    private final Function<? super String, RetryPolicy> factory;
    private final Map<String, RetryPolicy> leastRecentFirst = new LinkedHashMap<>(16, 0.75f, true);

    /** Evicted policies that have a pacer. A second pacer for the same destination would double its limits. */
    private final Map<String, WeakReference<RetryPolicy>> evicted = new HashMap<>();

    private int sweepAt = CAPACITY;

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
            RetryPolicy known = find(destination);
            if (known != null) {
                return known;
            }
        }
        // Outside the lock, so that the user's code never holds up other calls.
        RetryPolicy made = Objects.requireNonNull(
                factory.apply(destination), () -> "The policy for " + destination + " must not be null");
        synchronized (leastRecentFirst) {
            RetryPolicy earlier = find(destination);
            return earlier != null ? earlier : keep(destination, made);
        }
    }

    private @Nullable RetryPolicy find(String destination) {
        RetryPolicy known = leastRecentFirst.get(destination);
        WeakReference<RetryPolicy> held = known == null ? evicted.remove(destination) : null;
        RetryPolicy inUse = held == null ? null : held.get();
        return inUse == null ? known : keep(destination, inUse);
    }

    private RetryPolicy keep(String destination, RetryPolicy policy) {
        leastRecentFirst.put(destination, policy);
        if (leastRecentFirst.size() > CAPACITY) {
            String eldest = leastRecentFirst.keySet().iterator().next();
            RetryPolicy dropped = Objects.requireNonNull(leastRecentFirst.remove(eldest));
            if (dropped.pacer().isPresent()) {
                evicted.put(eldest, new WeakReference<>(dropped));
            }
        }
        if (evicted.size() > sweepAt) {
            evicted.values().removeIf(held -> held.get() == null);
            sweepAt = CAPACITY + 2 * evicted.size();
        }
        return policy;
    }

    private static String destination(String scheme, String host, int port) {
        int defaultPort = scheme.equalsIgnoreCase("https") ? 443 : 80;
        boolean bareIpv6 = host.contains(":") && !host.startsWith("[");
        return (scheme + "://" + (bareIpv6 ? "[" + host + "]" : host) + ":" + (port < 0 ? defaultPort : port))
                .toLowerCase(Locale.ROOT);
    }
}
