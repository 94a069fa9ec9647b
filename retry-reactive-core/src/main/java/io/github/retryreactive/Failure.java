package io.github.retryreactive;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.ValueJudge;
import io.github.retryreactive.spi.FailureReader;
import org.jspecify.annotations.Nullable;

/** An attempt's error, with all that can be read from it, whatever the policy. */
final class Failure {
    final Throwable error;
    private final @Nullable HttpFailure http;
    private final ErrorKind kind;
    private final boolean answersRetry;

    private Failure(Throwable error, @Nullable HttpFailure http, ErrorKind kind, boolean answersRetry) {
        this.error = error;
        this.http = http;
        this.kind = kind;
        this.answersRetry = answersRetry;
    }

    static Failure read(Throwable error, FailureReader reader, boolean answersRetry) {
        return error == ValueJudge.UNWANTED
                ? plain(error)
                : new Failure(error, reader.read(error), ErrorKind.of(error), answersRetry);
    }

    /** For an error that is only reported, never judged. */
    static Failure plain(Throwable error) {
        return new Failure(error, null, ErrorKind.OTHER, false);
    }

    /** A timeout names no request, so it stands for a failure of the one that the attempt is known to have made. */
    Failure orTimeoutOf(@Nullable HttpFailure request) {
        return http == null && request != null && isTimeout() ? new Failure(error, request, kind, answersRetry) : this;
    }

    boolean isUnwantedValue() {
        return error == ValueJudge.UNWANTED;
    }

    /** The HTTP status, or 0. */
    int status() {
        return http == null ? 0 : http.status();
    }

    /** Whether the attempt was ended from inside this process, and so says nothing about the service. */
    boolean isAborted() {
        return kind == ErrorKind.ABORTED;
    }

    boolean wasRetriedBelow() {
        return ErrorKind.wasGivenUpOn(error) || (http != null && http.wasGivenUpOn());
    }

    boolean isTimeout() {
        return kind == ErrorKind.TIMEOUT;
    }

    boolean isTransient() {
        boolean byCause = kind == ErrorKind.IO || kind == ErrorKind.TIMEOUT;
        return http == null ? byCause : http.isTransient(byCause, answersRetry);
    }

    boolean isSafeToRepeat(Idempotency idempotency) {
        return http == null ? idempotency != Idempotency.NEVER : http.isSafeToRepeat(idempotency);
    }

    boolean isReplayable() {
        return http == null || http.isReplayable();
    }

    @Nullable
    RetryHint httpHint() {
        return http == null ? null : http.hint().orElse(null);
    }
}
