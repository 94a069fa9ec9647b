package io.github.retryreactive.simulator.engine;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.internal.loop.Next;
import io.github.retryreactive.internal.loop.OperatorSurface;
import io.github.retryreactive.internal.loop.Surface;
import io.github.retryreactive.spi.Decision;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One call: an adapter like the library's own, with an event queue for a scheduler. It tells a {@link Decider} per
 * layer what happened and does as it is told. A model supplies the service.
 */
public abstract class Client {
    /** Stands for a 503 and a timeout alike: both are transient, and count against a service in a gate. */
    @SuppressWarnings("StaticAssignmentOfThrowable") // A stack trace for each request would be most of a run's cost.
    private static final IOException UNAVAILABLE = new Unavailable();

    @SuppressWarnings("StaticAssignmentOfThrowable")
    private static final TimeoutException NO_ANSWER = new TimeoutException("The HTTP client's timeout");

    private static final Surface READER = error -> error instanceof Refusal refusal ? refusal.response : null;

    private final Run run;
    private final Surface surface;
    private final List<RetryPolicy> policies;
    private final Layer[] layers;
    private int waitingLayer;

    protected Client(Run run, int process) {
        this(run, process, READER);
    }

    /** Takes what each attempt costs at a pacer. */
    protected Client(Run run, int process, long cost) {
        this(run, process, OperatorSurface.withCost(READER, cost));
    }

    /** Takes the targets among which the policy chooses for each attempt, or null if it has none. */
    protected Client(Run run, int process, @Nullable Targets<?> targets) {
        this(run, process, targets == null ? READER : OperatorSurface.withTargets(READER, targets));
    }

    private Client(Run run, int process, Surface surface) {
        this.run = run;
        this.surface = surface;
        this.policies = run.openCall(process);
        this.layers = new Layer[policies.size()];
    }

    /** Sends a request, whose answer must lead to {@link #succeed} or {@link #fail}. */
    protected abstract void send();

    protected abstract void ended(boolean succeeded);

    /** Returns where the request that is being sent must go. */
    protected final <T> T targetAmong(Targets<T> targets) {
        return layers[layers.length - 1].running().targetAmong(targets);
    }

    /** Arranges for {@link #resume}. */
    protected void pause(long nanos) {
        run.events().after(nanos, this::resume);
    }

    public final void start() {
        enter(0);
    }

    public final void resume() {
        ask(waitingLayer);
    }

    public final void succeed() {
        for (int layer = layers.length - 1; layer >= 0; layer--) {
            layers[layer].call.onSuccess(layers[layer].running());
        }
        end(true);
    }

    public final void fail() {
        raise(layers.length - 1, UNAVAILABLE);
    }

    public final void refuse(Refusal refusal) {
        raise(layers.length - 1, refusal);
    }

    /** Ends the request by the innermost policy's timeout, or by the HTTP client's if that policy has none. */
    public final void timeOut() {
        Layer innermost = layers[layers.length - 1];
        Throwable error = NO_ANSWER;
        if (innermost.call.hasTimeouts()) {
            innermost.running().onTimedOut();
            error = innermost.call.timeouts().failureOf(innermost.running(), false);
        }
        raise(layers.length - 1, error);
    }

    private void enter(int layer) {
        if (layer == layers.length) {
            run.countRequest();
            send();
        } else {
            layers[layer] = new Layer(layer);
            ask(layer);
        }
    }

    private void ask(int index) {
        Layer layer = layers[index];
        Next next = layer.call.next(false);
        if (next instanceof AttemptRecord attempt) {
            layer.attempt = attempt;
            enter(index + 1);
        } else if (next instanceof Next.Wait wait) {
            layer.askAgainAfter(wait.nanos);
        } else {
            raise(index - 1, ((Next.Stop) next).decision.error());
        }
    }

    private void raise(int layer, Throwable error) {
        if (layer < 0) {
            end(false);
            return;
        }
        Decision decision = layers[layer].call.onFailure(layers[layer].running(), error);
        layers[layer].attempt = null;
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

    /** One retry loop around the request. */
    private final class Layer implements Decider.Host {
        final Decider call;

        @Nullable
        AttemptRecord attempt;

        private final int index;
        private boolean inLine;
        private int timer;

        Layer(int index) {
            this.index = index;
            this.call = DeciderFactory.of(policies.get(index)).newDecider(this, surface, null);
        }

        AttemptRecord running() {
            return Objects.requireNonNull(attempt);
        }

        /** Events cannot be cancelled, so a timer that a later one has replaced does nothing. */
        void askAgainAfter(long nanos) {
            inLine = true;
            int mine = ++timer;
            if (nanos != Nanos.UNLIMITED) {
                run.events().after(nanos, () -> {
                    if (mine == timer) {
                        inLine = false;
                        ask(index);
                    }
                });
            }
        }

        @Override
        public void wake() {
            if (inLine) {
                askAgainAfter(0);
            }
        }

        @Override
        public long nanoTime() {
            return run.events().now();
        }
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
