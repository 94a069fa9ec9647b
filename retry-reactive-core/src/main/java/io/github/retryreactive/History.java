package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.backoff.BackoffSequence;
import io.github.retryreactive.internal.failure.Failure;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/** What a call remembers between attempts. Made at the first failure, which most calls never have. */
final class History {
    private final Settings settings;
    private final BackoffSequence backoff;
    private @Nullable IdentityHashMap<RetryRule, RuleUse> ruleUses;

    @Nullable
    Failure lastFailure;

    long attemptStartedAt;

    History(Settings settings, long startedAt) {
        this.settings = settings;
        this.backoff = new BackoffSequence(settings.backoff, settings.random);
        this.attemptStartedAt = startedAt;
    }

    /** Counts a retry against a rule's own limit, and returns whether it is within it. */
    boolean tryUse(RetryRule rule) {
        return !rule.isLimited() || rule.allowsAnotherAfter(useOf(rule).retries++);
    }

    /**
     * The wait before the next attempt, in nanoseconds.
     *
     * @param timeLeft until the nearest time limit
     */
    long nextDelay(RetryRule rule, @Nullable RetryHint hint, long timeLeft) {
        BackoffSequence sequence = rule.backoff == null ? backoff : useOf(rule).backoff;
        if (hint == null) {
            return Nanos.of(sequence.next());
        }
        long asked = Nanos.of(hint.wait);
        if (hint.kind == RetryHint.Kind.EXACTLY) {
            sequence.restart();
            return asked;
        }
        long draw = Nanos.of(sequence.next());
        if (settings.retryAfterMode == RetryAfterMode.AT_LEAST) {
            return Math.max(asked, draw);
        }
        long spread = Nanos.plus(asked, Nanos.plus(draw, Nanos.uniform(0, asked / 5, sequence.random())));
        // Drawn again rather than clamped, or all who overshoot would return together at the limit.
        return spread < timeLeft || timeLeft == Nanos.UNLIMITED
                ? spread
                : Nanos.uniform(asked, timeLeft, sequence.random());
    }

    private RuleUse useOf(RetryRule rule) {
        if (ruleUses == null) {
            ruleUses = new IdentityHashMap<>(2);
        }
        return ruleUses.computeIfAbsent(
                rule,
                key -> new RuleUse(key.backoff == null ? backoff : new BackoffSequence(key.backoff, settings.random)));
    }

    private static final class RuleUse {
        final BackoffSequence backoff;
        int retries;

        RuleUse(BackoffSequence backoff) {
            this.backoff = backoff;
        }
    }
}
