package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryHint;
import io.github.retryreactive.internal.failure.UnwantedValue;
import io.github.retryreactive.spi.Decision;
import java.util.Optional;
import java.util.function.Function;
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
    @SuppressWarnings("StaticAssignmentOfThrowable") // A marker with no stack trace, which is never thrown.
    Throwable UNWANTED = new UnwantedValue(null);

    /** See {@link #none()}. */
    ValueJudge<Object> NONE = value -> null;

    /** Returns the judge for which every value is a success. */
    @SuppressWarnings("unchecked") // It neither reads nor makes a value.
    static <T> ValueJudge<T> none() {
        return (ValueJudge<T>) NONE;
    }

    /** Returns the failure that a value stands for, or null if it is a success. */
    @Nullable
    Throwable failureIn(T value);

    /** Returns whether a source that ends without a value has failed, as {@link #UNWANTED}. */
    default boolean rejectsEmpty() {
        return false;
    }

    /** Returns true to keep a failed value during the wait, so that the caller can get it if the retry is refused. */
    default boolean keeps(T value) {
        return false;
    }

    /** Returns what the caller gets when the call stops on a failed value. */
    default T stoppedOn(T value, Decision.Stop stop) {
        return value;
    }

    /** Frees a value that the caller will never get, and returns true; or returns false to leave that to the host. */
    default boolean release(T value) {
        return false;
    }

    /** Returns the judge for which every value is a success, but an empty source may be {@link #UNWANTED}. */
    static <T> ValueJudge<T> retryingEmpty(boolean unwanted) {
        return unwanted ? retrying(value -> false, value -> Optional.empty(), true) : none();
    }

    /** Returns a judge that finds the values which pass a test unwanted, and reads what their server said about retrying. */
    static <T> ValueJudge<T> retrying(
            Predicate<? super T> unwanted, Function<? super T, Optional<RetryHint>> hintIn, boolean emptyToo) {
        return new ValueJudge<>() {
            @Override
            public @Nullable Throwable failureIn(T value) {
                return unwanted.test(value)
                        ? hintIn.apply(value).<Throwable>map(UnwantedValue::new).orElse(UNWANTED)
                        : null;
            }

            @Override
            public boolean rejectsEmpty() {
                return emptyToo;
            }
        };
    }
}
