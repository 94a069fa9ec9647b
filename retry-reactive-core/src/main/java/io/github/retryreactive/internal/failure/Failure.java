package io.github.retryreactive.internal.failure;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryHint;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.spi.FailureReader;
import org.jspecify.annotations.Nullable;

/** An attempt's error, with all that can be read from it, whatever the policy. */
public final class Failure {
    public final Throwable error;
    private final @Nullable HttpFailure http;
    private final ErrorKind kind;
    private final boolean answersRetry;

    private Failure(Throwable error, @Nullable HttpFailure http, ErrorKind kind, boolean answersRetry) {
        this.error = error;
        this.http = http;
        this.kind = kind;
        this.answersRetry = answersRetry;
    }

    public static Failure read(Throwable error, FailureReader reader, boolean answersRetry) {
        return error == ValueJudge.UNWANTED
                ? plain(error)
                : new Failure(error, reader.read(error), ErrorKind.of(error), answersRetry);
    }

    /** For an error that is only reported, never judged. */
    public static Failure plain(Throwable error) {
        return new Failure(error, null, ErrorKind.OTHER, false);
    }

    /** A timeout names no request, so it stands for a failure of the one that the attempt is known to have made. */
    public Failure orTimeoutOf(@Nullable HttpFailure request) {
        return http == null && request != null && isTimeout() ? new Failure(error, request, kind, answersRetry) : this;
    }

    public boolean isUnwantedValue() {
        return error == ValueJudge.UNWANTED;
    }

    /** The HTTP status, or 0. */
    public int status() {
        return http == null ? 0 : http.status();
    }

    /** Whether the attempt was ended from inside this process, and so says nothing about the service. */
    public boolean isAborted() {
        return kind == ErrorKind.ABORTED;
    }

    public boolean wasRetriedBelow() {
        return ErrorKind.wasGivenUpOn(error) || (http != null && http.wasGivenUpOn());
    }

    public boolean isTimeout() {
        return kind == ErrorKind.TIMEOUT;
    }

    public boolean isTransient() {
        boolean byCause = kind == ErrorKind.IO || kind == ErrorKind.TIMEOUT;
        return http == null ? byCause : http.isTransient(byCause, answersRetry);
    }

    public boolean isSafeToRepeat(Idempotency idempotency) {
        return http == null ? idempotency != Idempotency.NEVER : http.isSafeToRepeat(idempotency);
    }

    public boolean isReplayable() {
        return http == null || http.isReplayable();
    }

    @Nullable
    public RetryHint httpHint() {
        return http == null ? null : http.hint().orElse(null);
    }
}
