package io.github.retryreactive.internal.limit;

import io.github.retryreactive.CallContext;
import org.jspecify.annotations.Nullable;

/**
 * The line in which a pacer's attempts wait. It has no timer: a waiting call sets one on its own scheduler, and asks
 * again. Thread-safe.
 */
public interface Line {
    /** Stands for a call that may make any number of attempts. */
    int UNLIMITED_ATTEMPTS = Integer.MAX_VALUE;

    /**
     * Joins the line for one attempt. The caller then polls the turn, and in the end releases it, whatever happens.
     *
     * @param attempt the number of the attempt, from 1
     * @param attemptsLeft counts this one; {@link #UNLIMITED_ATTEMPTS} if there is no limit
     * @param timeLeft how long the call may wait, in nanoseconds; {@code Nanos.UNLIMITED} if it has no limit
     * @param wake asks the call to poll again soon. It may be run on any thread and at any time, but not under a lock
     */
    Turn join(CallContext call, int attempt, int attemptsLeft, long timeLeft, Runnable wake);

    /** Returns a turn that may go at once, for a hedge; or null if an attempt would have to wait. */
    @Nullable
    Turn tryTake(CallContext call);

    /** One attempt's place in the line, and then its permission to run. It hears at most one outcome. */
    interface Turn {
        /** From {@link #poll}: make the attempt. */
        long GO = 0;
        /** From {@link #poll}: the turn will not come in time. */
        long TOO_LATE = -1;
        /** From {@link #poll}: too many calls are waiting. */
        long LINE_FULL = -2;
        /** From {@link #poll}: set no timer, and wait to be woken. */
        long UNTIL_WOKEN = Long.MAX_VALUE;

        /** Returns one of the constants, or the nanoseconds after which to poll again if the call is not woken first. */
        long poll(CallContext call);

        /** Returns true if the pacer held this attempt back or chose its time, in which case a retry costs no budget. */
        boolean wasPaced();

        /** Reports that the service answered as a healthy one does. */
        void onSuccess(CallContext call);

        /**
         * Reports that the service asked for a slower pace, with a 429 or a hint.
         *
         * @param hint the wait that it asked for, in nanoseconds; negative if it named none
         * @param isRateLimit false if the service is unavailable, and only said when to come back
         */
        void onPushback(CallContext call, long hint, boolean isRateLimit);

        /** Reports that the service failed or did not answer. */
        void onFailure(CallContext call);

        /**
         * Reports what the response's rate-limit headers say. This is not an outcome, and comes before it.
         *
         * @param resetsIn the nanoseconds until the server renews what remains
         */
        void onQuota(CallContext call, long remaining, long resetsIn);

        /** Leaves the line, or gives up the slot of an attempt that has ended. Called exactly once. */
        void release(CallContext call);
    }
}
