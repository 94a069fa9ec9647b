package io.github.retryreactive;

/**
 * Something that can forget what it has learned from earlier calls. {@link RetryPolicy#reset()} resets a {@link RetryBudget}
 * or a {@link Gate} of your own only if it also implements this.
 */
public interface Resettable {

    /** Returns to the state that it was made in. Calls may be running on other threads, and it must not block. */
    void reset();
}
