package io.github.retryreactive.internal.loop;

import java.util.concurrent.atomic.AtomicInteger;

/** Numbers the stops and refreshes of the process, so that an attempt can tell which came after it began. Calls share no clock. */
final class EventOrder {
    private static final AtomicInteger COUNT = new AtomicInteger();

    private EventOrder() {}

    static int countSoFar() {
        return COUNT.get();
    }

    /** Returns the number of an event that happens now. */
    static int next() {
        return COUNT.incrementAndGet();
    }

    /** Unsigned, so that a very old event does not look new when the count wraps. */
    static boolean cameAfterStartOf(AttemptRecord attempt, int event) {
        return Integer.compareUnsigned(event - attempt.eventsBefore - 1, countSoFar() - attempt.eventsBefore) < 0;
    }
}
