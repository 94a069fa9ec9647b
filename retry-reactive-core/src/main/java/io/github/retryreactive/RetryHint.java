package io.github.retryreactive;

import io.github.retryreactive.internal.Require;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a server said about retrying. A hint never makes a failure retryable.
 *
 * <p>A wait that is longer than the policy's {@code maxRetryAfter} stops the call. A policy that accepts any hint, as {@link
 * RetryPolicy#reconnecting()} does, ignores one of more than a year.
 */
public final class RetryHint {
    private static final RetryHint DO_NOT_RETRY = new RetryHint(Kind.DO_NOT_RETRY, Duration.ZERO);

    enum Kind {
        AFTER,
        EXACTLY,
        DO_NOT_RETRY
    }

    final Kind kind;
    final Duration wait;

    private RetryHint(Kind kind, Duration wait) {
        this.kind = kind;
        this.wait = Require.notNegative(wait, "a hint's delay");
    }

    /** Asks for a wait of at least this long, as {@code Retry-After} does. See {@link RetryAfterMode}. */
    public static RetryHint after(Duration delay) {
        return new RetryHint(Kind.AFTER, delay);
    }

    /**
     * Asks for a wait of exactly this long, after which the backoff restarts from its base, as gRPC's pushback does. After
     * five such hints in a row, further ones are only a minimum, so that a hint of zero cannot cause a busy loop.
     */
    public static RetryHint exactly(Duration delay) {
        return new RetryHint(Kind.EXACTLY, delay);
    }

    /** Stops the call as {@link StopReason#SERVER_REFUSED}. */
    public static RetryHint doNotRetry() {
        return DO_NOT_RETRY;
    }

    /** Returns the wait that the server asked for, or empty for {@link #doNotRetry()}. */
    public Optional<Duration> delay() {
        return kind == Kind.DO_NOT_RETRY ? Optional.empty() : Optional.of(wait);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RetryHint hint && kind == hint.kind && wait.equals(hint.wait);
    }

    @Override
    public int hashCode() {
        return Objects.hash(kind, wait);
    }

    @Override
    public String toString() {
        return kind == Kind.DO_NOT_RETRY ? "doNotRetry" : kind.name().toLowerCase(Locale.ROOT) + "(" + wait + ")";
    }
}
