package io.github.retryreactive.simulator.engine;

import io.github.retryreactive.RetryPolicy;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** One seeded run of one contender: its clock, its luck and its processes. */
public final class Run {
    private static final int MOST_OPEN_CALLS = 3_000_000;
    private static final int REQUESTS_PER_HEARTBEAT = 1 << 14;

    private final EventQueue events = new EventQueue();
    private final SplittableRandom jitter;
    private final Random world;
    private final Fleet fleet;
    private final long maxRequests;
    private final Consumer<Run> heartbeat;
    private boolean drewJitter;
    private long requests;
    private int openCalls;

    /** The heartbeat hears of the first request, and then of one in every few thousand. */
    public Run(Contender contender, int processes, long seed, long maxRequests, Consumer<Run> heartbeat) {
        this.jitter = new SplittableRandom(seed);
        this.world = new Random(jitter.nextLong());
        this.maxRequests = maxRequests;
        this.heartbeat = heartbeat;
        this.fleet = new Fleet(contender, processes, this::drawJitter);
    }

    public EventQueue events() {
        return events;
    }

    /** The model's own luck. It is apart from the policies' jitter, so that all contenders meet the same traffic. */
    public Random world() {
        return world;
    }

    /** Draws the nanoseconds that a request takes to reach the service: 2 to 4 ms. */
    public long trip() {
        return 2_000_000L + world.nextInt(2_000_000);
    }

    public boolean drewJitter() {
        return drewJitter;
    }

    public long requests() {
        return requests;
    }

    List<RetryPolicy> openCall(int process) {
        if (++openCalls > MOST_OPEN_CALLS) {
            throw new NoConvergenceException(
                    String.format(Locale.ROOT, "more than %,d calls were open at once", MOST_OPEN_CALLS));
        }
        return fleet.layersOf(process);
    }

    void closeCall() {
        openCalls--;
    }

    void countRequest() {
        if (++requests > maxRequests) {
            throw new NoConvergenceException(String.format(
                    Locale.ROOT, "calls were still open after %,d requests (--max-requests)", maxRequests));
        }
        if (requests % REQUESTS_PER_HEARTBEAT == 1) {
            heartbeat.accept(this);
        }
    }

    private double drawJitter() {
        drewJitter = true;
        return jitter.nextDouble();
    }
}
