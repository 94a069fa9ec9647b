package io.github.retryreactive.simulator.overload;

import io.github.retryreactive.simulator.engine.Client;
import io.github.retryreactive.simulator.engine.Refusal;
import io.github.retryreactive.simulator.engine.Run;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** A call whose requests have a timeout. An answer that comes after it is ignored. */
abstract class Caller extends Client {
    private static final int TIMED_OUT = 0;

    private final Run run;
    private final double timeout;
    private int answered;

    /** Takes the timeout in seconds, or zero for none. */
    Caller(Run run, int process, double timeout) {
        super(run, process);
        this.run = run;
        this.timeout = timeout;
    }

    /** Sends a request, and tells the listener whether it succeeded before the policy hears of that. */
    final void request(Consumer<IntConsumer> server, Consumer<Boolean> listener) {
        int number = answered;
        IntConsumer answer = status -> {
            if (number == answered) {
                answered++;
                listener.accept(status == Server.OK);
                switch (status) {
                    case Server.OK -> succeed();
                    case TIMED_OUT -> timeOut();
                    default -> refuse(new Refusal(status, 0));
                }
            }
        };
        run.events().after(run.trip(), () -> server.accept(answer));
        if (timeout > 0) {
            run.events().after((long) (timeout * 1e9), () -> answer.accept(TIMED_OUT));
        }
    }
}
