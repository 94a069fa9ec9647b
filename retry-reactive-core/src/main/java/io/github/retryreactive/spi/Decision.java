package io.github.retryreactive.spi;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.StopReason;

/** What follows a failure: a {@link Retry} or a {@link Stop}. */
public abstract class Decision {
    private Decision() {}

    /** Wait, then ask {@link RetryCall#resume}. */
    public static final class Retry extends Decision {
        private final long delayNanos;
        private final RetryEvent event;

        /** For the core's use. */
        public Retry(long delayNanos, RetryEvent event) {
            this.delayNanos = delayNanos;
            this.event = event;
        }

        /** Returns how long to wait. */
        public long delayNanos() {
            return delayNanos;
        }

        /** Returns the event that listeners got, for {@code beforeRetry}. */
        public RetryEvent event() {
            return event;
        }
    }

    /** The call is over, and its listeners know. */
    public static final class Stop extends Decision {
        private final StopReason reason;
        private final Throwable error;

        /** For the core's use. */
        public Stop(StopReason reason, Throwable error) {
            this.reason = reason;
            this.error = error;
        }

        /** Returns why. */
        public StopReason reason() {
            return reason;
        }

        /** Returns what the caller gets. */
        public Throwable error() {
            return error;
        }
    }
}
