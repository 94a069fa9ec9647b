package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.failure.Composites;
import io.github.retryreactive.internal.loop.Decider.Reach;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the inner call, if any, whose failure an attempt ended with. That is a call whose error is among the failure's
 * causes, or a call whose error this thread is delivering, so that the user's code must have replaced it.
 *
 * <p>An inner call normally reports to the attempt's {@link Scope}, which no other call can see. The scope does not reach
 * it under {@code retryWhen}, or in RxJava behind a thread hop. For those there is a fallback, which could also match a
 * call that is not nested at all. So it trusts only what is unlikely to be shared: an error that one HTTP request or one
 * timeout made, and a delivery that is under way. An attempt never sees a stop from before it began.
 */
public final class InnerStops {
    private static final ByError<Note> BY_ERROR = new ByError<>();
    private static final ThreadLocal<@Nullable Delivery> DELIVERY = new ThreadLocal<>();

    private InnerStops() {}

    /**
     * Reports that a call stops on an error.
     *
     * @param isOwnError whether the error was made for this call alone, so that the fallback may go by it
     */
    public static void report(
            Throwable error, InnerStop stop, boolean isOwnError, Decider.Host host, @Nullable Scope outer) {
        if (outer != null) {
            outer.report(retries -> retries.onStop(error, stop));
        }
        if (isOwnError && !stop.isEmpty()) {
            BY_ERROR.put(error, new Note(stop, host.reach()));
        }
    }

    /** Passes on the error, or the failed response, of a call that has stopped. */
    public static void deliver(
            Runnable signal,
            Throwable error,
            InnerStop stop,
            Decider.Host host,
            boolean isRequest,
            @Nullable Scope outer) {
        Delivery before = DELIVERY.get();
        DELIVERY.set(new Delivery(error, stop, host, isRequest, outer));
        try {
            signal.run();
        } finally {
            DELIVERY.set(before);
        }
    }

    /**
     * Notes that a call begins. If this thread is delivering the error of a call beside it, that error has been handled. A
     * handler may look something up and still fail, so only another write shows that for a write's error.
     */
    public static void onCallBegun(Scope outer, Decider call) {
        Delivery delivery = DELIVERY.get();
        if (delivery == null || !delivery.isBeside(outer)) {
            return;
        }
        if (delivery.stop.is(InnerStop.Fact.WRITE_FAILED) && !call.isWrite()) {
            DELIVERY.set(new Delivery(delivery.error, InnerStop.FAILED_WRITE, delivery.host, false, delivery.outer));
        } else {
            DELIVERY.remove();
        }
    }

    /**
     * Returns the stop behind an attempt's error.
     *
     * @param isRequest whether the attempt is an HTTP client's, whose scope reaches all that runs inside it
     * @param isDistinctive whether the error names an HTTP request or is a timeout
     * @param status the error's HTTP status, or 0
     */
    public static InnerStop behind(
            Throwable error,
            AttemptRecord attempt,
            Decider.Host host,
            boolean isRequest,
            boolean isDistinctive,
            int status) {
        InnerRetries retries = attempt.innerRetries();
        if (retries == null && EventOrder.countSoFar() == attempt.eventsBefore) {
            return InnerStop.NONE;
        }
        Set<Throwable> parts = Composites.partsOf(error);
        Set<Throwable> judged = error.getSuppressed().length == 0 ? parts : Composites.judgedPartsOf(error);
        boolean isTraced = isDistinctive;
        InnerStop ofCause = InnerStop.NONE;
        InnerStop ofSuppressed = InnerStop.NONE;
        for (Throwable part : parts) {
            InnerStop stop = retries == null ? null : retries.stopOn(part);
            Note note = stop != null || isRequest ? null : BY_ERROR.get(part);
            if (note != null && note.isAfter(attempt)) {
                // With a Context on both sides, the scope is missed only if the chain leaves Reactor and comes back.
                boolean bothHaveContext = note.reach == Reach.CONTEXT && host.reach() == Reach.CONTEXT;
                stop = bothHaveContext && !isDistinctive ? null : note.stop;
            }
            if (stop != null && judged.contains(part)) {
                isTraced = true;
                ofCause = ofCause.and(stop);
            } else if (stop != null) {
                ofSuppressed = ofSuppressed.and(stop.standingWrite() == null ? stop.beyondRules() : stop);
            }
        }
        InnerStop delivered = beingDelivered(parts, ofCause.and(ofSuppressed), attempt, host, isRequest);
        // An error that is known to be another's has not replaced the delivered one. A zip may have held it back.
        InnerStop matched = isTraced ? ofCause : delivered;
        return asJudged(ofCause, matched, status)
                .and(asJudged(ofSuppressed, matched, 0))
                .and(asJudged(delivered, matched, status));
    }

    /** A rule speaks for a write that failed with the status that it read. Without a status, it speaks for the stop that it matched. */
    private static InnerStop asJudged(InnerStop stop, InnerStop matched, int status) {
        FailedWrite write = stop.standingWrite();
        boolean isSpokenFor =
                write == null || (status != 0 ? write.status == status : write == matched.standingWrite());
        return isSpokenFor ? stop : stop.beyondRules();
    }

    /** Returns the stop whose error this thread is delivering, if the attempt's error is that or has replaced it. */
    private static InnerStop beingDelivered(
            Set<Throwable> parts, InnerStop ofParts, AttemptRecord attempt, Decider.Host host, boolean isRequest) {
        Delivery delivery = DELIVERY.get();
        if (delivery == null || !delivery.isAfter(attempt)) {
            return InnerStop.NONE;
        }
        if (delivery.isInside(attempt)) {
            return delivery.stop;
        }
        if (isRequest || !delivery.mayBeInside(host, parts)) {
            return InnerStop.NONE;
        }
        boolean isRelated = parts.contains(delivery.error)
                || delivery.stop.standingWrite() == ofParts.standingWrite()
                || delivery.isInside(attempt.parent);
        return isRelated ? delivery.stop : delivery.stop.detached();
    }

    private static class Note {
        final InnerStop stop;
        final Reach reach;
        private final int number = EventOrder.next();

        Note(InnerStop stop, Reach reach) {
            this.stop = stop;
            this.reach = reach;
        }

        final boolean isAfter(AttemptRecord attempt) {
            return EventOrder.cameAfterStartOf(attempt, number);
        }
    }

    private static final class Delivery extends Note {
        private final Throwable error;
        private final Decider.Host host;
        private final boolean isRequest;
        private final @Nullable Scope outer;

        Delivery(Throwable error, InnerStop stop, Decider.Host host, boolean isRequest, @Nullable Scope outer) {
            super(stop, host.reach());
            this.error = error;
            this.host = host;
            this.isRequest = isRequest;
            this.outer = outer;
        }

        boolean isInside(@Nullable Scope scope) {
            return outer != null && scope != null && outer.isWithin(scope);
        }

        boolean isBeside(Scope other) {
            AttemptRecord running = outer == null ? null : outer.nearest(AttemptRecord.class, at -> !at.hasEnded());
            return running != null && other.isWithin(running);
        }

        /** A different error may come from a handler that fails an unrelated call, so it counts only where it must. */
        boolean mayBeInside(Decider.Host other, Set<Throwable> itsErrors) {
            return other.mayEnclose(host)
                    && (other.reach() == Reach.NONE
                            || itsErrors.contains(error)
                            || (isRequest && stop.effects.areUnrepeatable()));
        }
    }
}
