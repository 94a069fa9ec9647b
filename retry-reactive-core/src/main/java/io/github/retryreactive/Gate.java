package io.github.retryreactive;

import java.time.Duration;
import java.util.Optional;

/**
 * Holds back attempts, first ones too, from a service that is down for minutes. A {@link RetryBudget} only limits
 * retries.
 *
 * <p>A gate has state: make one per dependency and keep it. A refused first attempt fails at once with a {@link
 * CallRejectedException}; a refused retry stops the call as {@link StopReason#REJECTED}. A call with no limit on its attempts or its time waits for the gate instead.
 *
 * <p>A gate judges the service's health, which is a different question from whether to retry. It counts each attempt in
 * one of three ways:
 *
 * <ul>
 *   <li>A success is a value, a stream's first item, or an error that is the caller's fault, such as a 404.
 *   <li>A failure is a broken or refused connection, a timeout, a 408, a rate limit, a 5xx other than 501 and 505, or
 *       any other failure that the policy retries.
 *   <li>The gate ignores a cancellation, and a failure whose rule says {@code notServiceFault()}. It also ignores a
 *       failure inside the client, such as a full connection pool or a timeout in the pool's queue.
 * </ul>
 *
 * <p>A {@code timeout} operator before the transformer therefore counts as a failure, but one after it is only a
 * cancellation.
 *
 * <p>The two built-in gates are lock-free and use constant memory. They take time and randomness from the calls that
 * pass, so they work on virtual time.
 *
 * <p>Your own gate must be thread-safe and must not block.
 */
public interface Gate {

    /**
     * Returns a new circuit breaker, which opens when half of the last 20 attempts failed. {@link
     * CircuitBreakerGate#builder()} has the settings.
     */
    static CircuitBreakerGate circuitBreaker() {
        return CircuitBreakerGate.builder().build();
    }

    /**
     * Returns a new throttle, which refuses a growing share of attempts once fewer than half succeed. {@link
     * AdaptiveThrottleGate#builder()} has the settings.
     */
    static AdaptiveThrottleGate adaptiveThrottle() {
        return AdaptiveThrottleGate.builder().build();
    }

    /** Returns a permit for one attempt, or empty to refuse it. */
    Optional<Permit> tryAcquire(CallContext call);

    /**
     * Returns whether the gate is sure to refuse an attempt after this wait. If so the call stops now, without waiting
     * or spending its budget.
     */
    default boolean staysShutFor(CallContext call, Duration wait) {
        return false;
    }

    /** Permission for one attempt. Exactly one of its methods is called, once, on any thread. */
    interface Permit {
        /** The service answered: with a value, a first item, or an error that a healthy service gives, such as a 404. */
        void onSuccess(CallContext call);

        /** The attempt failed through the service's fault, as with a 5xx or a timeout, or in a way that a rule retries. */
        void onFailure(CallContext call, Throwable failure);

        /** The attempt says nothing about the service: it was cancelled, or its failure was not the service's fault. */
        void onIgnored(CallContext call);
    }
}
