package io.github.retryreactive.internal.client;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.loop.AttemptRecord;
import java.util.function.BiConsumer;

/** The headers by which one service tells the next how much time is left, and that a request is a retry. */
public final class Propagation {
    /** Whole milliseconds until the sender stops waiting. */
    public static final String TIME_LEFT = "x-retry-time-left-ms";

    /** Says {@code true} on a retry or a hedge, and on every request made for one. */
    public static final String IS_RETRY = "x-is-retry";

    private Propagation() {}

    static void write(AttemptRecord attempt, BiConsumer<String, String> headers) {
        long timeLeft = attempt.timeLeft();
        if (timeLeft != Nanos.UNLIMITED) {
            headers.accept(TIME_LEFT, Long.toString(timeLeft / 1_000_000));
        }
        if (attempt.isRetry()) {
            headers.accept(IS_RETRY, "true");
        }
    }
}
