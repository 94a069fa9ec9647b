package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.spi.CallFactory;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A policy, as the loop sees it. Every {@code CallFactory} that a policy gives out is one. */
public interface DeciderFactory extends CallFactory {

    /** Returns the loop's view of a policy. */
    static DeciderFactory of(RetryPolicy policy) {
        return (DeciderFactory) Objects.requireNonNull(policy, "policy").calls();
    }

    /**
     * Returns the rules for one subscription.
     *
     * @param outer the work that the call is made for, if any
     */
    Decider newDecider(Decider.Host host, Surface surface, @Nullable Scope outer);

    /**
     * Returns this, for an operator that cannot see the request.
     *
     * @param alternative what the error message recommends instead
     * @throws IllegalArgumentException if the policy hedges calls that it does not declare safe to repeat
     */
    DeciderFactory forTransformer(String alternative);

    /** Returns this for a resuming stream that times the gaps between its bytes itself, because not all of them are items. */
    DeciderFactory forEventStream();

    @Override
    DeciderFactory forRetryWhen(String transformer);

    @Override
    DeciderFactory forResuming();
}
