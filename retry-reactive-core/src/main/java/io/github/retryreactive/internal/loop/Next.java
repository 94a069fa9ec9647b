package io.github.retryreactive.internal.loop;

import io.github.retryreactive.spi.Decision;

/** The answer before each attempt: go, with its {@link AttemptRecord}; {@link Wait}; {@link Retry}; or {@link Stop}. */
public interface Next {
    /** Ask again after a time, or sooner if the call is woken. */
    final class Wait implements Next {
        /** {@code Nanos.UNLIMITED} for a wait that only waking ends. */
        public final long nanos;

        /** A second time at which to ask, if the scheduler can wait at all; or {@code Nanos.UNLIMITED}. */
        final long recheckNanos;

        public Wait(long nanos, long recheckNanos) {
            this.nanos = nanos;
            this.recheckNanos = recheckNanos;
        }
    }

    /** Back off, run {@code beforeRetry}, and ask again. It follows the wait for a refresh. */
    final class Retry implements Next {
        final Decision.Retry decision;

        public Retry(Decision.Retry decision) {
            this.decision = decision;
        }
    }

    /** The call is over. */
    final class Stop implements Next {
        public final Decision.Stop decision;

        public Stop(Decision.Stop decision) {
            this.decision = decision;
        }
    }
}
