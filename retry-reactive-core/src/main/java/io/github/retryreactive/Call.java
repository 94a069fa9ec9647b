package io.github.retryreactive;

import io.github.retryreactive.Diagnosis.Blame;
import io.github.retryreactive.Diagnosis.Effect;
import io.github.retryreactive.Diagnosis.Trait;
import io.github.retryreactive.internal.Fatal;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.limit.HedgeTiming;
import io.github.retryreactive.internal.log.Log;
import io.github.retryreactive.internal.loop.Admission;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.CallerScope;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.internal.loop.Effects;
import io.github.retryreactive.internal.loop.InnerRetries;
import io.github.retryreactive.internal.loop.InnerStop;
import io.github.retryreactive.internal.loop.InnerStops;
import io.github.retryreactive.internal.loop.Next;
import io.github.retryreactive.internal.loop.Refresh;
import io.github.retryreactive.internal.loop.RefreshRun;
import io.github.retryreactive.internal.loop.RequestProgress;
import io.github.retryreactive.internal.loop.Scope;
import io.github.retryreactive.internal.loop.Surface;
import io.github.retryreactive.internal.loop.Timeouts;
import io.github.retryreactive.internal.pacer.Line;
import io.github.retryreactive.internal.pacer.Nesting;
import io.github.retryreactive.internal.pacer.Turn;
import io.github.retryreactive.internal.routing.Visit;
import io.github.retryreactive.spi.Decision;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The rules, applied to one subscription. {@link Admission#ask} is every rule before an attempt or a hedge, and {@link
 * #reasonToStop} is every rule after a failure, top to bottom. A failure that asks for a refresh has {@link #reasonNotToRepeat}.
 *
 * <p>Most calls succeed at once, so what only a failure or a wait needs is in a {@link RetryState} that is made on demand.
 */
final class Call implements Decider {
    private final Settings settings;
    private final Host host;
    private final Surface surface;
    private final @Nullable Scope outer;
    private final @Nullable Timeouts timeouts;

    /** Whether this call began while the attempt around it was being subscribed to. */
    private final boolean opensOuter;

    private RetryListener[] listeners;
    private @Nullable RetryState state;
    private int attempts;
    private long startedAt;
    private boolean successEarned;

    Call(Settings settings, Host host, Surface surface, @Nullable Scope outer) {
        this.settings = settings;
        this.host = host;
        this.surface = surface;
        this.outer = outer;
        this.opensOuter = AttemptRecord.isOpening(outer);
        this.listeners = settings.listeners.all;
        CallerScope caller = outer == null ? null : outer.caller();
        boolean limited = settings.timeouts.anyIsSet() || (caller != null && caller.untilDeadline() != Nanos.UNLIMITED);
        this.timeouts = limited ? new Timeouts(settings.timeouts, host, caller) : null;
    }

    // Before an attempt.

    @Override
    public Next next(boolean failureDiscarded) {
        long now = host.nanoTime();
        if (isStarting()) {
            countFrom(now);
            listeners = settings.listeners.forCall(host);
            if (outer != null) {
                InnerStops.onCallBegun(outer, this);
            }
        }
        Admission held = state == null ? null : state.placeInLine;
        if (held == null && (settings.needsAdmission || surface.targets() != null)) {
            held = newAdmission();
        }
        try {
            if (attempts > 0 && (isCalledOff() || settings.controls.areRetriesDisabled())) {
                return whileDisabled(now, failureDiscarded);
            }
            if (awaitsRefresh()) {
                return awaitRefresh(now, failureDiscarded);
            }
            Route route = knownRoute();
            long asked = route == null ? 0 : route.waitLeft(now);
            if (asked > 0) {
                return waitForTarget(asked, now, failureDiscarded);
            }
            StopReason refusal = admit(held, now, null);
            if (held != null && refusal == null && held.mustWait()) {
                return waitInLine(held, now);
            }
            leaveLine(held != null && held.lastAnswer() == Turn.GO);
            AttemptRecord attempt = refusal == null ? begin(held, now, false) : null;
            return attempt != null
                    ? attempt
                    : refuse(held, refusal == null ? StopReason.NOT_IDEMPOTENT : refusal, now, failureDiscarded);
        } catch (Throwable error) {
            release(held);
            return new Next.Stop(abort(error));
        }
    }

    /** A refresh's own calls must not queue behind the calls that wait for it, or for the slots that their outer layers hold. */
    private Admission newAdmission() {
        Line line = settings.line;
        return new Admission(
                this, settings.gate, line != null && RefreshRun.isAwaitedIn(line, outer, host.refresh()) ? null : line);
    }

    /** {@code slow} is the attempt that is being hedged, or null. */
    private @Nullable StopReason admit(@Nullable Admission held, long now, @Nullable AttemptRecord slow) {
        // A timer can run late, and beforeRetry can take any time.
        long timeLeft = timeLeft(now);
        if (held == null) {
            return timeLeft == 0 ? StopReason.TIME_EXHAUSTED : null;
        }
        boolean isHedge = slow != null;
        Admission.Joiner joiner = (line, lender) ->
                slow != null ? Objects.requireNonNull(slow.turn()).tryHedge(this) : join(line, lender, timeLeft);
        RetryBudget budget = isHedge || (state != null && state.owesBudget) ? settings.budget : null;
        return held.ask(timeLeft, isHedge ? null : outer, attempts == 0, joiner, budget);
    }

    private Turn join(Line line, @Nullable AttemptRecord lender, long timeLeft) {
        Turn around = lender == null ? null : lender.turn();
        Turn turn = new Turn(
                Objects.requireNonNull(settings.share),
                surface.laneOr(settings.name),
                surface.cost(),
                attempts + 1,
                attemptsLeft(),
                host::wake,
                around);
        return line.join(this, turn, timeLeft, around, nestingIn(lender));
    }

    private Nesting nestingIn(@Nullable AttemptRecord lender) {
        if (lender != null && lender.hasDelivered()) {
            return Nesting.RECURSIVE;
        }
        if (AttemptRecord.isOpening(lender)) {
            return Nesting.AT_ONCE;
        }
        boolean isSamePolicy = lender != null && lender.call instanceof Call around && around.settings == settings;
        return isSamePolicy && !surface.isRequest() ? Nesting.RECURSIVE : Nesting.LATER;
    }

    private Next whileDisabled(long now, boolean failureDiscarded) {
        leaveLine(false);
        long timeLeft = timeLeft(now);
        long wait = !isCalledOff() && keepsGoing(timeLeft) ? state().nextRecheck() : Nanos.UNLIMITED;
        if (wait >= timeLeft) {
            return refuse(null, StopReason.RETRIES_DISABLED, now, failureDiscarded);
        }
        settings.listeners.onRefusal(StopReason.RETRIES_DISABLED, now);
        return new Next.Wait(wait, Nanos.UNLIMITED);
    }

    @Override
    public boolean isCalledOff() {
        return state != null && state.isCalledOff();
    }

    @Override
    public boolean awaitsRefresh() {
        return state != null && state.refreshing != null && state.refreshing.isPending;
    }

    private Next awaitRefresh(long now, boolean failureDiscarded) {
        Refreshing refreshing = Objects.requireNonNull(state().refreshing);
        long timeLeft = timeLeft(now);
        long wait = refreshing.run.waitOrTimeOut(now);
        if (wait > 0) {
            // In case the scheduler refused that before.
            host.startRefresh(refreshing.run, refreshing.run.restLeft(refreshing.failed, now));
            return timeLeft == 0
                    ? refuse(null, StopReason.TIME_EXHAUSTED, now, failureDiscarded)
                    : new Next.Wait(Math.min(wait, timeLeft), Nanos.UNLIMITED);
        }
        refreshing.isPending = false;
        if (refreshing.run.failure() != null) {
            return afterFailedRefresh(refreshing, timeLeft, now);
        }
        state().freeAttempts += refreshing.isFree ? 1 : 0;
        long delay = Nanos.left(state().delay, Nanos.between(refreshing.since, now));
        return delay < timeLeft
                ? new Next.Retry(announceRetry(delay, null, now))
                : refuse(null, StopReason.TIME_EXHAUSTED, now, failureDiscarded);
    }

    private Next afterFailedRefresh(Refreshing refreshing, long timeLeft, long now) {
        state().refreshing = null;
        Diagnosis failure = settings.diagnoser.diagnoseErrorOf(refreshing.run, refreshing.failed);
        RetryHint hint = failure.hint;
        boolean isRuledOut = hint != null
                && (hint.kind == RetryHint.Kind.DO_NOT_RETRY || Nanos.of(hint.wait) > settings.maxRetryAfter);
        boolean mayRetry = (settings.outlastsInner || keepsGoing(timeLeft)) && attempts < maxAttempts() && !isRuledOut;
        long delay = mayRetry && failure.rule != null && state().tryUse(failure.rule)
                ? Math.max(RetryState.SOONEST_RECHECK, state().planDelay(failure.rule, hint, timeLeft))
                : Nanos.UNLIMITED;
        if (delay < timeLeft) {
            return new Next.Retry(announceRetry(delay, Explanation.ofRefresh(failure), now));
        }
        Decision.Stop stop = abort(failure.error, Explanation.ofRefresh(failure));
        if (!settings.wrapFinalError && stop.error() instanceof RetriesStoppedException stopped) {
            stopped.failedRefresh = refreshing.run;
        }
        return new Next.Stop(stop);
    }

    private Next waitForTarget(long asked, long now, boolean failureDiscarded) {
        leaveLine(false);
        if (asked > settings.maxRetryAfter) {
            StopReason reason = asked == Nanos.UNLIMITED ? StopReason.NOT_RETRYABLE : StopReason.RETRY_AFTER_TOO_LONG;
            return refuse(null, reason, now, failureDiscarded);
        }
        return asked < timeLeft(now)
                ? new Next.Wait(asked, Nanos.UNLIMITED)
                : refuse(null, StopReason.TIME_EXHAUSTED, now, failureDiscarded);
    }

    private Next waitInLine(Admission held, long now) {
        RetryState waiting = state();
        if (waiting.placeInLine == null) {
            waiting.placeInLine = held;
            waiting.queuedAt = now;
            publish(event(RetryEvent.Type.QUEUED, now).in(settings.share));
        }
        Turn turn = Objects.requireNonNull(held.turn());
        if (turn.findsStandstill()) {
            settings.listeners.onStandstill(now);
        }
        return new Next.Wait(Math.min(held.lastAnswer(), timeLeft(now)), turn.recheckIn());
    }

    /** Ends the call's wait in the pacer's line, if it has one. */
    private void leaveLine(boolean turnCame) {
        if (state == null || state.placeInLine == null) {
            return;
        }
        Admission held = state.placeInLine;
        long now = host.nanoTime();
        long waited = Nanos.between(state.queuedAt, now);
        state.placeInLine = null;
        state.waited += waited;
        if (turnCame) {
            publish(event(RetryEvent.Type.DEQUEUED, now).in(settings.share).delayNanos(waited));
        } else {
            held.release();
        }
    }

    /** Returns null for a write that an outer layer's retry is going to make instead. */
    private @Nullable AttemptRecord begin(@Nullable Admission held, long now, boolean isHedge) {
        int number = attempts < Integer.MAX_VALUE ? attempts + 1 : attempts;
        // After the gate, so that calls which never reach the service buy no retries.
        if (attempts == 0) {
            earnForCall();
        }
        if (held != null) {
            chooseTarget(held, now, isHedge);
        }
        AttemptRecord attempt = new AttemptRecord(outer, this, number, isHedge, now, held);
        if (!attempt.begin(opensOuter)) {
            attempt.end(unstarted -> Effects.NONE);
            return null;
        }
        attempts = number;
        endWait();
        Turn turn = attempt.turn();
        long cost = surface.cost().orElse(turn != null && turn.cost > 1 ? turn.cost : 0); // It may be an outer layer's.
        if (cost > 0) {
            state().cost = Nanos.plus(state().cost, cost);
        }
        if (state != null && state.retrying != null) {
            reportRetrying(settings.giveUp);
        }
        attempt.cutByCaller =
                timeouts != null && attempt.caller() != null && timeouts.isCallersLimit(attempt.timeLeft());
        attempt.tooShortToHedge =
                settings.hedging != null && outer != null && outer.timeLeft() <= settings.hedging.latestDelay();
        if (held != null) {
            settings.listeners.noteStates();
            if (held.turn() != null && mayStaySilent()) {
                held.turn().markAnswered(); // It must not hold a place in the learned window meanwhile.
            }
            if (state != null && state.owesBudget && !isHedge) {
                state.paid = !held.wasPaced();
            }
        }
        return attempt;
    }

    /** A stream that reconnects may have nothing to say for hours. */
    private boolean mayStaySilent() {
        return settings.reconnects && surface.mayStream();
    }

    private void chooseTarget(Admission held, long now, boolean isHedge) {
        Targets<?> targets = surface.targets();
        if (targets != null) {
            settings.controls.onUseOf(targets.set);
            Route route = knownRoute();
            long timeout = settings.timeouts.anyIsSet() ? settings.timeouts.forAnswer() : 0;
            Visit visit = targets.set.visit(
                    this, now, route == null ? null : route.tried, mayStaySilent() ? Nanos.UNLIMITED : timeout);
            held.sendTo(visit);
            if (route != null) {
                route.onStart(visit, isHedge);
            }
        }
    }

    private Next refuse(@Nullable Admission held, StopReason reason, long now, boolean failureDiscarded) {
        release(held);
        if (reason == StopReason.REJECTED && waitsForGate(timeLeft(now))) {
            settings.listeners.onRefusal(reason, now);
            return new Next.Wait(state().nextRecheck(), Nanos.UNLIMITED);
        }
        Diagnosis last = lastFailure();
        if (held != null && held.lastAnswer() == Turn.TOO_COSTLY) {
            last = Diagnosis.outsideAttempt(new IllegalArgumentException(
                    "A call under retry policy '" + settings.name + "' could never start: its "
                            + Objects.requireNonNull(held.turn()).describeCost()));
        } else if (last == null && reason == StopReason.TIME_EXHAUSTED) {
            last = Diagnosis.outsideAttempt(timeouts().failureOfCall());
        } else if (last == null && reason == StopReason.NOT_IDEMPOTENT) {
            last = Diagnosis.outsideAttempt(new CancellationException("A write under retry policy '" + settings.name
                    + "' was not started, because an outer layer is repeating the attempt that it belongs to"));
        } else if (last == null || (failureDiscarded && CallRejectedException.canCarry(reason))) {
            last = Diagnosis.outsideAttempt(new CallRejectedException(settings.name, reason));
        }
        boolean byCaller = isLate(reason) && timeouts != null && timeouts.isCallersLimit(timeLeft(host.nanoTime()));
        return new Next.Stop(stop(reason, new FailedAttempt(settings, last, state().lastWrite, byCaller)));
    }

    private static boolean isLate(StopReason reason) {
        return reason == StopReason.TIME_EXHAUSTED || reason == StopReason.TURN_TOO_LATE;
    }

    /** Returns true if a new call might get further. One that can never be repeated would not find out that a refusal lasts. */
    private static boolean isPassing(StopReason reason) {
        return isLate(reason) || reason == StopReason.RETRIES_DISABLED || CallRejectedException.canCarry(reason);
    }

    /** A call with no limit of attempts or time is meant never to give up. */
    private boolean waitsForGate(long timeLeft) {
        return maxAttempts() == Long.MAX_VALUE && timeLeft == Nanos.UNLIMITED && host.canWait();
    }

    /** Returns true if the call waits out an operator's switch or a failed refresh, and does not end on them. */
    private boolean keepsGoing(long timeLeft) {
        return waitsForGate(mayStaySilent() ? Nanos.UNLIMITED : timeLeft);
    }

    private void beginWait(long now) {
        state().beginWait(host.canWait() && !keepsGoing(timeLeft(now)) ? host : null);
    }

    private void endWait() {
        if (state != null) {
            state.endWait();
        }
    }

    // After a failure.

    @Override
    public Decision onFailure(AttemptRecord attempt, Throwable error) {
        Decision decision = decide(attempt, error);
        if (decision instanceof Decision.Stop) {
            attempt.setSuperseded(false);
        }
        return decision;
    }

    private Decision decide(AttemptRecord attempt, Throwable error) {
        long now = host.nanoTime();
        if (error instanceof Timeouts.CallTimeout timeout) {
            Diagnosis tooLate = Diagnosis.ofCallTimeout(withLastFailure(timeout.error));
            return stop(StopReason.TIME_EXHAUSTED, settle(attempt, tooLate, false));
        }
        Diagnosis diagnosis = null;
        try {
            Refreshing before = state().refreshing;
            state().refreshing = null;
            Diagnosis refusal = settings.diagnoser.diagnoseFor(host.refresh(), error, attempt, surface);
            boolean wasRefusedAgain =
                    refusal != null && before != null && !Refreshing.wasAccepted(attempt, mayStaySilent(), now);
            state().refreshedInVain =
                    wasRefusedAgain && !Objects.requireNonNull(before).excuses(attempt, now);
            diagnosis = refusal != null && !state().refreshedInVain ? refusal : diagnose(error, attempt);
            state().lastFailure = diagnosis;
            state().owesRepeat = diagnosis == refusal;
            // An attempt that timed out without an item does not count as healthy, however long it ran.
            boolean lasted = Nanos.between(attempt.startedAt, now) >= settings.resetAfter
                    && (attempt.hasDelivered() || !diagnosis.is(Trait.TIMEOUT));
            FailedAttempt failed = settle(attempt, diagnosis, lasted);
            if (lasted || (attempt.hasDelivered() && settings.afterItem == AfterItem.RESET)) {
                countAfresh(now, lasted);
            }
            if (diagnosis == refusal) {
                boolean isSecondInRow = before != null && !lasted && !before.wasUsedUp(attempt, now);
                return refresh(attempt, failed, isSecondInRow, wasRefusedAgain, now);
            }
            StopReason reason = reasonToStop(failed, attempt.hasDelivered(), now);
            if (reason != null) {
                return stop(reason, failed);
            }
            if (diagnosis.isUnwantedValue()) {
                reportRetriesOver(true);
            } else {
                boolean firstTimedOut = attempts == 1 && state().retrying == null && diagnosis.is(Trait.OWN_TIMEOUT);
                reportRetrying(firstTimedOut ? InnerStop.NONE : settings.giveUp);
            }
            return announceRetry(state().delay, null, now);
        } catch (Throwable thrown) {
            state().lastFailure = diagnosis != null ? diagnosis : Diagnosis.outsideAttempt(error);
            onAbandoned(attempt);
            return abort(thrown);
        }
    }

    /** A policy that outlasts inner retries makes the repeat that an inner call could not, unless it would repeat work of its own. */
    private Diagnosis diagnose(Throwable error, AttemptRecord attempt) {
        Diagnosis plain = settings.diagnoser.diagnose(error, attempt, surface);
        boolean wouldStop = plain.rule == null || plain.effect == Effect.UNREPEATABLE;
        RetryRule owed = wouldStop && settings.outlastsInner && ownEffects().isEmpty()
                ? FailedAttempt.stopBehind(plain, attempt, host, surface).owedRepeat()
                : null;
        return owed == null ? plain : settings.diagnoser.diagnoseAsOwed(owed, plain, attempt, surface);
    }

    private Decision.Retry announceRetry(long delay, @Nullable String explanation, long now) {
        beginWait(now);
        RetryEvent.Builder retry = event(RetryEvent.Type.RETRY, now).because(Objects.requireNonNull(lastFailure()));
        return new Decision.Retry(delay, publish(retry.delayNanos(delay).explained(explanation)));
    }

    /** Returns why the call stops; or null if it retries, having drawn the delay and paid the budget. */
    private @Nullable StopReason reasonToStop(FailedAttempt failed, boolean delivered, long now) {
        Diagnosis failure = failed.diagnosis;
        RetryRule rule = failure.rule;
        if (rule == null
                || failed.wasGivenUpOn()
                || (failure.is(Trait.LASTING_AT_TARGET) && !route().hasTargetLeft())) {
            return StopReason.NOT_RETRYABLE;
        }
        if (failed.outOfTime) {
            return StopReason.TIME_EXHAUSTED;
        }
        RetryState retry = state();
        CallContext reading = new ClockReading(settings, now);
        boolean failsOver = retry.route != null && retry.route.plansFailover(delivered);
        RetryBudget budget = failsOver ? null : budgetFor(failure);
        // With a pacer, the budget is asked when the turn comes, because the retry may be free by then.
        retry.owesBudget = budget != null && settings.line != null;
        boolean budgetWilling = budget == null || retry.owesBudget || budget.onFailure(reading);
        StopReason unrepeatable = failed.whyNotRepeatable();
        if (unrepeatable != null) {
            return unrepeatable;
        }
        RetryHint hint = retry.withRivalsHint(failed.hint());
        if (hint != null && hint.kind == RetryHint.Kind.DO_NOT_RETRY) {
            return StopReason.SERVER_REFUSED;
        }
        if (delivered && settings.afterItem == AfterItem.STOP) {
            return StopReason.ITEM_DELIVERED;
        }
        if (attempts >= maxAttempts() || !retry.tryUse(rule)) {
            return StopReason.ATTEMPTS_EXHAUSTED;
        }
        if (isCallerRetrying() && !failure.isUnwantedValue() && !delivered) {
            return StopReason.CALLER_IS_RETRYING;
        }
        long timeLeft = timeLeft(now);
        if (isEndedBySwitch(timeLeft)) {
            return StopReason.RETRIES_DISABLED;
        }
        if (retry.route != null) {
            hint = retry.route.hintOfAll(hint);
        }
        if (hint != null && Nanos.of(hint.wait) > settings.maxRetryAfter) {
            return StopReason.RETRY_AFTER_TOO_LONG;
        }
        long delay = failsOver ? retry.planNoDelay() : retry.planDelay(rule, hint, timeLeft);
        if (delay >= timeLeft) {
            return StopReason.TIME_EXHAUSTED;
        }
        if (settings.gate != null
                && !waitsForGate(timeLeft)
                && settings.gate.staysShutFor(reading, Duration.ofNanos(delay))) {
            return StopReason.REJECTED;
        }
        // Last, so that a call which stops for another reason pays nothing.
        retry.paid = budget != null && !retry.owesBudget && budgetWilling && budget.tryRetry(reading);
        return budget == null || retry.owesBudget || retry.paid ? null : StopReason.BUDGET_EXHAUSTED;
    }

    /**
     * Even a call that is not repeated starts the refresh, or every later call would fail in the same way.
     *
     * @param isSecondInRow whether this follows another refresh directly. It then takes an attempt and a backoff, or it could loop
     */
    private Decision refresh(
            AttemptRecord attempt, FailedAttempt failed, boolean isSecondInRow, boolean wasRefusedAgain, long now) {
        Refresh refresh = Objects.requireNonNull(host.refresh());
        RefreshRun run = refresh.runFor(
                attempt, now, () -> publish(event(RetryEvent.Type.REFRESH, now).because(failed.diagnosis)));
        host.startRefresh(run, run.restLeft(attempt, now));
        StopReason reason = reasonNotToRepeat(failed, attempt.hasDelivered(), isSecondInRow, now);
        if (reason != null) {
            return stop(reason, failed);
        }
        run.wakeAtEnd(host);
        state().refreshing = new Refreshing(run, attempt, now, !isSecondInRow, wasRefusedAgain);
        beginWait(now);
        // Listeners hear of the repeat only when the refresh has made it certain.
        return new Decision.Retry(0, event(RetryEvent.Type.RETRY, now).build());
    }

    /** Takes the place of {@link #reasonToStop} for a failure that asks for a refresh. No budget or hint applies. */
    private @Nullable StopReason reasonNotToRepeat(
            FailedAttempt failed, boolean delivered, boolean isSecondInRow, long now) {
        if (failed.wasRepeatRuledOut(delivered)) {
            return StopReason.NOT_RETRYABLE;
        }
        StopReason unrepeatable = failed.whyNotRepeatable();
        if (unrepeatable != null) {
            return unrepeatable;
        }
        if (delivered && settings.afterItem == AfterItem.STOP) {
            return StopReason.ITEM_DELIVERED;
        }
        if (!surface.mayRetry() || (isSecondInRow && attempts >= maxAttempts())) {
            return StopReason.ATTEMPTS_EXHAUSTED;
        }
        long timeLeft = timeLeft(now);
        if (isEndedBySwitch(timeLeft)) {
            return StopReason.RETRIES_DISABLED;
        }
        return state().planRepeat(isSecondInRow) >= timeLeft ? StopReason.TIME_EXHAUSTED : null;
    }

    private boolean isEndedBySwitch(long timeLeft) {
        return settings.controls.areRetriesDisabled() && !keepsGoing(timeLeft);
    }

    /** Ends a failed attempt, and tells its target, the gate, the pacer and the outer layers about it. */
    private FailedAttempt settle(AttemptRecord attempt, Diagnosis failure, boolean lasted) {
        boolean wasHealthy = lasted || attempt.hasDelivered();
        FailedAttempt failed = new FailedAttempt(settings, failure, attempt, host, surface, timeouts, wasHealthy);
        if (attempt.admission != null) {
            long now = host.nanoTime();
            Visit visit = attempt.visit();
            if (visit != null) {
                route().onFailure(attempt, failed, lasted, isFree(failure) ? null : settings.budget, now);
                visit.reportChange(settings.listeners.ofChanges);
            }
            long latency = Nanos.between(attempt.startedAt, now);
            failed.tellOutcome(attempt.admission, knownRoute(), latency, Nanos.between(startedAt, now));
        }
        // A deadline shows only that the attempt was slower than a delay that is already known.
        if (attempt.isTimedOut()
                && settings.hedging != null
                && !(failed.outOfTime && settings.hedging.latestDelay() == HedgeTiming.NEVER)) {
            noteLatency(attempt);
        }
        state().lastWrite = failed.write;
        attempt.end(ended -> failed.effects(ownEffects()));
        return failed;
    }

    @Override
    public Decision.Stop onHookTimeout() {
        Throwable timeout = withLastFailure(timeouts().failureOfCall());
        return stop(
                StopReason.TIME_EXHAUSTED, new FailedAttempt(settings, Diagnosis.outsideAttempt(timeout), null, false));
    }

    private Throwable withLastFailure(TimeoutException timeout) {
        Diagnosis last = lastFailure();
        return last == null || last.isUnwantedValue() ? timeout : timeout.initCause(last.error);
    }

    /** The healthy attempt becomes the first of a new call. */
    private void countAfresh(long now, boolean lasted) {
        attempts = 1;
        countFrom(now);
        state().restart(lasted);
        Route route = knownRoute();
        if (route != null) {
            route.restart();
        }
        if (settings.budget != null) {
            earnForSuccess();
            successEarned = false;
            settings.budget.onCall(this);
        }
    }

    // Hedging.

    @Override
    public long hedgeDelay() {
        return settings.hedging != null && mayHedge() ? settings.hedging.delay(nanoTime()) : HedgeTiming.NEVER;
    }

    private boolean mayHedge() {
        return attempts < maxAttempts()
                && (state == null || !state.hinted)
                && !isCallerRetrying()
                && !settings.controls.areRetriesDisabled()
                && surface.mayHedge();
    }

    @Override
    public @Nullable AttemptRecord hedge(AttemptRecord slow) {
        HedgeTiming timing = Objects.requireNonNull(settings.hedging);
        if (!mayHedge() || slow.forbidsHedge() || !timing.tryHedge()) {
            return null;
        }
        long now = host.nanoTime();
        Admission held = newAdmission();
        try {
            Visit slowVisit = slow.visit();
            if (slowVisit != null) {
                route().onSlow(slowVisit, now);
            }
            // The balance is read first because a token bucket charges even for what it refuses.
            boolean affordable =
                    settings.budget == null || settings.budget.balance().orElse(1) >= 1;
            AttemptRecord hedge = affordable && admit(held, now, slow) == null ? begin(held, now, true) : null;
            if (hedge != null) {
                publish(event(RetryEvent.Type.HEDGE, now).delayNanos(Nanos.between(slow.startedAt, now)));
                return hedge;
            }
        } catch (Throwable error) {
            held.release();
            Fatal.rethrow(error);
            Log.ignored("A gate or budget that was asked for a hedge", error);
        }
        held.release();
        timing.refund();
        return null;
    }

    @Override
    public boolean yieldToRival(AttemptRecord attempt, Throwable error) {
        if (error instanceof Timeouts.CallTimeout) {
            return false;
        }
        try {
            Diagnosis failure = settings.diagnoser.diagnose(error, attempt, surface);
            // A server's error may be one attempt's bad luck, and having two may cause a conflict or fill an executor.
            if (failure.rule == null
                    && failure.blame == Blame.REQUEST
                    && failure.status != 409
                    && !attempt.lacksTarget()
                    && !(error instanceof RejectedExecutionException)) {
                return false;
            }
            state().noteRivalsFailure(failure);
            RetryBudget budget = settle(attempt, failure, false).outOfTime ? null : budgetFor(failure);
            if (budget != null) {
                budget.onFailure(this);
            }
            return true;
        } catch (Throwable thrown) {
            return attempt.hasEnded(); // If not, the call meets the same error and reports it.
        }
    }

    @Override
    public void noteLatency(AttemptRecord attempt) {
        if (settings.hedging != null && !attempt.isHedge && !attempt.hasDelivered() && surface.mayHedge()) {
            long now = host.nanoTime();
            long latency = Nanos.between(attempt.startedAt, now);
            if (attempt.tooShortToHedge) {
                settings.hedging.onShortCall(now, latency, attempt.isTimedOut());
            } else {
                settings.hedging.onLatency(now, latency);
            }
        }
    }

    // The ways in which a call ends.

    @Override
    public void onFirstItem(AttemptRecord attempt) {
        noteLatency(attempt);
        attempt.onDelivered();
        if (attempt.admission != null) {
            long latency = 0;
            if (timeouts != null || attempt.admission.wasPaced()) {
                long now = host.nanoTime();
                settings.controls.lastAnswerAt = now;
                latency = Nanos.between(attempt.startedAt, now);
            }
            attempt.admission.onSuccess(latency, settings.timeouts.forAnswer());
            Visit visit = attempt.visit();
            if (visit != null) {
                visit.onSuccess(this);
                visit.reportChange(settings.listeners.ofChanges);
            }
        }
        reportRetriesOver(true);
        earnForSuccess();
    }

    @Override
    public void onSuccess(AttemptRecord attempt) {
        try {
            onFirstItem(attempt);
        } finally {
            attempt.end(AttemptRecord::effects);
        }
        if (listeners.length > 0) {
            // The event is built here, where the JIT can see that its builder goes nowhere.
            RetryEvent success = event(RetryEvent.Type.SUCCESS, host.nanoTime())
                    .wonByHedge(attempt.isHedge)
                    .at(attempt.visit())
                    .build();
            publish(success);
        }
    }

    @Override
    public void onAbandoned(AttemptRecord attempt) {
        if (attempt.hasEnded()) {
            return;
        }
        Visit visit = attempt.visit();
        if (visit != null) {
            route().onAbandoned(attempt, attempt.number() < attempts, mayStaySilent(), host.nanoTime());
            visit.reportChange(settings.listeners.ofChanges);
        }
        // Under retryWhen a success looks like a cancellation, so only an outer layer's timeout tells them apart.
        boolean isCut = settings.seesCancellation
                || (outer != null && outer.nearest(AttemptRecord.class, AttemptRecord::isTimedOut) != null);
        boolean cutsWrite = isCut && !attempt.hasDelivered() && isWrite();
        attempt.end(cutsWrite ? cut -> cut.effects().cutShort() : AttemptRecord::effects);
        if (cutsWrite) {
            onWriteCut();
        }
        if (settings.seesCancellation) {
            if (outer != null) {
                RequestProgress.passOn(attempt.request().holdUp(), outer);
            }
            AttemptRecord unaware = unawareCanceller();
            if (unaware != null) {
                unaware.addEffects(attempt.effects().late());
            }
        } else if (!isCut) {
            reportRetriesOver(true);
        }
    }

    @Override
    public void onCancel() {
        if (outer != null && attempts == 0) {
            RequestProgress.passOn(RequestProgress.HoldUp.CERTAIN, outer);
        }
        leaveLine(false);
        endWait();
        if (state != null && state.retrying == settings.giveUp) {
            reportCancellation(retries -> retries.onUnrecovered(settings.giveUp));
        }
        reportRetriesOver(false);
        if (settings.seesCancellation && listeners.length > 0) {
            // The subscriber itself cancels, so its thread-locals need no restoring.
            settings.listeners.publish(
                    event(RetryEvent.Type.CANCEL, host.nanoTime()).build(), listeners);
        }
    }

    @Override
    public Decision.Stop abort(Throwable error) {
        return abort(error, null);
    }

    private Decision.Stop abort(Throwable error, @Nullable String explanation) {
        leaveLine(false);
        endWait();
        reportRetriesOver(false);
        Fatal.rethrow(error);
        Diagnosis last = lastFailure();
        Diagnosis failure = last == null || last.isUnwantedValue() ? Diagnosis.outsideAttempt(error) : last;
        Throwable stopped = wrapped(StopReason.CALLBACK_FAILED, failure);
        if (failure.error != error) {
            stopped.addSuppressed(error);
        }
        publishStop(StopReason.CALLBACK_FAILED, failure, explanation);
        return new Decision.Stop(StopReason.CALLBACK_FAILED, stopped);
    }

    private Decision.Stop stop(StopReason reason, FailedAttempt failed) {
        endWait();
        Diagnosis failure = failed.diagnosis;
        Route route = knownRoute();
        if (route != null) {
            route.onStop();
        }
        boolean wasRetryable = reason != StopReason.NOT_RETRYABLE && !failure.isUnwantedValue();
        if (wasRetryable) {
            surface.onGiveUp(failure.error);
        }
        String explanation = attempts < maxAttempts() ? Explanation.of(reason, failed, settings) : null;
        if (reason == StopReason.NOT_IDEMPOTENT && failure.effect == Effect.UNKNOWN && explanation == null) {
            settings.listeners.onUnknownEffect(host.nanoTime());
        }
        if (!failure.isUnwantedValue()) {
            reportStop(reason, failed);
        }
        reportRetriesOver(failure.isUnwantedValue());
        publishStop(reason, failure, explanation);
        return new Decision.Stop(
                reason, wasRetryable && settings.wrapFinalError ? wrapped(reason, failure) : failure.error);
    }

    private Throwable wrapped(StopReason reason, Diagnosis failure) {
        return new RetriesStoppedException(settings.name, reason, attempts, failure.error);
    }

    private static void release(@Nullable Admission held) {
        if (held != null) {
            held.release();
        }
    }

    // What the outer layers are told.

    @Override
    public Effects ownEffects() {
        Effects own = Effects.of(surface.seenFromAbove(), settings.idempotency);
        return settings.seesCancellation || own.isEmpty() ? own : own.with(Effects.Kind.REPORTED_TWICE);
    }

    @Override
    public void onWriteCut() {
        reportCancellation(InnerRetries::onWriteCut);
    }

    @Override
    public void onBodyOpen(BooleanSupplier isAwaited) {
        if (outer != null) {
            outer.report(retries -> retries.onWritesBodyOpen(this, isAwaited));
        }
    }

    @Override
    public void onBodyEnd() {
        if (outer != null) {
            outer.report(retries -> retries.onWritesBodyEnd(this));
        }
    }

    @Override
    public void onBodyFailed(Throwable error) {
        // By the error too, for a retryWhen above.
        InnerStops.report(
                error, InnerStop.of(null, EnumSet.of(InnerStop.Fact.WRITE_FAILED), ownEffects()), true, host, null);
        if (outer != null) {
            outer.report(retries -> retries.onWritesBodyFailed(error));
        }
    }

    @Override
    public void onErrorMade(Throwable error, InnerStop stop) {
        InnerStops.report(error, stop, true, host, outer);
    }

    @Override
    public void onBodyBroken(Visit visit) {
        visit.onFault(host.nanoTime(), false);
        visit.reportChange(settings.listeners.ofChanges);
    }

    private void reportCancellation(Consumer<InnerRetries> news) {
        for (Scope scope : new Scope[] {outer, unawareCanceller()}) {
            if (scope != null) {
                scope.report(news);
            }
        }
    }

    private void reportRetrying(InnerStop standsFor) {
        InnerStop before = state().retrying;
        state().retrying = standsFor;
        if (outer != null && before != standsFor) {
            outer.report(retries -> retries.onRetrying(standsFor));
            if (before != null) {
                outer.report(retries -> retries.onRetriesOver(before, true));
            }
        }
    }

    private void reportRetriesOver(boolean recovered) {
        InnerStop standsFor = state == null ? null : state.retrying;
        if (standsFor != null) {
            state().retrying = null;
            if (outer != null) {
                outer.report(retries -> retries.onRetriesOver(standsFor, recovered));
            }
        }
    }

    private void reportStop(StopReason reason, FailedAttempt failed) {
        if (reason == StopReason.ATTEMPTS_EXHAUSTED && attempts - state().freeAttempts > 1) {
            reportRetrying(settings.giveUp); // Hedges may have used the attempts up.
        }
        // A layer that is there only for its timeout or its gate leaves the retrying to the one around it.
        boolean gaveUp = state().retrying != null
                || (settings.maxAttempts > 1
                        && reason != StopReason.NOT_RETRYABLE
                        && reason != StopReason.ITEM_DELIVERED);
        Diagnosis failure = failed.diagnosis;
        InnerStop stop = failed.toStop(gaveUp, surface.isMisleading(failure.error), ownEffects());
        if (state().refreshedInVain) {
            stop = stop.and(InnerStop.of(null, EnumSet.of(InnerStop.Fact.REFRESHED_IN_VAIN), Effects.NONE));
        } else if (state().owesRepeat && isPassing(reason)) {
            stop = stop.owingRepeat(Objects.requireNonNull(host.refresh()).rule);
        }
        state().lastFailure = failure;
        state().stop = stop;
        surface.onStop(stop);
        if (outer != null
                && (failed.outOfTime
                        || reason == StopReason.CALLER_IS_RETRYING
                        || (isLate(reason) && outer.timeLeft() != Nanos.UNLIMITED))) {
            outer.report(InnerRetries::onStoppedAtLimit);
        }
        InnerStops.report(failure.error, stop, surface.isRequest() || failure.is(Trait.OWN_TIMEOUT), host, outer);
    }

    /** Returns the attempt that is cancelling this call, if its scope never reached the call, as after a thread hop. */
    private @Nullable AttemptRecord unawareCanceller() {
        Scope canceller = host.canceller();
        AttemptRecord attempt = canceller == null ? null : canceller.attempt();
        return attempt == null || (outer != null && outer.isWithin(attempt)) ? null : attempt;
    }

    @Override
    public void deliverError(Runnable delivery) {
        if (state == null || state.lastFailure == null || state.stop.isEmpty()) {
            delivery.run();
        } else {
            InnerStops.deliver(delivery, state.lastFailure.error, state.stop, host, surface.isRequest(), outer);
        }
    }

    // The budget.

    private void earnForCall() {
        if (settings.budget != null) {
            successEarned = outer != null && AttemptRecord.claimCredit(outer, settings.budget);
            if (!successEarned) {
                settings.budget.onCall(this);
            }
        }
        if (settings.hedging != null && surface.mayHedge()) {
            settings.hedging.onCall();
        }
    }

    private void earnForSuccess() {
        RetryBudget budget = settings.budget;
        if (budget == null) {
            return;
        }
        try {
            if (state != null && state.paid) {
                state.paid = false;
                budget.onRetrySuccess(this);
            }
            if (!successEarned) {
                successEarned = true;
                budget.onSuccess(this);
            }
        } catch (Throwable error) {
            Fatal.rethrow(error);
            Log.ignored("A retry budget", error);
        }
    }

    /** Returns the budget that a retry of this failure is paid from, if it costs anything. */
    private @Nullable RetryBudget budgetFor(Diagnosis failure) {
        return failure.rule == null || isFree(failure) ? null : settings.budget;
    }

    private boolean isFree(Diagnosis failure) {
        return failure.blame == Blame.EXCUSED || (settings.freeRateLimits && failure.is(Trait.RATE_LIMIT));
    }

    @Override
    public @Nullable RetryBudget budget() {
        return settings.budget;
    }

    // Limits and time.

    @Override
    public long maxRetryAfter() {
        return settings.maxRetryAfter;
    }

    private long maxAttempts() {
        return surface.mayRetry() ? Nanos.plus(settings.maxAttempts, state == null ? 0 : state.freeAttempts) : 1;
    }

    private int attemptsLeft() {
        return (int) Math.min(maxAttempts() - attempts, Integer.MAX_VALUE);
    }

    private boolean isCallerRetrying() {
        CallerScope caller = outer == null ? null : outer.caller();
        return caller != null && caller.isRetrying();
    }

    /** Until the nearest limit on starting an attempt. */
    private long timeLeft(long now) {
        long left = Nanos.left(settings.maxElapsed, Nanos.between(startedAt, now));
        return timeouts == null ? left : Math.min(left, timeouts.totalLeft(now));
    }

    @Override
    public boolean hasTimeouts() {
        return timeouts != null && settings.seesCancellation;
    }

    @Override
    public long nanoTime() {
        // Reading the clock is much of what a successful call costs, so the budget and gate share the first reading.
        return isStarting() ? startedAt : host.nanoTime();
    }

    @Override
    public Timeouts timeouts() {
        return timeouts != null ? timeouts : new Timeouts(settings.timeouts, host, null);
    }

    private void countFrom(long now) {
        startedAt = now;
        if (timeouts != null) {
            timeouts.countFrom(now);
        }
    }

    private boolean isStarting() {
        return attempts == 0 && state == null;
    }

    @Override
    public double random() {
        return settings.draw();
    }

    // Memory and events.

    private RetryState state() {
        if (state == null) {
            state = new RetryState(settings);
        }
        return state;
    }

    private Route route() {
        RetryState retry = state();
        if (retry.route == null) {
            retry.route = new Route();
        }
        return retry.route;
    }

    private @Nullable Route knownRoute() {
        return state == null ? null : state.route;
    }

    private @Nullable Diagnosis lastFailure() {
        return state == null ? null : state.lastFailure;
    }

    private RetryEvent.Builder event(RetryEvent.Type type, long now) {
        RetryEvent.Builder draft = new RetryEvent.Builder(
                type, settings.name, attempts, Nanos.between(startedAt, now), state == null ? 0 : state.waited);
        return state == null ? draft : draft.cost(state.cost).at(state.route == null ? null : state.route.latest);
    }

    private void publishStop(StopReason reason, Diagnosis failure, @Nullable String explanation) {
        long now = host.nanoTime();
        settings.listeners.onRefusal(reason, now);
        if (explanation != null) {
            settings.listeners.onInnerLayersDoing(reason, explanation, now);
        }
        if (listeners.length > 0) {
            publish(event(RetryEvent.Type.STOP, now)
                    .because(failure)
                    .stopReason(reason)
                    .explained(explanation));
        }
    }

    private RetryEvent publish(RetryEvent.Builder draft) {
        return publish(draft.build());
    }

    private RetryEvent publish(RetryEvent event) {
        if (listeners.length > 0) {
            host.tellAsSubscriber(() -> settings.listeners.publish(event, listeners));
        }
        return event;
    }
}
