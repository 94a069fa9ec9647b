package io.github.retryreactive;

import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.log.EventLog;
import io.github.retryreactive.internal.log.Log;
import java.util.function.Consumer;

/**
 * Hears what happens to calls. It runs on the call's thread, often an event loop, so it must be quick and must not
 * block. What it throws is logged and changes no outcome.
 */
@FunctionalInterface
public interface RetryListener {

    /** Receives an event. One call's events arrive in order; those of different calls may arrive at once. */
    void onEvent(RetryEvent event);

    /**
     * Called when one of a policy's calls finds that its circuit breaker, its pacer or a target has changed state, and
     * when its retries are disabled or enabled.
     *
     * @param change a sentence for the log, whose wording may change
     */
    default void onStateChange(String policyName, String change) {}

    /**
     * Returns a listener that logs each retry, hedge and refresh at {@code INFO}, and each stop and change of state at {@code WARNING} to the {@code
     * java.util.logging} logger {@code io.github.retryreactive}. See {@link #logging(Consumer)} for what a line holds.
     */
    static RetryListener logging() {
        Log.prepare();
        return new EventLog(Log::info, Log::warn, System::nanoTime);
    }

    /**
     * Returns a listener that gives one line for each retry and stop to a logger of yours, such as {@code log::warn}.
     * Line breaks and control characters in an error's message are escaped; the paths, queries and credentials of URLs, and
     * messages that quote a header are left out. Calls that a gate or a pacer refuses are counted, and reported once a minute.
     * A first attempt that is answered with a 4xx which is not retried, such as a 404, gets no line unless it is a 429.
     */
    static RetryListener logging(Consumer<String> log) {
        Require.nonNull(log, "log");
        return new EventLog(log, log, System::nanoTime);
    }
}
