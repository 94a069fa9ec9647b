package io.github.retryreactive;

import io.github.retryreactive.internal.Hints;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.backoff.BackoffSequence;
import io.github.retryreactive.internal.loop.Admission;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.internal.loop.FailedWrite;
import io.github.retryreactive.internal.loop.InnerStop;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/** What a call remembers between attempts. Made at the first failure or wait, which most calls never have. */
final class RetryState {
    /** As many exact hints in a row as gRPC has attempts. After that they are a floor, or a hint of zero could loop. */
    private static final int EXACT_HINTS_OBEYED = 5;

    /** The shortest wait of a call that never gives up, if no budget limits how often it asks. */
    static final long SOONEST_RECHECK = 100_000_000;

    private final Settings settings;
    private final BackoffSequence backoff;
    private @Nullable IdentityHashMap<RetryRule, RuleUse> ruleUses;

    @Nullable
    Diagnosis lastFailure;

    /** The write of the last attempt that failed, if it may have been done. */
    @Nullable
    FailedWrite lastWrite;

    /** How the call stopped, for the layers around it. */
    InnerStop stop = InnerStop.NONE;

    /** The wait before the next attempt, from {@link #planDelay}. */
    long delay;

    /** The call's place in a pacer's line, while it waits there. */
    @Nullable
    Admission placeInLine;

    long queuedAt;

    /** All the time that the call has spent in a pacer's line, up to its last turn. */
    long waited;

    /** What the attempts so far have cost, if the call was given a cost. */
    long cost;

    /**
     * What a timeout in an outer layer stands for while this call retries, or null if it is not retrying. It is empty until
     * the retry of a first attempt that timed out begins, or a layer above with the same timeout would make no retry either.
     */
    @Nullable
    InnerStop retrying;

    /** Whether the retry that is being waited for has yet to pay the budget. */
    boolean owesBudget;

    /** Whether the latest retry was paid for, and the budget has yet to hear that it succeeded. */
    boolean paid;

    /** Null unless the call has targets. */
    @Nullable
    Route route;

    /** Null unless the last failure asked for a refresh. */
    @Nullable
    Refreshing refreshing;

    /** Whether the last failure asked for a refresh although it came right after one. */
    boolean refreshedInVain;

    /** Whether {@link #lastFailure} asked for a refresh. */
    boolean owesRepeat;

    /** The attempts that followed a refresh, which do not count towards {@code maxAttempts}. */
    int freeAttempts;

    /** Whether a server has given this call a hint, after which it is not hedged. */
    boolean hinted;

    /** Wakes the call while it waits for a retry that disabling retries must call off. */
    private volatile Decider.@Nullable Host waiter;

    private volatile boolean calledOff;

    private byte exactHints;
    private @Nullable RetryHint rivalsHint;

    RetryState(Settings settings) {
        this.settings = settings;
        this.backoff = new BackoffSequence(settings.backoff, settings.random);
    }

    /** Counts afresh. An item alone does not end a run of exact hints. */
    void restart(boolean lasted) {
        backoff.restart();
        ruleUses = null;
        rivalsHint = null;
        hinted = false;
        freeAttempts = 0;
        waited = 0;
        exactHints = lasted ? 0 : exactHints;
    }

    /** Takes whom to wake if retries are disabled before {@link #endWait}, or null if the call would wait on. */
    void beginWait(Decider.@Nullable Host host) {
        if (waiter != null) {
            return; // The wait for a refresh goes on as that for the repeat.
        }
        calledOff = false;
        if (host != null) {
            waiter = host;
            settings.controls.onWaitToRetry(this);
        }
    }

    void endWait() {
        if (waiter != null) {
            waiter = null;
            settings.controls.onWaitOver(this);
        }
    }

    /** Thread-safe. The retry stays called off if retries are enabled again, because its wait has been cut short. */
    void callOffRetry() {
        Decider.Host host = waiter;
        if (host != null) {
            calledOff = true;
            host.wake();
        }
    }

    /** Thread-safe. */
    boolean isCalledOff() {
        return calledOff;
    }

    /** Keeps what the call must still know of an attempt that failed while another was running. */
    void noteRivalsFailure(Diagnosis failure) {
        lastFailure = failure;
        rivalsHint = failure.hint;
    }

    /** Returns the stricter of a hint and the one that the other attempt got. */
    @Nullable
    RetryHint withRivalsHint(@Nullable RetryHint hint) {
        RetryHint stricter = Hints.stricter(rivalsHint, hint);
        rivalsHint = null;
        hinted |= stricter != null;
        return stricter;
    }

    /** Returns when a call that never gives up should ask again, because a gate or an operator holds it back. */
    long nextRecheck() {
        return Math.max(SOONEST_RECHECK, Nanos.of(backoff.next()));
    }

    /** Counts a retry against a rule's own limit, and returns whether it is within it. */
    boolean tryUse(RetryRule rule) {
        if (!rule.parts.isEmpty()) {
            return rule.parts.stream().distinct().allMatch(this::tryUse);
        }
        return !rule.isLimited() || rule.allowsAnotherAfter(useOf(rule).retries++);
    }

    /**
     * Draws the wait before the next attempt, in nanoseconds, and keeps it in {@link #delay}.
     *
     * @param timeLeft until the nearest time limit
     */
    long planDelay(RetryRule rule, @Nullable RetryHint hint, long timeLeft) {
        delay = Math.min(drawDelay(rule, hint, timeLeft), Nanos.LONGEST_WAIT);
        return delay;
    }

    /** Plans a failover, which leaves the backoff where it was. */
    long planNoDelay() {
        delay = 0;
        return delay;
    }

    /** Plans the attempt after a refresh, which costs no budget. Takes whether it counts as a retry in other ways. */
    long planRepeat(boolean counts) {
        owesBudget = false;
        paid = false;
        delay = counts ? nextRecheck() : 0;
        return delay;
    }

    private long drawDelay(RetryRule rule, @Nullable RetryHint hint, long timeLeft) {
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

    private static final class RuleUse {
        final BackoffSequence backoff;
        int retries;

        RuleUse(BackoffSequence backoff) {
            this.backoff = backoff;
        }
    }
}
