package io.github.retryreactive.internal.failure;

import io.github.retryreactive.RetryHint;
import org.jspecify.annotations.Nullable;

/** Stands for a value that the user wants retried. It has no stack trace, and is never thrown or shown to the user. */
public final class UnwantedValue extends Exception {
    private static final long serialVersionUID = 1L;

    public final transient @Nullable RetryHint hint;

    /** Makes a marker with what the value says about retrying, if anything. */
    public UnwantedValue(@Nullable RetryHint hint) {
        super("The value was not the one wanted", null, false, false);
        this.hint = hint;
    }
}
