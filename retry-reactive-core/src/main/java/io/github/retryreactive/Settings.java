package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.failure.Failure;
import io.github.retryreactive.internal.limit.RatioBudget;
import io.github.retryreactive.internal.limit.WindowBudget;
import io.github.retryreactive.internal.loop.DeferrableCalls;
import io.github.retryreactive.spi.CallFactory;
import io.github.retryreactive.spi.FailureReader;
import io.github.retryreactive.spi.RetryCall;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A policy's checked settings, in the form that calls read them, for one kind of surface. Times are nanoseconds. */
final class Settings implements DeferrableCalls {
    final String name;
    final long maxAttempts;
    final Backoff backoff;
    final long maxElapsed;
    final long attemptTimeout;
    final long totalTimeout;
    final @Nullable RetryBudget budget;
    final @Nullable Gate gate;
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
    final RetryListener[] listeners;

    /** False under {@code retryWhen}, where a success looks like a cancellation. */
    final boolean seesCancellation;

    /** A private copy, which nothing changes. */
    private final RetryPolicy.Builder recipe;

    private @Nullable Settings forRetryWhen;

    Settings(RetryPolicy.Builder recipe) {
        this(recipe, recipe.afterItem == null ? AfterItem.STOP : recipe.afterItem, true);
    }

    private Settings(RetryPolicy.Builder recipe, AfterItem afterItem, boolean seesCancellation) {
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
        resetAfter = limit(recipe.resetAfter, "resetAfter");
        budget = recipe.budget;
        gate = recipe.gate;
        rules.addAll(recipe.addedRules);
        rules.addAll(recipe.baseRules);
        vetoes = recipe.vetoes;
        idempotency = recipe.idempotency;
        maxRetryAfter =
                Math.min(Nanos.of(Require.notNegative(recipe.maxRetryAfter, "maxRetryAfter")), Nanos.LONGEST_WAIT);
        retryAfterMode = recipe.retryAfterMode;
        hintReaders = recipe.hintReaders;
        wrapFinalError = recipe.wrapFinalError;
        random = recipe.random;
        listeners = recipe.listeners.toArray(new RetryListener[0]);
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
        return failure.isAborted() || firstMatch(vetoes, failure) != null ? null : firstMatch(rules, failure);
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
        RetryHint hint = failure.httpHint();
        for (int i = 0; hint == null && !failure.isUnwantedValue() && i < hintReaders.size(); i++) {
            hint = hintReaders.get(i).apply(failure.error).orElse(null);
        }
        return hint;
    }

    @Override
    public RetryCall newCall(LongSupplier clock, FailureReader reader) {
        return new Call(this, clock, reader);
    }

    double draw() {
        return Nanos.checkedDraw(random.getAsDouble());
    }

    /** A budget of the user's may throw as the call starts, which takes a {@link Call} to report. */
    @Override
    public boolean canDefer() {
        boolean safeBudget = budget == null || budget instanceof WindowBudget || budget instanceof RatioBudget;
        return safeBudget && gate == null && !hasTimeouts();
    }

    boolean hasTimeouts() {
        return attemptTimeout != Nanos.UNLIMITED || totalTimeout != Nanos.UNLIMITED;
    }

    @Override
    public void startDeferred(long now) {
        if (budget != null) {
            budget.onCall(new ClockReading(this, now));
        }
    }

    @Override
    public void catchUp(RetryCall call, long startedAt) {
        ((Call) call).catchUp(startedAt);
    }

    /** The budgets that can be deferred do not count successes. */
    @Override
    public boolean observesEndings() {
        return listeners.length > 0;
    }

    @Override
    public CallFactory forRetryWhen(String transformer) {
        // Users make a spec per call, so this is kept. A race makes it twice, harmlessly: its fields are final.
        Settings checked = forRetryWhen;
        if (checked == null) {
            String setting = settingBeyondRetryWhen();
            if (setting != null) {
                throw new IllegalArgumentException("retryWhen cannot honour " + setting + " of retry policy '" + name
                        + "': use " + transformer + " instead");
            }
            checked = new Settings(recipe, AfterItem.CONTINUE, false);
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
        return budget != null && budget.needsSuccesses() ? "the budget " + budget : null;
    }

    @Override
    public CallFactory forResuming() {
        boolean resets = recipe.afterItem == null || recipe.afterItem == AfterItem.RESET;
        return new Settings(recipe, resets ? AfterItem.RESET : AfterItem.CONTINUE, seesCancellation);
    }
}
