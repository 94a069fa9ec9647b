package io.github.retryreactive.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.InstanceOfAssertFactories.MAP;
import static org.springframework.web.service.registry.HttpServiceGroup.ClientType.WEB_CLIENT;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.boot.internal.RetriesEndpoint;
import io.github.retryreactive.reactor.ReactorRetry;
import io.reactivex.rxjava3.core.Single;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.annotation.PostExchange;
import org.springframework.web.service.registry.ImportHttpServices;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

class RefreshOnTest {
    private static final String POLICY = "retryreactive.policies.shop.";
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final AtomicInteger logins = new AtomicInteger();
    private final DisposableServer server = HttpServer.create()
            .host("127.0.0.1")
            .port(0)
            .handle((request, response) -> switch (request.path()) {
                case "login" -> response.sendString(Mono.just("token " + logins.incrementAndGet()));
                case "admin" -> response.status(403).send();
                default ->
                    request.requestHeaders().get("Authorization").startsWith("token")
                            ? response.sendString(Mono.just("done"))
                            : response.status(401).send();
            })
            .bindNow();
    private final Tokens tokens = new Tokens();
    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(RetryReactiveAutoConfiguration.class))
            .withBean(Tokens.class, () -> tokens)
            .withPropertyValues(POLICY + "refresh-on.bean=refreshToken");
    private final ApplicationContextRunner withClient = application
            .withUserConfiguration(Clients.class)
            .withBean(
                    WebClientHttpServiceGroupConfigurer.class,
                    () -> groups ->
                            groups.forEachClient((group, client) -> client.baseUrl("http://127.0.0.1:" + server.port())
                                    .filter((request, next) -> next.exchange(ClientRequest.from(request)
                                            .header("Authorization", tokens.current.get())
                                            .build()))))
            .withPropertyValues(POLICY + "http-services=shop");

    static class Tokens {
        final AtomicReference<String> current = new AtomicReference<>("expired");

        void store(String token) {
            current.set(token);
        }

        String require() {
            if (current.get().equals("expired")) {
                throw new SecurityException();
            }
            return current.get();
        }
    }

    interface Shop {
        @PostExchange("/login")
        Mono<String> logIn();

        @PostExchange("/orders")
        Mono<String> order();

        @NoRetry
        @PostExchange("/orders")
        Mono<String> orderOnce();

        @GetExchange("/admin")
        Mono<String> admin();
    }

    @ImportHttpServices(group = "shop", types = Shop.class, clientType = WEB_CLIENT)
    static class Clients {
        @Bean
        Mono<String> refreshToken(Shop shop, Tokens tokens) {
            return Mono.defer(shop::logIn).doOnNext(tokens::store);
        }
    }

    static class Methods {
        @Retried("shop")
        Mono<String> mono(Tokens tokens) {
            return Mono.just(tokens.require());
        }

        @Retried("other-shop")
        Single<String> single(Tokens tokens) {
            return Single.just(tokens.require());
        }
    }

    @AfterEach
    void stopServer() {
        server.disposeNow();
    }

    @Test
    void aPostIsRepeatedAfterARefreshThatUsesTheSameClient() {
        withClient.run(context -> {
            Shop shop = context.getBean(Shop.class);

            assertThatThrownBy(shop.admin()::block).isInstanceOf(WebClientResponseException.Forbidden.class);
            assertThat(logins).hasValue(0);
            assertThat(shop.order().block(PATIENCE)).isEqualTo("done");
            assertThat(logins).hasValue(1);
        });
    }

    @Test
    void aMethodWithNoRetryIsNotRepeatedAndTheNextCallSharesItsRefresh() {
        withClient.run(context -> {
            Shop shop = context.getBean(Shop.class);

            assertThatThrownBy(shop.orderOnce()::block).isInstanceOf(WebClientResponseException.Unauthorized.class);
            assertThat(shop.order().block(PATIENCE)).isEqualTo("done");
            assertThat(logins).hasValue(1);
        });
    }

    @Test
    void statusesReplaceThe401InALazyApplicationToo() {
        withClient
                .withInitializer(context ->
                        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()))
                .withPropertyValues(POLICY + "refresh-on.statuses=403")
                .run(context -> {
                    Shop shop = context.getBean(Shop.class);

                    assertThatThrownBy(shop.order()::block).isInstanceOf(WebClientResponseException.Unauthorized.class);
                    assertThat(logins).hasValue(0);
                    assertThatThrownBy(shop.admin()::block).isInstanceOf(WebClientResponseException.Forbidden.class);
                    assertThat(logins).hasValue(1);
                });
    }

    @Test
    void actuatorShowsTheRefresh() {
        withClient
                .withPropertyValues("management.endpoints.web.exposure.include=retries")
                .run(context -> assertThat(context.getBean(RetriesEndpoint.class)
                                .policy("shop")
                                .get("settings"))
                        .asInstanceOf(MAP)
                        .containsEntry("refreshOn", Map.of("bean", "refreshToken", "rule", "onStatus(401)")));
    }

    static class EagerLogin {
        @Bean({"eager", "eagerAlias"})
        Mono<String> eager(Shop shop, Tokens tokens) {
            shop.logIn().block(PATIENCE);
            return Mono.defer(shop::logIn).doOnNext(tokens::store);
        }
    }

    @Test
    void theBeanMayCallTheClientWhileItIsBeingMade() {
        withClient
                .withUserConfiguration(EagerLogin.class)
                .withPropertyValues(POLICY + "refresh-on.bean=eagerAlias")
                .run(context -> assertThat(context.getBean(Shop.class).order().block(PATIENCE))
                        .isEqualTo("done"));
    }

    @Test
    void methodsOfTwoPoliciesShareOneRefreshWithTheApplicationsOwnOperator() {
        Sinks.One<String> answer = Sinks.one();
        Mono<String> refresh = answer.asMono()
                .doOnSubscribe(started -> logins.incrementAndGet())
                .doOnNext(tokens::store);
        application
                .withBean("refreshToken", Mono.class, () -> refresh)
                .withBean(Methods.class)
                .withPropertyValues(
                        POLICY + "refresh-on.exceptions=java.lang.SecurityException",
                        "retryreactive.policies.other-shop.refresh-on.bean=refreshToken",
                        "retryreactive.policies.other-shop.refresh-on.exceptions=java.lang.SecurityException")
                .run(context -> {
                    Methods methods = context.getBean(Methods.class);
                    List<CompletableFuture<String>> calls = List.of(
                            methods.mono(tokens).toFuture(),
                            methods.single(tokens).toCompletionStage().toCompletableFuture(),
                            Mono.fromCallable(tokens::require)
                                    .transform(ReactorRetry.of(
                                                    RetryPolicy.builder().build())
                                            .refreshOn(RetryRule.on(SecurityException.class), refresh)
                                            .<String>transformer())
                                    .toFuture());
                    answer.tryEmitValue("token");

                    assertThat(calls)
                            .allSatisfy(call ->
                                    assertThat(call).succeedsWithin(PATIENCE).isEqualTo("token"));
                    assertThat(logins).hasValue(1);
                });
    }

    @ParameterizedTest
    @CsvSource({"missing, No bean has this name", "text, must be a Publisher", "prototype, must be a singleton"})
    void aBeanThatCannotRefreshStopsStartUp(String bean, String reason) {
        withClient
                .withBean("text", String.class, () -> "token")
                .withBean("prototype", Mono.class, Mono::empty, definition -> definition.setScope("prototype"))
                .withPropertyValues(POLICY + "refresh-on.bean=" + bean)
                .run(context ->
                        assertThat(context).getFailure().hasMessageContainingAll(POLICY + "refresh-on.bean", reason));
    }

    @Test
    void aRefreshThatNothingWouldUseStopsStartUp() {
        application
                .withBean("refreshToken", Mono.class, Mono::empty)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll(POLICY + "refresh-on.bean", "this policy has neither"));
    }
}
