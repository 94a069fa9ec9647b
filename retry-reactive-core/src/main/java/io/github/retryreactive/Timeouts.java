package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.failure.Failure;
import io.github.retryreactive.spi.RetryCall;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** One call's attempt and total timeouts. One timer serves both: an attempt's is cut to the time that the call has left. */
final class Timeouts {
    private final Settings settings;

    /** When the subscriber first asked for something. Written by whichever thread asks, before {@link #demanded}. */
    private long demandedAt;

    private volatile boolean demanded;

    private Timeouts(Settings settings) {
        this.settings = settings;
    }

    static @Nullable Timeouts of(Settings settings) {
        return settings.hasTimeouts() ? new Timeouts(settings) : null;
    }

    /** The length of the timer to set now, or {@link RetryCall#NO_TIMEOUT}. */
    long start(long callStartedAt, long now, boolean attemptRunning) {
        if (!demanded) {
            demandedAt = now;
            demanded = true;
        }
        long length = totalLeft(callStartedAt, now);
        if (attemptRunning) {
            length = Math.min(length, settings.attemptTimeout);
        }
        return length == Nanos.UNLIMITED ? RetryCall.NO_TIMEOUT : Math.min(length, Nanos.LONGEST_WAIT);
    }

    long totalLeft(long callStartedAt, long now) {
        long used = Nanos.between(callStartedAt, now);
        return Nanos.left(settings.totalTimeout, demanded ? Math.min(used, Nanos.between(demandedAt, now)) : used);
    }

    boolean isOnlyTheAttemptOver(long callStartedAt, long now) {
        return settings.attemptTimeout != Nanos.UNLIMITED && totalLeft(callStartedAt, now) > 0;
    }

    TimeoutException attemptTimedOut(int attempt) {
        return new TimeoutException("Attempt " + attempt + " passed the attemptTimeout of retry policy '"
                + settings.name + "', " + Duration.ofNanos(settings.attemptTimeout));
    }

    static TimeoutException callTimedOut(Settings settings, @Nullable Failure last) {
        TimeoutException timeout = new TimeoutException("The call passed the totalTimeout of retry policy '"
                + settings.name + "', " + Duration.ofNanos(settings.totalTimeout));
        if (last != null && !last.isUnwantedValue()) {
            timeout.initCause(last.error);
        }
        return timeout;
    }
}
