package io.github.retryreactive;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.failure.Failure;
import io.github.retryreactive.internal.log.Log;
import io.github.retryreactive.spi.AttemptScope;
import io.github.retryreactive.spi.Decision;
import io.github.retryreactive.spi.FailureReader;
import io.github.retryreactive.spi.RetryCall;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The rules, applied to one subscription. {@link #decide} is the whole decision, top to bottom.
 *
 * <p>Most calls succeed at once, so it is small and reads the clock only on demand.
 */
final class Call implements RetryCall, CallContext {
    private static final AtomicReferenceFieldUpdater<Call, FailureReader> ENCLOSED =
            AtomicReferenceFieldUpdater.newUpdater(Call.class, FailureReader.class, "enclosed");

    private final Settings settings;
    private final LongSupplier clock;
    private final FailureReader reader;
    private final @Nullable Timeouts timeouts;
    private @Nullable History history;
    private @Nullable HeldPermit permit;

    /** Of the requests made inside the running attempt, one that must not be repeated, or else the latest. */
    private volatile @Nullable FailureReader enclosed;

    private int attempt;
    private long startedAt;
    private boolean attemptDelivered;
    private boolean successEarned;
    private boolean waiting;

    Call(Settings settings, LongSupplier clock, FailureReader reader) {
        this.settings = settings;
        this.clock = clock;
        this.reader = reader;
        this.timeouts = Timeouts.of(settings);
    }

    @Override
    public Decision.@Nullable Stop start(@Nullable AttemptScope enclosing) {
        startedAt = clock.getAsLong();
        Scope outer = enclosing instanceof Scope scope ? scope : null;
        try {
            if (settings.gate != null) {
                permit = outer == null ? null : outer.lendPermitOf(settings.gate);
                if (permit == null && !acquire(settings.gate)) {
                    return stop(StopReason.REJECTED, Failure.plain(new CallRejectedException(settings.name)));
                }
            }
            // After the gate, so that calls which never reach the service buy no retries.
            if (settings.budget != null) {
                successEarned = outer != null && outer.hasEarnedFor(settings.budget);
                if (!successEarned) {
                    settings.budget.onCall(this);
                }
            }
        } catch (Throwable error) {
            return abort(error);
        }
        if (outer != null) {
            outer.encloses(reader);
        }
        attempt = 1;
        return null;
    }

    /** In place of {@link #start}, for a call whose first attempt began without this object. */
    void catchUp(long startTime) {
        startedAt = startTime;
        attempt = 1;
    }

    /** May be called from any thread. */
    void encloses(FailureReader request) {
        ENCLOSED.updateAndGet(this, earlier -> isRepeatable(earlier) ? request : earlier);
    }

    private boolean isRepeatable(@Nullable FailureReader request) {
        HttpFailure seen = request == null ? null : request.seenFromAbove();
        return seen == null || (seen.isSafeToRepeat(settings.idempotency) && seen.isReplayable());
    }

    private @Nullable HttpFailure enclosedRequest() {
        FailureReader request = enclosed;
        return request == null ? null : request.seenFromAbove();
    }

    @Override
    public Decision onFailure(Throwable error) {
        return failed(error, false);
    }

    @Override
    public Decision onTimeout() {
        if (timeouts != null && !waiting && timeouts.isOnlyTheAttemptOver(startedAt, nanoTime())) {
            return failed(timeouts.attemptTimedOut(attempt), true);
        }
        Failure last = history == null ? null : history.lastFailure;
        TimeoutException timeout = Timeouts.callTimedOut(settings, last);
        if (permit != null) {
            permit.onFailure(this, timeout);
        }
        return stop(StopReason.TIME_EXHAUSTED, Failure.plain(timeout));
    }

    private Decision failed(Throwable error, boolean timedOut) {
        History past = history != null ? history : new History(settings, startedAt);
        history = past;
        past.lastFailure = Failure.plain(error);
        try {
            Failure failure = Failure.read(error, reader, attempt > 1).orTimeoutOf(enclosedRequest());
            past.lastFailure = failure;
            long now = nanoTime();
            boolean lasted = !timedOut && Nanos.between(past.attemptStartedAt, now) >= settings.resetAfter;
            if (lasted || (attemptDelivered && settings.afterItem == AfterItem.RESET)) {
                past = countAfresh(failure, now);
            }
            return decide(failure, past, now);
        } catch (Throwable thrown) {
            return abort(thrown);
        }
    }

    private Decision decide(Failure failure, History past, long now) {
        RetryRule rule = settings.ruleFor(failure);
        tellGate(failure, rule);
        if (rule == null || failure.wasRetriedBelow()) {
            return stop(StopReason.NOT_RETRYABLE, failure);
        }
        CallContext reading = new ClockReading(settings, now);
        RetryBudget budget = rule.serviceFault ? settings.budget : null;
        boolean budgetWilling = budget == null || budget.onFailure(reading);

        if (!rule.noEffect && !failure.isSafeToRepeat(settings.idempotency)) {
            return stop(StopReason.NOT_IDEMPOTENT, failure);
        }
        if (!failure.isReplayable()) {
            return stop(StopReason.BODY_NOT_REPLAYABLE, failure);
        }
        RetryHint hint = settings.hintIn(failure);
        if (hint != null && hint.kind == RetryHint.Kind.DO_NOT_RETRY) {
            return stop(StopReason.SERVER_REFUSED, failure);
        }
        if (attemptDelivered && settings.afterItem == AfterItem.STOP) {
            return stop(StopReason.ITEM_DELIVERED, failure);
        }
        if (attempt >= settings.maxAttempts || !past.tryUse(rule)) {
            return stop(StopReason.ATTEMPTS_EXHAUSTED, failure);
        }
        if (hint != null && Nanos.of(hint.wait) > settings.maxRetryAfter) {
            return stop(StopReason.RETRY_AFTER_TOO_LONG, failure);
        }
        long timeLeft = timeLeft(now);
        long delay = Math.min(past.nextDelay(rule, hint, timeLeft), Nanos.LONGEST_WAIT);
        if (delay >= timeLeft) {
            return stop(StopReason.TIME_EXHAUSTED, failure);
        }
        if (settings.gate != null && settings.gate.staysShutFor(reading, Duration.ofNanos(delay))) {
            return stop(StopReason.REJECTED, failure);
        }
        // Last, so that a call which stops for another reason pays nothing.
        if (budget != null && !(budgetWilling && budget.tryRetry(reading))) {
            return stop(StopReason.BUDGET_EXHAUSTED, failure);
        }
        waiting = true;
        RetryEvent event =
                new RetryEvent(RetryEvent.Type.RETRY, settings.name, attempt, elapsed(now), failure, delay, null);
        publish(event);
        return new Decision.Retry(delay, event);
    }

    @Override
    public Decision.@Nullable Stop resume(boolean failureDiscarded) {
        if (history == null || history.lastFailure == null) {
            throw new IllegalStateException("No retry was decided");
        }
        Failure last = history.lastFailure;
        long now = nanoTime();
        // A timer can run late, and beforeRetry can take any time.
        if (timeLeft(now) == 0) {
            return stop(StopReason.TIME_EXHAUSTED, last);
        }
        try {
            if (settings.gate != null && !acquire(settings.gate)) {
                return stop(
                        StopReason.REJECTED,
                        failureDiscarded ? Failure.plain(new CallRejectedException(settings.name)) : last);
            }
        } catch (Throwable error) {
            return abort(error);
        }
        history.attemptStartedAt = now;
        attempt += attempt < Integer.MAX_VALUE ? 1 : 0;
        attemptDelivered = false;
        enclosed = null;
        waiting = false;
        return null;
    }

    @Override
    public void onFirstItem() {
        attemptDelivered = true;
        if (permit != null) {
            permit.onSuccess(this);
        }
        earnSuccess();
    }

    @Override
    public void onSuccess() {
        onFirstItem();
        publish(RetryEvent.Type.SUCCESS, null, null);
    }

    @Override
    public void onCancel() {
        if (permit != null) {
            permit.onCancel(this);
        }
        if (settings.seesCancellation) {
            publish(RetryEvent.Type.CANCEL, null, null);
        }
    }

    @Override
    public Decision.Stop abort(Throwable error) {
        if (permit != null) {
            permit.onIgnored(this);
        }
        Failure last = history == null ? null : history.lastFailure;
        Failure failure = last == null || last.isUnwantedValue() ? Failure.plain(error) : last;
        Throwable stopped = wrapped(StopReason.CALLBACK_FAILED, failure);
        if (failure.error != error) {
            stopped.addSuppressed(error);
        }
        publish(RetryEvent.Type.STOP, failure, StopReason.CALLBACK_FAILED);
        return new Decision.Stop(StopReason.CALLBACK_FAILED, stopped);
    }

    private Decision.Stop stop(StopReason reason, Failure failure) {
        boolean gaveUp = reason != StopReason.NOT_RETRYABLE && !failure.isUnwantedValue();
        if (gaveUp) {
            reader.onGiveUp(failure.error);
        }
        publish(RetryEvent.Type.STOP, failure, reason);
        return new Decision.Stop(reason, gaveUp && settings.wrapFinalError ? wrapped(reason, failure) : failure.error);
    }

    private Throwable wrapped(StopReason reason, Failure failure) {
        return new RetriesStoppedException(settings.name, reason, attempt, failure.error);
    }

    /** The healthy attempt becomes the first of a new call. */
    private History countAfresh(Failure failure, long now) {
        attempt = 1;
        startedAt = now;
        History fresh = new History(settings, startedAt);
        fresh.lastFailure = failure;
        history = fresh;
        if (settings.budget != null) {
            earnSuccess();
            successEarned = false;
            settings.budget.onCall(this);
        }
        return fresh;
    }

    private void earnSuccess() {
        if (settings.budget != null && !successEarned) {
            successEarned = true;
            try {
                settings.budget.onSuccess(this);
            } catch (Throwable error) {
                Log.ignored("A retry budget", error);
            }
        }
    }

    private boolean acquire(Gate gate) {
        permit = gate.tryAcquire(this).map(HeldPermit::new).orElse(null);
        return permit != null;
    }

    private void tellGate(Failure failure, @Nullable RetryRule rule) {
        if (permit == null) {
            return;
        }
        if (failure.isAborted() || (rule != null && !rule.serviceFault)) {
            permit.onIgnored(this);
        } else if (failure.isTimeout() || (rule != null && !failure.isUnwantedValue())) {
            permit.onFailure(this, failure.error);
        } else {
            permit.onSuccess(this);
        }
    }

    private long elapsed(long now) {
        return Nanos.between(startedAt, now);
    }

    /** Until the nearest limit on starting a retry. */
    private long timeLeft(long now) {
        long left = Nanos.left(settings.maxElapsed, elapsed(now));
        return timeouts == null ? left : Math.min(left, timeouts.totalLeft(startedAt, now));
    }

    private void publish(RetryEvent.Type type, @Nullable Failure failure, @Nullable StopReason reason) {
        if (settings.listeners.length > 0) {
            publish(new RetryEvent(type, settings.name, attempt, elapsed(nanoTime()), failure, 0, reason));
        }
    }

    private void publish(RetryEvent event) {
        for (RetryListener listener : settings.listeners) {
            try {
                listener.onEvent(event);
            } catch (Throwable error) {
                Log.ignored("A retry listener", error);
            }
        }
    }

    @Override
    public boolean hasTimeouts() {
        return timeouts != null;
    }

    @Override
    public long startTimeout() {
        return timeouts == null ? NO_TIMEOUT : timeouts.start(startedAt, clock.getAsLong(), !waiting);
    }

    @Override
    public AttemptScope currentAttempt() {
        return new Scope(this, attempt, settings, permit);
    }

    @Override
    public long nanoTime() {
        // Reading the clock is much of what a successful call costs, so the budget and gate share the first reading.
        return attempt == 0 ? startedAt : clock.getAsLong();
    }

    @Override
    public double random() {
        return settings.draw();
    }
}
