package io.github.retryreactive.internal.failure;

import io.github.retryreactive.FailureClassifier.Verdict;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryHint;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.spi.FailureReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** An attempt's error, with all that can be read from it. */
public final class Failure {
    public final Throwable error;
    private final @Nullable HttpFailure http;
    private final @Nullable Verdict verdict;
    private final ErrorKind kind;
    private final boolean answersRetry;
    private final boolean ownTimeout;

    /** The failures that a composite error combines, which then decide in its place. Empty for any other error. */
    public final List<Failure> members;

    private Failure(
            Throwable error,
            @Nullable HttpFailure http,
            @Nullable Verdict verdict,
            ErrorKind kind,
            boolean answersRetry,
            boolean ownTimeout,
            List<Failure> members) {
        this.members = members;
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
     * @param ownTimeout whether the policy's own timeout made the error
     */
    public static Failure read(
            Throwable error, FailureReader reader, Classifiers classifiers, boolean answersRetry, boolean ownTimeout) {
        return error instanceof UnwantedValue
                ? plain(error)
                : read(error, reader, classifiers, answersRetry, ownTimeout, new ArrayList<>());
    }

    private static Failure read(
            Throwable error,
            FailureReader reader,
            Classifiers classifiers,
            boolean answersRetry,
            boolean ownTimeout,
            List<Throwable> opened) {
        HttpFailure http = reader.read(error);
        Verdict verdict = ownTimeout ? null : classifiers.verdictOn(error, http != null);
        List<Failure> members = new ArrayList<>();
        if (http == null && verdict == null) {
            for (Throwable combined : Composites.membersOf(error, opened)) {
                Failure member = read(combined, reader, classifiers, answersRetry, false, opened);
                members.addAll(member.members.isEmpty() ? Collections.singletonList(member) : member.members);
            }
        }
        return new Failure(error, http, verdict, classifiers.kindOf(error), answersRetry, ownTimeout, members);
    }

    /** For an error that is only reported, never judged. */
    public static Failure plain(Throwable error) {
        return new Failure(error, null, null, ErrorKind.OTHER, false, false, Collections.emptyList());
    }

    /** For the end of a call's total timeout, which is reported and never retried. */
    public static Failure ofCallTimeout(Throwable error) {
        return new Failure(error, null, null, ErrorKind.TIMEOUT, false, true, Collections.emptyList());
    }

    /** Returns the error, those that it suppresses, and those that it combines. */
    public List<Throwable> errors() {
        List<Throwable> errors = new ArrayList<>(Arrays.asList(error.getSuppressed()));
        members.forEach(member -> errors.add(member.error));
        errors.add(error);
        return errors;
    }

    public boolean isUnwantedValue() {
        return error instanceof UnwantedValue;
    }

    private boolean any(Predicate<Failure> test) {
        return !members.isEmpty() && members.stream().anyMatch(test);
    }

    /** False for an error that is not a composite. */
    private boolean all(Predicate<Failure> test) {
        return !members.isEmpty() && members.stream().allMatch(test);
    }

    /** The HTTP status, or 0. */
    public int status() {
        return http == null ? 0 : http.status();
    }

    /** Whether the attempt was ended from inside this process, and so says nothing about the service. */
    public boolean isAborted() {
        return kind == ErrorKind.ABORTED || any(Failure::isAborted);
    }

    /** Whether the error itself shows that a lower layer gave up on it. */
    public boolean wasRetriedBelow() {
        return ErrorKind.wasGivenUpOn(error) || (http != null && http.wasGivenUpOn()) || any(Failure::wasRetriedBelow);
    }

    public boolean isTimeout() {
        return kind == ErrorKind.TIMEOUT || all(Failure::isTimeout);
    }

    /** Whether the service says that the deadline it was sent was too short. */
    public boolean ranOutOfTime() {
        return http != null && http.ranOutOfTime();
    }

    public boolean isOwnTimeout() {
        return ownTimeout;
    }

    /** Whether this is a timeout that does not say what timed out. */
    public boolean isBareTimeout() {
        return members.isEmpty() ? isTimeout() && http == null && verdict == null : all(Failure::isBareTimeout);
    }

    public boolean isTransient() {
        if (verdict != null) {
            return verdict.isTransient();
        }
        if (!members.isEmpty()) {
            return all(Failure::isTransient);
        }
        boolean byCause = kind == ErrorKind.IO || kind == ErrorKind.TIMEOUT;
        return http == null ? byCause : http.isTransient(byCause, answersRetry);
    }

    /** Whether the failure shows that the service is unhealthy, whether or not it is retried. */
    public boolean isServiceFault() {
        if (verdict != null) {
            return verdict.isServiceFault();
        }
        if (!members.isEmpty()) {
            return any(Failure::isServiceFault);
        }
        return isTimeout() || isTransient() || (http != null && http.isServiceFault());
    }

    /** Whether the failure shows neither that the service is healthy nor that it is not. */
    public boolean saysNothingOfService() {
        return isAborted() || (http != null && http.has(HttpFailure.Fact.LOCAL)) || all(Failure::saysNothingOfService);
    }

    /** Whether a classifier excuses the service, as for a conflict between two transactions. */
    public boolean isExcused() {
        return (verdict != null && verdict.saysNothingOfService()) || all(Failure::isExcused);
    }

    public boolean isRateLimit() {
        return (http != null && http.isRateLimit()) || any(Failure::isRateLimit);
    }

    /** Whether the failure proves that the work was not done. */
    public boolean hadNoEffect() {
        if (verdict != null && !verdict.mayHaveHadEffect()) {
            return true;
        }
        if (!members.isEmpty()) {
            return all(Failure::hadNoEffect);
        }
        return http != null ? http.hadNoEffect() : verdict == null && neverLeft();
    }

    /** OkHttp fails to connect in the same words after it has followed a redirect, or silently sent a request again. */
    private boolean neverLeft() {
        return ErrorKind.failedToConnect(error)
                && Causes.find(error, link -> Causes.messageOf(link).startsWith("Failed to connect to ")) == null;
    }

    /** Whether a classifier knows the error, and cannot tell whether the work was done. HTTP has its methods to go by. */
    public boolean hasUnknownEffect() {
        return (http == null && verdict != null && verdict.mayHaveHadEffect()) || any(Failure::hasUnknownEffect);
    }

    /** Ask each member of a composite instead, since each has a rule of its own. */
    public boolean isSafeToRepeat(Idempotency idempotency) {
        if (http != null) {
            return http.isSafeToRepeat(idempotency) || (verdict != null && !verdict.mayHaveHadEffect());
        }
        return idempotency != Idempotency.NEVER || hadNoEffect();
    }

    public boolean isReplayable() {
        return (http == null || http.isReplayable()) && !any(member -> !member.isReplayable());
    }

    /** What the server said about retrying. Ask each member of a composite instead. */
    public @Nullable RetryHint hint() {
        if (error instanceof UnwantedValue value) {
            return value.hint;
        }
        RetryHint hint = verdict == null ? null : verdict.hint().orElse(null);
        return hint != null || http == null ? hint : http.hint().orElse(null);
    }
}
