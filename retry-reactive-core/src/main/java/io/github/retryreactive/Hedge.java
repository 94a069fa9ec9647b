package io.github.retryreactive;

import io.github.retryreactive.internal.limit.HedgeTiming;

/** Starts a second attempt when the first is slow. */
public final class Hedge {
    final HedgeTiming timing;

    Hedge(HedgeTiming timing) {
        this.timing = timing;
    }
}
