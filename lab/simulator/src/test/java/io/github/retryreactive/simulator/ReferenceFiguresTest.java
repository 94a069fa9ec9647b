package io.github.retryreactive.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The figures come from other implementations of the models: contention's are from Marc Brooker's simulator. */
@Tag("long")
class ReferenceFiguresTest {
    private static final Map<String, Output> WITH_NO_OPTIONS = new HashMap<>();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            budget   | No budget                       | Requests                       | 4,000
            budget   | ratio(0.1, 10)                  | Requests                       | 1,109
            herd     | No jitter                       | Requests                       | 81,000
            herd     | No jitter                       | Busiest later slot             | 1,975
            herd     | No jitter                       | Done (s)                       | 376.21
            herd     | A perfect schedule              | Requests                       | 3,975
            herd     | A perfect schedule              | Busiest later slot             | 25
            herd     | A perfect schedule              | Done (s)                       | 0.80
            waves    | No jitter                       | Retries                        | 6,000
            waves    | Equal jitter                    | Retries                        | 6,000
            waves    | Full jitter                     | Retries                        | 6,000
            waves    | No jitter                       | Most in 250 ms                 | 1,000
            meltdown | No wait                         | Requests                       | 600
            meltdown | No wait                         | Succeeded                      | 0
            meltdown | No wait                         | Slots with requests, first run | 0, 1, 2, 3, 4, 5
            meltdown | No jitter                       | Requests                       | 600
            meltdown | No jitter                       | Succeeded                      | 0
            meltdown | No jitter                       | Slots with requests, first run | 0, 2, 6, 14, 30, 62
            meltdown | Full jitter                     | Runs where all succeed         | 500 of 500
            layers   | 3 layers of 4 attempts          | Requests                       | 64
            layers   | 5 layers of 3 attempts          | Requests                       | 243
            layers   | 3 layers of 4, wrapFinalError() | Requests                       | 4
            layers   | 5 layers of 3, wrapFinalError() | Requests                       | 3
            """)
    void exactFiguresAreExact(String model, String row, String column, String expected) {
        assertThat(run(model).cell(row, column)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            3 services, no signals                  | On 503         | 64
            5 services, no signals                  | On 503         | 1,024
            5 services, RetryWebFilter              | On 503         | 4
            3 services, RetryWebFilter              | On a hang      | 64
            3 services, RetryWebFilter, propagate() | On a hang      | 10
            5 services, RetryWebFilter, propagate() | Late on a hang | 0
            """)
    void servicesMultiplyRetriesUnlessTheyPassTheSignalsOn(String row, String column, String expected) {
        assertThat(run("layers").cell(row, column)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            herd  | Full jitter               | Requests           | 6502 | 22
            herd  | Full jitter               | Busiest later slot | 195  | 13
            herd  | Full jitter               | Done (s)           | 3.2  | 0.5
            herd  | Retry.backoff             | Requests           | 6324 | 11
            herd  | Retry.backoff             | Busiest later slot | 219  | 7
            herd  | Retry.backoff             | Done (s)           | 2.0  | 0.05
            herd  | Retry.backoff, jitter 1.0 | Requests           | 5531 | 15
            herd  | Retry.backoff, jitter 1.0 | Busiest later slot | 118  | 5
            herd  | Retry.backoff, jitter 1.0 | Done (s)           | 2.7  | 0.35
            waves | Equal jitter              | Most in 250 ms     | 514  | 11
            waves | Full jitter               | Most in 250 ms     | 369  | 13
            """)
    void meansAreWithinTheSpreadOfOneRun(String model, String row, String column, double expected, double spread) {
        assertThat(run(model).figure(row, column)).isCloseTo(expected, within(spread));
    }

    @ParameterizedTest
    @CsvSource({
        "No backoff, 2423, 2026",
        "No jitter, 1856, 63426",
        "Equal jitter, 812, 6603",
        "Full jitter, 796, 4918",
        "Decorrelated jitter, 1003, 4563"
    })
    void contentionAgreesWithBrookersSimulator(String row, double writes, double millis) {
        assertThat(run("contention").figure(row, "Writes")).isCloseTo(writes, withinPercentage(2));
        assertThat(run("contention").figure(row, "Last verdict (ms)")).isCloseTo(millis, withinPercentage(6));
    }

    private static Output run(String model) {
        return WITH_NO_OPTIONS.computeIfAbsent(model, Output::ofSuccessful);
    }
}
