package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryHint;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The state of the retries inside one scope. Unlike {@link Effects}, it expires: a stop is kept only as long as its error
 * is, and applies only to a failure that has that error among its causes. Thread-safe.
 */
public final class InnerRetries {
    /** How long an error may be on its way to this scope, so that a timeout which comes meanwhile has only overtaken it. */
    private static final long ON_ITS_WAY = 100_000_000;

    /** How soon the user's timeout must follow the cancellation of a write. It allows for a pause of the JVM. */
    private static final long AT_ONCE = 1_000_000_000;

    private final LongSupplier clock;
    private final ByError<InnerStop> stops = new ByError<>();

    /** How many calls of each policy are retrying. An empty key counts those that a timeout does not stand for yet. */
    private final Map<InnerStop, Integer> retrying = new HashMap<>(2);

    /** The writes whose response's body is yet to end, each with whether a reader is waiting for it. */
    private final Map<Decider, BooleanSupplier> openWrites = new HashMap<>(2);

    private InnerStop latestGiveUp = InnerStop.NONE;

    // A timeout cancels its source before it signals, so these are all that is left of a call by then.
    private InnerStop lastRetrying = InnerStop.NONE;
    private long retriesEndedAt = -AT_ONCE;
    private long writeLostAt = -AT_ONCE;
    private long writeCutAt = -AT_ONCE;
    private long bodyFailedAt = -AT_ONCE;

    // Kept apart from writeLostAt until the next one comes, because a layer may yet withdraw its write.
    private InnerStop latestWriteStop = InnerStop.NONE;
    private long latestWriteStopAt;

    // A server's response has no error to go by, so these two last.
    private boolean shouldNotBeRetried;
    private boolean ranOutOfTime;

    private boolean stoppedAtLimit;

    /** The clock starts at zero. */
    InnerRetries(LongSupplier clock) {
        this.clock = clock;
    }

    public synchronized void onRetrying(InnerStop policy) {
        retrying.merge(policy, 1, Integer::sum);
    }

    public synchronized void onRetriesOver(InnerStop policy, boolean recovered) {
        retrying.computeIfPresent(policy, (key, calls) -> calls == 1 ? null : calls - 1);
        shouldNotBeRetried |= !recovered;
    }

    /** Notes that a call was cancelled while it retried, or gave up. */
    public synchronized void onUnrecovered(InnerStop policy) {
        lastRetrying = policy;
        retriesEndedAt = clock.getAsLong();
    }

    public synchronized void onWriteCut() {
        writeCutAt = clock.getAsLong();
        writeLostAt = writeCutAt;
    }

    public synchronized void onWritesBodyOpen(Decider write, BooleanSupplier isAwaited) {
        openWrites.put(write, isAwaited);
    }

    public synchronized void onWritesBodyEnd(Decider write) {
        openWrites.remove(write);
    }

    public synchronized void onWritesBodyFailed(Throwable error) {
        onStop(error, InnerStop.FAILED_WRITE);
        bodyFailedAt = latestWriteStopAt;
    }

    /** Called before this scope's own timeout cancels anything: something else cut the writes so far. */
    synchronized void onOwnTimeout() {
        writeCutAt = -AT_ONCE;
    }

    /**
     * Returns true if an error that comes now may stand for a write's failure without having it as a cause. A timeout may have
     * cancelled the write or overtaken its error. A body's error reaches the user's code by way of the client, unseen.
     */
    public synchronized boolean hidesFailedWrite(boolean isTimeout) {
        long now = clock.getAsLong();
        boolean unfinished = !openWrites.isEmpty() || now - writeCutAt < AT_ONCE || now - writeEndedAt() < ON_ITS_WAY;
        return now - bodyFailedAt < ON_ITS_WAY || (isTimeout && unfinished);
    }

    /** Returns true if a write has failed or been cut short at any time, or a reader is still waiting for its body. */
    public synchronized boolean lostAWritesAnswer() {
        return writeEndedAt() >= 0 || openWrites.values().stream().anyMatch(BooleanSupplier::getAsBoolean);
    }

    private long writeEndedAt() {
        return latestWriteStop.is(InnerStop.Fact.WRITE_FAILED) ? Math.max(writeLostAt, latestWriteStopAt) : writeLostAt;
    }

    synchronized void onStop(Throwable error, InnerStop stop) {
        stops.put(error, stop);
        if (stop.is(InnerStop.Fact.WRITE_FAILED)) {
            // Each layer that the failure passes reports the same write again.
            FailedWrite write = stop.standingWrite();
            writeLostAt = write != null && write == latestWriteStop.standingWrite() ? writeLostAt : writeEndedAt();
            latestWriteStop = stop;
            latestWriteStopAt = clock.getAsLong();
        }
        if (stop.is(InnerStop.Fact.GAVE_UP)) {
            latestGiveUp = stop;
            onUnrecovered(InnerStop.giveUp(stop.policyName, stop.line));
        }
        shouldNotBeRetried |= RetryHint.doNotRetry().equals(stop.hint);
        ranOutOfTime |= stop.is(InnerStop.Fact.OUT_OF_TIME);
    }

    synchronized @Nullable InnerStop stopOn(Throwable error) {
        return stops.get(error);
    }

    /** Returns the give-up that a timeout stands for: that of a call which is still retrying, or was a moment ago. */
    public synchronized InnerStop behindTimeout() {
        for (InnerStop policy : retrying.keySet()) {
            if (!policy.isEmpty()) {
                return policy;
            }
        }
        return clock.getAsLong() - retriesEndedAt < ON_ITS_WAY ? lastRetrying : InnerStop.NONE;
    }

    public synchronized InnerStop latestGiveUp() {
        return latestGiveUp;
    }

    /** Returns true if a call has retried without success, or a server told one not to retry. */
    public synchronized boolean shouldNotBeRetried() {
        return shouldNotBeRetried || !retrying.isEmpty();
    }

    /** Notes that a call has stopped because of a deadline or a retry mark around it. */
    public synchronized void onStoppedAtLimit() {
        stoppedAtLimit = true;
    }

    public synchronized boolean stoppedAtLimit() {
        return stoppedAtLimit;
    }

    public synchronized boolean ranOutOfTime() {
        return ranOutOfTime;
    }
}
