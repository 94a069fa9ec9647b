package io.github.retryreactive.internal.loop;

import io.github.retryreactive.spi.Decision;

/** The answer before each attempt: go, with its {@link AttemptRecord}; {@link Wait}; or {@link Stop}. */
public abstract class Next {
    Next() {}

    /** Ask again after a time, or sooner if the call is woken. */
    public static final class Wait extends Next {
        public final long nanos;

        /** Takes {@code Nanos.UNLIMITED} for a wait that only waking ends. */
        public Wait(long nanos) {
            this.nanos = nanos;
        }
    }

    /** The call is over. */
    public static final class Stop extends Next {
        public final Decision.Stop decision;

        public Stop(Decision.Stop decision) {
            this.decision = decision;
        }
    }
}
