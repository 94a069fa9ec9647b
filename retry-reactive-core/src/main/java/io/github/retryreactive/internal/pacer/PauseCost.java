package io.github.retryreactive.internal.pacer;

/**
 * How long to keep below a limit before testing it again, when each refusal comes with a pause. A token bucket saves up
 * during the pause, so tests are free and can be frequent. Other limits waste it, which shows as a throughput that rises
 * and falls with the share of time spent outside pauses. Not thread-safe.
 */
final class PauseCost {
    private static final double FEWEST_PAUSES = 3;
    private static final double MOST_PAUSES = 20;

    /** Two rounds are compared only if their shares of active time differ by this much, on a log scale. */
    private static final double TELLING = 0.06;

    private double lastThroughput;
    private double lastActiveShare;
    private boolean wasteful;
    private double pauses = FEWEST_PAUSES;

    /** Takes in a round, and returns the time until the next test, as a number of pauses. */
    double onRound(long accepted, long length, long paused) {
        double throughput = accepted / (1.0 + length);
        double activeShare = (1.0 + Math.max(0, length - paused)) / (1.0 + length);
        double change = Math.log(activeShare / lastActiveShare);
        if (lastThroughput > 0 && Math.abs(change) > TELLING) {
            wasteful = Math.log(throughput / lastThroughput) / change > 0.5;
        }
        lastThroughput = throughput;
        lastActiveShare = activeShare;
        pauses = wasteful ? Math.min(2 * pauses, MOST_PAUSES) : FEWEST_PAUSES;
        return pauses;
    }
}
