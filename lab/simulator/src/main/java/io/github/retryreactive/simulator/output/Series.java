package io.github.retryreactive.simulator.output;

import io.github.retryreactive.simulator.engine.Timeline;
import java.util.List;
import java.util.stream.IntStream;

/** One policy's points, each with a value for every one of the columns. */
public record Series(String name, List<String> columns, List<List<Double>> points) {
    static final List<String> OVER_TIME = List.of("seconds", "requests_per_second", "successes_per_second");

    public static Series of(String name, Timeline timeline) {
        return new Series(
                name,
                OVER_TIME,
                IntStream.range(0, timeline.size())
                        .mapToObj(i -> List.of(
                                timeline.startSeconds(i),
                                timeline.requestsPerSecond(i),
                                timeline.successesPerSecond(i)))
                        .toList());
    }
}
