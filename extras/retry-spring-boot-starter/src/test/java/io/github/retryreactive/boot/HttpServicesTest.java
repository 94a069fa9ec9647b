package io.github.retryreactive.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.web.service.registry.HttpServiceGroup.ClientType.WEB_CLIENT;

import io.github.retryreactive.internal.client.Propagation;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.annotation.PostExchange;
import org.springframework.web.service.registry.ImportHttpServices;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

class HttpServicesTest {
    private static final String POLICY = "retryreactive.policies.shop.";

    private final List<HttpHeaders> requests = new CopyOnWriteArrayList<>();
    private final DisposableServer busyServer = HttpServer.create()
            .host("127.0.0.1")
            .port(0)
            .handle((request, response) -> {
                requests.add(request.requestHeaders().copy());
                return response.status(503).send();
            })
            .bindNow();
    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(RetryReactiveAutoConfiguration.class))
            .withUserConfiguration(Clients.class)
            .withBean(
                    WebClientHttpServiceGroupConfigurer.class,
                    () -> groups -> groups.forEachClient(
                            (group, client) -> client.baseUrl("http://127.0.0.1:" + busyServer.port())))
            .withPropertyValues(POLICY + "max-attempts=3", POLICY + "backoff.type=fixed", POLICY + "backoff.delay=1ms");

    interface Catalog {
        @GetExchange("/items")
        Mono<String> items();

        @Idempotent
        @PostExchange("/search")
        Mono<String> search();

        @NoRetry
        @GetExchange("/suggestions")
        Mono<String> suggestions();

        @PostExchange("/orders")
        Mono<String> order();
    }

    interface Reviews {
        @GetExchange("/reviews")
        Mono<String> all();

        @Retried("shop")
        @GetExchange("/reviews")
        Mono<String> retried();
    }

    interface Blocking {
        @GetExchange("/legacy")
        String all();
    }

    @ImportHttpServices(group = "catalog", types = Catalog.class, clientType = WEB_CLIENT)
    @ImportHttpServices(group = "reviews", types = Reviews.class, clientType = WEB_CLIENT)
    @ImportHttpServices(group = "legacy", types = Blocking.class)
    static class Clients {}

    @AfterEach
    void stopServer() {
        busyServer.disposeNow();
    }

    @Test
    void aPolicyRetriesTheSafeMethodsOfTheGroupsThatItNames() {
        application.withPropertyValues(POLICY + "http-services=catalog").run(context -> {
            Catalog catalog = context.getBean(Catalog.class);

            assertThat(sentBy(catalog.items())).hasSize(3);
            assertThat(sentBy(catalog.order())).hasSize(1);
            assertThat(sentBy(catalog.search())).as("@Idempotent").hasSize(3);
            assertThat(sentBy(catalog.suggestions())).as("@NoRetry").hasSize(1);
            assertThat(sentBy(context.getBean(Reviews.class).all()))
                    .as("another group")
                    .hasSize(1);
            assertThat(sentBy(context.getBean(Reviews.class).retried()))
                    .as("@Retried")
                    .hasSize(3);
        });
    }

    @ParameterizedTest
    @CsvSource({"plain, [-0-9a-f]{36}", "quoted, \"[-0-9a-f]{36}\""})
    void generatedKeysLetAWriteBeRetried(String form, String key) {
        application
                .withPropertyValues(POLICY + "http-services=catalog", POLICY + "idempotency-keys=" + form)
                .run(context -> assertThat(sentBy(context.getBean(Catalog.class).order()))
                        .hasSize(3)
                        .map(headers -> headers.get("Idempotency-Key"))
                        .containsOnly(requests.get(0).get("Idempotency-Key"))
                        .allMatch(sent -> sent.matches(key)));
    }

    @Test
    void extraHeadersAreSentOnlyWhenAskedFor() {
        ApplicationContextRunner attached =
                application.withPropertyValues(POLICY + "http-services=catalog", POLICY + "total-timeout=1m");

        attached.run(context -> assertThat(sentBy(context.getBean(Catalog.class).items()))
                .noneMatch(headers -> Propagation.isRetry(headers::getAll) || headers.contains("X-Attempt")));
        attached.withPropertyValues(POLICY + "propagate=true", POLICY + "attempt-header=X-Attempt")
                .run(context -> assertThat(sentBy(context.getBean(Catalog.class).items()))
                        .map(headers -> headers.get("X-Attempt") + " " + Propagation.isRetry(headers::getAll))
                        .containsExactly("1 false", "2 true", "3 true"));
    }

    @Test
    void anImpossibleHeaderNameStopsStartUp() {
        application
                .withPropertyValues(POLICY + "http-services=catalog", POLICY + "attempt-header=X Attempt")
                .run(context -> assertThat(context).getFailure().hasMessageContaining(POLICY + "attempt-header"));
    }

    static class Filters {
        final List<String> ran = new CopyOnWriteArrayList<>();

        @Bean
        WebClientHttpServiceGroupConfigurer unordered() {
            return adding("each attempt");
        }

        @Bean
        @Order(0)
        WebClientHttpServiceGroupConfigurer early() {
            return adding("once");
        }

        private WebClientHttpServiceGroupConfigurer adding(String name) {
            return groups -> groups.forEachClient((group, client) -> client.filter((request, next) -> {
                ran.add(name);
                return next.exchange(request);
            }));
        }
    }

    @Test
    void aConfigurersOrderDecidesWhetherItsFilterRunsForEachAttempt() {
        application
                .withUserConfiguration(Filters.class)
                .withPropertyValues(POLICY + "http-services=catalog")
                .run(context -> {
                    sentBy(context.getBean(Catalog.class).items());

                    assertThat(context.getBean(Filters.class).ran)
                            .containsExactly("once", "each attempt", "each attempt", "each attempt");
                });
    }

    @Test
    void anUnknownGroupStopsEvenALazyApplication() {
        assertRefused(
                application
                        .withInitializer(context ->
                                context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()))
                        .withPropertyValues(POLICY + "http-services=reviews, catalogue"),
                "No HTTP service group is named 'catalogue'. The groups are [catalog, legacy, reviews]");
    }

    @Test
    void aGroupOnRestClientStopsStartUp() {
        assertRefused(application.withPropertyValues(POLICY + "http-services=legacy"), "clientType = WEB_CLIENT");
    }

    @Test
    void aGroupCannotHaveTwoPolicies() {
        assertRefused(
                application.withPropertyValues(
                        POLICY + "http-services=catalog", "retryreactive.policies.other.http-services[0]=catalog"),
                "already has the policy 'other'");
    }

    @Test
    void withoutSpring7TheKeySaysWhatToDoInstead() {
        assertRefused(
                application
                        .withClassLoader(new FilteredClassLoader(WebClientHttpServiceGroupConfigurer.class))
                        .withPropertyValues(POLICY + "http-services=catalog"),
                "need Spring Boot 4");
    }

    private static void assertRefused(ApplicationContextRunner application, String reason) {
        application.run(
                context -> assertThat(context).getFailure().hasMessageContainingAll(POLICY + "http-services", reason));
    }

    private List<HttpHeaders> sentBy(Mono<String> call) {
        requests.clear();
        call.onErrorComplete(WebClientResponseException.ServiceUnavailable.class)
                .block();
        return List.copyOf(requests);
    }
}
