package io.github.retryreactive.simulator.share;

import io.github.retryreactive.simulator.engine.Luck;
import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.gauntlet.Limiter;

/** A service that answers a request, or refuses it with a 429 that names no wait. */
interface Server {
    /** The nanoseconds that a refusal takes, and in Dialogue's scenario any answer. */
    long QUICK = 5_000_000;

    void take(Run run, long cost, Runnable succeed, Runnable refuse);

    /** Takes the usual seconds of a success. */
    static Server behind(Limiter limiter, double median) {
        return (run, cost, succeed, refuse) -> {
            double work = Luck.work(run.world(), median);
            // A microsecond is added for each second, or rounding could put two starts a period apart in one period.
            if (limiter.refuse(run.events().now() * 1.000001e-9, work, (double) cost) == 0) {
                run.events().after((long) (work * 1e9), succeed);
            } else {
                run.events().after(QUICK, refuse);
            }
        };
    }

    /** Dialogue's server: it refuses a request if another is in flight when the answer is due. */
    static Server oneAtATime() {
        return new Server() {
            private int inFlight;

            @Override
            public void take(Run run, long cost, Runnable succeed, Runnable refuse) {
                inFlight++;
                run.events().after(QUICK, () -> (inFlight-- > 1 ? refuse : succeed).run());
            }
        };
    }
}
