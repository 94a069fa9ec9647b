package io.github.retryreactive.simulator.engine;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.spi.Decision;
import io.github.retryreactive.spi.RetryCall;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One call: an adapter like the library's own, with an event queue for a scheduler. It tells a {@link RetryCall} per
 * layer what happened and does as it is told. A model supplies the service.
 */
public abstract class Client {
    /** Stands for a 503 and a timeout alike: both are transient, and count against a service in a gate. */
    @SuppressWarnings("StaticAssignmentOfThrowable") // A stack trace for each request would be most of a run's cost.
    private static final IOException UNAVAILABLE = new Unavailable();

    private final Run run;
    private final List<RetryPolicy> policies;
    private final RetryCall[] layers;
    private int waitingLayer;

    protected Client(Run run, int process) {
        this.run = run;
        this.policies = run.openCall(process);
        this.layers = new RetryCall[policies.size()];
    }

    /** Sends a request, whose answer must lead to {@link #succeed} or {@link #fail}. */
    protected abstract void send();

    protected abstract void ended(boolean succeeded);

    /** Arranges for {@link #resume}. */
    protected void pause(long nanos) {
        run.events().after(nanos, this::resume);
    }

    public final void start() {
        enter(0);
    }

    public final void resume() {
        Decision.Stop refusal = layers[waitingLayer].resume(false);
        if (refusal == null) {
            enter(waitingLayer + 1);
        } else {
            raise(waitingLayer - 1, refusal.error());
        }
    }

    public final void succeed() {
        for (int layer = layers.length - 1; layer >= 0; layer--) {
            layers[layer].onSuccess();
        }
        end(true);
    }

    public final void fail() {
        raise(layers.length - 1, UNAVAILABLE);
    }

    private void enter(int outermost) {
        for (int layer = outermost; layer < layers.length; layer++) {
            layers[layer] = run.newCall(policies.get(layer));
            Decision.Stop refusal = layers[layer].start(null);
            if (refusal != null) {
                raise(layer - 1, refusal.error());
                return;
            }
        }
        run.countRequest();
        send();
    }

    private void raise(int layer, Throwable error) {
        if (layer < 0) {
            end(false);
            return;
        }
        Decision decision = layers[layer].onFailure(error);
        if (decision instanceof Decision.Retry retry) {
            waitingLayer = layer;
            pause(retry.delayNanos());
        } else {
            raise(layer - 1, ((Decision.Stop) decision).error());
        }
    }

    private void end(boolean succeeded) {
        run.closeCall();
        ended(succeeded);
    }

    private static final class Unavailable extends IOException {
        private static final long serialVersionUID = 1L;

        /** Throwable's own takes a lock, which was a quarter of a large run's time. */
        @Override
        @SuppressWarnings("UnsynchronizedOverridesSynchronized")
        public @Nullable Throwable getCause() {
            return null;
        }
    }
}
