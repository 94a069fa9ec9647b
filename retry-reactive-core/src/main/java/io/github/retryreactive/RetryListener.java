package io.github.retryreactive;

import io.github.retryreactive.internal.Require;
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
     * Returns a listener that logs each retry at {@code INFO} and each stop at {@code WARNING} to the {@code
     * java.util.logging} logger {@code io.github.retryreactive}. See {@link #logging(Consumer)} for what a line holds.
     */
    static RetryListener logging() {
        return Log.listener();
    }

    /**
     * Returns a listener that gives one line for each retry and stop to a logger of yours, such as {@code log::warn}.
     * Line breaks and control characters in an error's message are escaped; query strings, credentials in URLs and
     * messages that quote a header are left out.
     */
    static RetryListener logging(Consumer<String> log) {
        Require.nonNull(log, "log");
        return event -> {
            if (event.type() == RetryEvent.Type.RETRY || event.type() == RetryEvent.Type.STOP) {
                log.accept(event.toString());
            }
        };
    }
}
