package io.github.retryreactive.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.util.ClassUtils;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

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
    void micrometerIsOptional() {
        application
                .withClassLoader(new FilteredClassLoader("io.micrometer.core"))
                .run(context -> assertThat(context)
                        .hasSingleBean(RetryPolicies.class)
                        .doesNotHaveBean(RetryReactiveAutoConfiguration.PolicyMonitor.class));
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
    void theManualsConfigurationStarts() throws IOException {
        String manual = Files.readString(Path.of("../../docs/spring-boot.md"));
        String yaml = manual.replaceFirst("(?s).*?```yaml(.*?)```.*", "$1");

        unconfigured
                .withInitializer(
                        context -> context.getEnvironment().getPropertySources().addFirst(Source.yaml(yaml)))
                .run(context -> assertThat(context.getBean(RetryPolicies.class).names())
                        .containsExactly("forecast", "order-service"));
    }

    @Test
    void bootAndIdesFindTheStarter() throws IOException {
        assertThat(ImportCandidates.load(AutoConfiguration.class, ClassUtils.getDefaultClassLoader()))
                .contains(RetryReactiveAutoConfiguration.class.getName());
        assertThat(Files.readString(Path.of("target/classes/META-INF/spring-configuration-metadata.json")))
                .contains("\"retryreactive.policies\"", "PolicyProperties>", "Retry policies by name");
    }
}
