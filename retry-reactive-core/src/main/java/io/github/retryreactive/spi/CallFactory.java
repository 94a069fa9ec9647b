package io.github.retryreactive.spi;

import java.util.function.LongSupplier;

/** Makes a policy's {@link RetryCall}s. Thread-safe. */
public interface CallFactory {

    /**
     * Returns the state for one subscription.
     *
     * @param clock nanoseconds: monotonic in production, virtual in tests
     */
    RetryCall newCall(LongSupplier clock, FailureReader reader);

    /**
     * Returns the factory for a {@code retryWhen} companion, which sees only failures.
     *
     * @param transformer what the error message recommends instead
     * @throws IllegalArgumentException if the policy has a setting that a companion cannot honour
     */
    CallFactory forRetryWhen(String transformer);

    /**
     * Returns the factory for a stream that takes up after its last item, so that nothing is delivered twice. Progress
     * counts afresh, unless the policy's {@code afterItem} is {@code CONTINUE} or {@code STOP}.
     */
    CallFactory forResuming();
}
