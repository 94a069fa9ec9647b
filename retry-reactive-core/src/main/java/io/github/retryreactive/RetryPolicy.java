package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.spi.CallFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Says which failures to retry, when, and how often.
 *
 * <p>A policy is thread-safe and its settings never change, but its budget, gate, pacer and hedge have state. Make one per dependency and share it
 * among all calls: a policy built per call has a fresh budget each time, which limits nothing.
 */
public final class RetryPolicy implements Resettable {
    private final Builder recipe;
    private final Settings settings;

    private RetryPolicy(Builder recipe) {
        this.recipe = recipe;
        this.settings = new Settings(recipe);
    }

    /** Starts from the defaults: 4 attempts at transient failures, full jitter from 200 ms to 5 s, and no budget. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Starts a policy for calls that a person waits for: up to 3 attempts, no retry after 3 s, full jitter from 200 ms to 1 s, and a
     * fresh {@code window(0.1, 0.1, 60 s)} budget.
     */
    public static Builder interactive() {
        return builder()
                .maxAttempts(3)
                .backoff(Backoff.fullJitter(Duration.ofMillis(200), Duration.ofSeconds(1)))
                .maxElapsed(Duration.ofSeconds(3))
                .budget(presetBudget());
    }

    /**
     * Starts a policy for jobs: up to 6 attempts, no retry after 15 minutes, full jitter from 1 s to 30 s, server hints of up to 10
     * minutes, and a fresh {@code window(0.1, 0.1, 60 s)} budget, which a 429 does not draw on. For a batch of many calls,
     * use {@link #bulk()}.
     */
    public static Builder background() {
        Builder builder = builder()
                .maxAttempts(6)
                .backoff(patientBackoff())
                .maxElapsed(Duration.ofMinutes(15))
                .maxRetryAfter(Duration.ofMinutes(10))
                .budget(presetBudget());
        builder.freeRateLimits = true;
        return builder;
    }

    /**
     * Starts a policy for a batch that must finish. It has a fresh {@link Pacer#adaptive()}, no budget, no time limit, 10
     * attempts, server hints of up to an hour, and equal jitter that triples from 100 ms to 30 s. It rides out an outage
     * of ten minutes, and gives up on a service that has been away for 17. It needs a transformer, the WebClient filter or
     * the Retrofit adapter, because {@code retryWhen} cannot hold back a first attempt.
     */
    public static Builder bulk() {
        return builder()
                .maxAttempts(10)
                // The pacer spares the service, so the first waits can be short. The later ones outlast a minute.
                .backoff(Backoff.equalJitter(Duration.ofMillis(100), Duration.ofSeconds(30))
                        .withMultiplier(3))
                .maxRetryAfter(Duration.ofHours(1))
                .pacer(Pacer.adaptive())
                .outlastInnerRetries(true);
    }

    /**
     * Starts a policy for a whole database transaction. It repeats only what was rolled back or never began: a conflict
     * or a failure to connect, but not a lost answer to COMMIT or a timeout. It has 20 attempts, full jitter from 50 ms to
     * 2 s, {@link Idempotency#NEVER}, and a fresh {@code window(0.1, 0.1, 60 s)} budget, which conflicts do not spend.
     */
    public static Builder transaction() {
        Builder builder = builder()
                .maxAttempts(20)
                .backoff(Backoff.fullJitter(Duration.ofMillis(50), Duration.ofSeconds(2)))
                .idempotency(Idempotency.NEVER)
                .budget(presetBudget());
        builder.forTransactions = true;
        return builder;
    }

    /**
     * Starts a policy for streams that must stay connected: unlimited attempts, full jitter from 1 s to 30 s, {@link
     * AfterItem#CONTINUE}, counting afresh after a healthy minute, and any server hint of up to a year. It retries every error but an
     * HTTP 4xx that will not pass, even if a call inside it gave up or writes were made for its messages.
     */
    public static Builder reconnecting() {
        return builder()
                .unlimitedAttempts()
                .backoff(patientBackoff())
                .afterItem(AfterItem.CONTINUE)
                .resetAfter(Duration.ofMinutes(1))
                .maxRetryAfter(Duration.ofNanos(Nanos.LONGEST_WAIT))
                .retryOnly(RetryRule.allButLastingClientErrors())
                .outlastInnerRetries(true);
    }

    private static Backoff patientBackoff() {
        return Backoff.fullJitter(Duration.ofSeconds(1), Duration.ofSeconds(30));
    }

