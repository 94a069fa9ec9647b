package io.github.retryreactive.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.web.service.registry.HttpServiceGroup.ClientType.WEB_CLIENT;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import io.github.retryreactive.boot.internal.RetriesEndpoint;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.http.client.autoconfigure.service.HttpServiceClientPropertiesAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cloud.client.loadbalancer.reactive.LoadBalancerBeanPostProcessorAutoConfiguration;
import org.springframework.cloud.client.loadbalancer.reactive.ReactorLoadBalancerClientAutoConfiguration;
import org.springframework.cloud.loadbalancer.config.LoadBalancerAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.registry.ImportHttpServices;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

class TargetsTest {
    private static final String WEATHER = "retryreactive.targets.weather.";

    private final List<String> requests = new CopyOnWriteArrayList<>();
    private final DisposableServer busy = serve("busy", 503);
    private final DisposableServer good = serve("good", 200);
    private final DisposableServer other = serve("other", 200);
    private final ApplicationContextRunner withoutLists = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(RetryReactiveAutoConfiguration.class))
            .withUserConfiguration(Groups.class)
            .withBean(SimpleMeterRegistry.class)
            .withPropertyValues(
                    "management.endpoints.web.exposure.include=retries",
                    "management.health.retries.enabled=true",
                    "retryreactive.policies.forecast.backoff.base=1ms",
                    "retryreactive.policies.forecast.http-services=weather,maps",
                    WEATHER + "http-services=weather");
    private final ApplicationContextRunner application =
            withoutLists.withPropertyValues(WEATHER + "in-order=" + url(busy) + "/v1," + url(good) + "/v2");

    interface Weather {
        @GetExchange("/today")
        Mono<String> today();

        @Retried("forecast")
        @GetExchange("/today")
        Mono<String> retried();
    }

    interface Maps {
        @GetExchange("/tiles")
        Mono<String> tiles();
    }

    @ImportHttpServices(group = "weather", types = Weather.class, clientType = WEB_CLIENT)
    @ImportHttpServices(group = "maps", types = Maps.class, clientType = WEB_CLIENT)
    static class Groups {}

    static class OwnClient {
        @Bean
        WebClient weatherClient(
                WebClient.Builder builder,
                @Qualifier("forecast") RetryPolicy policy,
                @Qualifier("weather") Targets<URI> targets) {
            return builder.filter(WebClientRetry.of(policy).targets(targets).filter())
                    .build();
        }
    }

    static class Pods {
        volatile List<URI> ready = List.of();

        List<URI> ready() {
            return Objects.requireNonNull(ready, "Discovery is down");
        }
    }

    static class OwnTargets {
        @Bean
        Targets<URI> weather(Pods pods) {
            return Targets.spread(pods::ready);
        }
    }

    @AfterEach
    void stopServers() {
        Stream.of(busy, good, other).forEach(DisposableServer::disposeNow);
    }

    @Test
    void groupsThatShareAPolicyEachGoToTheirOwnTargets() {
        application
                .withPropertyValues(
                        "retryreactive.targets.tiles.spread=" + url(other),
                        "retryreactive.targets.tiles.http-services=maps")
                .run(context -> {
                    assertThat(today(context)).containsExactly("busy /v1/today", "good /v2/today");
                    assertThat(sentBy(context.getBean(Maps.class).tiles())).containsExactly("other /tiles");
                });
    }

    @Test
    void aGroupThatNoTargetsNameKeepsItsBaseUrl() {
        withBaseUrl("maps", url(other))
                .run(context ->
                        assertThat(sentBy(context.getBean(Maps.class).tiles())).containsExactly("other /tiles"));
    }

    @Test
    void aRetriedMethodStillReachesTheTargetsOfItsClient() {
        application.run(
                context -> assertThat(sentBy(context.getBean(Weather.class).retried()))
                        .containsExactly("busy /v1/today", "good /v2/today"));
    }

    @Test
    void aBaseUrlMayLieUnderATarget() {
        withBaseUrl("weather", url(good) + "/v2/eu")
                .run(context -> assertThat(today(context)).containsExactly("busy /v1/eu/today", "good /v2/eu/today"));
    }

    @Test
    void aBaseUrlThatWouldBypassTheTargetsStopsEvenALazyApplication() {
        withBaseUrl("weather", url(other))
                .withInitializer(context ->
                        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()))
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll(WEATHER + "http-services", "under none of these targets"));
        assertThat(requests).isEmpty();
    }

    @Test
    void targetsTakeThePlaceOfSpringCloudsBalancerForTheirGroupOnly() {
        ApplicationContextRunner cloud = application.withConfiguration(AutoConfigurations.of(
                HttpServiceClientPropertiesAutoConfiguration.class,
                LoadBalancerAutoConfiguration.class,
                LoadBalancerBeanPostProcessorAutoConfiguration.class,
                ReactorLoadBalancerClientAutoConfiguration.class));

        cloud.run(context -> {
            assertThat(today(context)).containsExactly("busy /v1/today", "good /v2/today");
            assertThat(context.getBean(Maps.class)
                            .tiles()
                            .onErrorResume(error -> Mono.just(error.toString()))
                            .block(Duration.ofMinutes(1)))
                    .as("the balancer's answer when it has no instance")
                    .contains("503");
        });
        cloud.withPropertyValues("spring.http.serviceclient.weather.base-url=lb://weather/eu")
                .run(context -> assertThat(today(context)).containsExactly("busy /v1/eu/today", "good /v2/eu/today"));
    }

    @Test
    void aGroupCannotHaveTwoListsOfTargets() {
        application
                .withPropertyValues(
                        "retryreactive.targets.more.spread=" + url(other),
                        "retryreactive.targets.more.http-services=weather")
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll(WEATHER + "http-services", "already has the targets 'more'"));
    }

    @Test
    void aClientOfYourOwnSharesTheGroupsTargetsAndActuatorShowsThem() {
        application
                .withBean(WebClient.Builder.class, WebClient::builder)
                .withUserConfiguration(OwnClient.class)
                .withPropertyValues("retryreactive.targets.tiles.spread=" + url(other))
                .run(context -> {
                    today(context);
                    sentBy(context.getBean(WebClient.class).get().retrieve().bodyToMono(String.class));

                    assertThat(context.getBean(RetriesEndpoint.class).policies())
                            .containsEntry(
                                    "targets",
                                    Map.of(
                                            "weather",
                                            List.of(status(url(busy) + "/v1", 2, 2), status(url(good) + "/v2", 2, 0)),
                                            "tiles",
                                            List.of(status(url(other), 0, 0))));
                    assertThat(context.getBean(MeterRegistry.class)
                                    .get("retryreactive.target.failures")
                                    .tags("targets", "weather", "target", url(busy) + "/v1")
                                    .functionCounter()
                                    .count())
                            .isEqualTo(2);
                });
    }

    @Test
    void aBeanOfYourOwnGivesAGroupAListThatChanges() {
        withOwnTargets(withoutLists).run(context -> {
            Pods pods = context.getBean(Pods.class);
            MeterRegistry registry = context.getBean(MeterRegistry.class);

            pods.ready = List.of(URI.create(url(good)));
            assertThat(today(context)).containsExactly("good /today");
            pods.ready = List.of(URI.create(url(other)));
            assertThat(today(context)).containsExactly("other /today");

            assertThat(registry.get("retryreactive.targets.listed").gauge().value())
                    .isEqualTo(1);
            assertThat(registry.get("retryreactive.target.attempts").meters())
                    .extracting(meter -> meter.getId().getTag("target"))
                    .containsExactly(url(other));
        });
    }

    @Test
    void aNameNeedsEitherAListOrABeanOfUris() {
        withOwnTargets(application)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll(WEATHER + "in-order", "The bean 'weather'"));
        withoutLists
                .withUserConfiguration(NotUris.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll(WEATHER + "spread", "Targets<URI> bean named 'weather'"));
    }

    static class NotUris {
        @Bean
        Targets<String> weather() {
            return Targets.spread(List.of("a"));
        }
    }

    @Test
    void targetsOfAnyTypeAreWatchedWithoutAProperty() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(RetryReactiveAutoConfiguration.class))
                .withUserConfiguration(NotUris.class)
                .withPropertyValues("management.endpoints.web.exposure.include=retries")
                .run(context -> assertThat(
                                context.getBean(RetriesEndpoint.class).policies())
                        .containsEntry("targets", Map.of("weather", List.of(status("a", 0, 0)))));
    }

    @Test
    void oneSickTargetShowsInTheDetailsButLeavesTheHealthUp() {
        application.run(context -> {
            Stream.of(1, 2, 3).forEach(call -> today(context));

            assertThat(health(context)).isEqualTo(healthOf("UP", Map.of("healthy", 1L, "sick", 1L)));
        });
    }

    @Test
    void healthIsDegradedWhileNoTargetIsHealthy() {
        withOwnTargets(withoutLists).run(context -> {
            Pods pods = context.getBean(Pods.class);
            assertThat(health(context)).as("an empty list").isEqualTo(healthOf("DEGRADED", Map.of()));

            pods.ready = List.of(URI.create(url(busy)));
            assertThat(health(context)).isEqualTo(healthOf("UP", Map.of("healthy", 1L)));
            today(context);
            assertThat(health(context)).isEqualTo(healthOf("DEGRADED", Map.of("sick", 1L)));

            pods.ready = null;
            assertThat(health(context)).as("a supplier that fails").isEqualTo(healthOf("DEGRADED", Map.of()));
        });
    }

    private static ApplicationContextRunner withOwnTargets(ApplicationContextRunner application) {
        return application.withBean(Pods.class).withUserConfiguration(OwnTargets.class);
    }

    private ApplicationContextRunner withBaseUrl(String group, String url) {
        return application.withBean(
                WebClientHttpServiceGroupConfigurer.class,
                () -> groups -> groups.filterByName(group).forEachClient((same, client) -> client.baseUrl(url)));
    }

    private static Health health(ApplicationContext context) {
        return context.getBean(HealthIndicator.class).health();
    }

    private static Health healthOf(String status, Map<String, Long> counts) {
        return Health.status(status).withDetail("targets.weather", counts).build();
    }

    private static Map<String, Object> status(String name, long attempts, long failures) {
        return Map.of("name", name, "state", "healthy", "inFlight", 0, "attempts", attempts, "failures", failures);
    }

    private List<String> today(ApplicationContext context) {
        return sentBy(context.getBean(Weather.class).today());
    }

    private List<String> sentBy(Mono<String> call) {
        requests.clear();
        call.onErrorComplete().block(Duration.ofMinutes(1));
        return List.copyOf(requests);
    }

    private DisposableServer serve(String name, int status) {
        return HttpServer.create()
                .host("127.0.0.1")
                .port(0)
                .handle((request, response) -> {
                    requests.add(name + " " + request.uri());
                    return response.status(status).send();
                })
                .bindNow();
    }

    private static String url(DisposableServer server) {
        return "http://127.0.0.1:" + server.port();
    }
}
