package io.github.retryreactive.examples.weather;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/** A flaky server on loopback, which counts the requests for each path. */
final class WeatherApi implements AutoCloseable {
    static final int REQUESTS_A_SECOND = 100;

    private final Map<String, Integer> requests = new ConcurrentHashMap<>();
    private final Map<String, Bucket> buckets = new ConcurrentHashMap<>();
    private final DisposableServer server =
            HttpServer.create().host("127.0.0.1").port(0).handle(this::answer).bindNow();
    private volatile boolean isSick;

    /** Makes today's weather fail here, which the other replicas go on serving. */
    void fallSick() {
        isSick = true;
    }

    String url() {
        return "http://127.0.0.1:" + server.port();
    }

    int requestsFor(String path) {
        return requests.getOrDefault(path, 0);
    }

    /**
     * A forecast fails three times, once with a hint. An archive limits its rate. Today's weather works
     * unless this replica is sick. Every other path is in an outage.
     */
    private Publisher<Void> answer(HttpServerRequest request, HttpServerResponse response) {
        int count = requests.merge(request.uri(), 1, Integer::sum);
        if (request.uri().startsWith("/archive/")) {
            return buckets.computeIfAbsent(request.uri(), path -> new Bucket()).tryTake()
                    ? response.sendString(Mono.delay(Duration.ofMillis(20)).thenReturn("it rained"))
                    : response.status(429).header("Retry-After", "1").send();
        }
        if (request.uri().startsWith("/today/") && !isSick) {
            return response.sendString(Mono.just("cloudy"));
        }
        if (!request.uri().startsWith("/forecast/")) {
            return response.status(503).send();
        }
        return switch (count) {
            case 1, 2 -> response.status(503).send();
            case 3 -> response.status(429).header("Retry-After", "1").send();
            default -> response.sendString(Mono.just("sunny, 21 degrees"));
        };
    }

    @Override
    public void close() {
        server.disposeNow();
    }

    /** A token bucket that holds one second's requests. */
    private static final class Bucket {
        private double tokens = REQUESTS_A_SECOND;
        private long filledAt = System.nanoTime();

        synchronized boolean tryTake() {
            long now = System.nanoTime();
            tokens = Math.min(REQUESTS_A_SECOND, tokens + (now - filledAt) / 1e9 * REQUESTS_A_SECOND);
            filledAt = now;
            if (tokens < 1) {
                return false;
            }
            tokens--;
            return true;
        }
    }
}
