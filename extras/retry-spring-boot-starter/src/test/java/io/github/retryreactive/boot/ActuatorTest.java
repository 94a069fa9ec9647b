package io.github.retryreactive.boot;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.MAP;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.internal.RetriesActions;
import io.github.retryreactive.boot.internal.RetriesEndpoint;
import io.github.retryreactive.boot.internal.StopCounters;
import io.github.retryreactive.reactor.ReactorRetry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

class ActuatorTest {
    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(RetryReactiveAutoConfiguration.class))
            .withPropertyValues(
                    "retryreactive.policies.order-service.max-attempts=1",
                    "retryreactive.policies.order-service.idle-timeout=30s",
                    "retryreactive.policies.order-service.budget.type=ratio",
                    "retryreactive.policies.order-service.gate.type=circuit-breaker",
                    "retryreactive.policies.order-service.gate.window-size=1",
                    "retryreactive.policies.import.preset=bulk",
                    "retryreactive.policies.search.hedge.type=fixed",
                    "retryreactive.policies.search.hedge.delay=80ms",
                    "retryreactive.policies.import.pacer.max-concurrency=1");
    private final ApplicationContextRunner exposed =
            application.withPropertyValues("management.endpoints.web.exposure.include=retries");

    @Test
    void theEndpointShowsSettingsAndLiveState() {
        exposed.run(context -> {
            RetriesEndpoint endpoint = context.getBean(RetriesEndpoint.class);
            openTheBreaker(context);

            assertThat(endpoint.policies().get("policies"))
                    .asInstanceOf(MAP)
                    .containsOnlyKeys("import", "order-service", "search");
            assertThat(endpoint.policy("orderService").get("settings"))
                    .asInstanceOf(MAP)
                    .containsEntry("maxAttempts", 1)
                    .containsEntry("idleTimeout", "PT30S")
                    .containsEntry("idempotency", "by-method")
                    .containsEntry("budget", "ratio(0.1, 10)")
                    .doesNotContainKeys("totalTimeout", "pacer");
            assertThat(endpoint.policy("order-service"))
                    .containsEntry(
                            "state",
                            Map.of(
                                    "retriesEnabled",
                                    true,
                                    "budgetBalance",
                                    10.0,
                                    "circuitBreaker",
                                    "open",
                                    "forcedOpen",
                                    false));
            assertThat(endpoint.policy("search"))
                    .containsEntry("state", Map.of("retriesEnabled", true, "hedgeDelay", "PT0.08S"));
            assertThat(endpoint.policy("orders")).isNull();
        });
    }

    @Test
    void theEndpointShowsTheRules() {
        exposed.withPropertyValues(
                        "retryreactive.policies.search.also-retry.statuses=500",
                        "retryreactive.policies.search.also-retry.at-most=1",
                        "retryreactive.policies.search.never-retry.statuses=503")
                .run(context -> assertThat(context.getBean(RetriesEndpoint.class)
                                .policy("search")
                                .get("settings"))
                        .asInstanceOf(MAP)
                        .containsEntry("retryRules", List.of("onStatus(500).atMost(1)", "transientFailures()"))
                        .containsEntry("neverRetryRules", List.of("onStatus(503)")));
    }

    @Test
    void theEndpointCountsStopsAndThePolicyStillWarns() {
        exposed.run(context -> {
            try (Warnings warnings = new Warnings()) {
                for (int call = 0; call < 3; call++) {
                    openTheBreaker(context);
                }
                assertThat(warnings.lines).singleElement().asString().contains("The gate is refusing attempts");
            }

            assertThat(context.getBean(RetriesEndpoint.class).policy("orderService"))
                    .containsEntry(
                            "recentStops",
                            Map.of("window", "PT5M", "byReason", Map.of("attempts-exhausted", 1L, "rejected", 2L)));
        });
    }

    @Test
    void theEndpointShowsAPacersLimitsAndLine() {
        exposed.run(context -> {
            Disposable calls = Flux.range(0, 3)
                    .flatMap(call -> Mono.never()
                            .transform(ReactorRetry.transformer(
                                    context.getBean(RetryPolicies.class).get("import"))))
                    .subscribe();
            Map<String, Object> report = context.getBean(RetriesEndpoint.class).policy("import");
            calls.dispose();

            assertThat(report.get("settings"))
                    .asInstanceOf(MAP)
                    .containsEntry(
                            "pacer",
                            Map.of("maxConcurrency", 1, "maxWaiting", 1_000_000, "share", 1.0, "adaptive", true));
            assertThat(report).containsEntry("state", Map.of("retriesEnabled", true, "pacer", "healthy", "waiting", 2));
        });
    }

    @Test
    void theEndpointShowsAPolicysShareOfEachLimit() {
        exposed.withPropertyValues(
                        "retryreactive.pacers.model.max-rate=10",
                        "retryreactive.pacers.model.also-max-rate[0].attempts=1000",
                        "retryreactive.pacers.model.also-max-rate[0].period=1d",
                        "retryreactive.pacers.model.max-cost=90000",
                        "retryreactive.pacers.model.cost-period=1m",
                        "retryreactive.pacers.model.adaptive=false",
                        "retryreactive.policies.batch.pacer.name=model",
                        "retryreactive.policies.batch.pacer.up-to=0.8")
                .run(context -> assertThat(context.getBean(RetriesEndpoint.class)
                                .policy("batch")
                                .get("settings"))
                        .asInstanceOf(MAP)
                        .extractingByKey("pacer", MAP)
                        .containsEntry("maxRates", Map.of("PT1S", 8, "PT24H", 800))
                        .containsEntry("maxCost", 72_000L)
                        .containsEntry("costPeriod", "PT1M")
                        .containsEntry("share", 0.8)
                        .containsEntry("adaptive", false));
    }

    @Test
    void theEndpointShowsTheConcurrencyThatAPacerHasLearned() {
        exposed.withPropertyValues("retryreactive.policies.import.max-attempts=1")
                .run(context -> {
                    RetryPolicy policy = context.getBean(RetryPolicies.class).get("import");
                    StepVerifier.withVirtualTime(() -> Flux.range(0, 9)
                                    .map(call ->
                                            call < 8 ? Mono.<Integer>never().timeout(ofSeconds(1)) : Mono.just(call))
                                    .concatMap(call -> call.transform(ReactorRetry.transformer(policy))
                                            .onErrorComplete()))
                            .thenAwait(ofSeconds(20))
                            .expectNext(8)
                            .expectComplete()
                            .verify(ofSeconds(30));

                    assertThat(context.getBean(RetriesEndpoint.class)
                                    .policy("import")
                                    .get("state"))
                            .asInstanceOf(MAP)
                            .containsEntry("pacer", "pacing")
                            .containsEntry("concurrency", 4);
                });
    }

    private record User(String name) implements SecurityContext {
        @Override
        public Principal getPrincipal() {
            return this::name;
        }

        @Override
        public boolean isUserInRole(String role) {
            return false;
        }
    }

    @Test
    void eachChangeIsLoggedOnceWithWhoAskedForIt() {
        exposed.withPropertyValues("retryreactive.endpoint.writable=true").run(context -> {
            RetriesActions actions = context.getBean(RetriesActions.class);
            try (Warnings warnings = new Warnings()) {
                for (String action : List.of("disable-retries", "disable-retries", "open-breaker", "open-breaker")) {
                    actions.change("orderService", action, new User("ann\nbob"));
                }
                for (String action : List.of("enable-retries", "reset-breaker", "reset")) {
                    actions.change("orderService", action, SecurityContext.NONE);
                }

                assertThat(warnings.lines)
                        .containsExactly(
                                "[order-service] disable-retries was requested through Actuator by 'ann\\nbob'",
                                "[order-service] retries were disabled",
                                "[order-service] the circuit breaker was forced open through Actuator by 'ann\\nbob'",
                                "[order-service] retries were enabled",
                                "[order-service] the circuit breaker was reset through Actuator",
                                "[order-service] the policy was reset through Actuator");
            }
        });
    }

    @Test
    void healthIsDegradedWhileABreakerIsOpen() {
        application.withPropertyValues("management.health.retries.enabled=true").run(context -> {
            HealthIndicator indicator = context.getBean("retriesHealthIndicator", HealthIndicator.class);
            assertThat(indicator.health()).isEqualTo(Health.up().build());

            openTheBreaker(context);
            assertThat(indicator.health(false))
                    .isEqualTo(Health.status("DEGRADED").build());
            assertThat(indicator.health(true).getDetails()).containsOnlyKeys("order-service");
        });
    }

    @Test
    void healthAndTheGaugeShowThatRetriesAreDisabled() {
        application
                .withPropertyValues("management.health.retries.enabled=true")
                .withBean(SimpleMeterRegistry.class)
                .withBean(ObservationRegistry.class, ObservationRegistry::create)
                .run(context -> {
                    context.getBean(RetryPolicies.class).get("search").disableRetries();

                    Health health = context.getBean(HealthIndicator.class).health();
                    assertThat(health.getStatus().getCode()).isEqualTo("DEGRADED");
                    assertThat(health.getDetails()).containsOnlyKeys("search");
                    assertThat(context.getBean(MeterRegistry.class)
                                    .get("retryreactive.retries.disabled")
                                    .tag("policy", "search")
                                    .gauge()
                                    .value())
                            .isOne();
                });
    }

    @Test
    void neitherExistsUnlessAskedFor() {
        application.run(context -> assertThat(context)
                .doesNotHaveBean(RetriesEndpoint.class)
                .doesNotHaveBean(StopCounters.class)
                .doesNotHaveBean(HealthIndicator.class));
    }

    @Test
    void actuatorIsOptional() {
        exposed.withClassLoader(new FilteredClassLoader("org.springframework.boot.actuate"))
                .run(context ->
                        assertThat(context).hasSingleBean(RetryPolicies.class).doesNotHaveBean(RetriesEndpoint.class));
    }

    private static void openTheBreaker(ApplicationContext context) {
        Mono.error(new IOException())
                .transform(ReactorRetry.transformer(
                        context.getBean(RetryPolicies.class).get("order-service")))
                .onErrorComplete()
                .block();
    }
}
