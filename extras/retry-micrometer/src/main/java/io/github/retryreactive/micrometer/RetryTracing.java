package io.github.retryreactive.micrometer;

import io.github.retryreactive.RetryListener;
import io.micrometer.observation.ObservationRegistry;
import java.util.Objects;

/**
 * Shows each retry, hedge, refresh and wait in a pacer's line in the caller's trace, as an event with its reason and delay. The
 * reason for a wait is the pacer's state, where {@code healthy} means that a limit of your own held the call back.
 *
 * <p>There is also an event when a hedge wins, when a call with targets succeeds after a retry, and when a call stops for a
 * reason other than {@code NOT_RETRYABLE} or because of an inner layer.
 *
 * <pre>{@code
 * RetryPolicy policy = RetryPolicy.interactive().listener(RetryTracing.listener(observations)).build();
 * }</pre>
 */
public final class RetryTracing {
    static {
        ClassPath.makeReadable();
    }

    private RetryTracing() {}

    /**
     * Returns a listener that adds events to the caller's observation. That is the one in the subscriber's Reactor
     * Context, or else the current one on the thread that subscribes. A call with neither is not traced. If
     * the registry makes meters from observations, the events go straight to the span, so that they make no meters,
     * and no {@code ObservationHandler} hears them.
     * For a call with targets, the events name the target, and the key {@code retryreactive.target} has the one at which the
     * observation's latest call ended.
     *
     * <p>Give it to {@code RetryPolicy.Builder.listener} as it is. Called from a listener of yours, it cannot tell who
     * made the call, and uses the current observation of the thread that reports the event.
     */
    public static RetryListener listener(ObservationRegistry registry) {
        return new TraceEvents(Objects.requireNonNull(registry, "registry"));
    }
}