    /** The minimum is low because every process renews its own: at one a second, 3,000 of them keep a storm going. */
    private static RetryBudget presetBudget() {
        return RetryBudget.window(0.1, 0.1, Duration.ofSeconds(60));
    }

    /**
     * Returns a builder with this policy's settings. What it builds shares this policy's budget, gate, pacer, hedge and
     * listeners. This policy's {@link #reset()} and {@link #disableRetries()} also apply to the copy, but not the reverse.
     */
    public Builder toBuilder() {
        Builder copy = new Builder(recipe);
        copy.original = settings.controls;
        return copy;
    }

    /**
     * Forgets what the budget, gate, pacer and hedge have learned, and what is known of the {@link Targets} that this policy's
     * calls have used. That includes their clock readings, so a test may follow on a new virtual clock. It is safe while calls run.
     *
     * <p>A pacer also forgets the starts that count against its {@code maxRate} and {@code maxCost}, and a breaker that was forced
     * open closes. Policies that share these parts see the reset too. A budget or gate of your own is left alone unless it is
     * {@link Resettable}. Retries that were disabled stay disabled.
     */
    @Override
    public void reset() {
        settings.controls.reset();
    }

    /**
     * Stops all retries and hedges until {@link #enableRetries()}, and logs that. First attempts still go out. A call that would have
     * retried stops as {@link StopReason#RETRIES_DISABLED}, and one that is already waiting to retry does so now. Failovers, polls
     * and the repeat after a refresh are retries too. The policies of {@code policyPerKey} are covered if they are copies of this one.
     *
     * <p>A call with unlimited attempts waits instead, if it is a stream under {@link #reconnecting()} or has no time limit. It goes
     * on within one backoff of retries being enabled, so such calls do not all return together.
     */
    public void disableRetries() {
        if (settings.controls.setDisabled(true)) {
            settings.controls.callOffWaitingRetries();
            settings.listeners.onSwitch("retries were disabled");
        }
    }

    /** Undoes this policy's {@link #disableRetries()}. The change is logged. */
    public void enableRetries() {
        if (settings.controls.setDisabled(false)) {
            settings.listeners.onSwitch(
                    retriesEnabled()
                            ? "retries were enabled"
                            : "retries were enabled, but stay off until the policy that this was copied from enables them");
        }
    }

    /** Returns false while retries are disabled on this policy, or on one that it was copied from. */
    public boolean retriesEnabled() {
        return !settings.controls.areRetriesDisabled();
    }

    /** Returns the name that events, logs and metrics carry. */
    public String name() {
        return settings.name;
    }

    /** Returns the budget, if there is one. */
    public Optional<RetryBudget> budget() {
        return Optional.ofNullable(settings.budget);
    }

    /** Returns the gate, if there is one. */
    public Optional<Gate> gate() {
        return Optional.ofNullable(settings.gate);
    }

    /** Returns the pacer, if there is one. */
    public Optional<Pacer> pacer() {
        return Optional.ofNullable(recipe.pacer);
    }

    /** Returns the hedge, if there is one. */
    public Optional<Hedge> hedge() {
        return Optional.ofNullable(recipe.hedge);
    }

    /** Returns the most attempts in a call, counting the first; empty if they are unlimited. */
    public OptionalInt maxAttempts() {
        return recipe.maxAttempts == Long.MAX_VALUE ? OptionalInt.empty() : OptionalInt.of((int) recipe.maxAttempts);
    }

    /** Returns the waits between attempts. */
    public Backoff backoff() {
        return recipe.backoff;
    }

    /** Returns {@link Builder#maxElapsed}, if it is set. */
    public Optional<Duration> maxElapsed() {
        return Optional.ofNullable(recipe.maxElapsed);
    }

    /** Returns {@link Builder#attemptTimeout}, if it is set. */
    public Optional<Duration> attemptTimeout() {
        return Optional.ofNullable(recipe.attemptTimeout);
    }

    /** Returns {@link Builder#totalTimeout}, if it is set. */
    public Optional<Duration> totalTimeout() {
        return Optional.ofNullable(recipe.totalTimeout);
    }

    /** Returns {@link Builder#idleTimeout}, if it is set. */
    public Optional<Duration> idleTimeout() {
        return Optional.ofNullable(recipe.idleTimeout);
    }

    /** Returns {@link Builder#resetAfter}, if it is set. */
    public Optional<Duration> resetAfter() {
        return Optional.ofNullable(recipe.resetAfter);
    }

