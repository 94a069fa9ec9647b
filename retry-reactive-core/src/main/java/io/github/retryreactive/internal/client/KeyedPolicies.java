package io.github.retryreactive.internal.client;

import io.github.retryreactive.RetryPolicy;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one policy for each key, such as a tenant or a destination. A policy that is in use is always kept, since a second
 * pacer for its key would double the limits. Of the others, the {@value #CAPACITY} that were used last are kept. A key may
 * be a secret, so it is never turned into text. Thread-safe.
 *
 * @param <R> the HTTP client's type of request
 */
public final class KeyedPolicies<R, K> {
    /** How many policies that are not in use are remembered. */
    static final int CAPACITY = 1024;

    private final Function<? super R, ? extends @Nullable K> keyOf;
    private final Function<? super K, RetryPolicy> factory;
    private final Map<K, Entry> entries = new HashMap<>();
    private final Set<Entry> idleLongestFirst = new LinkedHashSet<>();

    /** If the first calls for a key race, the factory may run more than once, and all use one of its results. */
    KeyedPolicies(Function<? super R, ? extends @Nullable K> keyOf, Function<? super K, RetryPolicy> factory) {
        this.keyOf = keyOf;
        this.factory = factory;
    }

    /** Returns the policy for a request's key, or null if it has no key. The caller must release it. */
    @Nullable
    Lease leaseFor(R request) {
        K key = keyOf.apply(request);
        if (key == null) {
            return null;
        }
        synchronized (entries) {
            Entry known = entries.get(key);
            if (known != null) {
                return known.lease();
            }
        }
        // Outside the lock, so that the user's code never holds up other calls.
        RetryPolicy made = factory.apply(key);
        synchronized (entries) {
            return entries.computeIfAbsent(key, absent -> new Entry(key, made)).lease();
        }
    }

    /** One use of a key's policy. */
    public interface Lease {
        RetryPolicy policy();

        /** Returns an object that stands for the key, and does not show it. */
        Object identity();

        /** Starts another use of the same policy. */
        Lease another();

        /** Ends this use. It may be called more than once. */
        void release();
    }

    private final class Entry {
        private final K key;
        private final RetryPolicy policy;
        private int uses;

        Entry(K key, RetryPolicy policy) {
            this.key = key;
            this.policy = Objects.requireNonNull(policy, "The policy that was made for a key must not be null");
        }

        Lease lease() {
            synchronized (entries) {
                uses++;
                idleLongestFirst.remove(this);
            }
            AtomicBoolean released = new AtomicBoolean();
            return new Lease() {
                @Override
                public RetryPolicy policy() {
                    return policy;
                }

                @Override
                public Object identity() {
                    return Entry.this;
                }

                @Override
                public Lease another() {
                    return lease();
                }

                @Override
                public void release() {
                    if (released.compareAndSet(false, true)) {
                        endUse();
                    }
                }
            };
        }

        private void endUse() {
            synchronized (entries) {
                if (--uses == 0 && idleLongestFirst.add(this) && idleLongestFirst.size() > CAPACITY) {
                    Entry eldest = idleLongestFirst.iterator().next();
                    idleLongestFirst.remove(eldest);
                    entries.remove(eldest.key, eldest);
                }
            }
        }
    }
}
