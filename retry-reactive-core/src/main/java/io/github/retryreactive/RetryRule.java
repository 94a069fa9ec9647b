package io.github.retryreactive;

import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.failure.Causes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.CancellationException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Picks out failures, for {@link RetryPolicy.Builder#alsoRetry}, {@link RetryPolicy.Builder#retryOnly} and {@link
 * RetryPolicy.Builder#neverRetry}. Rules are immutable.
 *
 * <p>Rules change what is retryable; the guard on HTTP methods and the server's hints still apply. No rule can retry a
 * JVM-fatal error, an interruption or a plain cancellation. An error that an inner layer has given up on also needs
 * {@link RetryPolicy.Builder#outlastInnerRetries}.
 */
public final class RetryRule {
    private static final int NO_LIMIT = Integer.MAX_VALUE;

    private static final Matcher IS_TRANSIENT = (error, status, isTransient) -> isTransient;

    private static final RetryRule TRANSIENT = new RetryRule("transientFailures()", IS_TRANSIENT);

    /** How the matcher was made, for {@link #toString}. */
    private final String text;

    private final Matcher matcher;
    private final int maxRetries;
    final @Nullable Backoff backoff;
    final boolean noEffect;
    final boolean serviceFault;

    /** The subclasses of {@code CancellationException} that this rule names. */
    private final List<Class<?>> cancellations;

    /** For a composite error, the rule of each member in turn. Empty for a rule that a user made. */
    final List<RetryRule> parts;

    private RetryRule(String text, Matcher matcher) {
        this(text, matcher, NO_LIMIT, null, false, true, Collections.emptyList(), Collections.emptyList());
    }

    private RetryRule(
            String text,
            Matcher matcher,
            int maxRetries,
            @Nullable Backoff backoff,
            boolean noEffect,
            boolean serviceFault,
            List<Class<?>> cancellations,
            List<RetryRule> parts) {
        this.text = text;
        this.matcher = matcher;
        this.maxRetries = maxRetries;
        this.backoff = backoff;
        this.noEffect = noEffect;
        this.serviceFault = serviceFault;
        this.cancellations = cancellations;
        this.parts = parts;
    }

    /**
     * Matches what a policy retries by default: a broken connection, a timeout, an HTTP status that shows overload, and
     * whatever a {@link FailureClassifier} calls transient.
     */
    public static RetryRule transientFailures() {
        return TRANSIENT;
    }

    /**
     * Matches an error that has one of these types, or a subtype, anywhere in its cause chain. Naming a subclass of
     * {@link CancellationException}, such as Kotlin's timeout, is the only way to have it retried.
     */
    @SafeVarargs
    public static RetryRule on(Class<? extends Throwable>... types) {
        Require.that(types.length > 0, "types", "at least one class", "empty");
        Predicate<Throwable> hasType = link -> false;
        List<Class<?>> cancellations = new ArrayList<>();
        StringJoiner names = new StringJoiner(", ");
        for (Class<? extends Throwable> type : types) {
            hasType = hasType.or(Require.nonNull(type, "types")::isInstance);
            names.add(type.getName());
            if (type != CancellationException.class && CancellationException.class.isAssignableFrom(type)) {
                cancellations.add(type);
            }
        }
        Predicate<Throwable> hasAnyType = hasType;
        Matcher matcher = (error, status, isTransient) -> Causes.find(error, hasAnyType) != null;
        return new RetryRule(
                "on(" + names + ")", matcher, NO_LIMIT, null, false, true, cancellations, Collections.emptyList());
    }

    /** Matches a WebClient or Retrofit error with one of these HTTP statuses. */
    public static RetryRule onStatus(int... statuses) {
        Require.that(statuses.length > 0, "statuses", "at least one status", "empty");
        int[] sorted = Arrays.stream(statuses).sorted().toArray();
        StringJoiner names = new StringJoiner(", ", "onStatus(", ")");
        for (int status : sorted) {
            names.add(Integer.toString(status));
            Require.that(status >= 100 && status <= 999, "a status", "from 100 to 999", status);
        }
        return new RetryRule(
                names.toString(), (error, status, isTransient) -> Arrays.binarySearch(sorted, status) >= 0);
    }

    /** Matches an error that passes a test. The test sees the error as it was raised, not its causes. */
    public static RetryRule when(Predicate<? super Throwable> test) {
        Require.nonNull(test, "test");
        return new RetryRule("when(predicate)", (error, status, isTransient) -> test.test(error));
    }

    /** Combines the rules of a composite error's members. It is never matched against an error itself. */
    static RetryRule allOf(List<RetryRule> members) {
        List<RetryRule> parts = new ArrayList<>();
        members.forEach(rule -> parts.addAll(rule.parts.isEmpty() ? Collections.singletonList(rule) : rule.parts));
        boolean noEffect = parts.stream().allMatch(part -> part.noEffect);
        return new RetryRule("allOf", IS_TRANSIENT, NO_LIMIT, null, noEffect, true, Collections.emptyList(), parts);
    }

    static RetryRule allButLastingClientErrors() {
        return new RetryRule(
                "every error but an HTTP 4xx that is not transient",
                (error, status, isTransient) -> status / 100 != 4 || isTransient);
    }

    /** Returns this rule with a limit on the retries that it grants one call. They count as attempts too. */
    public RetryRule atMost(int retries) {
        Require.that(retries >= 0, "atMost", "zero or more", retries);
        return new RetryRule(text, matcher, retries, backoff, noEffect, serviceFault, cancellations, parts);
    }

    /** Returns this rule with a backoff of its own, which starts from its base the first time that the rule matches. */
    public RetryRule withBackoff(Backoff backoff) {
        return new RetryRule(
                text,
                matcher,
                maxRetries,
                Require.nonNull(backoff, "backoff"),
                noEffect,
                serviceFault,
                cancellations,
                parts);
    }

    /** Returns this rule, stating that its failures had no effect, so that even a write is safe to repeat. That does not cover a write which the client is seen to have been redirected from, since it may have been done. */
    public RetryRule hadNoEffect() {
        return new RetryRule(text, matcher, maxRetries, backoff, true, serviceFault, cancellations, parts);
    }

    /** Returns this rule, stating that its failures are not the service's fault: they cost no budget, and no gate counts them. */
    public RetryRule notServiceFault() {
        return new RetryRule(text, matcher, maxRetries, backoff, noEffect, false, cancellations, parts);
    }

    /** Returns the rule as code would make it, such as {@code onStatus(500).atMost(1)}. The wording may change. */
    @Override
    public String toString() {
        return text
                + (isLimited() ? ".atMost(" + maxRetries + ")" : "")
                + (backoff != null ? ".withBackoff(" + backoff + ")" : "")
                + (noEffect ? ".hadNoEffect()" : "")
                + (serviceFault ? "" : ".notServiceFault()");
    }

    boolean matches(Throwable error, int status, boolean isTransient) {
        return matcher.test(error, status, isTransient);
    }

    /** Whether the classifiers decide for this rule, rather than the user. */
    boolean followsClassifiers() {
        return matcher == IS_TRANSIENT;
    }

    boolean namesCancellation(Throwable link) {
        return cancellations.stream().anyMatch(type -> type.isInstance(link));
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

    private interface Matcher {
        boolean test(Throwable error, int status, boolean isTransient);
    }
}
