package io.github.retryreactive.internal.pacer;

/** How an attempt came to run inside another attempt of the same line. It matters only for the first that does. */
public enum Nesting {
    /** It began while the outer attempt was being subscribed to, so the two are one start. */
    AT_ONCE,
    /** It began later, say after a token or a thread hop. It makes the outer attempt's request, so that start moves to now. */
    LATER,
    /** It began after an item, or later inside its own policy, as the next page does. The outer attempt has used its start. */
    RECURSIVE
}
