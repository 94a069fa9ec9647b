package example.boot;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.RetryPolicies;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.SpringVersion;
import org.springframework.http.MediaType;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import reactor.core.publisher.Mono;

/** A Boot application that calls itself, with whichever Spring and Reactor its Boot version brings. */
@SpringBootApplication(proxyBeanMethods = false)
public class Main {
    private final AtomicInteger requests = new AtomicInteger();

    @Bean
    RouterFunction<ServerResponse> routes() {
        return RouterFunctions.route()
                .route(
                        request -> requests.incrementAndGet() % 2 == 1,
                        request -> request.bodyToMono(String.class)
                                .then(ServerResponse.status(503)
                                        .header("Retry-After", "0")
                                        .bodyValue("busy")))
                .GET("/forecast", request -> ServerResponse.ok().bodyValue("sunny"))
                .POST("/echo", request -> request.bodyToMono(String.class).flatMap(ServerResponse.ok()::bodyValue))
                .GET(
                        "/events",
                        request -> ServerResponse.ok()
                                .contentType(MediaType.TEXT_EVENT_STREAM)
                                .bodyValue(
                                        ServerSentEvent.builder("rain").id("1").build()))
                .build();
    }

    public static void main(String[] args) {
        try (ConfigurableApplicationContext context = SpringApplication.run(Main.class, args)) {
            RetryPolicy policy = context.getBean(RetryPolicies.class).get("order-service");
            WebClient plain = WebClient.create(
                    "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port"));
            WebClient retrying = plain.mutate()
                    .filter(WebClientRetry.of(policy)
                            .idempotencyKeys()
                            .attemptHeader("X-Attempt")
                            .filter())
                    .build();

            expect(
                    "sunny",
                    plain.get()
                            .uri("/forecast")
                            .retrieve()
                            .bodyToMono(String.class)
                            .retryWhen(ReactorRetry.spec(policy)));
            expect(
                    "umbrella",
                    retrying.post()
                            .uri("/echo")
                            .bodyValue("umbrella")
                            .retrieve()
                            .bodyToMono(String.class));
            expect(
                    "rain",
                    WebClientRetry.of(policy)
                            .serverSentEvents(() -> plain.get().uri("/events"), String.class)
                            .mapNotNull(event -> event.data())
                            .next());
            expect(
                    3.0,
                    Mono.just(context.getBean(MeterRegistry.class)
                            .get("retryreactive.retries")
                            .counter()
                            .count()));

            System.out.println("Boot " + SpringBootVersion.getVersion() + ", Spring " + SpringVersion.getVersion()
                    + ", Reactor " + Mono.class.getPackage().getImplementationVersion()
                    + ": spec, filter, events and meters work");
        }
    }

    private static void expect(Object expected, Mono<?> call) {
        Object actual = call.block();
        if (!expected.equals(actual)) {
            throw new AssertionError("Expected " + expected + ", but got " + actual);
        }
    }
}