    /** Returns {@link Builder#afterItem}, if it is set. */
    public Optional<AfterItem> afterItem() {
        return Optional.ofNullable(recipe.afterItem);
    }

    /** Returns the rules for what to retry, in the order in which they are asked. */
    public List<RetryRule> retryRules() {
        return Collections.unmodifiableList(recipe.rulesInOrder());
    }

    /** Returns the rules from {@link Builder#neverRetry}. */
    public List<RetryRule> neverRetryRules() {
        return Collections.unmodifiableList(recipe.vetoes);
    }

    /** Returns which calls are safe to repeat. */
    public Idempotency idempotency() {
        return recipe.idempotency;
    }

    /** Returns the longest server hint that a call waits for. */
    public Duration maxRetryAfter() {
        return recipe.maxRetryAfter;
    }

    /** Returns how a server's hint combines with the backoff. */
    public RetryAfterMode retryAfterMode() {
        return recipe.retryAfterMode;
    }

    /** Returns true if {@link Builder#wrapFinalError()} is set. */
    public boolean wrapsFinalError() {
        return recipe.wrapFinalError;
    }

    /** Returns true if the policy retries a failure that a layer inside it gave up on. See {@link Builder#outlastInnerRetries}. */
    public boolean outlastsInnerRetries() {
        return settings.outlastsInner;
    }

    /** Returns the way in for adapters. Applications do not need it. */
    public CallFactory calls() {
        return settings;
    }

    @Override
    public String toString() {
        return "RetryPolicy[" + settings.name + "]";
    }

    /** Collects a policy's settings. Not thread-safe. */
    public static final class Builder {
        String name = "default";
        long maxAttempts = 4;
        Backoff backoff = Backoff.fullJitter(Duration.ofMillis(200), Duration.ofSeconds(5));

        @Nullable
        Duration maxElapsed;

        @Nullable
        Duration attemptTimeout;

        @Nullable
        Duration totalTimeout;

        @Nullable
        RetryBudget budget;

        @Nullable
        Gate gate;

        @Nullable
        Pacer pacer;

        @Nullable
        Hedge hedge;

        @Nullable
        Duration idleTimeout;

        /** Whether a retry after a 429 costs no budget. */
        boolean freeRateLimits;

        /** Whether each attempt is one transaction, which may be repeated although it made safe requests. */
        boolean forTransactions;

        @Nullable
        Boolean outlastInnerRetries;

        final List<FailureClassifier> classifiers = new ArrayList<>();

        private final List<RetryRule> addedRules = new ArrayList<>();
        final List<RetryRule> baseRules = new ArrayList<>();
        final List<RetryRule> vetoes = new ArrayList<>();
        Idempotency idempotency = Idempotency.BY_METHOD;
        Duration maxRetryAfter = Duration.ofSeconds(60);
        RetryAfterMode retryAfterMode = RetryAfterMode.ADD;
        final List<Function<? super Throwable, Optional<RetryHint>>> hintReaders = new ArrayList<>();

        @Nullable
        AfterItem afterItem;

        @Nullable
        Duration resetAfter;

        boolean wrapFinalError;
        DoubleSupplier random = () -> ThreadLocalRandom.current().nextDouble();
        final List<RetryListener> listeners = new ArrayList<>();

        /** The controls of the policy whose {@code toBuilder()} made this builder. */
        @Nullable
        Controls original;

        private Builder() {
            baseRules.add(RetryRule.transientFailures());
        }

        Builder(Builder other) {
            original = other.original;
            name = other.name;
            maxAttempts = other.maxAttempts;
            backoff = other.backoff;
            maxElapsed = other.maxElapsed;
            attemptTimeout = other.attemptTimeout;
            totalTimeout = other.totalTimeout;
            budget = other.budget;
            gate = other.gate;
            pacer = other.pacer;
            hedge = other.hedge;
            idleTimeout = other.idleTimeout;
            freeRateLimits = other.freeRateLimits;
            forTransactions = other.forTransactions;
            outlastInnerRetries = other.outlastInnerRetries;
            classifiers.addAll(other.classifiers);
            addedRules.addAll(other.addedRules);
            baseRules.addAll(other.baseRules);
            vetoes.addAll(other.vetoes);
            idempotency = other.idempotency;
            maxRetryAfter = other.maxRetryAfter;
            retryAfterMode = other.retryAfterMode;
            hintReaders.addAll(other.hintReaders);
            afterItem = other.afterItem;
            resetAfter = other.resetAfter;
            wrapFinalError = other.wrapFinalError;
            random = other.random;
            listeners.addAll(other.listeners);
        }

