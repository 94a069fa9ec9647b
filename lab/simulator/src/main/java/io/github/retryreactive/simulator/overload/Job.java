package io.github.retryreactive.simulator.overload;

import static io.github.retryreactive.simulator.engine.Luck.between;
import static io.github.retryreactive.simulator.overload.Capacity.bounded;
import static io.github.retryreactive.simulator.overload.Capacity.queueing;

import io.github.retryreactive.simulator.output.Text;
import io.github.retryreactive.simulator.overload.Capacity.Dip;
import io.github.retryreactive.simulator.overload.Capacity.Excess;
import java.util.List;
import java.util.Random;

/**
 * A batch, and the service that it overloads.
 *
 * @param timeout the seconds that a request may take, or zero for no limit
 * @param open the calls that each process keeps open
 */
record Job(Capacity capacity, double timeout, int calls, int open, int processes) {

    static List<Job> listed() {
        return List.of(
                new Job(queueing(16, 0.2), 2, 10_000, 256, 1),
                new Job(queueing(16, 0.2), 2, 10_000, 256, 4),
                new Job(queueing(4, 1), 10, 3_000, 256, 1),
                new Job(bounded(8, 0.1, 16, Excess.STATUS_503), 0, 10_000, 256, 1),
                new Job(queueing(32, 0.2).with(new Dip(30, 90, 28)), 3, 20_000, 256, 1),
                new Job(bounded(10, 0.3, 0, Excess.STATUS_503), 0, 5_000, 256, 1),
                new Job(bounded(2, 1, 0, Excess.STATUS_429), 0, 1_000, 64, 1),
                new Job(bounded(5, 0.1, 0, Excess.NEVER_ANSWERED), 1, 5_000, 64, 1),
                new Job(bounded(40, 0.6, 0, Excess.LATE_503), 0, 10_000, 256, 1));
    }

    /** Draws a service with 2 to 60 workers of 20 ms to 3 s. Some thrash, some drop requests, and some lose workers. */
    static Job random(Random luck) {
        int workers = (int) between(luck, 2, 60);
        double median = between(luck, 0.02, 3);
        int calls = Math.max(3_000, 300 * workers);
        boolean endless = luck.nextBoolean();
        int queue = endless ? Capacity.ENDLESS : luck.nextInt(3) * workers;
        Excess excess =
                endless ? Excess.STATUS_503 : List.of(Excess.values()).get(luck.nextInt(Excess.values().length));
        double time = calls * median / workers;
        Dip dip = luck.nextInt(4) == 0 ? new Dip(time / 4, time / 2, workers * 3 / 4) : Dip.NONE;
        double thrashing = endless && luck.nextInt(3) == 0 ? between(luck, 0.01, 0.1) : 0;
        double drops = luck.nextInt(4) == 0 ? 0.01 : 0;
        return new Job(
                new Capacity(workers, median, excess == Excess.LATE_503 ? 0 : queue, excess, dip, thrashing, drops),
                median * between(luck, 5, 30),
                calls,
                64 << luck.nextInt(3),
                luck.nextInt(4) == 0 ? 4 : 1);
    }

    String label() {
        Dip dip = capacity.dip();
        return Text.format("%d workers of %.0f ms", capacity.workers(), 1e3 * capacity.median())
                + (capacity.queue() == Capacity.ENDLESS ? "" : excess())
                + (dip.workersAway() > 0
                        ? Text.format(", %d away for %.0f s", dip.workersAway(), dip.until() - dip.from())
                        : "")
                + (capacity.thrashing() > 0 ? ", thrashes" : "")
                + (capacity.drops() > 0 ? Text.format(", drops %.0f%%", 100 * capacity.drops()) : "")
                + (timeout > 0 ? Text.format(", timeout %.3g s", timeout) : "")
                + (processes > 1 ? ", " + processes + " processes" : "");
    }

    private String excess() {
        return (capacity.queue() > 0 ? ", a queue of " + capacity.queue() : "")
                + switch (capacity.excess()) {
                    case STATUS_503 -> ", then 503";
                    case STATUS_429 -> ", then 429";
                    case NEVER_ANSWERED -> ", then no answer";
                    case LATE_503 -> ", 503 when due if crowded";
                };
    }
}
