package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.failure.Classifiers;
import io.github.retryreactive.internal.failure.Failure;
import io.github.retryreactive.internal.limit.HedgeTiming;
import io.github.retryreactive.internal.limit.PacedLine;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Calls;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.internal.loop.Deed;
import io.github.retryreactive.internal.loop.Permissions;
import io.github.retryreactive.spi.FailureReader;
import io.github.retryreactive.spi.RetryCall;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A policy's checked settings, in the form that calls read them, for one kind of surface. Times are nanoseconds. */
final class Settings implements Calls {
    /** No quota lasts longer than a year, so a longer hint is a mistake. */
    private static final long LONGEST_SANE_HINT = Nanos.of(Duration.ofDays(366));

    final String name;
    final long maxAttempts;
    final Backoff backoff;
    final long maxElapsed;
    final long attemptTimeout;
    final long totalTimeout;
    final long idleTimeout;

    /** How long an attempt may take over its value or first item. */
    final long firstItemTimeout;

    final @Nullable RetryBudget budget;
    final @Nullable Gate gate;
    final @Nullable PacedLine line;
    final @Nullable HedgeTiming hedging;
    final boolean needsPermissions;
    final Classifiers classifiers;
    final List<RetryRule> rules = new ArrayList<>();
    final List<RetryRule> vetoes;
    final Idempotency idempotency;
    final long maxRetryAfter;
    final RetryAfterMode retryAfterMode;
    final List<Function<? super Throwable, Optional<RetryHint>>> hintReaders;
    final AfterItem afterItem;
    final long resetAfter;
    final boolean wrapFinalError;
    final DoubleSupplier random;
    final Listeners listeners;

    /** False under {@code retryWhen}, where a success looks like a cancellation. */
    final boolean seesCancellation;

    /** A private copy, which nothing changes. */
    private final RetryPolicy.Builder recipe;

    private @Nullable Settings forRetryWhen;

    Settings(RetryPolicy.Builder recipe) {
        this(recipe, recipe.afterItem == null ? AfterItem.STOP : recipe.afterItem, true, null);
    }

    private Settings(
            RetryPolicy.Builder recipe, AfterItem afterItem, boolean seesCancellation, @Nullable Listeners shared) {
        Require.that(!recipe.name.trim().isEmpty(), "name", "more than white space", "'" + recipe.name + "'");
        Require.that(recipe.maxAttempts >= 1, "maxAttempts", "at least 1", recipe.maxAttempts);
        Require.that(!recipe.baseRules.isEmpty(), "retryOnly", "given at least one rule", "given none");
        Require.that(
                recipe.vetoes.stream().allMatch(RetryRule::onlyMatches),
                "neverRetry",
                "given a rule that only matches",
                "given one with atMost, withBackoff, hadNoEffect or notServiceFault");
        this.recipe = recipe;
        this.afterItem = afterItem;
        this.seesCancellation = seesCancellation;
        name = recipe.name;
        maxAttempts = recipe.maxAttempts;
        backoff = recipe.backoff;
        maxElapsed = limit(recipe.maxElapsed, "maxElapsed");
        attemptTimeout = limit(recipe.attemptTimeout, "attemptTimeout");
        totalTimeout = limit(recipe.totalTimeout, "totalTimeout");
        idleTimeout = limit(recipe.idleTimeout, "idleTimeout");
        firstItemTimeout = attemptTimeout != Nanos.UNLIMITED ? attemptTimeout : idleTimeout;
        resetAfter = limit(recipe.resetAfter, "resetAfter");
        budget = recipe.budget;
        gate = recipe.gate;
        line = recipe.pacer == null ? null : recipe.pacer.line;
        hedging = recipe.hedge == null ? null : recipe.hedge.timing;
        needsPermissions = gate != null || line != null;
        rules.addAll(recipe.addedRules);
        rules.addAll(recipe.baseRules);
        classifiers = new Classifiers(
                recipe.classifiers,
                link -> link instanceof CancellationException
                        && rules.stream().anyMatch(rule -> rule.namesCancellation(link)));
        vetoes = recipe.vetoes;
        idempotency = recipe.idempotency;
        maxRetryAfter =
                Math.min(Nanos.of(Require.notNegative(recipe.maxRetryAfter, "maxRetryAfter")), Nanos.LONGEST_WAIT);
        retryAfterMode = recipe.retryAfterMode;
        hintReaders = recipe.hintReaders;
        wrapFinalError = recipe.wrapFinalError;
        random = recipe.random;
        listeners = shared != null ? shared : newListeners();
    }

