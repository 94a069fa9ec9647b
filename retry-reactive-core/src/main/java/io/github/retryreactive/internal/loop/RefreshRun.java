package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryHint;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.Fatal;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.log.Log;
import io.github.retryreactive.internal.pacer.Line;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One subscription to a user's refresh, whose result many calls share. It is also the scope of the calls that the refresh makes.
 * It has no parent, so no caller's deadline, transaction or cancellation reaches them. Thread-safe.
 */
public final class RefreshRun extends Scope {
    /**
     * How long calls wait for a refresh. It may hang, and it may be waiting for itself, if a call of its own has lost this
     * scope at a thread hop and then failed. It is not cancelled, because its server may have used up a token already.
     */
    private static final long PATIENCE = 60_000_000_000L;

    /** How often retries may start a refresh that keeps failing. */
    private static final long SHORTEST_REST = 1_000_000_000L;

    /** The message of the error when the time is up. It is ours, so it may be logged. */
    public static final String TOO_SLOW =
            "The refresh given to refreshOn has not ended after a minute. If it makes calls"
                    + " through the client that it refreshes, do not block on them, and in RxJava call"
                    + " RxRetry.trackSchedulers() at start-up";

    public final Refresh refresh;
    private final boolean followsFailure;

    /** When it was subscribed to. Until then, when a call first needed it. */
    private volatile long startedAt;

    /** How long after that first need a retry may subscribe to it. */
    private final long rest;

    /** The pacers of the call that started this run, and of the layers around that call. */
    private final List<Line> lines = new ArrayList<>();

    private volatile boolean subscribed;
    private volatile boolean subscriptionEnded;

    /** Let go of once there is a result, because it belongs to a call. */
    private volatile Timer.@Nullable Clock clock;

    /** Its age when the wait that its server asked for is over. */
    private volatile long askedAge;

    /** Null once there is a result. */
    private @Nullable List<Decider.Host> waiters = new ArrayList<>();

    private @Nullable Throwable failure;
    private int endedAs;

    RefreshRun(Refresh refresh, AttemptRecord failed, long now, @Nullable RefreshRun last) {
        super(null);
        this.refresh = refresh;
        this.startedAt = now;
        this.followsFailure = last != null && last.failure() != null;
        this.rest =
                last != null && followsFailure && last.followsFailure ? Nanos.left(SHORTEST_REST, last.age(now)) : 0;
        for (Scope at = failed; at != null; at = at.parent) {
            if (at instanceof AttemptRecord attempt && attempt.admission != null && attempt.admission.line != null) {
                lines.add(attempt.admission.line);
            }
        }
    }

    /**
     * Returns true if this work is part of a refresh that the calls of a pacer may be waiting for.
     *
     * @param own the refresh of the client or operator that makes this call, if it has one
     */
    public static boolean isAwaitedIn(Line line, @Nullable Scope work, @Nullable Refresh own) {
        return work != null
                && work.nearest(RefreshRun.class, run -> run.lines.contains(line) || run.refresh.isSameAs(own)) != null;
    }

    /** Returns the nanoseconds for which a failed attempt's call holds this run back. Each of a batch's retries would ask a dead server. */
    public long restLeft(AttemptRecord failed, long now) {
        return isRetry(failed) ? Nanos.left(rest, age(now)) : 0;
    }

    /** A stream that has reconnected counts even after an item, which may be a greeting that comes before each refusal. */
    private static boolean isRetry(AttemptRecord attempt) {
        return attempt.isRetry() || attempt.nearest(AttemptRecord.class, layer -> layer.number() > 1) != null;
    }

    /** Each call that joins offers its scheduler, so that one which is stuck or shut down holds up no other call. */
    void startOn(Timer.Clock scheduler, long delay) {
        if (subscribed) {
            return;
        }
        new Timer() {
            @Override
            void onTime() {
                subscribeOnce(scheduler);
            }

            @Override
            public void onRefused(Throwable error) {} // The call offers its scheduler again before it waits.
        }.start(scheduler, delay);
    }

    private void subscribeOnce(Timer.Clock scheduler) {
        long now = scheduler.nanoTime();
        synchronized (this) {
            if (hasResult() || subscribed) {
                return;
            }
            subscribed = true;
            startedAt = now;
            clock = scheduler;
        }
        try {
            ThreadScope.within(this, () -> refresh.subscribe.accept(this));
        } catch (Throwable error) {
            onEnd(error);
            Fatal.rethrow(error);
        }
    }

    /** Takes the end of the user's publisher, with its error if it failed. */
    public void onEnd(@Nullable Throwable error) {
        subscriptionEnded = true;
        Timer.Clock running = clock;
        if (error != null && running != null) {
            Log.guarded("Reading a refresh's error", () -> noteRetryAfter(error, running.nanoTime()));
        }
        // Each call would rethrow a fatal error on its scheduler, and never end.
        settle(error != null && Fatal.is(error) ? new IllegalStateException("The refresh failed", error) : error);
    }

    private void settle(@Nullable Throwable error) {
        List<Decider.Host> woken;
        synchronized (this) {
            woken = waiters;
            if (woken == null) {
                return;
            }
            waiters = null;
            clock = null;
            failure = error;
            endedAs = EventOrder.next();
        }
        woken.forEach(call -> Log.guarded("The subscriber or scheduler of a call that awaited a refresh", call::wake));
    }

    /** Has the call woken when there is a result, unless there is one already. */
    public synchronized void wakeAtEnd(Decider.Host call) {
        if (waiters != null) {
            waiters.add(call);
        }
    }

    /** Returns the nanoseconds for which to wait for the result, or zero if there is one. Running out of time is a result. */
    public long waitOrTimeOut(long now) {
        if (!hasResult() && isOld(now)) {
            settle(new TimeoutException(TOO_SLOW));
        }
        return hasResult() ? 0 : PATIENCE - Nanos.between(startedAt, now);
    }

    public boolean isOld(long now) {
        return age(now) >= PATIENCE;
    }

    /** The clock can jump either way when tests share a client. */
    private long age(long now) {
        return Math.abs(now - startedAt);
    }

    private synchronized boolean hasResult() {
        return waiters == null;
    }

    /**
     * Returns true if a failed attempt takes this run's result, because it began before the run ended. A stream may have done so
     * hours ago, so a failure is forgotten once it is over a minute old for certain. A retry also takes a failure whose server asked
     * for more time than has passed.
     */
    synchronized boolean covers(AttemptRecord attempt, long now) {
        if (!hasResult()) {
            return !isOld(now);
        }
        if (failure != null && age(now) >= 2 * PATIENCE) {
            return false;
        }
        return EventOrder.cameAfterStartOf(attempt, endedAs) || (age(now) < askedAge && isRetry(attempt));
    }

    private void noteRetryAfter(Throwable error, long now) {
        HttpFailure http = refresh.reader.read(error);
        if (http != null) {
            http.hint().flatMap(RetryHint::delay).ifPresent(asked -> askedAge = Nanos.plus(age(now), Nanos.of(asked)));
        }
    }

    public synchronized @Nullable Throwable failure() {
        return failure;
    }

    @Override
    public int number() {
        return 1;
    }

    @Override
    public boolean hasEnded() {
        return subscriptionEnded;
    }
}
