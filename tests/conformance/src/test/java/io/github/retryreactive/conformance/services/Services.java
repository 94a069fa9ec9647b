package io.github.retryreactive.conformance.services;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.server.RetryWebFilter;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.http.server.reactive.ReactorHttpHandlerAdapter;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebHandler;
import org.springframework.web.server.adapter.WebHttpHandlerBuilder;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;

/** WebFlux services on loopback, each behind a {@link RetryWebFilter}. */
final class Services implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    private final List<DisposableServer> servers = new ArrayList<>();

    /** Starts a service whose exception handler answers every error with 503, and returns its URL. */
    String start(WebHandler handler) {
        return start(RetryWebFilter.create(), handler);
    }

    String start(RetryWebFilter filter, WebHandler handler) {
        return listen(WebHttpHandlerBuilder.webHandler(handler)
                .filter(filter)
                .exceptionHandler((exchange, error) -> answer(exchange, HttpStatus.SERVICE_UNAVAILABLE))
                .build());
    }

    String listen(HttpHandler handler) {
        DisposableServer server = HttpServer.create()
                .host("127.0.0.1")
                .port(0)
                .handle(new ReactorHttpHandlerAdapter(handler))
                .bindNow();
        servers.add(server);
        return "http://127.0.0.1:" + server.port() + "/";
    }

    static Mono<Void> answer(ServerWebExchange exchange, HttpStatus status) {
        return Mono.defer(() -> {
            exchange.getResponse().setStatusCode(status);
            return exchange.getResponse().setComplete();
        });
    }

    /** Returns a call that retries by a policy, and passes the signals on. */
    static Mono<Void> call(String url, RetryPolicy.Builder policy) {
        return call(url, WebClientRetry.of(policy.build()).propagate());
    }

    static Mono<Void> call(String url, WebClientRetry retry) {
        return client().filter(retry.filter()).build().get().uri(url).retrieve().bodyToMono(Void.class);
    }

    /** Sends one request with no help from the library. */
    static ResponseEntity<String> send(String url, Consumer<HttpHeaders> headers) {
        return Objects.requireNonNull(client().build()
                .get()
                .uri(url)
                .headers(headers)
                .exchangeToMono(response -> response.toEntity(String.class))
                .block(PATIENCE));
    }

    /** With no pool, so that no test meets a connection to another test's port. */
    static WebClient.Builder client() {
        return WebClient.builder().clientConnector(new ReactorClientHttpConnector(HttpClient.newConnection()));
    }

    @Override
    public void close() {
        servers.forEach(DisposableServer::disposeNow);
    }
}
