package io.github.retryreactive;

import io.github.retryreactive.internal.limit.Line;

/** Congestion control that all calls of a policy share. */
public final class Pacer {
    final Line line;

    Pacer(Line line) {
        this.line = line;
    }
}
