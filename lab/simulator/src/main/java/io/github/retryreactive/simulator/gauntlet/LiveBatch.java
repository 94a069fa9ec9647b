package io.github.retryreactive.simulator.gauntlet;

import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.engine.NoConvergenceException;
import io.github.retryreactive.simulator.input.Values;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerResponse;
import reactor.netty.resources.ConnectionProvider;
import reactor.util.retry.Retry;

/** One batch on real time: a WebClient against a Reactor Netty server of its own, on loopback only. */
final class LiveBatch implements AutoCloseable {
    private static final Duration LONGEST = Duration.ofMinutes(3);

    private final Service service;
    private final Backend backend;
    private final ConnectionProvider pool = ConnectionProvider.create("gauntlet", Service.OPEN_CALLS);
    private final DisposableServer server;
    private final WebClient web;
    private volatile long startedAt;

    LiveBatch(Service service, long seed) {
        this.service = service;
        this.backend = new Backend(service, new Random(seed));
        this.server = HttpServer.create()
                .bindAddress(() -> new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .route(routes -> routes.get("/api", (request, response) -> serve(response))
                        .get("/warm-up", (request, response) -> response.send()))
                .bindNow();
        HttpClient http = HttpClient.create(pool).remoteAddress(server::address).disableRetry(true);
        this.web = WebClient.builder()
                .clientConnector(new ReactorClientHttpConnector(http))
                .build();
    }

    Score play(Entrant entrant) {
        UnaryOperator<Mono<String>> retry = entrant.kind() == Entrant.Kind.THIS_LIBRARY
                ? operatorOf(entrant.contender())
                : call -> call.retryWhen(Retry.backoff(9, Duration.ofSeconds(1)).maxBackoff(Duration.ofSeconds(30)));
        Flux.range(0, 1_000)
                .flatMap(call -> get("/warm-up"), Service.OPEN_CALLS)
                .blockLast(LONGEST);
        startedAt = System.nanoTime();
        Mono<Long> tooLong =
                Mono.error(() -> new NoConvergenceException("calls were still open after " + Values.text(LONGEST)));
        Long lost = Flux.range(0, service.calls())
                .flatMap(call -> retry.apply(get("/api")).thenReturn(0L).onErrorReturn(1L), Service.OPEN_CALLS)
                .reduce(0L, Long::sum)
                .timeout(LONGEST, tooLong)
                .block();
        synchronized (backend) {
            return backend.score(seconds(), Objects.requireNonNull(lost));
        }
    }

    @Override
    public void close() {
        pool.disposeLater().block(LONGEST);
        server.disposeNow();
    }

    private static UnaryOperator<Mono<String>> operatorOf(Contender contender) {
        return Stream.generate(() -> contender.recipe().get().build())
                .limit(contender.layers())
                .<UnaryOperator<Mono<String>>>map(policy -> call -> call.transform(ReactorRetry.transformer(policy)))
                .reduce(call -> call, (inner, outer) -> call -> outer.apply(inner.apply(call)));
    }

    private Mono<String> get(String path) {
        return web.get().uri(path).retrieve().bodyToMono(String.class);
    }

    private Mono<Void> serve(HttpServerResponse response) {
        Backend.Answer answer;
        synchronized (backend) {
            answer = backend.take(seconds(), 1);
        }
        response.status(answer.status());
        if (answer.retryAfter() > 0) {
            response.header("Retry-After", Long.toString(answer.retryAfter()));
        }
        return Mono.delay(Duration.ofNanos((long) (answer.after() * 1e9))).flatMap(tick -> response.send());
    }

    private double seconds() {
        return (System.nanoTime() - startedAt) / 1e9;
    }
}
