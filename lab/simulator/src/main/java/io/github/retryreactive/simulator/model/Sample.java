package io.github.retryreactive.simulator.model;

import io.github.retryreactive.simulator.output.Text;

/** The mean and standard deviation of one figure over the runs, by Welford's method. */
final class Sample {
    private int size;
    private double mean;
    private double squares;

    void add(double value) {
        double step = value - mean;
        mean += step / ++size;
        squares += step * (value - mean);
    }

    int size() {
        return size;
    }

    double mean() {
        return mean;
    }

    /** The mean, with the deviation of one run unless all runs agree. In ASCII, which every terminal shows. */
    String text(int decimals) {
        String number = "%,." + decimals + "f";
        return squares == 0
                ? Text.format(number, mean)
                : Text.format(number + " +/- " + number, mean, Math.sqrt(squares / (size - 1)));
    }
}
