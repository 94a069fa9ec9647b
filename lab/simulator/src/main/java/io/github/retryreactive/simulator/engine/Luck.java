package io.github.retryreactive.simulator.engine;

import java.util.Random;

/** The random draws that several models make. */
public final class Luck {
    /** The mean of {@link #work}, as a multiple of its median. */
    public static final double MEAN_OVER_MEDIAN = Math.exp(0.045);

    private Luck() {}

    /** Draws the time that a request's work takes. */
    public static double work(Random luck, double median) {
        return median * Math.exp(0.3 * luck.nextGaussian());
    }

    /** Draws a number for which every order of magnitude is as likely as any other. */
    public static double between(Random luck, double low, double high) {
        return low * Math.pow(high / low, luck.nextDouble());
    }
}
