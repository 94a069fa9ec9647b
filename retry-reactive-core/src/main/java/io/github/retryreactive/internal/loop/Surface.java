package io.github.retryreactive.internal.loop;

import io.github.retryreactive.spi.FailureReader;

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

    /** Called when the call stops on a failure. */
    default void onStop(InnerStop stop) {}
}
