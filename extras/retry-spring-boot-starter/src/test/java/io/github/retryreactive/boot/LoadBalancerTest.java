package io.github.retryreactive.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.web.service.registry.HttpServiceGroup.ClientType.WEB_CLIENT;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.reactivestreams.Publisher;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.http.client.autoconfigure.service.HttpServiceClientPropertiesAutoConfiguration;
import org.springframework.boot.test.context.assertj.AssertableApplicationContext;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.webclient.WebClientCustomizer;
import org.springframework.cloud.client.DefaultServiceInstance;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.ReactiveDiscoveryClient;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.cloud.client.loadbalancer.reactive.LoadBalancedExchangeFilterFunction;
import org.springframework.cloud.client.loadbalancer.reactive.LoadBalancerBeanPostProcessorAutoConfiguration;
import org.springframework.cloud.client.loadbalancer.reactive.ReactorLoadBalancerClientAutoConfiguration;
import org.springframework.cloud.loadbalancer.config.LoadBalancerAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.registry.ImportHttpServices;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/** Spring Cloud's own round-robin balancer, over two good replicas and a bad one. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LoadBalancerTest {
    /** Calls in a row reach each replica first, so this many are enough to lose one. */
    private static final int CALLS = 6;

    private static final RetryPolicy POLICY = RetryPolicy.builder()
            .maxAttempts(2)
            .backoff(Backoff.fixed(Duration.ofMillis(1)))
            .build();

    private final AtomicInteger badRequests = new AtomicInteger();
    private final AtomicInteger goodRequests = new AtomicInteger();
    private final Socket refusing = boundButNotListening();
    private final DisposableServer good = goodReplica();
    private final DisposableServer alsoGood = goodReplica();
    private final DisposableServer bad = serve((request, response) -> {
        badRequests.incrementAndGet();
        return switch (request.path()) {
            case "slow" -> Mono.never();
            case "moved" ->
                response.status(307)
                        .header("Location", "http://127.0.0.1:" + refusing.getLocalPort())
                        .send();
            default -> response.status(503).send();
        };
    });
    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    RetryReactiveAutoConfiguration.class,
                    HttpServiceClientPropertiesAutoConfiguration.class,
                    LoadBalancerAutoConfiguration.class,
                    LoadBalancerBeanPostProcessorAutoConfiguration.class,
                    ReactorLoadBalancerClientAutoConfiguration.class))
            .withUserConfiguration(Clients.class)
            .withBean(ReactiveDiscoveryClient.class, Replicas::new)
            .withPropertyValues(
                    "spring.cloud.loadbalancer.cache.enabled=false",
                    "retryreactive.policies.shop.max-attempts=2",
                    "retryreactive.policies.shop.backoff.base=1ms",
                    "retryreactive.policies.shop.http-services=catalog");

    interface Catalog {
        @GetExchange("/items")
        Mono<String> items();
    }

    @ImportHttpServices(group = "catalog", types = Catalog.class, clientType = WEB_CLIENT)
    static class Clients {
        final List<String> ran = new CopyOnWriteArrayList<>();

        @Bean
        @LoadBalanced
        WebClient.Builder balanced() {
            return WebClient.builder()
                    .clientConnector(
                            new ReactorClientHttpConnector(HttpClient.create().followRedirect(true)));
        }

        @Bean
        @LoadBalanced
        WebClient.Builder customized() {
            WebClientCustomizer customizer = builder -> builder.filter(WebClientRetry.filter(POLICY));
            return WebClient.builder().apply(customizer::customize);
        }

        @Bean
        @Order(500)
        WebClientHttpServiceGroupConfigurer early() {
            return groups -> groups.forEachClient((group, client) -> client.filter(noting("once")));
        }

        @Bean
        WebClientHttpServiceGroupConfigurer unordered() {
            return groups -> groups.forEachClient((group, client) -> client.filter(noting("each")));
        }

        ExchangeFilterFunction noting(String name) {
            return (request, next) -> {
                ran.add(name + " " + request.url().getHost());
                return next.exchange(request);
            };
        }
    }

    private final class Replicas implements ReactiveDiscoveryClient {
        @Override
        public Flux<ServiceInstance> getInstances(String service) {
            if (service.equals("nobody")) {
                return Flux.empty();
            }
            int third = service.equals("refusing") ? refusing.getLocalPort() : bad.port();
            return Flux.just(good.port(), alsoGood.port(), third)
                    .map(port -> new DefaultServiceInstance("at-" + port, service, "127.0.0.1", port, false));
        }

        @Override
        public Flux<String> getServices() {
            return Flux.just("catalog", "refusing");
        }

        @Override
        public String description() {
            return "Three replicas";
        }
    }

    @BeforeEach
    void reset() {
        badRequests.set(0);
        goodRequests.set(0);
    }

    @AfterAll
    void stopServers() throws IOException {
        Stream.of(good, alsoGood, bad).forEach(DisposableServer::disposeNow);
        refusing.close();
    }

    @Test
    void eachAttemptOfAnHttpServiceChoosesAnInstanceAndConfigurersKeepTheirPlace() {
        application.run(context -> {
            assertAllSucceed(context.getBean(Catalog.class).items());

            assertThat(context.getBean(Clients.class).ran)
                    .containsOnly("once catalog", "each 127.0.0.1")
                    .filteredOn("once catalog"::equals)
                    .hasSize(CALLS);
            assertThat(context.getBean(Clients.class).ran).hasSize(2 * CALLS + badRequests.get());
        });
    }

    @Test
    void aGroupWithARefreshAlsoChoosesAnInstanceForEachAttempt() {
        application
                .withBean("refreshToken", Mono.class, Mono::empty)
                .withPropertyValues("retryreactive.policies.shop.refresh-on.bean=refreshToken")
                .run(context -> assertAllSucceed(context.getBean(Catalog.class).items()));
    }

    @Test
    void eachAttemptChoosesAnInstanceHoweverTheFilterIsAddedToABalancedBuilder() {
        ExchangeFilterFunction retry = WebClientRetry.filter(POLICY);
        application.run(context -> {
            try (Warnings warnings = new Warnings()) {
                for (WebClient.Builder builder : List.of(
                        balanced(context).filter(retry),
                        balanced(context).build().mutate().filter(WebClientRetry.filter(POLICY)),
                        balanced(context).filters(all -> all.add(0, WebClientRetry.filter(POLICY))),
                        context.getBean("customized", WebClient.Builder.class))) {
                    assertAllSucceed(get(builder, "http://catalog/items"));
                }
                assertThat(warnings.lines).isEmpty();
            }
            assertThat(lost(get(balanced(context), "http://catalog/items")))
                    .as("without a retry filter")
                    .isEqualTo(CALLS / 3);
        });
    }

    @Test
    void aRefusedPostGoesToAnotherReplicaButARedirectedOneDoesNot() {
        application.run(context -> {
            WebClient client =
                    balanced(context).filter(WebClientRetry.filter(POLICY)).build();
            Function<String, Mono<String>> post =
                    url -> client.post().uri(url).bodyValue("order").retrieve().bodyToMono(String.class);

            assertThat(lost(post.apply("http://refusing/orders"))).isZero();
            assertThat(lost(post.apply("http://catalog/moved"))).isEqualTo(CALLS / 3);
            assertThat(goodRequests).hasValue(2 * CALLS - CALLS / 3);
        });
    }

    @Test
    void aHedgeGoesToAnotherReplica() {
        RetryPolicy hedged =
                POLICY.toBuilder().hedge(Hedge.after(Duration.ofMillis(50), 1)).build();
        application.run(context -> assertThat(
                        get(balanced(context).filter(WebClientRetry.filter(hedged)), "http://catalog/slow")
                                .repeat(() -> badRequests.get() < 2)
                                .collectList()
                                .block(Duration.ofMinutes(1)))
                .containsOnly("ok"));
    }

    @Test
    void aDestinationIsAServiceAndASecondFilterSeesItsInstances() {
        List<String> destinations = new CopyOnWriteArrayList<>();
        Function<RetryPolicy, ExchangeFilterFunction> perDestination = policy -> WebClientRetry.of(policy)
                .policyPerDestination(destination -> {
                    destinations.add(destination);
                    return policy;
                })
                .filter();
        application.run(context -> {
            assertAllSucceed(get(
                    balanced(context)
                            .filter(perDestination.apply(POLICY))
                            .filter(perDestination.apply(
                                    POLICY.toBuilder().maxAttempts(1).build())),
                    "http://catalog/items"));

            assertThat(destinations).hasSize(4).startsWith("http://catalog:80");
        });
    }

    /** The manual's recipe. */
    private static WebClient.Builder withBreakerPerInstance(WebClient.Builder builder, RetryPolicy policy) {
        CircuitBreakerGate.Builder breaker = CircuitBreakerGate.builder().openTime(Backoff.fixed(Duration.ofHours(1)));

        RetryPolicy retries = policy.toBuilder().outlastInnerRetries(true).build();
        RetryPolicy once = RetryPolicy.builder()
                .maxAttempts(1)
                .attemptTimeout(Duration.ofSeconds(30))
                .build();
        builder.filter(WebClientRetry.filter(retries))
                .filter(WebClientRetry.of(once)
                        .policyPerDestination(instance ->
                                once.toBuilder().gate(breaker.build()).build())
                        .filter());

        return builder;
    }

    @Test
    void aBreakerOnEachInstanceLosesNoReadOrWriteWhereverItsFiltersAreAdded() {
        application.run(context -> {
            WebClient.Builder beforeBalancer = balanced(context)
                    .filters(all ->
                            withBreakerPerInstance(WebClient.builder(), POLICY).filters(ours -> all.addAll(1, ours)));

            for (WebClient.Builder builder :
                    List.of(withBreakerPerInstance(balanced(context), POLICY), beforeBalancer)) {
                reset();
                WebClient client = builder.build();
                Mono<String> read =
                        client.get().uri("http://catalog/items").retrieve().bodyToMono(String.class);
                Mono<String> write = client.post()
                        .uri("http://catalog/items")
                        .bodyValue("order")
                        .retrieve()
                        .bodyToMono(String.class);

                assertThat(read.repeat(59).count().block(Duration.ofMinutes(1))).isEqualTo(60);
                assertThat(badRequests).as("requests until the breaker opened").hasValueBetween(10, 20);
                assertThat(lost(write)).isZero();
            }
        });
    }

    @Test
    void theBalancerFollowsTheLastFilterThatRetries() {
        application.run(context -> assertAllSucceed(get(
                balanced(context).filter(WebClientRetry.filter(POLICY)).filter(WebClientRetry.filter(POLICY)),
                "http://catalog/items")));
    }

    @Test
    void aPostForWhichThereIsNoInstanceYetIsRetried() {
        List<StopReason> stops = new CopyOnWriteArrayList<>();
        RetryPolicy policy = POLICY.toBuilder()
                .listener(event -> event.stopReason().ifPresent(stops::add))
                .build();

        application.run(context -> {
            WebClient client =
                    balanced(context).filter(WebClientRetry.filter(policy)).build();
            client.post()
                    .uri("http://nobody/orders")
                    .retrieve()
                    .toBodilessEntity()
                    .onErrorComplete()
                    .block(Duration.ofMinutes(1));

            assertThat(stops).containsExactly(StopReason.ATTEMPTS_EXHAUSTED);
        });
    }

    @Test
    void anAttemptStillFindsItsConnection() {
        application.run(context -> {
            List<Boolean> hasCallback = new CopyOnWriteArrayList<>();
            assertAllSucceed(get(
                    balanced(context).filter(WebClientRetry.filter(POLICY)).filter((request, next) -> {
                        hasCallback.add(request.httpRequest() != null);
                        return next.exchange(request);
                    }),
                    "http://catalog/items"));

            assertThat(hasCallback).containsOnly(true);
        });
    }

    @Test
    void anOrderThatCannotBeRepairedIsWarnedAboutOnce() {
        application.run(context -> {
            WebClient.Builder byHand = WebClient.builder()
                    .filter(context.getBean(LoadBalancedExchangeFilterFunction.class))
                    .filter(WebClientRetry.filter(POLICY));
            try (Warnings warnings = new Warnings()) {
                assertThat(lost(get(byHand, "http://catalog/items"))).isEqualTo(CALLS / 3);
                assertThat(warnings.lines).singleElement().asString().contains("runs after Spring Cloud's");
            }
        });
    }

    @Test
    void springCloudsOwnRetriesAreWarnedAboutOnce() {
        try (Warnings warnings = new Warnings()) {
            application
                    .withPropertyValues("spring.cloud.loadbalancer.retry.enabled=true")
                    .run(context ->
                            assertAllSucceed(context.getBean(Catalog.class).items()));

            assertThat(warnings.lines).singleElement().asString().contains("retry.enabled=false");
        }
    }

    private void assertAllSucceed(Mono<String> call) {
        reset();
        assertThat(lost(call)).isZero();
        assertThat(badRequests).hasPositiveValue();
    }

    private static long lost(Mono<String> call) {
        return CALLS
                - Flux.range(0, CALLS)
                        .concatMap(index -> call.onErrorComplete())
                        .count()
                        .block(Duration.ofMinutes(1));
    }

    private static WebClient.Builder balanced(AssertableApplicationContext context) {
        return context.getBean("balanced", WebClient.Builder.class).clone();
    }

    private static Mono<String> get(WebClient.Builder builder, String url) {
        return builder.build().get().uri(url).retrieve().bodyToMono(String.class);
    }

    private DisposableServer goodReplica() {
        return serve((request, response) -> {
            goodRequests.incrementAndGet();
            return response.sendString(Mono.just("ok"));
        });
    }

    private static DisposableServer serve(BiFunction<HttpServerRequest, HttpServerResponse, Publisher<Void>> handler) {
        return HttpServer.create().host("127.0.0.1").port(0).handle(handler).bindNow();
    }

    /** Holds a port, so that connections to it are refused and nobody else can take it. */
    private static Socket boundButNotListening() {
        try {
            Socket socket = new Socket();
            socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            return socket;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
