package io.github.retryreactive.internal.failure;

import io.github.retryreactive.FailureClassifier;
import io.github.retryreactive.FailureClassifier.Verdict;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryHint;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.spi.FailureReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An attempt's error, with all that can be read from it. */
public final class Failure {
    /** Stands for a value that the user wants retried. */
    @SuppressWarnings("StaticAssignmentOfThrowable") // A marker with no stack trace, which is never thrown.
    public static final Throwable UNWANTED_VALUE =
            new Throwable("The value was not the one wanted", null, false, false) {
                private static final long serialVersionUID = 1L;
            };

    public final Throwable error;
    private final @Nullable HttpFailure http;
    private final @Nullable Verdict verdict;
    private final ErrorKind kind;
    private final boolean answersRetry;
    private final boolean ownTimeout;

    private Failure(
            Throwable error,
            @Nullable HttpFailure http,
            @Nullable Verdict verdict,
            ErrorKind kind,
            boolean answersRetry,
            boolean ownTimeout) {
        this.error = error;
        this.http = http;
        this.verdict = verdict;
        this.kind = kind;
        this.answersRetry = answersRetry;
        this.ownTimeout = ownTimeout;
    }

    /**
     * Reads an error.
     *
     * @param classifiers the user's, and then the built-in ones
     * @param ownTimeout whether the policy's own timeout made the error
     */
    public static Failure read(
            Throwable error,
            FailureReader reader,
            List<FailureClassifier> classifiers,
            boolean answersRetry,
            boolean ownTimeout) {
        if (error == UNWANTED_VALUE) {
            return plain(error);
        }
        Verdict verdict = ownTimeout ? null : verdictOn(error, classifiers);
        return new Failure(error, reader.read(error), verdict, ErrorKind.of(error), answersRetry, ownTimeout);
    }

    private static @Nullable Verdict verdictOn(Throwable error, List<FailureClassifier> classifiers) {
        for (FailureClassifier classifier : classifiers) {
            for (Throwable link : Causes.of(error)) {
                Optional<Verdict> verdict = classifier.classify(link);
                if (verdict.isPresent()) {
                    return verdict.get();
                }
            }
        }
        return null;
    }

    /** For an error that is only reported, never judged. */
    public static Failure plain(Throwable error) {
        return new Failure(error, null, null, ErrorKind.OTHER, false, false);
    }

    /** For the end of a call's total timeout, which is reported and never retried. */
    public static Failure ofCallTimeout(Throwable error) {
        return new Failure(error, null, null, ErrorKind.TIMEOUT, false, true);
    }

    /** Returns the error, and those that it combines. */
    public List<Throwable> errors() {
        List<Throwable> errors = new ArrayList<>(Arrays.asList(error.getSuppressed()));
        errors.add(error);
        return errors;
    }

    public boolean isUnwantedValue() {
        return error == UNWANTED_VALUE;
    }

    /** The HTTP status, or 0. */
    public int status() {
        return http == null ? 0 : http.status();
    }

    /** Whether the attempt was ended from inside this process, and so says nothing about the service. */
    public boolean isAborted() {
        return kind == ErrorKind.ABORTED;
    }

    /** Whether the error itself shows that a lower layer gave up on it. */
    public boolean wasRetriedBelow() {
        return ErrorKind.wasGivenUpOn(error) || (http != null && http.wasGivenUpOn());
    }

    public boolean isTimeout() {
        return kind == ErrorKind.TIMEOUT;
    }

    public boolean isOwnTimeout() {
        return ownTimeout;
    }

    /** Whether this is a timeout that does not say what timed out. */
    public boolean isBareTimeout() {
        return isTimeout() && http == null && verdict == null;
    }

    public boolean isTransient() {
        if (verdict != null) {
            return verdict.isTransient();
        }
        boolean byCause = kind == ErrorKind.IO || kind == ErrorKind.TIMEOUT;
        return http == null ? byCause : http.isTransient(byCause, answersRetry);
    }

    /** Whether the failure shows that the service is unhealthy, whether or not it is retried. */
    public boolean isServiceFault() {
        if (verdict != null) {
            return verdict.isServiceFault();
        }
        return isTimeout() || isTransient() || (http != null && http.isServiceFault());
    }

    /** Whether the failure shows neither that the service is healthy nor that it is not. */
    public boolean saysNothingOfService() {
        return isAborted() || (http != null && http.has(HttpFailure.Fact.LOCAL));
    }

    /** Whether a classifier excuses the service, as for a conflict between two transactions. */
    public boolean isExcused() {
        return verdict != null && verdict.saysNothingOfService();
    }

    public boolean isRateLimit() {
        return http != null && http.isRateLimit();
    }

    /** Whether the failure proves that the work was not done. */
    public boolean hadNoEffect() {
        if (verdict != null && !verdict.mayHaveHadEffect()) {
            return true;
        }
        return http != null ? http.hadNoEffect() : verdict == null && neverLeft();
    }

    /** OkHttp fails to connect in the same words after it has followed a redirect, or silently sent a request again. */
    private boolean neverLeft() {
        return ErrorKind.failedToConnect(error)
                && Causes.find(error, link -> ByName.messageOf(link).startsWith("Failed to connect to ")) == null;
    }

    /** Whether a classifier knows the error, and cannot tell whether the work was done. HTTP has its methods to go by. */
    public boolean hasUnknownEffect() {
        return http == null && verdict != null && verdict.mayHaveHadEffect();
    }

    public boolean isSafeToRepeat(Idempotency idempotency) {
        if (http != null) {
            return http.isSafeToRepeat(idempotency) || (verdict != null && !verdict.mayHaveHadEffect());
        }
        return idempotency != Idempotency.NEVER || hadNoEffect();
    }

    public boolean isReplayable() {
        return http == null || http.isReplayable();
    }

    /** What the server said about retrying. */
    public @Nullable RetryHint hint() {
        RetryHint hint = verdict == null ? null : verdict.hint().orElse(null);
        return hint != null || http == null ? hint : http.hint().orElse(null);
    }
}
