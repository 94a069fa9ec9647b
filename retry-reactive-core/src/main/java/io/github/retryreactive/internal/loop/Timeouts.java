package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.Nanos;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One call's timeouts: the attempt's, the total one, and the caller's deadline. One timer serves them all, since an
 * attempt's is cut to the time that the call has left. Thread-safe.
 */
public final class Timeouts {
    /** A service that was sent the deadline rounds it down, and so may report its end a moment before we see it. */
    private static final long ROUNDING = 2_000_000;

    final Limits limits;
    private final Decider.Host clock;
    private final @Nullable CallerScope caller;
    private volatile long startedAt;

    /** When the subscriber first asked for something. Written by whichever thread asks, before {@link #demanded}. */
    private long demandedAt;

    private volatile boolean demanded;

    public Timeouts(Limits limits, Decider.Host clock, @Nullable CallerScope caller) {
        this.limits = limits;
        this.clock = clock;
        this.caller = caller;
    }

    /** Starts the total timeout, or starts it again. */
    public void countFrom(long now) {
        startedAt = now;
    }

    /** Returns how long an attempt, or else {@code beforeRetry}, has from now. Ask once the subscriber wants an item. */
    public long start(boolean forAttempt) {
        long now = clock.nanoTime();
        if (!demanded) {
            demandedAt = now;
            demanded = true;
        }
        return Math.min(totalLeft(now), forAttempt ? limits.answer : Nanos.UNLIMITED);
    }

    public long totalLeft(long now) {
        return Math.min(ownLeft(now), callersLeft());
    }

    long leftFor(AttemptRecord attempt) {
        long now = clock.nanoTime();
        long limit = attempt.isAnswered() ? limits.attempt : limits.answer;
        long used = Math.min(Nanos.between(attempt.startedAt, now), attempt.sinceInnerTurn());
        return Math.min(Nanos.left(limit, used), totalLeft(now));
    }

    private long ownLeft(long now) {
        long used = Nanos.between(startedAt, now);
        return Nanos.left(limits.total, demanded ? Math.min(used, Nanos.between(demandedAt, now)) : used);
    }

    private long callersLeft() {
        return caller == null ? Nanos.UNLIMITED : caller.untilDeadline();
    }

    /** Returns true if the caller's deadline is what limits something to this time, which must have been read first. */
    public boolean isCallersLimit(long timeLeft) {
        return timeLeft != Nanos.UNLIMITED && callersLeft() <= timeLeft;
    }

    /**
     * Returns true if an attempt failed only because of the caller's deadline.
     *
     * @param reportedTooShort whether an inner layer or the service saw that the time was too short before it was over
     */
    public boolean isCallersDoing(AttemptRecord attempt, boolean reportedTooShort) {
        return callersLeft() <= ROUNDING
                || (attempt.cutByCaller && !attempt.hasDelivered() && (attempt.isTimedOut() || reportedTooShort));
    }

    /** Returns the failure of an attempt whose timer ran out: a {@link CallTimeout} if the whole call's time is over. */
    public Throwable failureOf(AttemptRecord attempt, boolean betweenItems) {
        boolean hadNoOwnTimer = attempt.cutByCaller || limits.answer == Nanos.UNLIMITED;
        if (!betweenItems && (hadNoOwnTimer || totalLeft(clock.nanoTime()) == 0)) {
            return new CallTimeout(failureOfCall());
        }
        boolean idle = betweenItems || (limits.answer < limits.attempt && !attempt.isAnswered());
        return idle
                ? passed("Attempt " + attempt.number(), "idleTimeout", limits.idle)
                : passed("Attempt " + attempt.number(), "attemptTimeout", limits.attempt);
    }

    public TimeoutException failureOfCall() {
        return caller != null && ownLeft(clock.nanoTime()) > 0
                ? new TimeoutException(
                        "A call under retry policy '" + limits.policyName + "' passed its caller's deadline")
                : passed("The call", "totalTimeout", limits.total);
    }

    private TimeoutException passed(String subject, String setting, long limit) {
        return new TimeoutException(subject + " passed the " + setting + " of retry policy '" + limits.policyName
                + "', " + Duration.ofNanos(limit));
    }

    /** A policy's timeouts, in nanoseconds or {@code Nanos.UNLIMITED}. */
    public static final class Limits {
        private final String policyName;
        private final long attempt;
        private final long total;
        private final long idle;

        /** The longest gap between items that the loop allows. */
        final long gap;

        /** How long an attempt may take over its value, its first item or the start of its response. */
        private final long answer;

        /** Takes true for an event stream, which times the gaps between its bytes itself once its response has begun. */
        public Limits(String policyName, long attempt, long total, long idle, boolean isEventStream) {
            this.policyName = policyName;
            this.attempt = attempt;
            this.total = total;
            this.idle = idle;
            this.gap = isEventStream ? Nanos.UNLIMITED : idle;
            this.answer = attempt == Nanos.UNLIMITED || isEventStream ? Math.min(attempt, idle) : attempt;
        }

        public boolean anyIsSet() {
            return forAnswer() != Nanos.UNLIMITED;
        }

        /** Returns the longest that an attempt can wait for its answer. */
        public long forAnswer() {
            return Math.min(answer, total);
        }
    }

    /** Takes the end of the whole call's time through the loop as an attempt's failure. The caller gets the error. */
    public static final class CallTimeout extends Exception {
        private static final long serialVersionUID = 1L;

        public final TimeoutException error;

        CallTimeout(TimeoutException error) {
            super(null, null, false, false);
            this.error = error;
        }
    }
}
