package io.github.retryreactive.simulator.hedge;

import java.util.Random;

/** How long a service takes to answer. Times are milliseconds. */
enum Tail {
    LOGNORMAL("Answers take 5 ms with a deviation of 2 ms, and 5% take ten times as long.", 0.085),
    STALLS("Answers take about 10 ms, and 2% take 1 s.", 0.05),
    SLOWDOWN("Every answer has just slowed from about 10 ms to about 70 ms.", 0.05),
    OUTAGE("Answers took about 10 ms, and now every request fails after about 70 ms.", 0.05);

    final String description;

    /** The share of hedges unless the user gives one. */
    final double usualShare;

    Tail(String description, double usualShare) {
        this.description = description;
        this.usualShare = usualShare;
    }

    /** Whether the service is healthy for a while before the calls that are measured. */
    boolean changes() {
        return this == SLOWDOWN || this == OUTAGE;
    }

    double latency(Random random, boolean changed) {
        return switch (this) {
            case LOGNORMAL -> lognormal(5, 2, random) * (random.nextDouble() < 0.05 ? 10 : 1);
            case STALLS -> random.nextDouble() < 0.02 ? 1000 : lognormal(10, 2, random);
            case SLOWDOWN, OUTAGE -> lognormal(10, 2, random) * (changed ? 7 : 1);
        };
    }

    private static double lognormal(double mean, double deviation, Random random) {
        double variance = Math.log1p(deviation * deviation / (mean * mean));
        return mean * Math.exp(Math.sqrt(variance) * random.nextGaussian() - variance / 2);
    }
}
