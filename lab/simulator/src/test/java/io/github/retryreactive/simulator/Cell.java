package io.github.retryreactive.simulator;

import java.util.List;
import java.util.stream.Stream;

/** The three figures in a cell of a table of batches. */
record Cell(double time, double wasted, double lost) {
    static Cell of(Output output, String row, String column) {
        List<Double> figures = Stream.of(output.cell(row, column).split(" / ", -1))
                .map(figure -> Double.parseDouble(figure.replace(",", "")))
                .toList();
        return new Cell(figures.get(0), figures.get(1), figures.get(2));
    }
}
