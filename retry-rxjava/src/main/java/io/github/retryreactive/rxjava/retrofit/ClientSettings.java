package io.github.retryreactive.rxjava.retrofit;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.internal.client.IdempotencyKeys;
import io.github.retryreactive.rxjava.internal.Options;
import java.util.function.Function;
import okhttp3.HttpUrl;
import org.jspecify.annotations.Nullable;

/** What the user chose for all calls of a client. Immutable. */
final class ClientSettings {
    final Function<HttpUrl, RetryPolicy> policies;
    final Options options;
    final @Nullable IdempotencyKeys keys;
    final @Nullable String attemptHeader;

    ClientSettings(
            Function<HttpUrl, RetryPolicy> policies,
            Options options,
            @Nullable IdempotencyKeys keys,
            @Nullable String attemptHeader) {
        this.policies = policies;
        this.options = options;
        this.keys = keys;
        this.attemptHeader = attemptHeader;
    }

    ClientSettings withOptions(Options value) {
        return new ClientSettings(policies, value, keys, attemptHeader);
    }

    boolean addsHeaders() {
        return keys != null || attemptHeader != null;
    }
}
