package io.github.retryreactive.spi;

import io.github.retryreactive.http.HttpFailure;
import org.jspecify.annotations.Nullable;

/** Tells the policy what an HTTP client's errors mean. */
@FunctionalInterface
public interface FailureReader {
    /** Recognises no error as HTTP. */
    FailureReader NONE = error -> null;

    /** Describes the exchange behind an error or any of its causes; null if there is none. */
    @Nullable
    HttpFailure read(Throwable error);

    /**
     * Describes the one request that this reader serves, if it does, to a layer above that would make it anew. That layer
     * judges a timeout by it, since a timeout names no request. Called from any thread.
     */
    default @Nullable HttpFailure seenFromAbove() {
        return null;
    }

    /** Hears that the call stops on an error that was retryable, before the caller gets it. Must not throw. */
    default void onGiveUp(Throwable error) {}
}
