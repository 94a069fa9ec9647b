package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.backoff.BackoffSequence;
import io.github.retryreactive.internal.failure.Failure;
import io.github.retryreactive.internal.loop.Deed;
import io.github.retryreactive.internal.loop.Permissions;
import java.util.IdentityHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a call remembers between attempts. Made at the first failure or wait, which most calls never have. */
final class History {
    /** As many exact hints in a row as gRPC has attempts. After that they are a floor, or a hint of zero could loop. */
    private static final int EXACT_HINTS_OBEYED = 5;

    private final Settings settings;
    private final BackoffSequence backoff;
    private @Nullable IdentityHashMap<RetryRule, RuleUse> ruleUses;

    @Nullable
    Failure lastFailure;

    /** What a call that has stopped amounts to, for the layers above it. */
    @Nullable
    Set<Deed> ending;

    /** Whether the retry that is being waited for has yet to pay the budget. */
    boolean owesBudget;

    /** Whether a server has given this call a hint, after which it is not hedged. */
    boolean hinted;

    private byte exactHints;
    private @Nullable RetryHint rivalsHint;
    private @Nullable TimeInLine inLine;

    History(Settings settings) {
        this.settings = settings;
        this.backoff = new BackoffSequence(settings.backoff, settings.random);
    }

    /** Returns the history of a call that counts afresh. An item alone does not end a run of exact hints. */
    History afresh(boolean lasted) {
        History fresh = new History(settings);
        fresh.lastFailure = lastFailure;
        fresh.exactHints = lasted ? 0 : exactHints;
        return fresh;
    }

    /** Returns the time that the call has spent in a pacer's line, and its place there. */
    TimeInLine inLine() {
        if (inLine == null) {
            inLine = new TimeInLine();
        }
        return inLine;
    }

    /** Returns the call's place in a pacer's line, if it has one, for the caller to poll or release. */
    @Nullable
    Permissions leaveLine(long now) {
        return inLine == null ? null : inLine.interrupt(now);
    }

    long waited() {
        return inLine == null ? 0 : inLine.total;
    }

    /** Keeps what the call must still know of an attempt that failed while another was running. */
    void noteRivalsFailure(Failure failure, @Nullable RetryHint hint) {
        lastFailure = failure;
        rivalsHint = hint;
    }

    /** Returns the stricter of a hint and the one that the other attempt got. */
    @Nullable
    RetryHint withRivalsHint(@Nullable RetryHint hint) {
        RetryHint rivals = rivalsHint;
        rivalsHint = null;
        RetryHint stricter = rivals == null || (hint != null && hint.isStricterThan(rivals)) ? hint : rivals;
        hinted |= stricter != null;
        return stricter;
    }

    long nextBackoff() {
        return Nanos.of(backoff.next());
    }

    /** Counts a retry against a rule's own limit, and returns whether it is within it. */
    boolean tryUse(RetryRule rule) {
        if (!rule.parts.isEmpty()) {
            return rule.parts.stream().distinct().allMatch(this::tryUse);
        }
        return !rule.isLimited() || rule.allowsAnotherAfter(useOf(rule).retries++);
    }

    /**
     * The wait before the next attempt, in nanoseconds.
     *
     * @param timeLeft until the nearest time limit
     */
    long nextDelay(RetryRule rule, @Nullable RetryHint hint, long timeLeft) {
        BackoffSequence sequence = backoffOf(rule);
        boolean exact = hint != null && hint.kind == RetryHint.Kind.EXACTLY;
        exactHints = (byte) (exact ? Math.min(exactHints + 1, EXACT_HINTS_OBEYED + 1) : 0);
        if (hint == null) {
            return Nanos.of(sequence.next());
        }
        long asked = Nanos.of(hint.wait);
        if (exact && exactHints <= EXACT_HINTS_OBEYED) {
            sequence.restart();
            return asked;
        }
        long draw = Nanos.of(sequence.next());
        if (exact || settings.retryAfterMode == RetryAfterMode.AT_LEAST) {
            return Math.max(asked, draw);
        }
        long spread = Nanos.plus(asked, Nanos.plus(draw, Nanos.uniform(0, asked / 5, sequence.random())));
        // Drawn again rather than clamped, or all who overshoot would return together at the limit.
        return spread < timeLeft || timeLeft == Nanos.UNLIMITED
                ? spread
                : Nanos.uniform(asked, timeLeft, sequence.random());
    }

    /** For a composite error, the first member whose rule has a backoff of its own decides. */
    private BackoffSequence backoffOf(RetryRule rule) {
        for (RetryRule part : rule.parts) {
            if (part.backoff != null) {
                return useOf(part).backoff;
            }
        }
        return rule.backoff == null ? backoff : useOf(rule).backoff;
    }

    private RuleUse useOf(RetryRule rule) {
        if (ruleUses == null) {
            ruleUses = new IdentityHashMap<>(2);
        }
        return ruleUses.computeIfAbsent(
                rule,
                key -> new RuleUse(key.backoff == null ? backoff : new BackoffSequence(key.backoff, settings.random)));
    }

    /** A call's waits in a pacer's line. */
    static final class TimeInLine {
        long total;
        long forThisTurn;
        private long since;
        private @Nullable Permissions place;

        void join() {
            forThisTurn = 0;
        }

        void waitWith(Permissions held, long now) {
            place = held;
            since = now;
        }

        private @Nullable Permissions interrupt(long now) {
            Permissions held = place;
            if (held != null) {
                place = null;
                total += Nanos.between(since, now);
                forThisTurn += Nanos.between(since, now);
            }
            return held;
        }
    }

    private static final class RuleUse {
        final BackoffSequence backoff;
        int retries;

        RuleUse(BackoffSequence backoff) {
            this.backoff = backoff;
        }
    }
}