    private Listeners newListeners() {
        Listeners made = new Listeners(name, recipe.listeners, budget != null || needsPermissions);
        if (gate instanceof CircuitBreakerGate breaker) {
            made.watch("the circuit breaker", breaker::state);
        }
        if (line != null) {
            made.watch("the pacer", line::state);
        }
        return made;
    }

    private static long limit(@Nullable Duration duration, String setting) {
        return duration == null ? Nanos.UNLIMITED : Nanos.of(Require.positive(duration, setting));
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

    /**
     * Returns true if a failure is the call's answer even though another attempt is running. A server's error may be one
     * attempt's bad luck, and a conflict or a full executor may be caused by having two.
     */
    static boolean isFinal(Failure failure, @Nullable RetryRule rule) {
        return rule == null
                && !failure.isServiceFault()
                && !failure.saysNothingOfService()
                && !failure.isExcused()
                && failure.status() != 409
                && !(failure.error instanceof RejectedExecutionException);
    }

    /** The budget that a retry of this failure is paid from, if it costs anything. */
    @Nullable
    RetryBudget budgetFor(Failure failure, RetryRule rule) {
        return excusesService(failure, rule) || (recipe.freeRateLimits && failure.isRateLimit()) ? null : budget;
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
            RetryHint hint = line == null ? null : rule != null ? hintIn(failure) : unlessAbsurd(failure.hint());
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

    double draw() {
        return Nanos.checkedDraw(random.getAsDouble());
    }

    boolean hasTimeouts() {
        return firstItemTimeout != Nanos.UNLIMITED || totalTimeout != Nanos.UNLIMITED;
    }

    @Override
    public Decider newDecider(Decider.Host host, FailureReader reader, @Nullable AttemptRecord enclosing) {
        return new Call(this, host, reader, enclosing);
    }

    @Override
    public RetryCall newCall(LongSupplier clock, FailureReader reader) {
        String setting = settingBeyondOneAttemptAtATime();
        if (setting != null) {
            throw new IllegalArgumentException("A RetryCall cannot honour " + setting + " of retry policy '" + name
                    + "': use ReactorRetry.transformer or RxRetry.transformer instead");
        }
        return new SequentialCall(this, clock, reader);
    }

    private @Nullable String settingBeyondOneAttemptAtATime() {
        if (line != null) {
            return "the pacer";
        }
        if (hedging != null) {
            return "the hedge";
        }
        return idleTimeout != Nanos.UNLIMITED ? "idleTimeout" : null;
    }

    @Override
    public Calls forTransformer(String alternative) {
        if (hedging != null && idempotency != Idempotency.ALWAYS) {
            throw new IllegalArgumentException("A transformer cannot tell a read from a write, so it cannot hedge under"
                    + " retry policy '" + name + "': set idempotency(Idempotency.ALWAYS) if every call only reads,"
                    + " or use " + alternative);
        }
        return this;
    }

    @Override
    public Calls forRetryWhen(String transformer) {
        // Users make a spec per call, so this is kept. A race makes it twice, harmlessly: its fields are final.
        Settings checked = forRetryWhen;
        if (checked == null) {
            String setting = settingBeyondRetryWhen();
            if (setting != null) {
                throw new IllegalArgumentException("retryWhen cannot honour " + setting + " of retry policy '" + name
                        + "': use " + transformer + " instead");
            }
            checked = new Settings(recipe, AfterItem.CONTINUE, false, listeners);
            forRetryWhen = checked;
        }
        return checked;
    }

    private @Nullable String settingBeyondRetryWhen() {
        if (recipe.attemptTimeout != null) {
            return "attemptTimeout";
        }
        if (recipe.totalTimeout != null) {
            return "totalTimeout";
        }
        if (recipe.afterItem != null && recipe.afterItem != AfterItem.CONTINUE) {
            return "afterItem(" + recipe.afterItem + ")";
        }
        if (gate != null) {
            return "the gate";
        }
        if (settingBeyondOneAttemptAtATime() != null) {
            return settingBeyondOneAttemptAtATime();
        }
        return budget != null && budget.needsSuccesses() ? "the budget " + budget : null;
    }

    @Override
    public Calls withoutIdleTimeout() {
        RetryPolicy.Builder changed = new RetryPolicy.Builder(recipe);
        changed.idleTimeout = null;
        return new Settings(changed, afterItem, seesCancellation, listeners);
    }

    @Override
    public Calls forResuming() {
        boolean resets = recipe.afterItem == null || recipe.afterItem == AfterItem.RESET;
        return new Settings(recipe, resets ? AfterItem.RESET : AfterItem.CONTINUE, seesCancellation, listeners);
    }
}
