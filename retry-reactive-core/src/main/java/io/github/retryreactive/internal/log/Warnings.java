package io.github.retryreactive.internal.log;

import io.github.retryreactive.StopReason;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** Tells a user why calls are not being retried and what to do, at most once a minute for each policy. Thread-safe. */
public final class Warnings {
    private static final long MINUTE = 60_000_000_000L;
    private static final long NEVER = Long.MIN_VALUE;
    private static final AtomicBoolean LOG_PREPARED = new AtomicBoolean();

    private final String policyName;
    private final AtomicLong lastRefusal = new AtomicLong(NEVER);
    private final AtomicLong lastUnknownEffect = new AtomicLong(NEVER);
    private final AtomicLong lastStandstill = new AtomicLong(NEVER);
    private final AtomicLong lastInnerGiveUp = new AtomicLong(NEVER);
    private final AtomicLong lastFailedRefresh = new AtomicLong(NEVER);
    private final AtomicLong lastInnerEffect = new AtomicLong(NEVER);

    /** If a warning is likely, gets the log ready now rather than on an event loop. */
    public Warnings(String policyName, boolean likely) {
        this.policyName = policyName;
        if (likely && !LOG_PREPARED.getAndSet(true)) {
            Log.prepare();
        }
    }

    /** Warns if a budget, a gate, a pacer or an operator is why a call stopped. */
    public void onStop(StopReason reason, long now) {
        String advice = switch (reason) {
            case BUDGET_EXHAUSTED ->
                "The retry budget is used up, so failed calls are not being retried. That protects a failing service."
                        + " For a batch that must finish, use RetryPolicy.bulk(). In tests, call reset() on the"
                        + " policy before each test.";
            case REJECTED ->
                "The gate is refusing attempts, because too many have failed or it was forced open. Check the service, and give callers a"
                        + " fallback for CallRejectedException.";
            case TURN_TOO_LATE ->
                "Calls are failing because their turn in the pacer's line would come too late. Make fewer calls, or"
                        + " give them more time with maxElapsed.";
            case LINE_FULL ->
                "Calls are failing because the pacer's line is full. Start fewer at once, or raise maxWaiting.";
            case RETRIES_DISABLED ->
                "Failed calls are not being retried, because retries are disabled. Call enableRetries() to undo that.";
            default -> null;
        };
        if (advice != null) {
            warn(lastRefusal, now, advice);
        }
    }

    public void onUnknownEffect(long now) {
        warn(
                lastUnknownEffect,
                now,
                "A call was not retried, because its work may have been done before it failed. If this policy is"
                        + " only for reads, set idempotency(Idempotency.ALWAYS).");
    }

    public void onInnerLayersDoing(StopReason reason, String explanation, long now) {
        // Apart, so that routine give-ups cannot hide the stop of a consumer.
        AtomicLong last = switch (reason) {
            case NOT_RETRYABLE -> lastInnerGiveUp;
            case CALLBACK_FAILED -> lastFailedRefresh;
            default -> lastInnerEffect;
        };
        warn(last, now, "A call stopped as " + reason + ". " + EventText.escape(explanation));
    }

    public void onStandstill(long now) {
        warn(
                lastStandstill,
                now,
                "The pacer's line has stood still for 30 s, because every maxConcurrency slot is held by work that has not ended. Look for a stream whose items are not being taken, as in flatMapSequential, and for a response body that was neither read nor released. Otherwise raise maxConcurrency.");
    }

    private void warn(AtomicLong last, long now, String advice) {
        long before = last.get();
        // The clock can jump either way when tests share a policy.
        if ((before == NEVER || Math.abs(now - before) >= MINUTE) && last.compareAndSet(before, now)) {
            Log.warn(EventText.about(policyName, advice + " This is logged at most once a minute."));
        }
    }
}
