package io.github.retryreactive;

/** What to do when a stream fails after it has delivered items. */
public enum AfterItem {
    /** Fail the stream, so that nothing is delivered twice. */
    STOP,
    /** Resubscribe. Items repeat unless the source takes up where it left off. */
    CONTINUE,
    /** Resubscribe and count afresh, with the attempt that delivered as the first. */
    RESET
}
