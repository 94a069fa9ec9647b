package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.failure.Failure;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Caller;
import io.github.retryreactive.internal.loop.Deed;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One call's timeouts: the attempt's, the total one, and the caller's deadline. One timer serves them all, since an
 * attempt's is cut to the time that the call has left.
 */
final class Timeouts {
    /** A service that was sent the deadline rounds it down, and so may report its end a moment before we see it. */
    private static final long ROUNDING = 2_000_000;

    private final Settings settings;
    private final @Nullable Caller caller;

    /** When the subscriber first asked for something. Written by whichever thread asks, before {@link #demanded}. */
    private long demandedAt;

    private volatile boolean demanded;

    Timeouts(Settings settings, @Nullable Caller caller) {
        this.settings = settings;
        this.caller = caller;
    }

    static @Nullable Timeouts of(Settings settings, @Nullable Caller caller) {
        boolean hasDeadline = caller != null && caller.timeLeft() != Nanos.UNLIMITED;
        return settings.hasTimeouts() || hasDeadline ? new Timeouts(settings, caller) : null;
    }

    /** The length of the timer to set now. */
    long start(long callStartedAt, long now, boolean forAttempt) {
        if (!demanded) {
            demandedAt = now;
            demanded = true;
        }
        return Math.min(totalLeft(callStartedAt, now), forAttempt ? settings.firstItemTimeout : Nanos.UNLIMITED);
    }

    long totalLeft(long callStartedAt, long now) {
        return Math.min(ownLeft(callStartedAt, now), callersLeft());
    }

    long leftFor(AttemptRecord attempt, long callStartedAt, long now) {
        long attemptLeft = Nanos.left(settings.firstItemTimeout, Nanos.between(attempt.startedAt, now));
        return Math.min(attemptLeft, totalLeft(callStartedAt, now));
    }

    private long ownLeft(long callStartedAt, long now) {
        long used = Nanos.between(callStartedAt, now);
        return Nanos.left(settings.totalTimeout, demanded ? Math.min(used, Nanos.between(demandedAt, now)) : used);
    }

    private long callersLeft() {
        return caller == null ? Nanos.UNLIMITED : caller.timeLeft();
    }

    /** Whether the caller's deadline is what limits something to this time, which must have been read first. */
    boolean isCallersLimit(long timeLeft) {
        return timeLeft != Nanos.UNLIMITED && callersLeft() <= timeLeft;
    }

    /**
     * Whether an attempt failed only for the caller's deadline. A layer inside it, or a service that was sent the
     * deadline, can see that the time is too short well before it is over.
     */
    boolean isCallersDoing(AttemptRecord attempt, Failure failure) {
        return callersLeft() <= ROUNDING
                || (attempt.isCutByCaller()
                        && !attempt.delivered
                        && (attempt.timedOut
                                || failure.ranOutOfTime()
                                || attempt.deedsInside().contains(Deed.OUT_OF_TIME)));
    }

    /** The failure of an attempt whose timer ran out: a {@link CallTimeout} if the whole call's time is over. */
    Throwable timedOut(AttemptRecord attempt, long callStartedAt, long now, boolean betweenItems) {
        boolean hadNoOwnTimer = attempt.isCutByCaller() || settings.firstItemTimeout == Nanos.UNLIMITED;
        if (!betweenItems && (hadNoOwnTimer || totalLeft(callStartedAt, now) == 0)) {
            return new CallTimeout(callTimedOut(callStartedAt, now));
        }
        boolean idle = betweenItems || settings.attemptTimeout == Nanos.UNLIMITED;
        return new TimeoutException("Attempt " + attempt.number() + " passed the "
                + (idle ? "idleTimeout" : "attemptTimeout") + " of retry policy '" + settings.name + "', "
                + Duration.ofNanos(idle ? settings.idleTimeout : settings.attemptTimeout));
    }

    TimeoutException callTimedOut(long callStartedAt, long now) {
        if (caller != null && ownLeft(callStartedAt, now) > 0) {
            return callersDeadlinePassed(settings);
        }
        return new TimeoutException("The call passed the totalTimeout of retry policy '" + settings.name + "', "
                + Duration.ofNanos(settings.totalTimeout));
    }

    static TimeoutException callersDeadlinePassed(Settings settings) {
        return new TimeoutException("A call under retry policy '" + settings.name + "' passed its caller's deadline");
    }

    /** Takes the end of the whole call's time through the loop as an attempt's failure. The caller gets the error. */
    static final class CallTimeout extends Exception {
        private static final long serialVersionUID = 1L;

        final TimeoutException error;

        CallTimeout(TimeoutException error) {
            super(null, null, false, false);
            this.error = error;
        }
    }
}
