package io.github.retryreactive.internal.loop;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds failures that arrive as values, such as a 503 response or a job that is still pending. When the call stops on
 * such a value, the caller gets the value.
 *
 * @param <T> the type of value
 */
public interface ValueJudge<T> {
    /**
     * Stands for a value that is always worth retrying, and that no rule or listener should see as an error. Such a value
     * is kept during the wait, in case the retry is refused. Any other failed value is discarded before the wait.
     */
    Throwable UNWANTED = new Throwable("The value was not the one wanted", null, false, false) {
        private static final long serialVersionUID = 1L;
    };

    /** Returns the failure that a value stands for, or null if it is a success. */
    @Nullable
    Throwable failureIn(T value);

    /** Returns whether a source that ends without a value has failed, as {@link #UNWANTED}. */
    default boolean rejectsEmpty() {
        return false;
    }

    /** Frees a value that the caller will never get, and returns true; or returns false to leave that to the host. */
    default boolean release(T value) {
        return false;
    }

    /** Returns a judge that finds the values which pass a test {@link #UNWANTED}, and perhaps emptiness too. */
    static <T> ValueJudge<T> retrying(Predicate<? super T> unwanted, boolean emptyToo) {
        return new ValueJudge<>() {
            @Override
            public @Nullable Throwable failureIn(T value) {
                return unwanted.test(value) ? UNWANTED : null;
            }

            @Override
            public boolean rejectsEmpty() {
                return emptyToo;
            }
        };
    }
}
