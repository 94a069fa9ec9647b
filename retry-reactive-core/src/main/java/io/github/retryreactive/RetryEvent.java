package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.log.EventText;
import io.github.retryreactive.internal.pacer.Share;
import io.github.retryreactive.internal.routing.Visit;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Something that happened to a call: any number of retries, hedges and waits, then exactly one success, stop or cancellation. */
public final class RetryEvent {

    /** What happened. Later releases may add types, so give a {@code switch} a default. */
    public enum Type {
        /** An attempt failed, and the wait for the next one begins. */
        RETRY,
        /** The call succeeded. {@code retryWhen} cannot see this. */
        SUCCESS,
        /** The call failed, or ended with a value that it would have liked to retry. */
        STOP,
        /** The subscriber cancelled. {@code retryWhen} cannot see this. */
        CANCEL,
        /** An attempt is slow, and a second one starts beside it. */
        HEDGE,
        /** An attempt begins to wait in a pacer's line. */
        QUEUED,
        /** An attempt's turn has come, after a wait in a pacer's line. */
        DEQUEUED,
        /** An attempt failed, and starts the refresh that was given to {@code refreshOn}. Calls that share it have no such event. */
        REFRESH
    }

    private final Type type;
    private final String policyName;
    private final int attempt;
    private final long elapsedNanos;
    private final @Nullable Throwable failure;

    /** A short, because a call with a listener makes an event, and an int would take eight more bytes of it. */
    private final short status;

    private final long delayNanos;
    private final long waitedNanos;
    private final long cost;
    private final boolean wonByHedge;
    private final @Nullable StopReason stopReason;
    private final Pacer.@Nullable Status pacerStatus;
    private final @Nullable String explanation;
    private final @Nullable String target;

    private RetryEvent(Builder builder) {
        type = builder.type;
        policyName = builder.policyName;
        attempt = builder.attempt;
        elapsedNanos = builder.elapsedNanos;
        waitedNanos = builder.waitedNanos;
        cost = builder.cost;
        failure = builder.failure;
        status = builder.status;
        delayNanos = builder.delayNanos;
        stopReason = builder.stopReason;
        wonByHedge = builder.wonByHedge;
        pacerStatus = builder.pacerStatus;
        explanation = builder.explanation;
        target = builder.target;
    }

    /** Starts an event for testing a listener or a {@code beforeRetry} hook: attempt 1 of the policy "default". */
    public static Builder builder(Type type) {
        return new Builder(Require.nonNull(type, "type"), "default", 1, 0, 0);
    }

    /** Returns what happened. */
    public Type type() {
        return type;
    }

    /** Returns the name of the call's policy. */
    public String policyName() {
        return policyName;
    }

    /** Returns the number of the latest attempt, from 1; or 0 if the first has not started. */
    public int attempt() {
        return attempt;
    }

    /** Returns the time since the call started, or last counted afresh. */
    public Duration elapsed() {
        return Duration.ofNanos(elapsedNanos);
    }

    /** Returns the failure behind a retry, a refresh or a stop; empty for other events, and when a value was the reason. */
    public Optional<Throwable> failure() {
        return Optional.ofNullable(failure);
    }

    /** Returns the HTTP status of the {@link #failure()}, if it has one. */
    public OptionalInt status() {
        return status == 0 ? OptionalInt.empty() : OptionalInt.of(status);
    }

    /** Returns all the time that the call has spent in a pacer's line so far. */
    public Duration waited() {
        return Duration.ofNanos(waitedNanos);
    }

    /** Returns the cost of all attempts that the call has started so far. It is zero unless the call was given a cost. */
    public long cost() {
        return cost;
    }

    /** Returns the pacer's state, pace and line length when a wait in its line begins or ends; empty for other events. */
    public Optional<Pacer.Status> pacerStatus() {
        return Optional.ofNullable(pacerStatus);
    }

    /** Returns true for a success that a hedge gave, rather than the attempt before it. */
    public boolean wonByHedge() {
        return wonByHedge;
    }

    /**
     * Returns the wait before a retry, how long an attempt ran before its hedge, or how long an attempt waited for its
     * turn. It is zero for other events.
     */
    public Duration delay() {
        return Duration.ofNanos(delayNanos);
    }

    /** Returns the reason for a stop; empty for other events. */
    public Optional<StopReason> stopReason() {
        return Optional.ofNullable(stopReason);
    }

