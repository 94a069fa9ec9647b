package io.github.retryreactive.internal.loop;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryHint;
import io.github.retryreactive.internal.failure.Failure;
import io.github.retryreactive.spi.FailureReader;
import java.util.Collections;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A call as one layer among others: what it tells the attempts around it, and what it learns from the layers inside. */
public abstract class Layer implements Decider {
    protected final Host host;
    protected final FailureReader reader;
    protected final @Nullable AttemptRecord enclosing;

    private boolean retrying;

    protected Layer(Host host, FailureReader reader, @Nullable AttemptRecord enclosing) {
        this.host = host;
        this.reader = reader;
        this.enclosing = enclosing;
    }

    protected abstract Idempotency idempotency();

    private Set<Deed> deedsOfAttempt() {
        return Deed.ofAttempt(reader.seenFromAbove(), idempotency());
    }

    /** Reports an attempt before it is subscribed to, and again at its end, when its body may be spent. */
    protected final void reportAttempt(AttemptRecord attempt) {
        if (enclosing != null) {
            attempt.report(deedsOfAttempt());
        }
    }

    /** Reports an attempt that was cancelled. An outer attempt that never reached this call may learn of it only now. */
    protected final void reportAbandoned(AttemptRecord attempt) {
        reportAttempt(attempt);
        AttemptRecord canceller = enclosing == null ? host.canceller() : null;
        if (canceller != null) {
            for (Deed deed : summary(deedsOfAttempt(), attempt.deedsInside())) {
                canceller.count(deed, 1);
            }
        }
    }

    /**
     * Reports a failed attempt, and returns what the layers inside it did.
     *
     * @param wasHealthy whether the attempt was a stream that ran well. A call inside it that gave up earlier is then
     *     not what ended it
     * @param outOfTime whether the caller's deadline caused the failure
     */
    protected final Set<Deed> reportFailure(
            AttemptRecord attempt, Failure failure, boolean hadNoEffect, boolean wasHealthy, boolean outOfTime) {
        Set<Deed> inside = attempt.deedsInside();
        if (wasHealthy) {
            inside.remove(Deed.RETRIED);
            inside.remove(Deed.GAVE_UP);
        }
        // Between two HTTP clients the record always arrives, and interceptors may throw one exception for all calls.
        if (!(reader instanceof Request)) {
            for (Deed deed : Marks.on(failure, attempt)) {
                if (inside.add(deed)) {
                    attempt.count(deed, 1);
                }
            }
        }
        if (enclosing != null) {
            attempt.report(deedsOfFailure(hadNoEffect));
        }
        if (outOfTime) {
            inside.add(Deed.OUT_OF_TIME);
        } else {
            inside.remove(Deed.OUT_OF_TIME); // A deadline set inside the attempt is not this call's.
        }
        return inside;
    }

    private Set<Deed> deedsOfFailure(boolean hadNoEffect) {
        Set<Deed> deeds = deedsOfAttempt();
        Deed.markFailed(deeds, hadNoEffect);
        return deeds;
    }

    /** Reports that the call has begun to retry, or with false that it has recovered. */
    protected final void reportRetrying(boolean now) {
        if (retrying != now) {
            retrying = now;
            if (enclosing != null) {
                enclosing.count(Deed.RETRIED, now ? 1 : -1);
            }
        }
    }

    /**
     * Reports that the call stops on a failure, and returns what it amounts to for a layer that has no record of it.
     *
     * @param inside what was done inside the last attempt
     */
    protected final Set<Deed> reportStop(Failure failure, boolean hadNoEffect, Set<Deed> inside, boolean gaveUp) {
        Set<Deed> stop = Deed.none();
        if (gaveUp) {
            stop.add(Deed.GAVE_UP);
        }
        if (RetryHint.doNotRetry().equals(failure.hint())) {
            stop.add(Deed.TOLD_NOT_TO_RETRY);
        }
        if (inside.contains(Deed.OUT_OF_TIME)) {
            stop.add(Deed.OUT_OF_TIME);
        }
        if (enclosing != null) {
            stop.forEach(deed -> enclosing.count(deed, 1));
        }
        stop.addAll(summary(deedsOfFailure(hadNoEffect), inside));
        if (stop.isEmpty()) {
            return stop;
        }
        if (reader instanceof Request request) {
            request.onStop(stop);
        }
        if (reader instanceof Request || !Collections.disjoint(stop, Deed.UNREPEATABLE) || failure.isOwnTimeout()) {
            Marks.leave(failure.error, stop);
        }
        return stop;
    }

    private Set<Deed> summary(Set<Deed> own, Set<Deed> inside) {
        own.addAll(inside);
        if (retrying) {
            own.add(Deed.RETRIED);
        }
        return own;
    }
}
