package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.pacer.Nesting;
import io.github.retryreactive.internal.pacer.Turn;
import java.util.OptionalLong;

/** Makes turns at a pacer without a call around them. */
public final class Turns {
    private Turns() {}

    /** Returns a turn that has not joined the line. */
    public static Turn of(Pacer pacer, int attempt, int attemptsLeft, Runnable wake) {
        return new Turn(pacer.share, "default", OptionalLong.empty(), attempt, attemptsLeft, wake, null);
    }

    static Turn join(Pacer pacer, CallContext at, int attempt, int attemptsLeft, Runnable wake) {
        return pacer.share.line.join(at, of(pacer, attempt, attemptsLeft, wake), Nanos.UNLIMITED, null, Nesting.LATER);
    }

    static Turn joinAs(Pacer pacer, CallContext at, Object policy, long cost, Runnable wake) {
        Turn turn = new Turn(pacer.share, policy, OptionalLong.of(cost), 1, 1, wake, null);
        return pacer.share.line.join(at, turn, Nanos.UNLIMITED, null, Nesting.LATER);
    }
}
