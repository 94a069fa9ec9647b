package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.spi.CallFactory;
import io.github.retryreactive.spi.FailureReader;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A policy, as the loop sees it. Every {@code CallFactory} that a policy gives out is one. */
public interface Calls extends CallFactory {

    /** Returns the loop's view of a policy. */
    static Calls of(RetryPolicy policy) {
        return (Calls) Objects.requireNonNull(policy, "policy").calls();
    }

    /**
     * Returns the rules for one subscription.
     *
     * @param enclosing the attempt of an outer layer that the call runs in, if any
     */
    Decider newDecider(Decider.Host host, FailureReader reader, @Nullable AttemptRecord enclosing);

    /**
     * Returns this, for an operator that cannot see the request.
     *
     * @param alternative what the error message recommends instead
     * @throws IllegalArgumentException if the policy hedges calls that it does not declare safe to repeat
     */
    Calls forTransformer(String alternative);

    /** Returns this for a stream that times the gaps between its bytes itself, because not all of them are items. */
    Calls withoutIdleTimeout();

    @Override
    Calls forRetryWhen(String transformer);

    @Override
    Calls forResuming();
}
