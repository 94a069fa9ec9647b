package io.github.retryreactive.simulator.gauntlet;

import io.github.retryreactive.simulator.engine.Contender;

/** A column of the gauntlet: a policy, and the kind of client that it stands for. */
record Entrant(Contender contender, Kind kind) {
    enum Kind {
        THIS_LIBRARY,
        /** Reactor's {@code Retry.backoff}, which reads no {@code Retry-After}. */
        REACTOR,
        /** The same, behind the limiter of the AWS SDK. */
        AWS
    }

    String name() {
        return contender.name();
    }
}
