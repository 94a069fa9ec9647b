package io.github.retryreactive.examples.boot;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.boot.RetryPolicies;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanOperationInfo;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** Changes the example's policy over HTTP. Each test checks several things, because starting the application is slow. */
class EndpointActionsTest {
    private static final String WRITABLE = "--retryreactive.endpoint.writable=true";

    @Test
    void anOperatorCanChangePoliciesAfterOptingIn() {
        try (Service service = new Service(WRITABLE, "--retryreactive.policies.plain.max-attempts=2")) {
            assertThat(service.post("/forecast", "disable-retries"))
                    .startsWith("200")
                    .contains("\"retriesEnabled\":false");
            assertThat(service.get("/forecast")).startsWith("500");
            assertThat(service.get("/actuator/retries/forecast")).contains("\"byReason\":{\"retries-disabled\":1}");
            assertThat(service.get("/actuator/health")).contains("DEGRADED");
            assertThat(service.policies().get("plain").retriesEnabled()).isTrue();
            assertThat(service.post("/forecast", "enable-retries")).contains("\"retriesEnabled\":true");
            assertThat(service.get("/forecast")).isEqualTo("200 Sunny");

            for (String undo : new String[] {"reset-breaker", "reset"}) {
                assertThat(service.post("/forecast", "open-breaker"))
                        .contains("\"circuitBreaker\":\"open\",\"forcedOpen\":true");
                assertThat(service.get("/forecast")).startsWith("500");
                assertThat(service.post("/forecast", undo))
                        .contains("\"circuitBreaker\":\"closed\",\"forcedOpen\":false");
            }

            assertThat(service.post("", "disable-retries"))
                    .startsWith("400")
                    .contains("Name a policy in the path", "disable-all-retries");
            assertThat(service.policies().get("plain").retriesEnabled()).isTrue();
            assertThat(service.post("", "disable-all-retries"))
                    .startsWith("200")
                    .doesNotContain("\"retriesEnabled\":true");
            assertThat(service.post("", "enable-all-retries"))
                    .startsWith("200")
                    .doesNotContain("\"retriesEnabled\":false");

            assertThat(service.post("/orders", Map.of("action", "reset", "name", "plain", "policy", "plain")))
                    .startsWith("404")
                    .contains("No retry policy is named 'orders'");
            assertThat(service.post("/forecast", "sto\np"))
                    .startsWith("400")
                    .contains("'sto\\\\np' is not an action", "open-breaker");
            assertThat(service.post("/plain", "open-breaker"))
                    .startsWith("400")
                    .contains("'plain' has no circuit breaker");
            assertThat(service.post("", "reset")).startsWith("400").contains("not an action for all policies");
        }
    }

    @Test
    void bootsOwnSettingsDoNotMakeTheEndpointWritable() throws JMException {
        try (Service service = new Service(
                "--management.endpoints.access.default=unrestricted",
                "--management.endpoint.retries.access=unrestricted",
                "--spring.jmx.enabled=true",
                "--management.endpoints.jmx.exposure.include=retries")) {
            service.assertThatItOnlyReads();
            assertThat(ManagementFactory.getPlatformMBeanServer()
                            .getMBeanInfo(new ObjectName("org.springframework.boot:type=Endpoint,name=Retries"))
                            .getOperations())
                    .extracting(MBeanOperationInfo::getName)
                    .containsExactlyInAnyOrder("policies", "policy");
        }
    }

    @Test
    void bootsOwnSettingsCanStillForbidWrites() {
        try (Service service = new Service(WRITABLE, "--management.endpoints.access.max-permitted=read-only")) {
            service.assertThatItOnlyReads();
        }
    }

    /** The running example. A response is its status and then its body. */
    private static final class Service implements AutoCloseable {
        private final ConfigurableApplicationContext application;
        private final WebClient client;

        Service(String... settings) {
            Stream<String> always = Stream.of(
                    "--server.port=0",
                    "--server.shutdown=immediate",
                    "--spring.main.banner-mode=off",
                    "--logging.level.root=off");
            application = SpringApplication.run(
                    ForecastApplication.class,
                    Stream.concat(always, Stream.of(settings)).toArray(String[]::new));
            client = WebClient.create(
                    "http://127.0.0.1:" + application.getEnvironment().getProperty("local.server.port"));
        }

        RetryPolicies policies() {
            return application.getBean(RetryPolicies.class);
        }

        String get(String path) {
            return client.get().uri(path).exchangeToMono(Service::text).block();
        }

        String post(String policy, String action) {
            return post(policy, Map.of("action", action));
        }

        String post(String policy, Map<String, String> body) {
            return client.post()
                    .uri("/actuator/retries" + policy)
                    .bodyValue(body)
                    .exchangeToMono(Service::text)
                    .block();
        }

        void assertThatItOnlyReads() {
            assertThat(post("/forecast", "disable-retries")).startsWith("405");
            assertThat(post("", "disable-all-retries")).startsWith("405");
            assertThat(get("/actuator/retries/forecast")).contains("\"retriesEnabled\":true");
        }

        private static Mono<String> text(ClientResponse response) {
            return response.bodyToMono(String.class)
                    .defaultIfEmpty("")
                    .map(body -> response.statusCode().value() + " " + body);
        }

        @Override
        public void close() {
            application.close();
        }
    }
}
