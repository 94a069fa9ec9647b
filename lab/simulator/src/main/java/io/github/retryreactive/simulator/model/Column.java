package io.github.retryreactive.simulator.model;

import java.util.function.BiFunction;
import java.util.function.ToDoubleFunction;

/**
 * A figure that is measured in every run.
 *
 * @param cell writes it, given all its values and the first run
 */
record Column(String heading, ToDoubleFunction<Trial> figure, BiFunction<Sample, Trial, String> cell) {
    static final Column REQUESTS = mean("Requests", 0, Trial::requests);
    static final Column SUCCEEDED = mean("Succeeded", 0, Trial::successes);

    static Column mean(String heading, int decimals, ToDoubleFunction<Trial> figure) {
        return new Column(heading, figure, (sample, first) -> sample.text(decimals));
    }
}
