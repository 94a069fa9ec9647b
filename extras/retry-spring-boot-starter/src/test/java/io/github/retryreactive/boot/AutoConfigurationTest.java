package io.github.retryreactive.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.retryreactive.FailureClassifier;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.internal.PacerLimits;
import io.github.retryreactive.boot.internal.PolicyProperties;
import io.github.retryreactive.boot.internal.TargetsProperties;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.util.ClassUtils;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import org.yaml.snakeyaml.Yaml;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

class AutoConfigurationTest {
    private final ApplicationContextRunner unconfigured = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(RetryReactiveAutoConfiguration.class));
    private final ApplicationContextRunner application = unconfigured.withPropertyValues(
            "retryreactive.policies.forecast.preset=interactive",
            "retryreactive.policies.order-service.max-attempts=2");

    record Client(@Qualifier("order-service") RetryPolicy policy) {}

    static class SharedBudget {
        @Bean
        RetryPolicyCustomizer oneBudgetForAll() {
            RetryBudget shared = RetryBudget.ratio(0.1, 10);
            return (name, policy) -> policy.budget(shared);
        }
    }

    @Test
    void aPolicyIsOneObjectByQualifierAndByName() {
        application
                .withBean(Client.class)
                .withBean("forecast", String.class, () -> "no clash")
                .run(context -> {
                    RetryPolicies policies = context.getBean(RetryPolicies.class);

                    assertThat(policies.names()).containsExactly("forecast", "order-service");
                    assertThat(context.getBean(Client.class).policy())
                            .isSameAs(policies.get("order-service"))
                            .isSameAs(policies.get("orderService"))
                            .returns("order-service", RetryPolicy::name);
                    assertThatIllegalArgumentException()
                            .isThrownBy(() -> policies.get("forcast"))
                            .withMessageContainingAll("'forcast'", "[forecast, order-service]");
                });
    }

    @Test
    void aQualifierNeverFallsBackToAnotherPolicy() {
        unconfigured
                .withPropertyValues("retryreactive.policies.forecast.preset=interactive")
                .withBean(Client.class)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("order-service"));
    }

    @Test
    void withoutPropertiesThereIsNoPolicy() {
        unconfigured.run(context -> assertThat(context).hasNotFailed().doesNotHaveBean(RetryPolicy.class));
    }

    @Test
    void noPolicyIsAttachedUnasked() {
        application
                .withBean(WebClient.Builder.class, WebClient::builder)
                .run(context -> context.getBean(WebClient.Builder.class)
                        .filters(filters -> assertThat(filters).isEmpty()));
    }

    static class Clients {
        @Bean
        WebClient weatherClient(WebClient.Builder builder, @Qualifier("forecast") RetryPolicy policy) {
            return builder.filter(WebClientRetry.filter(policy)).build();
        }
    }

    @Test
    void aPolicyCanBeAttachedByHand() {
        Iterator<HttpStatus> answers =
                List.of(HttpStatus.SERVICE_UNAVAILABLE, HttpStatus.OK).iterator();
        application
                .withBean(
                        WebClient.Builder.class,
                        () -> WebClient.builder()
                                .exchangeFunction(request -> Mono.fromSupplier(() ->
                                        ClientResponse.create(answers.next()).build())))
                .withUserConfiguration(Clients.class)
                .run(context -> assertThat(context.getBean(WebClient.class)
                                .get()
                                .retrieve()
                                .toBodilessEntity()
                                .block())
                        .returns(HttpStatus.OK, ResponseEntity::getStatusCode));
    }

    @Test
    void customizersRunAfterThePropertiesAndMetersSeeTheResult() {
        application
                .withUserConfiguration(SharedBudget.class)
                .withBean(SimpleMeterRegistry.class)
                .run(context -> {
                    RetryPolicies policies = context.getBean(RetryPolicies.class);
                    MeterRegistry registry = context.getBean(MeterRegistry.class);
                    Mono.just(1)
                            .transform(ReactorRetry.transformer(policies.get("forecast")))
                            .block();

                    assertThat(policies.get("forecast").budget())
                            .containsSame(policies.get("order-service").budget().orElseThrow());
                    assertThat(registry.get("retryreactive.budget.balance").gauges())
                            .hasSize(2);
                    assertThat(registry.get("retryreactive.calls")
                                    .tags("policy", "forecast", "outcome", "success")
                                    .counter()
                                    .count())
                            .isEqualTo(1);
                });
    }

    @Test
    void aClassifierBeanTeachesEveryPolicy() {
        FailureClassifier busy = error -> Optional.of(error)
                .filter(IllegalStateException.class::isInstance)
                .map(match -> FailureClassifier.Verdict.transientFailure().hadNoEffect());

        application.run(context ->
                assertThat(attemptsAt(context, new IllegalStateException())).isEqualTo(1));
        application
                .withBean(FailureClassifier.class, () -> busy)
                .run(context -> assertThat(attemptsAt(context, new IllegalStateException()))
                        .isEqualTo(2));
    }

    @ParameterizedTest
    @CsvSource({"unrelated=1, 2", "retryreactive.tracing.enabled=false, 0"})
    void retriesReachTheCallersObservationUnlessSwitchedOff(String property, int expected) {
        List<Observation.Event> events = new ArrayList<>();
        ObservationRegistry registry = ObservationRegistry.create();
        registry.observationConfig().observationHandler(new ObservationHandler<>() {
            @Override
            public void onEvent(Observation.Event event, Observation.Context context) {
                events.add(event);
            }

            @Override
            public boolean supportsContext(Observation.Context context) {
                return true;
            }
        });

        application
                .withPropertyValues(property)
                .withBean(ObservationRegistry.class, () -> registry)
                .run(context -> Observation.createNotStarted("caller", registry)
                        .observe(() -> attemptsAt(context, new IOException())));

        assertThat(events).hasSize(expected);
    }

    private static int attemptsAt(ApplicationContext context, Throwable failure) {
        AtomicInteger attempts = new AtomicInteger();
        VirtualTimeScheduler time = VirtualTimeScheduler.create();
        Mono.error(failure)
                .doOnError(error -> attempts.incrementAndGet())
                .transform(ReactorRetry.transformer(
                        context.getBean(RetryPolicies.class).get("order-service"), time))
                .onErrorComplete()
                .subscribe();
        time.advanceTimeBy(Duration.ofMinutes(1));
        return attempts.get();
    }

    @Test
    void micrometerIsOptional() {
        application
                .withClassLoader(new FilteredClassLoader("io.micrometer.core"))
                .run(context -> assertThat(context)
                        .hasSingleBean(RetryPolicies.class)
                        .doesNotHaveBean(RetryReactiveAutoConfiguration.Metrics.class));
    }

    @Test
    void aBadPropertyStopsEvenALazyApplication() {
        SpringApplicationBuilder lazy = new SpringApplicationBuilder(RetryReactiveAutoConfiguration.class)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .lazyInitialization(true);

        assertThatThrownBy(() -> lazy.run("--retryreactive.policies.forecast.max-attempts=0"))
                .hasMessageContaining("retryreactive.policies.forecast.max-attempts");
    }

    @Test
    void everyPolicyInTheManualIsValid() throws IOException {
        List<String> samples = Pattern.compile("(?s)```yaml\\R(retryreactive:.*?)```")
                .matcher(Files.readString(Path.of("../../docs/spring-boot.md")))
                .results()
                .map(sample -> sample.group(1))
                .toList();

        assertThat(samples)
                .isNotEmpty()
                .allSatisfy(yaml -> assertThat(Source.read(Source.environment(Source.yaml(yaml))))
                        .isNotEmpty());
    }

    @Test
    void bootFindsTheStarter() {
        assertThat(ImportCandidates.load(AutoConfiguration.class, ClassUtils.getDefaultClassLoader()))
                .contains(RetryReactiveAutoConfiguration.class.getName());
    }

    @Test
    void idesFindEveryKeyWithItsDescription() throws IOException {
        // YAML is a superset of JSON.
        Map<String, List<Map<String, Object>>> metadata = new Yaml()
                .load(Files.readString(Path.of("target/classes/META-INF/spring-configuration-metadata.json")));
        List<Map<String, Object>> described = metadata.get("properties").stream()
                .filter(property -> property.containsKey("description"))
                .toList();

        assertThat(described)
                .extracting(property -> (String) property.get("name"))
                .contains(
                        "retryreactive.policies",
                        "retryreactive.pacers",
                        "retryreactive.targets",
                        "retryreactive.server-filter.enabled",
                        "retryreactive.tracing.enabled",
                        "retryreactive.endpoint.writable",
                        "management.health.retries.enabled")
                .containsAll(keysOf("retryreactive.policies.*", PolicyProperties.class)
                        .toList())
                .containsAll(keysOf("retryreactive.pacers.*", PacerLimits.class).toList())
                .containsAll(keysOf("retryreactive.targets.*", TargetsProperties.class)
                        .toList());
    }

    @Test
    void theManualNamesEveryKey() throws IOException {
        String manual = Files.readString(Path.of("../../docs/spring-boot.md"));

        assertThat(keysOf("", PolicyProperties.class).map(key -> key.substring(key.lastIndexOf('.') + 1)))
                .allMatch(key -> manual.contains(key + "`"));
    }

    private static Stream<String> keysOf(String name, Class<?> type) {
        return type.isRecord()
                ? Arrays.stream(type.getRecordComponents())
                        .flatMap(key ->
                                keysOf(name + "." + DataObjectPropertyName.toDashedForm(key.getName()), key.getType()))
                : Stream.of(name);
    }
}
