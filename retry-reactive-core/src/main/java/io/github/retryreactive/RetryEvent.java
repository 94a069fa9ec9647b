package io.github.retryreactive;

import io.github.retryreactive.internal.failure.Failure;
import io.github.retryreactive.internal.log.EventText;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Something that happened to a call: any number of retries, then exactly one success, stop or cancellation. */
public final class RetryEvent {

    /** What happened. Later releases may add types, so give a {@code switch} a default. */
    public enum Type {
        /** An attempt failed, and the wait for the next one begins. */
        RETRY,
        /** The call succeeded. {@code retryWhen} cannot see this. */
        SUCCESS,
        /** The call failed, or ended with a value that it would have liked to retry. */
        STOP,
        /** The subscriber cancelled. {@code retryWhen} cannot see this. */
        CANCEL
    }

    private final Type type;
    private final String policyName;
    private final int attempt;
    private final long elapsedNanos;
    private final @Nullable Throwable failure;
    private final int status;
    private final long delayNanos;
    private final @Nullable StopReason stopReason;

    RetryEvent(
            Type type,
            String policyName,
            int attempt,
            long elapsedNanos,
            @Nullable Failure failure,
            long delayNanos,
            @Nullable StopReason stopReason) {
        this.type = type;
        this.policyName = policyName;
        this.attempt = attempt;
        this.elapsedNanos = elapsedNanos;
        this.failure = failure == null || failure.isUnwantedValue() ? null : failure.error;
        this.status = failure == null ? 0 : failure.status();
        this.delayNanos = delayNanos;
        this.stopReason = stopReason;
    }

    /** Returns what happened. */
    public Type type() {
        return type;
    }

    /** Returns the name of the call's policy. */
    public String policyName() {
        return policyName;
    }

    /** Returns the number of the latest attempt, from 1; or 0 if a gate refused the first. */
    public int attempt() {
        return attempt;
    }

    /** Returns the time since the call started, or last counted afresh. */
    public Duration elapsed() {
        return Duration.ofNanos(elapsedNanos);
    }

    /** Returns the failure behind a retry or a stop; empty for other events, and when a value was the reason. */
    public Optional<Throwable> failure() {
        return Optional.ofNullable(failure);
    }

    /** Returns the HTTP status of the {@link #failure()}, if it has one. */
    public OptionalInt status() {
        return status == 0 ? OptionalInt.empty() : OptionalInt.of(status);
    }

    /** Returns the wait before a retry; zero for other events. */
    public Duration delay() {
        return Duration.ofNanos(delayNanos);
    }

    /** Returns the reason for a stop; empty for other events. */
    public Optional<StopReason> stopReason() {
        return Optional.ofNullable(stopReason);
    }

    /** Returns the line that {@link RetryListener#logging()} writes. Its wording may change. */
    @Override
    public String toString() {
        return EventText.of(this);
    }
}