        List<RetryRule> rulesInOrder() {
            List<RetryRule> all = new ArrayList<>(addedRules);
            all.addAll(baseRules);
            return all;
        }

        /** Sets the name that events, logs and metrics carry. Default: {@code "default"}. */
        public Builder name(String name) {
            this.name = Require.nonNull(name, "name");
            return this;
        }

        /** Sets the most attempts in a call, counting the first: 1 means no retries. Default: 4. */
        public Builder maxAttempts(int maxAttempts) {
            this.maxAttempts = maxAttempts;
            return this;
        }

        /** Removes the limit on attempts. */
        public Builder unlimitedAttempts() {
            this.maxAttempts = Long.MAX_VALUE;
            return this;
        }

        /** Sets the waits between attempts. Default: full jitter from 200 ms to 5 s. */
        public Builder backoff(Backoff backoff) {
            this.backoff = Require.nonNull(backoff, "backoff");
            return this;
        }

        /**
         * Sets the deadline for retrying: no retry starts at or after it. The call gives up at once rather than wait past
         * it, and a running attempt is left alone. Default: none.
         */
        public Builder maxElapsed(Duration maxElapsed) {
            this.maxElapsed = Require.nonNull(maxElapsed, "maxElapsed");
            return this;
        }

        /**
         * Cancels an attempt that has no value or first item after this long, counted from when the subscriber has asked
         * for one. The {@code TimeoutException} is a failure like any other. Not for {@code retryWhen}. Default: none.
         */
        public Builder attemptTimeout(Duration attemptTimeout) {
            this.attemptTimeout = Require.nonNull(attemptTimeout, "attemptTimeout");
            return this;
        }

        /**
         * Acts as {@link #maxElapsed}, and also cancels an attempt that has no value or first item by then, with a {@code
         * TimeoutException} whose cause is the last failure. Not for {@code retryWhen}. Default: none.
         */
        public Builder totalTimeout(Duration totalTimeout) {
            this.totalTimeout = Require.nonNull(totalTimeout, "totalTimeout");
            return this;
        }

        /**
         * Ends an attempt with a {@code TimeoutException} when its stream is silent for this long while the subscriber
         * wants an item. In the WebClient filter and the Retrofit adapter, it is the longest gap between the bytes of a
         * response's body. Without an {@link #attemptTimeout}, it also limits the wait for the first item. Not for {@code
         * retryWhen}. Default: none.
         */
        public Builder idleTimeout(Duration idleTimeout) {
            this.idleTimeout = Require.nonNull(idleTimeout, "idleTimeout");
            return this;
        }

        /** Sets the budget that retries are paid from. Default: none. */
        public Builder budget(RetryBudget budget) {
            this.budget = Require.nonNull(budget, "budget");
            return this;
        }

        /** Removes the budget, such as a preset's. */
        public Builder noBudget() {
            this.budget = null;
            return this;
        }

        /** Sets the gate that is asked before every attempt, the first too. Not for {@code retryWhen}. Default: none. */
        public Builder gate(Gate gate) {
            this.gate = Require.nonNull(gate, "gate");
            return this;
        }

        /** Removes the gate, such as the one that {@link RetryPolicy#toBuilder()} carried over. */
        public Builder noGate() {
            this.gate = null;
            return this;
        }

        /** Sets the pacer in whose line attempts wait, first ones too. Not for {@code retryWhen}. Default: none. */
        public Builder pacer(Pacer pacer) {
            this.pacer = Require.nonNull(pacer, "pacer");
            return this;
        }

        /** Removes the pacer. */
        public Builder noPacer() {
            this.pacer = null;
            return this;
        }

        /**
         * Starts a second attempt when one is slow, and takes the first success. Only reads are hedged, so a transformer
         * also needs {@link Idempotency#ALWAYS}. Not for {@code retryWhen}. Default: none.
         */
        public Builder hedge(Hedge hedge) {
            this.hedge = Require.nonNull(hedge, "hedge");
            return this;
        }

        /** Removes the hedge. */
        public Builder noHedge() {
            this.hedge = null;
            return this;
        }

        /** Teaches the policy the errors of another protocol. Classifiers are asked in order, before the built-in ones. */
        public Builder classifier(FailureClassifier classifier) {
            classifiers.add(Require.nonNull(classifier, "classifier"));
            return this;
        }

