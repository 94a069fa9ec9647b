package io.github.retryreactive;

import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.failure.Causes;
import io.github.retryreactive.internal.failure.Failure;
import java.util.Arrays;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Picks out failures, for {@link RetryPolicy.Builder#alsoRetry}, {@link RetryPolicy.Builder#retryOnly} and {@link
 * RetryPolicy.Builder#neverRetry}. Rules are immutable.
 *
 * <p>Rules change what is retryable; the guard on HTTP methods and the server's hints still apply. No rule can retry a
 * JVM-fatal error, an interruption, a cancellation, or an error that a lower layer has given up on.
 */
public final class RetryRule {
    private static final int NO_LIMIT = Integer.MAX_VALUE;

    @SuppressWarnings("UnnecessaryLambda") // Told apart by identity.
    private static final Predicate<Failure> IS_TRANSIENT = Failure::isTransient;

    private static final RetryRule TRANSIENT = new RetryRule(IS_TRANSIENT);

    private final Predicate<Failure> matcher;
    private final int maxRetries;
    final @Nullable Backoff backoff;
    final boolean noEffect;
    final boolean serviceFault;

    private RetryRule(Predicate<Failure> matcher) {
        this(matcher, NO_LIMIT, null, false, true);
    }

    private RetryRule(
            Predicate<Failure> matcher,
            int maxRetries,
            @Nullable Backoff backoff,
            boolean noEffect,
            boolean serviceFault) {
        this.matcher = matcher;
        this.maxRetries = maxRetries;
        this.backoff = backoff;
        this.noEffect = noEffect;
        this.serviceFault = serviceFault;
    }

    /**
     * Matches what a policy retries by default: HTTP 408, 429, 502, 503 and 504; a 409 in answer to a retry with an
     * {@code Idempotency-Key}; an error response with {@code x-should-retry: true}; and an I/O error or a timeout in the
     * cause chain, unless it is a certificate, decoding or file error.
     */
    public static RetryRule transientFailures() {
        return TRANSIENT;
    }

    /** Matches an error that has one of these types, or a subtype, anywhere in its cause chain. */
    @SafeVarargs
    public static RetryRule on(Class<? extends Throwable>... types) {
        Require.that(types.length > 0, "types", "at least one class", "empty");
        Predicate<Throwable> hasType = link -> false;
        for (Class<? extends Throwable> type : types) {
            hasType = hasType.or(Require.nonNull(type, "types")::isInstance);
        }
        Predicate<Throwable> hasAnyType = hasType;
        return new RetryRule(failure -> Causes.find(failure.error, hasAnyType) != null);
    }

    /** Matches a WebClient or Retrofit error with one of these HTTP statuses. */
    public static RetryRule onStatus(int... statuses) {
        Require.that(statuses.length > 0, "statuses", "at least one status", "empty");
        int[] sorted = Arrays.stream(statuses).sorted().toArray();
        for (int status : sorted) {
            Require.that(status >= 100 && status <= 999, "a status", "from 100 to 999", status);
        }
        return new RetryRule(failure -> Arrays.binarySearch(sorted, failure.status()) >= 0);
    }

    /** Matches an error that passes a test. The test sees the error as it was raised, not its causes. */
    public static RetryRule when(Predicate<? super Throwable> test) {
        Require.nonNull(test, "test");
        return new RetryRule(failure -> test.test(failure.error));
    }

    static RetryRule allButLastingClientErrors() {
        return new RetryRule(failure -> failure.status() / 100 != 4 || failure.isTransient());
    }

    /** Returns this rule with a limit on the retries that it grants one call. They count as attempts too. */
    public RetryRule atMost(int retries) {
        Require.that(retries >= 0, "atMost", "zero or more", retries);
        return new RetryRule(matcher, retries, backoff, noEffect, serviceFault);
    }

    /** Returns this rule with a backoff of its own, which starts from its base the first time that the rule matches. */
    public RetryRule withBackoff(Backoff backoff) {
        return new RetryRule(matcher, maxRetries, Require.nonNull(backoff, "backoff"), noEffect, serviceFault);
    }

    /** Returns this rule, stating that its failures had no effect, so that even a write is safe to repeat. */
    public RetryRule hadNoEffect() {
        return new RetryRule(matcher, maxRetries, backoff, true, serviceFault);
    }

    /** Returns this rule, stating that its failures are not the service's fault: they cost no budget, and no gate counts them. */
    public RetryRule notServiceFault() {
        return new RetryRule(matcher, maxRetries, backoff, noEffect, false);
    }

    boolean matches(Failure failure) {
        return matcher.test(failure);
    }

    /** Whether the classifiers decide for this rule, rather than the user. */
    boolean followsClassifiers() {
        return matcher == IS_TRANSIENT;
    }

    boolean isLimited() {
        return maxRetries != NO_LIMIT;
    }

    boolean allowsAnotherAfter(int retries) {
        return retries < maxRetries;
    }

    boolean onlyMatches() {
        return !isLimited() && backoff == null && !noEffect && serviceFault;
    }
}
