package io.github.retryreactive.internal.client;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.Require;
import java.net.URI;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the user chose for all calls of an HTTP client, whichever client it is. Immutable.
 *
 * @param <R> the client's type of request
 */
public final class ClientOptions<R> {
    private static final Pattern HEADER_NAME = Pattern.compile("[-!#$%&'*+.^_`|~0-9A-Za-z]+");

    private final RetryPolicy policy;
    private final @Nullable KeyedPolicies<R, ?> perKey;
    private final @Nullable Supplier<String> keys;
    final @Nullable String attemptHeader;
    final boolean propagates;
    private final @Nullable BaseUris bases;

    public ClientOptions(RetryPolicy policy) {
        this(Objects.requireNonNull(policy, "policy"), null, null, null, false, null);
    }

    private ClientOptions(
            RetryPolicy policy,
            @Nullable KeyedPolicies<R, ?> perKey,
            @Nullable Supplier<String> keys,
            @Nullable String attemptHeader,
            boolean propagates,
            @Nullable BaseUris bases) {
        this.policy = policy;
        this.perKey = perKey;
        this.keys = keys;
        this.attemptHeader = attemptHeader;
        this.propagates = propagates;
        this.bases = bases;
    }

    /** A request whose key is null uses the default policy. */
    public <K> ClientOptions<R> withPolicyPerKey(
            Function<? super R, ? extends @Nullable K> keyOf, Function<? super K, RetryPolicy> factory) {
        KeyedPolicies<R, K> made =
                new KeyedPolicies<>(Require.nonNull(keyOf, "key"), Require.nonNull(factory, "factory"));
        return new ClientOptions<>(policy, made, keys, attemptHeader, propagates, bases);
    }

    /** A destination is no secret, so an error may name it. */
    public ClientOptions<R> withPolicyPerDestination(
            Function<? super R, @Nullable String> destinationOf, Function<? super String, RetryPolicy> factory) {
        Objects.requireNonNull(factory, "policyPerDestination");
        return this.<String>withPolicyPerKey(
                destinationOf,
                destination -> Require.nonNull(factory.apply(destination), "The policy for " + destination));
    }

    /** Makes keys for requests that need one, perhaps in double quotes, as the IETF's draft has them. */
    public ClientOptions<R> withKeys(boolean quoted) {
        IdempotencyKeys random = new IdempotencyKeys();
        Supplier<String> made = quoted ? () -> '"' + random.next() + '"' : random::next;
        return new ClientOptions<>(policy, perKey, made, attemptHeader, propagates, bases);
    }

    /** Sends the attempt's number in a header, whose name HTTP must allow. */
    public ClientOptions<R> withAttemptHeader(String name) {
        if (!HEADER_NAME.matcher(Objects.requireNonNull(name, "attemptHeader")).matches()) {
            throw new IllegalArgumentException("attemptHeader must be a valid header name, but was '" + name + "'");
        }
        return new ClientOptions<>(policy, perKey, keys, name, propagates, bases);
    }

    public ClientOptions<R> withPropagation() {
        return new ClientOptions<>(policy, perKey, keys, attemptHeader, true, bases);
    }

    /** Takes base URIs, and throws an {@link IllegalArgumentException} if one is malformed. */
    public ClientOptions<R> withTargets(Targets<URI> targets) {
        return new ClientOptions<>(policy, perKey, keys, attemptHeader, propagates, new BaseUris(targets));
    }

    /** Returns the targets, if there are any. */
    public @Nullable BaseUris bases() {
        return bases;
    }

    public boolean propagates() {
        return propagates;
    }

    public boolean addsHeaders() {
        return keys != null || attemptHeader != null || propagates;
    }

    /** Returns the policy for calls that have no key. */
    public RetryPolicy policy() {
        return policy;
    }

    public boolean hasPolicyPerKey() {
        return perKey != null;
    }

    /** Returns the policy for the request's key, which the caller must release; or null if it has no key. */
    public KeyedPolicies.@Nullable Lease leaseFor(R request) {
        return perKey == null ? null : perKey.leaseFor(request);
    }

    /** Returns a new key for a request that needs one to be safe to repeat, or null. */
    public @Nullable String newKeyFor(HttpFailure request) {
        return keys == null || request.isSafeToRepeat(Idempotency.BY_METHOD) ? null : keys.get();
    }
}
