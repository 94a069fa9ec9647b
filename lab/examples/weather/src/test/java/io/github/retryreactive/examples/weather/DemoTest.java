package io.github.retryreactive.examples.weather;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Long, because the demo really waits. */
@Tag("realtime")
class DemoTest {
    @Test
    void bothClientsRideOutTheBlipTheBudgetSparesTheServerTheBatchFinishesAndTheSickReplicaIsAvoided() {
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        try (WeatherApi api = new WeatherApi()) {
            new Demo(api, new PrintStream(printed, true, UTF_8)).run();

            assertThat(printed.toString(UTF_8).lines().filter(line -> line.contains("forecast: sunny")))
                    .hasSize(2);
            assertThat(api.requestsFor("/forecast/oslo")).isEqualTo(4);
            assertThat(api.requestsFor("/forecast/lima")).isEqualTo(4);
            assertThat(api.requestsFor("/outage/a")).isEqualTo(4_000);
            assertThat(api.requestsFor("/outage/b")).isBetween(1_010, 1_109);
            assertThat(printed.toString(UTF_8)).containsPattern("bulk\\(\\) +1,000 finished");
            assertThat(printed.toString(UTF_8))
                    .containsPattern("Round robin.* finished, +\\d{3} got 503")
                    .containsPattern("spread\\(replicas\\) +1,000 finished, +\\d{1,2} got 503");
        }
    }
}
