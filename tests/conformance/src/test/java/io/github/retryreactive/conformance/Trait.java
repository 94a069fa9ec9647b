package io.github.retryreactive.conformance;

/** What sets one {@link Surface} apart from another. */
enum Trait {
    REACTOR,
    RXJAVA,
    TRANSFORMER,
    RETRY_WHEN,
    /** Has a form that takes targets. */
    ACROSS,
    /** Delivers any number of items. */
    STREAM,
    /** Delivers one value at most, but can deliver one. */
    ONE_VALUE,
    /** Can complete both with and without an item. */
    MAY_BE_EMPTY,
    /** Passes the subscriber's demand to the source. */
    DEMAND
}
