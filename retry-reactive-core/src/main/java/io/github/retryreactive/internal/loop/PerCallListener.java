package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryListener;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A listener that needs to know who made a call, as a tracer does. */
public interface PerCallListener extends RetryListener {

    /**
     * Returns the listener for one call's events. Runs on the thread that subscribes.
     *
     * @param context looks up a key in the subscriber's Context; in RxJava it finds nothing
     */
    RetryListener forCall(Function<Object, @Nullable Object> context);
}