        /** Adds a rule for what to retry. The first rule that matches applies, and added rules come first, in order. */
        public Builder alsoRetry(RetryRule rule) {
            addedRules.add(Require.nonNull(rule, "alsoRetry"));
            return this;
        }

        /** Replaces the default rule, {@link RetryRule#transientFailures()}. Rules from {@link #alsoRetry} stay. To retry an {@link #attemptTimeout}, one of the rules must name {@code TimeoutException}. */
        public Builder retryOnly(RetryRule... rules) {
            baseRules.clear();
            for (RetryRule rule : rules) {
                baseRules.add(Require.nonNull(rule, "retryOnly"));
            }
            return this;
        }

        /** Adds a rule for what not to retry, whatever other rules say. */
        public Builder neverRetry(RetryRule rule) {
            vetoes.add(Require.nonNull(rule, "neverRetry"));
            return this;
        }

        /** Sets which calls are safe to repeat. Default: {@link Idempotency#BY_METHOD}. */
        public Builder idempotency(Idempotency idempotency) {
            this.idempotency = Require.nonNull(idempotency, "idempotency");
            return this;
        }

        /** Sets the longest server hint to wait for. A longer one stops the call: it is never shortened. Default: 60 s. */
        public Builder maxRetryAfter(Duration maxRetryAfter) {
            this.maxRetryAfter = Require.nonNull(maxRetryAfter, "maxRetryAfter");
            return this;
        }

        /** Sets how a server's hint combines with the backoff. Default: {@link RetryAfterMode#ADD}. */
        public Builder retryAfterMode(RetryAfterMode retryAfterMode) {
            this.retryAfterMode = Require.nonNull(retryAfterMode, "retryAfterMode");
            return this;
        }

        /**
         * Adds a way to read a server's hint from errors that are not HTTP. It is asked about each retryable error that
         * has no hint in HTTP headers, and the first hint found applies.
         */
        public Builder hintFrom(Function<? super Throwable, Optional<RetryHint>> reader) {
            hintReaders.add(Require.nonNull(reader, "hintFrom"));
            return this;
        }

        /**
         * Sets what happens when a stream fails after it has delivered items. Unset, transformers stop; {@code
         * retryWhen} cannot tell, and resubscribes.
         */
        public Builder afterItem(AfterItem afterItem) {
            this.afterItem = Require.nonNull(afterItem, "afterItem");
            return this;
        }

        /**
         * Counts afresh when an attempt fails after lasting this long, unless the policy's own timeout ended it. That
         * restarts attempts, backoff and elapsed time, and earns the budget's credit as a new call does. Default: never.
         */
        public Builder resetAfter(Duration resetAfter) {
            this.resetAfter = Require.nonNull(resetAfter, "resetAfter");
            return this;
        }

        /**
         * Sets whether to retry a failure that a layer inside this one has given up on, or a call that its gate or pacer refused,
         * or a call whose refresh failed or came too late. That multiplies the two layers' attempts. An inner layer that shares
         * this policy's pacer is never outlasted, and a server's "do not retry" and a {@link RetriesStoppedException} still stop
         * the call. Default: true for {@link RetryPolicy#reconnecting()}, {@link RetryPolicy#bulk()} and unlimited attempts;
         * otherwise false.
         */
        public Builder outlastInnerRetries(boolean outlast) {
            this.outlastInnerRetries = outlast;
            return this;
        }

        /**
         * Ends a call that stops for any reason but {@link StopReason#NOT_RETRYABLE} with a {@link
         * RetriesStoppedException}, which tells the reason and which no outer policy retries. By default the caller gets
         * the last failure itself.
         */
        public Builder wrapFinalError() {
            this.wrapFinalError = true;
            return this;
        }

        /**
         * Sets the source of jitter, which must be thread-safe and give values in [0, 1). {@code new
         * Random(7)::nextDouble} makes tests repeatable. Default: {@link ThreadLocalRandom}.
         */
        public Builder random(DoubleSupplier random) {
            this.random = Require.nonNull(random, "random");
            return this;
        }

        /** Adds a listener. */
        public Builder listener(RetryListener listener) {
            listeners.add(Require.nonNull(listener, "listener"));
            return this;
        }

        /**
         * Returns the policy.
         *
         * @throws IllegalArgumentException naming a setting that is impossible, and its value
         */
        public RetryPolicy build() {
            return new RetryPolicy(new Builder(this));
        }
    }
}