    /**
     * For a stop that an inner layer caused, says how, and names the setting that changes it. For a stop or a retry after
     * a failed refresh, it names that error. It is empty for other events. Its wording may change.
     */
    public Optional<String> explanation() {
        return Optional.ofNullable(explanation);
    }

    /**
     * For a call with {@link Targets}, returns the name of the target that failed, that gave the result, or that a hedge goes
     * to. For other events of such a call it is the latest attempt's target, if there has been one.
     */
    public Optional<String> target() {
        return Optional.ofNullable(target);
    }

    /** Returns the line that {@link RetryListener#logging()} writes. Its wording may change. */
    @Override
    public String toString() {
        return EventText.of(this);
    }

    /** Collects the parts of an event. Each method sets what the event's method of the same name returns. */
    public static final class Builder {
        private final Type type;
        private String policyName;
        private int attempt;
        private long elapsedNanos;
        private long waitedNanos;
        private long cost;
        private @Nullable Throwable failure;
        private short status;
        private long delayNanos;
        private @Nullable StopReason stopReason;
        private boolean wonByHedge;
        private Pacer.@Nullable Status pacerStatus;
        private @Nullable String explanation;
        private @Nullable String target;

        Builder(Type type, String policyName, int attempt, long elapsedNanos, long waitedNanos) {
            this.type = type;
            this.policyName = policyName;
            this.attempt = attempt;
            this.elapsedNanos = elapsedNanos;
            this.waitedNanos = waitedNanos;
        }

        /** Sets the policy's name. */
        public Builder policyName(String name) {
            policyName = Require.nonNull(name, "policyName");
            return this;
        }

        /** Sets the attempt's number. */
        public Builder attempt(int number) {
            Require.that(number >= 0, "attempt", "zero or more", number);
            attempt = number;
            return this;
        }

        /** Sets the time since the call started. */
        public Builder elapsed(Duration time) {
            elapsedNanos = Nanos.of(Require.notNegative(time, "elapsed"));
            return this;
        }

        /** Sets the time spent in a pacer's line. */
        public Builder waited(Duration time) {
            waitedNanos = Nanos.of(Require.notNegative(time, "waited"));
            return this;
        }

        /** Sets the cost of the attempts so far. */
        public Builder cost(long total) {
            Require.that(total >= 0, "cost", "zero or more", total);
            cost = total;
            return this;
        }

        /** Sets the failure. */
        public Builder failure(Throwable error) {
            failure = Require.nonNull(error, "failure");
            return this;
        }

        /** Sets the HTTP status. */
        public Builder status(int code) {
            Require.that(code >= 100 && code <= 999, "status", "from 100 to 999", code);
            status = (short) code;
            return this;
        }

        /** Sets the delay. */
        public Builder delay(Duration time) {
            delayNanos = Nanos.of(Require.notNegative(time, "delay"));
            return this;
        }

        /** Sets the reason for a stop. */
        public Builder stopReason(StopReason reason) {
            stopReason = Require.nonNull(reason, "stopReason");
            return this;
        }

        /** Sets whether a hedge gave the result. */
        public Builder wonByHedge(boolean won) {
            wonByHedge = won;
            return this;
        }

        /** Sets the pacer's status. */
        public Builder pacerStatus(Pacer.Status snapshot) {
            pacerStatus = Require.nonNull(snapshot, "pacerStatus");
            return this;
        }

        /** Sets the explanation. */
        public Builder explanation(String text) {
            return explained(Require.nonNull(text, "explanation"));
        }

        /** Sets the target's name. */
        public Builder target(String name) {
            target = Require.nonNull(name, "target");
            return this;
        }

        Builder at(@Nullable Visit visit) {
            target = visit == null ? null : visit.name();
            return this;
        }

        Builder explained(@Nullable String text) {
            explanation = text;
            return this;
        }

        Builder in(@Nullable Share share) {
            return share == null ? this : pacerStatus(Pacer.statusOf(share));
        }

        Builder because(Diagnosis cause) {
            failure = cause.isUnwantedValue() ? null : cause.error;
            status = (short) cause.status;
            return this;
        }

        Builder delayNanos(long nanos) {
            delayNanos = nanos;
            return this;
        }

        /** Returns the event. */
        public RetryEvent build() {
            return new RetryEvent(this);
        }
    }
}
