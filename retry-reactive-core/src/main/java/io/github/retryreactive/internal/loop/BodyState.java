package io.github.retryreactive.internal.loop;

/** How far the user's code has got with the body of a write's response. */
public enum BodyState {
    UNREAD,
    BEING_READ,
    /** Read whole, failed, or no longer wanted. */
    ENDED
}
