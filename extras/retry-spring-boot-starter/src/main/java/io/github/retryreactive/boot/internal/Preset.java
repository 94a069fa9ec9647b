package io.github.retryreactive.boot.internal;

import io.github.retryreactive.RetryPolicy;

/** The presets of {@link RetryPolicy}. */
public enum Preset {
    /** For a call that a person is waiting for. */
    INTERACTIVE,
    /** For a single call that nobody is waiting for. */
    BACKGROUND,
    /** For a stream that must stay connected. */
    RECONNECTING,
    /** For a whole database transaction. */
    TRANSACTION,
    /** For a batch that must finish. */
    BULK;

    RetryPolicy.Builder builder() {
        return switch (this) {
            case INTERACTIVE -> RetryPolicy.interactive();
            case BACKGROUND -> RetryPolicy.background();
            case RECONNECTING -> RetryPolicy.reconnecting();
            case TRANSACTION -> RetryPolicy.transaction();
            case BULK -> RetryPolicy.bulk();
        };
    }
}
