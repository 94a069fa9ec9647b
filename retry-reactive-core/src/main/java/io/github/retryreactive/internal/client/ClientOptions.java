package io.github.retryreactive.internal.client;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.http.HttpFailure;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What the user chose for all calls of an HTTP client, whichever client it is. Immutable. */
public final class ClientOptions {
    private static final Pattern HEADER_NAME = Pattern.compile("[-!#$%&'*+.^_`|~0-9A-Za-z]+");

    private final RetryPolicy policy;
    private final @Nullable DestinationPolicies perDestination;
    private final @Nullable Supplier<String> keys;
    final @Nullable String attemptHeader;
    final boolean propagates;

    public ClientOptions(RetryPolicy policy) {
        this(Objects.requireNonNull(policy, "policy"), null, null, null, false);
    }

    private ClientOptions(
            RetryPolicy policy,
            @Nullable DestinationPolicies perDestination,
            @Nullable Supplier<String> keys,
            @Nullable String attemptHeader,
            boolean propagates) {
        this.policy = policy;
        this.perDestination = perDestination;
        this.keys = keys;
        this.attemptHeader = attemptHeader;
        this.propagates = propagates;
    }

    public ClientOptions withPolicyPerDestination(Function<? super String, RetryPolicy> factory) {
        return new ClientOptions(policy, new DestinationPolicies(factory), keys, attemptHeader, propagates);
    }

    /** Makes keys for requests that need one, perhaps in double quotes, as the IETF's draft has them. */
    public ClientOptions withKeys(boolean quoted) {
        IdempotencyKeys random = new IdempotencyKeys();
        Supplier<String> made = quoted ? () -> '"' + random.next() + '"' : random::next;
        return new ClientOptions(policy, perDestination, made, attemptHeader, propagates);
    }

    /** Sends the attempt's number in a header, whose name HTTP must allow. */
    public ClientOptions withAttemptHeader(String name) {
        if (!HEADER_NAME.matcher(Objects.requireNonNull(name, "attemptHeader")).matches()) {
            throw new IllegalArgumentException("attemptHeader must be a valid header name, but was '" + name + "'");
        }
        return new ClientOptions(policy, perDestination, keys, name, propagates);
    }

    public ClientOptions withPropagation() {
        return new ClientOptions(policy, perDestination, keys, attemptHeader, true);
    }

    public boolean propagates() {
        return propagates;
    }

    public boolean addsHeaders() {
        return keys != null || attemptHeader != null || propagates;
    }

    /** Returns the policy for calls that have no destination of their own. */
    public RetryPolicy policy() {
        return policy;
    }

    public boolean hasPolicyPerDestination() {
        return perDestination != null;
    }

    /** Returns the policy for a destination. A negative port stands for the scheme's default. */
    public RetryPolicy policyFor(String scheme, String host, int port) {
        return perDestination == null ? policy : perDestination.policyFor(scheme, host, port);
    }

    /** Returns a new key for a request that needs one to be safe to repeat, or null. */
    public @Nullable String newKeyFor(HttpFailure request) {
        return keys == null || request.isSafeToRepeat(Idempotency.BY_METHOD) ? null : keys.get();
    }
}
