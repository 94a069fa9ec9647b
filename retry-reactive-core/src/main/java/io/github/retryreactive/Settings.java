package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.limit.HedgeTiming;
import io.github.retryreactive.internal.limit.PacedLine;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Calls;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.spi.FailureReader;
import io.github.retryreactive.spi.RetryCall;
import java.time.Duration;
import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A policy's checked settings, in the form that calls read them, for one kind of surface. Times are nanoseconds. */
final class Settings implements Calls {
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
    final FailureRules failures;
    final Idempotency idempotency;
    final long maxRetryAfter;
    final RetryAfterMode retryAfterMode;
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
        idempotency = recipe.idempotency;
        maxRetryAfter =
                Math.min(Nanos.of(Require.notNegative(recipe.maxRetryAfter, "maxRetryAfter")), Nanos.LONGEST_WAIT);
        retryAfterMode = recipe.retryAfterMode;
        failures = new FailureRules(recipe, maxRetryAfter);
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
