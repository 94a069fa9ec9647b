package example.webclient;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.micrometer.RetryMetrics;
import io.github.retryreactive.micrometer.RetryTracing;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ServiceLoader;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.blockhound.integration.BlockHoundIntegration;
import reactor.core.publisher.Mono;

/** WebClient against a server that refuses every other request, with meters, tracing and SQL errors. */
public final class Main {
    private Main() {}

    public static void main(String[] args) throws IOException {
        AtomicInteger requests = new AtomicInteger();
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            int number = requests.incrementAndGet();
            exchange.sendResponseHeaders(number % 2 == 1 ? 503 : 200, 0);
            exchange.getResponseBody().write(String.valueOf(number).getBytes(UTF_8));
            exchange.close();
        });
        server.start();
        try {
            call(WebClient.create("http://127.0.0.1:" + server.getAddress().getPort()));
        } finally {
            server.stop(0);
        }
        // Only the state, which the core reads by reflection, tells a deadlock from a duplicate key.
        expect(2, attemptsAfter(new SQLException("failed", "40001")));
        expect(1, attemptsAfter(new SQLException("failed", "23505")));
        expect(true, Mono.just(blockHoundFindsTheIntegration()));
        System.out.println("The filter, the spec, meters, tracing, SQL errors and BlockHound's integration work");
    }

    private static boolean blockHoundFindsTheIntegration() {
        return ServiceLoader.load(BlockHoundIntegration.class).stream()
                .filter(provider -> provider.type().getName().startsWith("io.github.retryreactive."))
                .anyMatch(provider -> provider.get() != null);
    }

    @SuppressWarnings("deprecation") // Micrometer 1.15 has no builder for the handler.
    private static void call(WebClient onNetty) {
        MeterRegistry meters = new SimpleMeterRegistry();
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(new DefaultMeterObservationHandler(meters));
        RetryPolicy policy = RetryMetrics.monitor(
                meters,
                RetryPolicy.background()
                        .listener(RetryTracing.listener(observations))
                        .build());
        WebClient filtered =
                onNetty.mutate().filter(WebClientRetry.filter(policy)).build();

        Observation.createNotStarted("caller", observations).observe(() -> expect("2", get(filtered)));
        expect(
                "4",
                get(filtered.mutate()
                        .clientConnector(new JdkClientHttpConnector())
                        .build()));
        expect("6", get(onNetty).retryWhen(ReactorRetry.spec(policy)));
        expect(3.0, Mono.just(meters.get("retryreactive.retries").counter().count()));
    }

    private static Mono<String> get(WebClient client) {
        return client.get().retrieve().bodyToMono(String.class);
    }

    private static Mono<Integer> attemptsAfter(SQLException error) {
        AtomicInteger attempts = new AtomicInteger();
        return Mono.defer(() -> attempts.incrementAndGet() == 1 ? Mono.error(error) : Mono.empty())
                .retryWhen(ReactorRetry.spec(RetryPolicy.transaction().build()))
                .onErrorComplete()
                .then(Mono.fromSupplier(attempts::get));
    }

    private static void expect(Object expected, Mono<?> call) {
        Object actual = call.block(Duration.ofMinutes(1));
        if (!expected.equals(actual)) {
            throw new AssertionError("Expected " + expected + ", but got " + actual);
        }
    }
}
