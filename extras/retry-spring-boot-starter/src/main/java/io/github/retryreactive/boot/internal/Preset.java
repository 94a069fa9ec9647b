package io.github.retryreactive.boot.internal;

/** The presets of {@link io.github.retryreactive.RetryPolicy}. */
public enum Preset {
    /** For calls that a person waits for: 3 attempts within 3 s, with a budget. */
    INTERACTIVE,
    /** For jobs: 6 attempts within 15 minutes, with a budget. */
    BACKGROUND,
    /** For streams that must stay connected: unlimited attempts. */
    RECONNECTING
}
