package io.github.retryreactive.spi;

/** A running attempt, as the code inside it sees it. Thread-safe. */
public interface AttemptScope {
    /** Returns the attempt's number, from 1. */
    int number();
}
