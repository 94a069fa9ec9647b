package io.github.retryreactive.simulator.replicas;

import java.util.function.Consumer;

/** The client processes of one run, which decide where requests go and when to retry. */
interface Clients {
    /** Starts a call in this process, and reports whether it succeeded when it ends. */
    void call(int process, Consumer<Boolean> ended);
}
