package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.failure.Failure;
import io.github.retryreactive.internal.limit.Line.Turn;
import io.github.retryreactive.internal.limit.PacedLine;
import io.github.retryreactive.internal.log.Log;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Caller;
import io.github.retryreactive.internal.loop.Deed;
import io.github.retryreactive.internal.loop.Hedger;
import io.github.retryreactive.internal.loop.Layer;
import io.github.retryreactive.internal.loop.Marks;
import io.github.retryreactive.internal.loop.Next;
import io.github.retryreactive.internal.loop.Permissions;
import io.github.retryreactive.internal.loop.Request;
import io.github.retryreactive.spi.Decision;
import io.github.retryreactive.spi.FailureReader;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The rules, applied to one subscription. {@link #admit} is every rule before an attempt, and {@link #decide} every rule
 * after a failure, top to bottom.
 *
 * <p>Most calls succeed at once, so what only a failure or a wait needs is in a {@link History} that is made on demand.
 */
final class Call extends Layer {
    /** How soon a call that never gives up asks a shut gate again, at the least. */
    private static final long SHORTEST_WAIT_FOR_GATE = 100_000_000;

    private final Settings settings;
    private RetryListener[] listeners;
    private final @Nullable Timeouts timeouts;
    private @Nullable History history;

    private int attempts;
    private long startedAt;
    private boolean successEarned;

    Call(Settings settings, Host host, FailureReader reader, @Nullable AttemptRecord enclosing) {
        super(host, reader, enclosing);
        this.settings = settings;
        this.listeners = settings.listeners.all;
        this.timeouts = Timeouts.of(settings, enclosing == null ? null : enclosing.caller());
    }

    // Before an attempt.

    @Override
    public Next next(boolean failureDiscarded) {
        long now = host.nanoTime();
        if (isStarting()) {
            startedAt = now;
            listeners = settings.listeners.forCall(host);
        }
        Permissions held = history == null ? null : history.leaveLine(now);
        if (held == null && settings.needsPermissions) {
            held = new Permissions(this);
        }
        try {
            return admit(held, now, failureDiscarded);
        } catch (Throwable error) {
            release(held);
            return new Next.Stop(abort(error));
        }
    }

    private Next admit(@Nullable Permissions held, long now, boolean failureDiscarded) {
        // A timer can run late, and beforeRetry can take any time.
        long timeLeft = timeLeft(now);
        if (timeLeft == 0) {
            boolean queued = held != null && held.hasTurn();
            return refuse(held, queued ? StopReason.TURN_TOO_LATE : StopReason.TIME_EXHAUSTED, failureDiscarded);
        }
        if (held != null) {
            Next instead =
                    settings.line == null ? null : awaitTurn(settings.line, held, now, timeLeft, failureDiscarded);
            if (instead == null && settings.gate != null && !held.acquirePermit(settings.gate, lender())) {
                instead = onShutGate(held, now, timeLeft, failureDiscarded);
            }
            if (instead != null) {
                return instead;
            }
            // A pacer that chose the retry's time already bounds the load.
            if (history != null && history.owesBudget && !held.wasPaced() && !payBudget()) {
                return refuse(held, StopReason.BUDGET_EXHAUSTED, failureDiscarded);
            }
        }
        // After the gate, so that calls which never reach the service buy no retries.
        if (attempts == 0) {
            earnForCall();
        }
        return begin(held, now, false);
    }

    /** Joins the pacer's line, or asks it again. Returns null once the attempt's turn has come. */
    private @Nullable Next awaitTurn(
            PacedLine line, Permissions held, long now, long timeLeft, boolean failureDiscarded) {
        boolean queued = held.hasTurn();
        if (!queued && !held.borrowTurn(line, lender())) {
            held.setTurn(line, line.join(this, attempts + 1, attemptsLeft(), timeLeft, host::wake));
        }
        long wait = held.pollTurn();
        if (wait == Turn.TOO_LATE || wait == Turn.LINE_FULL) {
            return refuse(
                    held, wait == Turn.TOO_LATE ? StopReason.TURN_TOO_LATE : StopReason.LINE_FULL, failureDiscarded);
        }
        if (wait == Turn.GO) {
            if (queued) {
                publish(event(RetryEvent.Type.DEQUEUED, now)
                        .in(line)
                        .delayNanos(history().inLine().forThisTurn));
            }
            return null;
        }
        history().inLine().waitWith(held, now);
        if (!queued) {
            history().inLine().join();
            publish(event(RetryEvent.Type.QUEUED, now).in(line));
        }
        return new Next.Wait(Math.min(wait, timeLeft));
    }

    private Next onShutGate(Permissions held, long now, long timeLeft, boolean failureDiscarded) {
        if (!waitsForGate(timeLeft)) {
            return refuse(held, StopReason.REJECTED, failureDiscarded);
        }
        held.release();
        settings.listeners.onRefusal(StopReason.REJECTED, now);
        return new Next.Wait(Math.max(SHORTEST_WAIT_FOR_GATE, history().nextBackoff()));
    }

    AttemptRecord begin(@Nullable Permissions held, long now, boolean isHedge) {
        attempts += attempts < Integer.MAX_VALUE ? 1 : 0;
        AttemptRecord attempt = new AttemptRecord(enclosing, this, attempts, isHedge, now, held);
        if (timeouts != null && attempt.caller() != null && timeouts.isCallersLimit(attempt.timeLeft())) {
            attempt.markCutByCaller();
        }
        reportAttempt(attempt);
        if (held != null) {
            settings.listeners.noteStates();
        }
        return attempt;
    }

    /** The outer attempt's permissions cover one attempt, and that is the first. */
    private @Nullable AttemptRecord lender() {
        return attempts == 0 ? enclosing : null;
    }

    /** A call with no limit of attempts or time is meant never to give up. */
    private boolean waitsForGate(long timeLeft) {
        return maxAttempts() == Long.MAX_VALUE && timeLeft == Nanos.UNLIMITED && host.canWait();
    }

    private Next refuse(@Nullable Permissions held, StopReason reason, boolean failureDiscarded) {
        release(held);
        Failure last = lastFailure();
        if (last == null && reason == StopReason.TIME_EXHAUSTED) {
            last = Failure.ofCallTimeout(Timeouts.callersDeadlinePassed(settings));
        } else if (last == null || (failureDiscarded && CallRejectedException.canCarry(reason))) {
            last = Failure.plain(new CallRejectedException(settings.name, reason));
        }
        boolean late = reason == StopReason.TIME_EXHAUSTED || reason == StopReason.TURN_TOO_LATE;
        boolean byCaller = late && timeouts != null && timeouts.isCallersLimit(timeLeft(host.nanoTime()));
        return new Next.Stop(stop(reason, last, true, byCaller ? EnumSet.of(Deed.OUT_OF_TIME) : Deed.none()));
    }

    // After a failure.

    @Override
    public Decision onFailure(AttemptRecord attempt, Throwable error) {
        long now = host.nanoTime();
        if (error instanceof Timeouts.CallTimeout timeout) {
            return onCallTimeout(attempt, timeout.error);
        }
        History past = history();
        past.lastFailure = Failure.plain(error);
        try {
            Failure failure = read(attempt, error);
            past.lastFailure = failure;
            // An attempt that timed out without an item does not count as healthy, however long it ran.
            boolean lasted = Nanos.between(attempt.startedAt, now) >= settings.resetAfter
                    && (attempt.delivered || !failure.isTimeout());
            RetryRule rule = settings.failures.ruleFor(failure);
            Set<Deed> inside = count(attempt, failure, rule, lasted || attempt.delivered);
            if (lasted || (attempt.delivered && settings.afterItem == AfterItem.RESET)) {
                countAfresh(now, lasted);
            }
            return decide(attempt, failure, rule, inside, now);
        } catch (Throwable thrown) {
            onAbandoned(attempt);
            return abort(thrown);
        }
    }

    private Decision decide(
            AttemptRecord attempt, Failure failure, @Nullable RetryRule rule, Set<Deed> inside, long now) {
        boolean noEffect = hadNoEffect(failure, rule);
        boolean retriedInside = inside.contains(Deed.RETRIED) || inside.contains(Deed.GAVE_UP);
        if (rule == null || failure.wasRetriedBelow() || (retriedInside && !failure.isUnwantedValue())) {
            return stop(StopReason.NOT_RETRYABLE, failure, noEffect, inside);
        }
        if (inside.contains(Deed.OUT_OF_TIME)) {
            return stop(StopReason.TIME_EXHAUSTED, failure, noEffect, inside);
        }
        History past = history();
        CallContext reading = new ClockReading(settings, now);
        RetryBudget budget = settings.failures.budgetFor(failure, rule);
        // With a pacer, the budget is asked when the turn comes, and only if the retry did not have to wait for it.
        past.owesBudget = budget != null && settings.line != null;
        boolean paysNow = budget != null && !past.owesBudget;
        boolean budgetWilling = budget == null || !paysNow || budget.onFailure(reading);
        if (!settings.failures.isSafeToRepeat(failure, rule, inside)) {
            if (failure.hasUnknownEffect() && settings.idempotency == Idempotency.BY_METHOD) {
                settings.listeners.onUnknownEffect(now);
            }
            return stop(StopReason.NOT_IDEMPOTENT, failure, noEffect, inside);
        }
        if (!failure.isReplayable() || inside.contains(Deed.BODY_SPENT)) {
            return stop(StopReason.BODY_NOT_REPLAYABLE, failure, noEffect, inside);
        }
        RetryHint hint = past.withRivalsHint(settings.failures.hintIn(failure));
        if (hint != null && hint.kind == RetryHint.Kind.DO_NOT_RETRY) {
            return stop(StopReason.SERVER_REFUSED, failure, noEffect, inside);
        }
        if (attempt.delivered && settings.afterItem == AfterItem.STOP) {
            return stop(StopReason.ITEM_DELIVERED, failure, noEffect, inside);
        }
        if (attempts >= maxAttempts() || !past.tryUse(rule)) {
            reportRetrying(attempts > 1 && !failure.isUnwantedValue()); // Hedges may have used the attempts up.
            return stop(StopReason.ATTEMPTS_EXHAUSTED, failure, noEffect, inside);
        }
        if (isCallerRetrying() && !failure.isUnwantedValue() && !attempt.delivered) {
            return stop(StopReason.CALLER_IS_RETRYING, failure, noEffect, inside);
        }
        if (hint != null && Nanos.of(hint.wait) > settings.maxRetryAfter) {
            return stop(StopReason.RETRY_AFTER_TOO_LONG, failure, noEffect, inside);
        }
        long timeLeft = timeLeft(now);
        long delay = Math.min(past.nextDelay(rule, hint, timeLeft), Nanos.LONGEST_WAIT);
        if (delay >= timeLeft) {
            return stop(StopReason.TIME_EXHAUSTED, failure, noEffect, inside);
        }
        if (settings.gate != null
                && !waitsForGate(timeLeft)
                && settings.gate.staysShutFor(reading, Duration.ofNanos(delay))) {
            return stop(StopReason.REJECTED, failure, noEffect, inside);
        }
        // Last, so that a call which stops for another reason pays nothing.
        if (budget != null && paysNow && !(budgetWilling && budget.tryRetry(reading))) {
            return stop(StopReason.BUDGET_EXHAUSTED, failure, noEffect, inside);
        }
        reportRetrying(!failure.isUnwantedValue());
        return new Decision.Retry(
                delay,
                publish(event(RetryEvent.Type.RETRY, now).because(failure).delayNanos(delay)));
    }

    Failure read(AttemptRecord attempt, Throwable error) {
        return settings.failures.read(error, attempt, reader);
    }

    private static boolean hadNoEffect(Failure failure, @Nullable RetryRule rule) {
        return (rule != null && rule.noEffect) || failure.hadNoEffect();
    }

    /** Tells the gate, the pacer and the outer layers how an attempt failed, and returns what was done inside it. */
    Set<Deed> count(AttemptRecord attempt, Failure failure, @Nullable RetryRule rule, boolean wasHealthy) {
        // One caller's impatience must not change what the other callers share.
        boolean outOfTime = timeouts != null && timeouts.isCallersDoing(attempt, failure);
        if (attempt.permissions != null && outOfTime) {
            attempt.permissions.onIgnored();
        } else if (attempt.permissions != null) {
            settings.failures.tellOutcome(attempt.permissions, failure, rule);
        }
        if (attempt.timedOut && !outOfTime) {
            noteLatency(attempt);
        }
        end(attempt);
        return reportFailure(attempt, failure, hadNoEffect(failure, rule), wasHealthy, outOfTime);
    }

    private Decision.Stop onCallTimeout(AttemptRecord attempt, TimeoutException timeout) {
        Failure failure = Failure.ofCallTimeout(withLastFailure(timeout));
        return stop(StopReason.TIME_EXHAUSTED, failure, false, count(attempt, failure, null, false));
    }

    @Override
    public Decision.Stop onHookTimeout() {
        TimeoutException timeout = timeoutsOrNone().callTimedOut(startedAt, host.nanoTime());
        return stop(StopReason.TIME_EXHAUSTED, Failure.ofCallTimeout(withLastFailure(timeout)), true, Deed.none());
    }

    private Throwable withLastFailure(TimeoutException timeout) {
        Failure last = lastFailure();
        return last == null || last.isUnwantedValue() ? timeout : timeout.initCause(last.error);
    }

    /** The healthy attempt becomes the first of a new call. */
    private void countAfresh(long now, boolean lasted) {
        attempts = 1;
        startedAt = now;
        history = history().afresh(lasted);
        if (settings.budget != null) {
            earnForSuccess();
            successEarned = false;
            settings.budget.onCall(this);
        }
    }

    // Hedging.

    @Override
    public @Nullable Hedger hedger() {
        return settings.hedging != null && mayHedge() ? new CallHedger(this, settings, settings.hedging) : null;
    }

    boolean mayHedge() {
        return attempts < maxAttempts() && (history == null || !history.hinted) && !isCallerRetrying() && isRead();
    }

    void noteLatency(AttemptRecord attempt) {
        if (settings.hedging != null && !attempt.isHedge && !attempt.delivered && isRead()) {
            long now = host.nanoTime();
            settings.hedging.onLatency(now, Nanos.between(attempt.startedAt, now));
        }
    }

    /** A transformer has been checked when it was made. */
    private boolean isRead() {
        return !(reader instanceof Request request) || request.mayHedge();
    }

    // The ways in which a call ends.

    @Override
    public void onFirstItem(AttemptRecord attempt) {
        noteLatency(attempt);
        attempt.delivered = true;
        if (attempt.permissions != null) {
            attempt.permissions.onSuccess();
        }
        reportRetrying(false);
        earnForSuccess();
    }

    @Override
    public void onSuccess(AttemptRecord attempt) {
        onFirstItem(attempt);
        end(attempt);
        reportAttempt(attempt);
        if (listeners.length > 0) {
            // The event is built here, where the JIT can see that its builder goes nowhere.
            RetryEvent success = event(RetryEvent.Type.SUCCESS, host.nanoTime())
                    .wonByHedge(attempt.isHedge)
                    .build();
            settings.listeners.publish(success, listeners);
        }
    }

    @Override
    public void onAbandoned(AttemptRecord attempt) {
        if (attempt.ended) {
            return;
        }
        end(attempt);
        if (settings.seesCancellation) {
            reportAbandoned(attempt);
        } else if (enclosing == null || !enclosing.isTimingOut()) {
            // This is how a success looks under retryWhen.
            reportRetrying(false);
        }
    }

    @Override
    public void onCancel() {
        leaveLine();
        if (settings.seesCancellation && listeners.length > 0) {
            publish(event(RetryEvent.Type.CANCEL, host.nanoTime()));
        }
    }

    @Override
    public Decision.Stop abort(Throwable error) {
        leaveLine();
        Failure last = lastFailure();
        Failure failure = last == null || last.isUnwantedValue() ? Failure.plain(error) : last;
        Throwable stopped = wrapped(StopReason.CALLBACK_FAILED, failure);
        if (failure.error != error) {
            stopped.addSuppressed(error);
        }
        publishStop(StopReason.CALLBACK_FAILED, failure);
        return new Decision.Stop(StopReason.CALLBACK_FAILED, stopped);
    }

    private Decision.Stop stop(StopReason reason, Failure failure, boolean noEffect, Set<Deed> inside) {
        boolean gaveUp = reason != StopReason.NOT_RETRYABLE && !failure.isUnwantedValue();
        if (gaveUp) {
            reader.onGiveUp(failure.error);
        }
        if (!failure.isUnwantedValue()) {
            // An operator that is there only for its timeout or its gate leaves the retrying to the layer above.
            boolean retries = reader instanceof Request || settings.maxAttempts > 1;
            history().ending =
                    reportStop(failure, noEffect, inside, gaveUp && retries && reason != StopReason.ITEM_DELIVERED);
        }
        publishStop(reason, failure);
        Throwable error = gaveUp && settings.wrapFinalError ? wrapped(reason, failure) : failure.error;
        return new Decision.Stop(reason, error);
    }

    @Override
    public void deliverError(Runnable delivery) {
        if (history == null || history.ending == null || history.ending.isEmpty()) {
            delivery.run();
        } else {
            Marks.during(delivery, history.ending);
        }
    }

    private Throwable wrapped(StopReason reason, Failure failure) {
        return new RetriesStoppedException(settings.name, reason, attempts, failure.error);
    }

    private static void end(AttemptRecord attempt) {
        attempt.ended = true;
        release(attempt.permissions);
    }

    private void leaveLine() {
        release(history == null ? null : history.leaveLine(host.nanoTime()));
    }

    private static void release(@Nullable Permissions held) {
        if (held != null) {
            held.release();
        }
    }

    // The budget.

    private void earnForCall() {
        if (settings.budget != null) {
            successEarned = enclosing != null && enclosing.shareCredit(settings.budget);
            if (!successEarned) {
                settings.budget.onCall(this);
            }
        }
        if (settings.hedging != null && isRead()) {
            settings.hedging.onCall();
        }
    }

    private void earnForSuccess() {
        if (settings.budget != null && !successEarned) {
            successEarned = true;
            try {
                settings.budget.onSuccess(this);
            } catch (Throwable error) {
                Log.ignored("A retry budget", error);
            }
        }
    }

    boolean payBudget() {
        return settings.budget == null || (settings.budget.onFailure(this) && settings.budget.tryRetry(this));
    }

    @Override
    public @Nullable RetryBudget budget() {
        return settings.budget;
    }

    // Limits and time.

    private long maxAttempts() {
        return reader instanceof Request request && !request.mayRetry() ? 1 : settings.maxAttempts;
    }

    private int attemptsLeft() {
        return (int) Math.min(maxAttempts() - attempts, Integer.MAX_VALUE);
    }

    private boolean isCallerRetrying() {
        Caller caller = enclosing == null ? null : enclosing.caller();
        return caller != null && caller.isRetrying();
    }

    /** Until the nearest limit on starting an attempt. */
    long timeLeft(long now) {
        long left = Nanos.left(settings.maxElapsed, Nanos.between(startedAt, now));
        return timeouts == null ? left : Math.min(left, timeouts.totalLeft(startedAt, now));
    }

    @Override
    public boolean hasTimeouts() {
        return timeouts != null && settings.seesCancellation;
    }

    @Override
    public long startTimeout(boolean forAttempt) {
        return timeouts == null ? Nanos.UNLIMITED : timeouts.start(startedAt, host.nanoTime(), forAttempt);
    }

    @Override
    public long idleTimeout() {
        return settings.idleTimeout;
    }

    @Override
    public Throwable timeoutOf(AttemptRecord attempt, boolean betweenItems) {
        return timeoutsOrNone().timedOut(attempt, startedAt, host.nanoTime(), betweenItems);
    }

    @Override
    public long timeLeftFor(AttemptRecord attempt) {
        return timeouts == null ? Nanos.UNLIMITED : timeouts.leftFor(attempt, startedAt, host.nanoTime());
    }

    @Override
    public long nanoTime() {
        // Reading the clock is much of what a successful call costs, so the budget and gate share the first reading.
        return isStarting() ? startedAt : host.nanoTime();
    }

    /** A driver of the public SPI may report a timeout that the policy did not ask for. */
    private Timeouts timeoutsOrNone() {
        return timeouts != null ? timeouts : new Timeouts(settings, null);
    }

    private boolean isStarting() {
        return attempts == 0 && history == null;
    }

    @Override
    public double random() {
        return settings.draw();
    }

    @Override
    protected Idempotency idempotency() {
        return settings.idempotency;
    }

    // Memory and events.

    History history() {
        if (history == null) {
            history = new History(settings);
        }
        return history;
    }

    private @Nullable Failure lastFailure() {
        return history == null ? null : history.lastFailure;
    }

    RetryEvent.Builder event(RetryEvent.Type type, long now) {
        return new RetryEvent.Builder(
                type, settings.name, attempts, Nanos.between(startedAt, now), history == null ? 0 : history.waited());
    }

    private void publishStop(StopReason reason, Failure failure) {
        long now = host.nanoTime();
        settings.listeners.onRefusal(reason, now);
        if (listeners.length > 0) {
            publish(event(RetryEvent.Type.STOP, now).because(failure).stopReason(reason));
        }
    }

    RetryEvent publish(RetryEvent.Builder draft) {
        RetryEvent event = draft.build();
        settings.listeners.publish(event, listeners);
        return event;
    }
}
