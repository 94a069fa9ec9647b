package io.github.retryreactive.http;

import static java.time.Duration.ofSeconds;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetryAfterSpreadTest {

    @Test
    void everyWholeSecondOfTheRangeIsEquallyLikely() {
        Map<String, Long> counts = IntStream.range(0, 400)
                .mapToObj(i -> RetryAfter.spread(ofSeconds(5), ofSeconds(8), () -> i / 400.0))
                .collect(groupingBy(value -> value, counting()));

        assertThat(counts).isEqualTo(Map.of("5", 100L, "6", 100L, "7", 100L, "8", 100L));
    }

    @ParameterizedTest
    @CsvSource({
        "PT0S, PT0S, 0, 0",
        "PT1.001S, PT4.999S, 2, 4",
        "PT0.2S, PT0.8S, 1, 1",
        "PT1S, P99999999D, 1, 2147483647",
        "P99999999D, P99999999D, 2147483647, 2147483647"
    })
    void theValueIsWholeSecondsThatFitAnIntAndNeverUndercutsTheRange(
            Duration min, Duration max, String least, String most) {
        assertThat(RetryAfter.spread(min, max, () -> 0)).isEqualTo(least);
        assertThat(RetryAfter.spread(min, max, () -> Math.nextDown(1.0))).isEqualTo(most);
    }

    @Test
    void withNoRandomSourceTheValuesVaryAndClientsCanReadThem() {
        Stream<String> values = Stream.generate(() -> RetryAfter.spread(ofSeconds(1), ofSeconds(2)));

        assertThat(values.limit(200)
                        .map(value -> RetryAfter.parse(value, Instant.EPOCH).orElseThrow()))
                .containsOnly(ofSeconds(1), ofSeconds(2));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "PT-1S | PT1S | 0 | min must be zero or more, but was PT-1S",
                "PT2S | PT1S | 0 | max must be at least the min of PT2S, but was PT1S",
                "PT1S | PT2S | 1 | random must give values in [0, 1), but gave 1.0",
                "PT1S | PT2S | -0.1 | random must give values in [0, 1), but gave -0.1"
            })
    void refusesImpossibleArgumentsByName(Duration min, Duration max, double draw, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RetryAfter.spread(min, max, () -> draw))
                .withMessage(message);
    }
}
