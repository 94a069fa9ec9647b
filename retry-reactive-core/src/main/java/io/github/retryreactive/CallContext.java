package io.github.retryreactive;

/**
 * What a call lends to a budget or a gate, so that they run on virtual time and seeded randomness when the call does.
 * Use it only during the method that it was passed to.
 */
public interface CallContext {
    /**
     * Returns the time on the call's clock, which has no fixed origin. It can jump either way between calls, as it does
     * when tests share a policy.
     */
    long nanoTime();

    /** Returns the next value of the policy's random source, in [0, 1). */
    double random();
}
