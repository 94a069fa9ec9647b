package io.github.retryreactive.internal.loop;

/**
 * One write that failed and may have been done. Every account of that failure holds the same object, so a layer whose rule says that
 * the write had no effect withdraws it from all of them at once, and withdraws no other write. Thread-safe.
 */
public final class FailedWrite {
    /** The HTTP status that it failed with, or 0. */
    final int status;

    private volatile boolean withdrawn;

    public FailedWrite(int status) {
        this.status = status;
    }

    public void withdraw() {
        withdrawn = true;
    }

    boolean stands() {
        return !withdrawn;
    }
}
