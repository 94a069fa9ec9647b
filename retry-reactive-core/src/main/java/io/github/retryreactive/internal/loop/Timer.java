package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.Nanos;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** One task on the host's scheduler. */
public abstract class Timer extends Cancellable implements Runnable {
    /** A scheduler and its time. */
    public interface Clock {
        long nanoTime();

        /**
         * Runs a task after a delay, without blocking.
         *
         * @return how to cancel it; or null if the scheduler holds nothing, having run the task already or dropped it
         */
        @Nullable
        Runnable schedule(Timer task, long delayNanos);
    }

    Timer() {}

    abstract void onTime();

    /** Reports that the scheduler will never run this task. */
    public abstract void onRefused(Throwable error);

    final void start(Clock clock, long nanos) {
        Runnable canceller;
        try {
            canceller = clock.schedule(this, Math.min(nanos, Nanos.LONGEST_WAIT));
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
