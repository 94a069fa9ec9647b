package io.github.retryreactive.internal.loop;

import io.github.retryreactive.spi.FailureReader;
import org.jspecify.annotations.Nullable;

/** How far an attempt's request has got, as its HTTP client reports it. Thread-safe. */
public final class RequestProgress {
    /** Whether the request has spent its time in a queue of this process, such as an HTTP client's. */
    public enum HoldUp {
        NONE,
        /** It left late, or it has no connection and may be waiting for the pool or for the network. */
        LIKELY,
        /** It has not left. */
        CERTAIN
    }

    /** Describes the attempt's failure, for a client whose attempts may run at the same time. */
    volatile @Nullable FailureReader reader;

    volatile boolean answered;

    private final AttemptRecord attempt;
    private volatile @Nullable HoldUp holdUp;
    private volatile long queuedFor;

    RequestProgress(AttemptRecord attempt) {
        this.attempt = attempt;
    }

    public void readFailureWith(FailureReader value) {
        reader = value;
    }

    /** Notes that the request has yet to leave. */
    public void onHeldUp(HoldUp value) {
        holdUp = value;
    }

    /** Notes that the request is leaving. A client may still run a cancelled request, which does not count. */
    public void onSent() {
        if (!attempt.isTimedOut()) {
            queuedFor = attempt.age();
            holdUp = null;
        }
    }

    /** Notes that a response has begun, for a client whose attempt goes on after that. */
    public void onAnswered() {
        answered = true;
    }

    public HoldUp holdUp() {
        HoldUp known = holdUp;
        return known != null ? known : queuedFor > attempt.age() / 2 ? HoldUp.LIKELY : HoldUp.NONE;
    }

    /** Tells the attempt whose timeout is cancelling an inner call how that call had spent its time. */
    public static void passOn(HoldUp holdUp, Scope outer) {
        AttemptRecord timingOut = outer.nearest(AttemptRecord.class, AttemptRecord::isTimedOut);
        // One inner call that reached the service is enough to blame it.
        if (timingOut != null && timingOut.request().holdUp != HoldUp.NONE) {
            timingOut.request().holdUp = holdUp;
        }
    }
}
