package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.failure.Failure;
import io.github.retryreactive.internal.limit.HedgeTiming;
import io.github.retryreactive.internal.log.Log;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Deed;
import io.github.retryreactive.internal.loop.Hedger;
import io.github.retryreactive.internal.loop.Permissions;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** The rules for a second attempt beside a slow one. */
final class CallHedger implements Hedger {
    private final Call call;
    private final Settings settings;
    private final HedgeTiming timing;

    CallHedger(Call call, Settings settings, HedgeTiming timing) {
        this.call = call;
        this.settings = settings;
        this.timing = timing;
    }

    @Override
    public long delay() {
        return timing.delay(call.nanoTime());
    }

    @Override
    public @Nullable AttemptRecord hedge(AttemptRecord slow) {
        long now = call.nanoTime();
        if (call.timeLeft(now) == 0 || !call.mayHedge() || Deed.forbidHedge(slow.deedsInside()) || !timing.tryHedge()) {
            return null;
        }
        Permissions held = new Permissions(call);
        if (!admit(held)) {
            held.release();
            timing.refund();
            return null;
        }
        AttemptRecord hedge = call.begin(held, now, true);
        call.publish(call.event(RetryEvent.Type.HEDGE, now).delayNanos(Nanos.between(slow.startedAt, now)));
        return hedge;
    }

    private boolean admit(Permissions held) {
        try {
            // The balance is read first because a token bucket charges even for what it refuses.
            return (settings.budget == null || settings.budget.balance().orElse(1) >= 1)
                    && (settings.line == null || held.takeTurnAtOnce(settings.line))
                    && (settings.gate == null || held.acquirePermit(settings.gate, null))
                    && call.payBudget();
        } catch (Throwable error) {
            Log.ignored("A gate or budget that was asked for a hedge", error);
            return false;
        }
    }

    @Override
    public boolean yieldToRival(AttemptRecord attempt, Throwable error) {
        if (error instanceof Timeouts.CallTimeout) {
            return false;
        }
        try {
            FailureRules rules = settings.failures;
            Failure failure = call.read(attempt, error);
            RetryRule rule = rules.ruleFor(failure);
            if (isFinal(failure, rule)) {
                return false;
            }
            call.history().noteRivalsFailure(failure, rule == null ? failure.hint() : rules.hintIn(failure));
            boolean outOfTime = call.count(attempt, failure, rule, false).contains(Deed.OUT_OF_TIME);
            RetryBudget budget = rule == null || outOfTime ? null : rules.budgetFor(failure, rule);
            if (budget != null) {
                budget.onFailure(call);
            }
            return true;
        } catch (Throwable thrown) {
            return attempt.ended; // If not, the call meets the same error and reports it.
        }
    }

    /**
     * Returns true if a failure is the call's answer even though another attempt is running. A server's error may be one
     * attempt's bad luck, and a conflict or a full executor may be caused by having two.
     */
    private static boolean isFinal(Failure failure, @Nullable RetryRule rule) {
        return rule == null
                && !failure.isServiceFault()
                && !failure.saysNothingOfService()
                && !failure.isExcused()
                && failure.status() != 409
                && !(failure.error instanceof RejectedExecutionException);
    }

    @Override
    public void onOvertaken(AttemptRecord attempt) {
        // It would have taken at least this long. Left out, the slow answers would vanish and the delay drift down.
        call.noteLatency(attempt);
        call.onAbandoned(attempt);
    }
}
