package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.failure.Classifiers;
import io.github.retryreactive.internal.failure.Failure;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Deed;
import io.github.retryreactive.internal.loop.Permissions;
import io.github.retryreactive.spi.FailureReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What a policy makes of one failure, whatever the call's history. Immutable. */
final class FailureRules {
    /** No quota lasts longer than a year, so a longer hint is a mistake. */
    private static final long LONGEST_SANE_HINT = Nanos.of(Duration.ofDays(366));

    private final List<RetryRule> rules = new ArrayList<>();
    private final List<RetryRule> vetoes;
    private final Classifiers classifiers;
    private final List<Function<? super Throwable, Optional<RetryHint>>> hintReaders;
    private final Idempotency idempotency;
    private final long maxRetryAfter;
    private final @Nullable RetryBudget budget;
    private final boolean freeRateLimits;

    FailureRules(RetryPolicy.Builder recipe, long maxRetryAfter) {
        this.maxRetryAfter = maxRetryAfter;
        rules.addAll(recipe.addedRules);
        rules.addAll(recipe.baseRules);
        vetoes = recipe.vetoes;
        classifiers = new Classifiers(
                recipe.classifiers,
                link -> link instanceof CancellationException
                        && rules.stream().anyMatch(rule -> rule.namesCancellation(link)));
        hintReaders = recipe.hintReaders;
        idempotency = recipe.idempotency;
        budget = recipe.budget;
        freeRateLimits = recipe.freeRateLimits;
    }

    Failure read(Throwable error, AttemptRecord attempt, FailureReader reader) {
        return Failure.read(error, attempt.readerOr(reader), classifiers, attempt.number() > 1, attempt.timedOut);
    }

    /** The rule that makes a failure retryable, if any. */
    @Nullable
    RetryRule ruleFor(Failure failure) {
        if (failure.isUnwantedValue()) {
            return RetryRule.transientFailures();
        }
        if (failure.isAborted() || firstMatch(vetoes, failure) != null) {
            return null;
        }
        RetryRule rule = firstMatch(rules, failure);
        return failure.members.isEmpty() ? rule : ruleForAll(failure.members, rule);
    }

    /** A composite error is retried if every member would be. A rule that matches the whole covers members with none. */
    private @Nullable RetryRule ruleForAll(List<Failure> members, @Nullable RetryRule forWhole) {
        List<RetryRule> parts = new ArrayList<>();
        for (Failure member : members) {
            RetryRule own = firstMatch(rules, member);
            RetryRule part = own != null ? own : forWhole;
            if (part == null || firstMatch(vetoes, member) != null) {
                return null;
            }
            parts.add(part);
        }
        return RetryRule.allOf(parts);
    }

    private static @Nullable RetryRule firstMatch(List<RetryRule> candidates, Failure failure) {
        for (RetryRule rule : candidates) {
            if (rule.matches(failure)) {
                return rule;
            }
        }
        return null;
    }

    @Nullable
    RetryHint hintIn(Failure failure) {
        RetryHint hint = failure.hint();
        for (int i = 0; hint == null && !failure.isUnwantedValue() && i < hintReaders.size(); i++) {
            hint = hintReaders.get(i).apply(failure.error).orElse(null);
        }
        for (Failure member : failure.members) {
            RetryHint own = hintIn(member);
            hint = hint == null || (own != null && own.isStricterThan(hint)) ? own : hint;
        }
        return unlessAbsurd(hint);
    }

    /** A policy that accepts any hint would wait for years. One with a limit stops the call instead. */
    private @Nullable RetryHint unlessAbsurd(@Nullable RetryHint hint) {
        boolean absurd = hint != null && Nanos.of(hint.wait) > LONGEST_SANE_HINT;
        return absurd && maxRetryAfter > LONGEST_SANE_HINT ? null : hint;
    }

    /** An attempt is safe to repeat only if its failure is, and so is everything known to have run inside it. */
    boolean isSafeToRepeat(Failure failure, RetryRule rule, Set<Deed> inside) {
        if (idempotency == Idempotency.ALWAYS) {
            return true;
        }
        if (inside.contains(Deed.WRITE)
                || (inside.contains(Deed.FAILED_WRITE) && !rule.noEffect)
                || (inside.contains(Deed.REQUEST) && idempotency == Idempotency.NEVER)) {
            return false;
        }
        if (!rule.parts.isEmpty()) {
            return IntStream.range(0, rule.parts.size())
                    .allMatch(i -> isSafeToRepeat(failure.members.get(i), rule.parts.get(i), inside));
        }
        if (rule.noEffect || (failure.isBareTimeout() && inside.contains(Deed.DECLARED_SAFE))) {
            return true;
        }
        return failure.isSafeToRepeat(idempotency) && !(failure.hasUnknownEffect() && rule.followsClassifiers());
    }

    /** The budget that a retry of this failure is paid from, if it costs anything. */
    @Nullable
    RetryBudget budgetFor(Failure failure, RetryRule rule) {
        return excusesService(failure, rule) || (freeRateLimits && failure.isRateLimit()) ? null : budget;
    }

    private static boolean excusesService(Failure failure, @Nullable RetryRule rule) {
        return (rule != null && !rule.serviceFault)
                || (failure.isExcused() && (rule == null || rule.followsClassifiers()));
    }

    /** Tells the gate and the pacer what a failure says about the service. That is not the same as whether to retry. */
    void tellOutcome(Permissions permissions, Failure failure, @Nullable RetryRule rule) {
        if (failure.saysNothingOfService() || excusesService(failure, rule)) {
            permissions.onIgnored();
        } else if (failure.isServiceFault() || (rule != null && !failure.isUnwantedValue())) {
            RetryHint hint =
                    !permissions.hasTurn() ? null : rule != null ? hintIn(failure) : unlessAbsurd(failure.hint());
            if (hint != null && hint.kind != RetryHint.Kind.DO_NOT_RETRY) {
                permissions.onPushback(Math.min(Nanos.of(hint.wait), maxRetryAfter), failure.isRateLimit());
            } else if (failure.isRateLimit()) {
                permissions.onPushback(-1, true);
            }
            permissions.onFailure(failure.error);
        } else {
            permissions.onSuccess();
        }
    }
}
