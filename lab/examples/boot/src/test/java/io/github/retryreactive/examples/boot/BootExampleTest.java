package io.github.retryreactive.examples.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;

class BootExampleTest {

    @Test
    void theServiceRidesOutAFlakyApiAndActuatorSeesIt() {
        try (ConfigurableApplicationContext application = SpringApplication.run(
                ForecastApplication.class,
                "--server.port=0",
                "--server.shutdown=immediate",
                "--spring.main.banner-mode=off",
                "--logging.level.root=warn")) {
            String service = "http://127.0.0.1:" + application.getEnvironment().getProperty("local.server.port");
            WebClient plain = application.getBean(WebClient.Builder.class).build();

            assertThat(get(plain, service + "/forecast")).isEqualTo("Sunny");
            assertThat(get(plain, service + "/actuator/prometheus"))
                    .contains(
                            "retryreactive_retries_total{policy=\"forecast\"} 2.0",
                            "retryreactive_calls_total{outcome=\"success\",policy=\"forecast\",reason=\"none\"} 1.0",
                            "retryreactive_gate_state{policy=\"forecast\",state=\"closed\"} 1.0");
            assertThat(get(plain, service + "/actuator/retries"))
                    .contains("\"forecast\":", "\"circuitBreaker\":\"closed\"");
            assertThat(get(plain, service + "/actuator/health")).contains("\"retries\":{\"status\":\"UP\"}");
            assertThatThrownBy(
                            () -> get(
                                    plain, application.getBean(WeatherApi.class).url()),
                            "a client that asked for no policy has none")
                    .isInstanceOf(WebClientResponseException.ServiceUnavailable.class);
        }
    }

    private static String get(WebClient client, String url) {
        return client.get().uri(url).retrieve().bodyToMono(String.class).block();
    }
}
