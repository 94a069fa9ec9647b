package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.Nanos;
import java.util.concurrent.RejectedExecutionException;

/** One task on the host's scheduler. */
public abstract class Timer extends Cancellable implements Runnable {
    Timer() {}

    abstract void onTime();

    /** Reports that the scheduler will never run this task. */
    public abstract void onRefused(Throwable error);

    final void start(RetryLoop<?> loop, long nanos) {
        Runnable canceller;
        try {
            canceller = loop.schedule(this, Math.min(nanos, Nanos.LONGEST_WAIT));
        } catch (RuntimeException error) {
            if (isFinished()) {
                throw error; // Not the scheduler's: it ran the task inline, and the subscriber threw.
            }
            onRefused(error);
            return;
        }
        if (canceller != null) {
            cancelWith(canceller);
        } else if (!isFinished()) {
            onRefused(new RejectedExecutionException("The scheduler dropped the task"));
        }
    }

    @Override
    public final void run() {
        finish();
        onTime();
    }
}
