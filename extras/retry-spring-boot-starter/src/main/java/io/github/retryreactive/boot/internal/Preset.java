package io.github.retryreactive.boot.internal;

/** The presets of {@link io.github.retryreactive.RetryPolicy}. */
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
    BULK
}
