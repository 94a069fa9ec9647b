package io.github.retryreactive.internal.loop;

import io.github.retryreactive.Targets;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.spi.FailureReader;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What a call can see of its work. The defaults are those of an operator, which sees only errors. The WebClient filter
 * and the Retrofit adapter override them, because they see the request.
 */
public interface Surface extends FailureReader {
    /** Returns true if the call is one HTTP request. */
    default boolean isRequest() {
        return false;
    }

    /** Returns true if the call may be a stream, and can tell the writes that open it from those for its messages. */
    default boolean mayStream() {
        return true;
    }

    /** Returns false if the user asked for one attempt only. */
    default boolean mayRetry() {
        return true;
    }

    /** Returns true if two attempts may run at the same time. Transformers are validated at construction. */
    default boolean mayHedge() {
        return true;
    }

    /** Returns true if an outer layer would take this error for a transient one, although it is not. */
    default boolean isMisleading(Throwable error) {
        return false;
    }

    /** Returns what each attempt costs at a pacer, if the user said so. */
    default OptionalLong cost() {
        return OptionalLong.empty();
    }

    /** Returns a user's cost as {@link #cost} gives it, or throws an {@link IllegalArgumentException}. */
    static OptionalLong checkedCost(long cost) {
        Require.that(cost >= 0, "cost", "zero or more", cost);
        return OptionalLong.of(cost);
    }

    /** Returns the places that the call's attempts are spread over, if there are several. */
    default @Nullable Targets<?> targets() {
        return null;
    }

    /** Returns the refresh of the client that the call goes through, if the call does that client's retrying. */
    default @Nullable Refresh clientsRefresh() {
        return null;
    }

    /** Returns what the call takes turns under at a pacer: its policy's name, unless the request has a key. */
    default Object laneOr(String policyName) {
        return policyName;
    }

    /** Called when the call stops on a failure. */
    default void onStop(InnerStop stop) {}
}
