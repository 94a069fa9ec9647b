package io.github.retryreactive.internal.loop;

import java.util.concurrent.RejectedExecutionException;

/** One task on the host's scheduler, on behalf of a step. If the scheduler refuses it, the call ends. */
abstract class Timer extends Cancellable implements Runnable {
    private final Step<?> step;

    Timer(Step<?> step) {
        this.step = step;
    }

    abstract void onTime();

    final void start(long nanos) {
        Runnable canceller;
        try {
            canceller = step.loop.schedule(this, nanos);
        } catch (RuntimeException error) {
            if (isFinished()) {
                throw error; // Not the scheduler's: it ran the task inline, and the subscriber threw.
            }
            step.abort(error);
            return;
        }
        if (canceller != null) {
            cancelWith(canceller);
        } else if (!isFinished()) {
            step.abort(new RejectedExecutionException("The scheduler dropped the task"));
        }
    }

    @Override
    public final void run() {
        finish();
        onTime();
    }
}
