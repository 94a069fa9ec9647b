package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.limit.HedgeTiming;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.internal.loop.InnerStop;
import io.github.retryreactive.internal.loop.Scope;
import io.github.retryreactive.internal.loop.Surface;
import io.github.retryreactive.internal.loop.Timeouts;
import io.github.retryreactive.internal.pacer.Line;
import io.github.retryreactive.internal.pacer.Share;
import io.github.retryreactive.spi.FailureReader;
import io.github.retryreactive.spi.RetryCall;
import java.time.Duration;
import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A policy's checked settings, in the form that calls read them, for one kind of surface. Times are nanoseconds. */
final class Settings implements DeciderFactory {
    final String name;
    final long maxAttempts;
    final Backoff backoff;
    final long maxElapsed;
    final Timeouts.Limits timeouts;
    final @Nullable RetryBudget budget;
    final @Nullable Gate gate;
    final @Nullable Share share;
    final @Nullable Line line;
    final @Nullable HedgeTiming hedging;
    final boolean needsAdmission;
    final Diagnoser diagnoser;
    final boolean freeRateLimits;
    final boolean outlastsInner;
    final boolean forTransactions;

    /** Whether the user chose to reconnect a stream after items, and so expects writes for its messages. */
    final boolean reconnects;

    /** Stands for this policy when it tells the outer layers that a call is retrying or has given up. */
    final InnerStop giveUp;

    final Idempotency idempotency;
    final long maxRetryAfter;
    final RetryAfterMode retryAfterMode;
    final AfterItem afterItem;
    final long resetAfter;
    final boolean wrapFinalError;
    final DoubleSupplier random;
    final Listeners listeners;
    final Controls controls;

    /** False under {@code retryWhen}, where a success looks like a cancellation. */
    final boolean seesCancellation;

    /** A private copy, which nothing changes. */
    private final RetryPolicy.Builder recipe;

    private @Nullable Settings forRetryWhen;

    Settings(RetryPolicy.Builder recipe) {
        this(recipe, Use.PLAIN, null);
    }

    private Settings(RetryPolicy.Builder recipe, Use use, @Nullable Settings plain) {
        Require.that(!recipe.name.trim().isEmpty(), "name", "more than white space", "'" + recipe.name + "'");
        Require.that(recipe.maxAttempts >= 1, "maxAttempts", "at least 1", recipe.maxAttempts);
        Require.that(!recipe.baseRules.isEmpty(), "retryOnly", "given at least one rule", "given none");
        Require.that(
                recipe.vetoes.stream().allMatch(RetryRule::onlyMatches),
                "neverRetry",
                "given a rule that only matches",
                "given one with atMost, withBackoff, hadNoEffect or notServiceFault");
        this.recipe = recipe;
        afterItem = afterItemOf(recipe.afterItem, use);
        seesCancellation = use != Use.RETRY_WHEN;
        name = recipe.name;
        maxAttempts = recipe.maxAttempts;
        backoff = recipe.backoff;
        maxElapsed = limit(recipe.maxElapsed, "maxElapsed");
        timeouts = new Timeouts.Limits(
                name,
                limit(recipe.attemptTimeout, "attemptTimeout"),
                limit(recipe.totalTimeout, "totalTimeout"),
                limit(recipe.idleTimeout, "idleTimeout"),
                use == Use.EVENT_STREAM);
        resetAfter = limit(recipe.resetAfter, "resetAfter");
        budget = recipe.budget;
        gate = recipe.gate;
        share = recipe.pacer == null ? null : recipe.pacer.share;
        line = share == null ? null : share.line;
        hedging = recipe.hedge == null ? null : recipe.hedge.timing;
        needsAdmission = gate != null || line != null;
        idempotency = recipe.idempotency;
        maxRetryAfter =
                Math.min(Nanos.of(Require.notNegative(recipe.maxRetryAfter, "maxRetryAfter")), Nanos.LONGEST_WAIT);
        retryAfterMode = recipe.retryAfterMode;
        outlastsInner = recipe.outlastInnerRetries != null ? recipe.outlastInnerRetries : maxAttempts == Long.MAX_VALUE;
        forTransactions = recipe.forTransactions;
        reconnects = afterItem != AfterItem.STOP && (use != Use.RETRY_WHEN || recipe.afterItem != null);
        giveUp = InnerStop.giveUp(name, line);
        diagnoser = new Diagnoser(recipe, maxRetryAfter, outlastsInner);
        freeRateLimits = recipe.freeRateLimits;
        wrapFinalError = recipe.wrapFinalError;
        random = recipe.random;
        listeners = plain != null ? plain.listeners : newListeners();
        controls = plain != null ? plain.controls : Controls.of(recipe);
    }

    private static AfterItem afterItemOf(@Nullable AfterItem chosen, Use use) {
        return switch (use) {
            case PLAIN -> chosen == null ? AfterItem.STOP : chosen;
            case RETRY_WHEN -> AfterItem.CONTINUE;
            case RESUMING, EVENT_STREAM ->
                chosen == null || chosen == AfterItem.RESET ? AfterItem.RESET : AfterItem.CONTINUE;
        };
    }

    private Listeners newListeners() {
        Listeners made = new Listeners(name, recipe.listeners, budget != null || needsAdmission);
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

    @Override
    public Decider newDecider(Decider.Host host, Surface surface, @Nullable Scope outer) {
        return new Call(this, host, surface, outer);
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

    /** Returns the first setting that needs more than one attempt at a time, or a wait before the first. */
    private @Nullable String settingBeyondOneAttemptAtATime() {
        if (line != null) {
            return "the pacer";
        }
        if (hedging != null) {
            return "the hedge";
        }
        return recipe.idleTimeout != null ? "idleTimeout" : null;
    }

    @Override
    public DeciderFactory forTransformer(String alternative) {
        if (hedging != null && idempotency != Idempotency.ALWAYS) {
            throw new IllegalArgumentException("A transformer cannot tell a read from a write, so it cannot hedge under"
                    + " retry policy '" + name + "': set idempotency(Idempotency.ALWAYS) if every call only reads,"
                    + " or use " + alternative);
        }
        return this;
    }

    @Override
    public DeciderFactory forRetryWhen(String transformer) {
        // Users make a spec per call, so this is kept. A race makes it twice, harmlessly: its fields are final.
        Settings checked = forRetryWhen;
        if (checked == null) {
            String setting = settingBeyondRetryWhen();
            if (setting != null) {
                throw new IllegalArgumentException("retryWhen cannot honour " + setting + " of retry policy '" + name
                        + "': use " + transformer + " instead");
            }
            checked = new Settings(recipe, Use.RETRY_WHEN, this);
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
    public DeciderFactory forEventStream() {
        return new Settings(recipe, Use.EVENT_STREAM, this);
    }

    @Override
    public DeciderFactory forResuming() {
        return new Settings(recipe, Use.RESUMING, this);
    }

    private enum Use {
        PLAIN,
        RETRY_WHEN,
        RESUMING,
        EVENT_STREAM
    }
}
