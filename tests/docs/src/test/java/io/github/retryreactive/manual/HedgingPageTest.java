package io.github.retryreactive.manual;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/** The examples of {@code docs/hedging.md}. */
class HedgingPageTest {

    @Test
    void aClientThatHasLearnedItsDelayGetsPastARequestThatHangs() throws IOException {
        AtomicInteger hangs = new AtomicInteger();
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            boolean isMeantToHang = exchange.getRequestURI().getPath().equals("/hang");
            if (!isMeantToHang || hangs.incrementAndGet() > 1) {
                exchange.sendResponseHeaders(204, -1);
                exchange.close();
            }
        });
        server.start();
        try {
            WebClient.Builder builder = WebClient.builder()
                    .clientConnector(new JdkClientHttpConnector())
                    .baseUrl("http://localhost:" + server.getAddress().getPort());

            // Loading classes makes the first request slow, which the hedge should not learn from.
            builder.build().get().retrieve().toBodilessEntity().block(ofSeconds(30));

            RetryPolicy policy =
                    RetryPolicy.interactive().hedge(Hedge.adaptive()).build();

            WebClient client = builder.filter(WebClientRetry.filter(policy)).build();

            for (int call = 0; call < 21; call++) {
                client.get().retrieve().toBodilessEntity().block(ofSeconds(30));
            }
            client.get().uri("/hang").retrieve().toBodilessEntity().block(ofSeconds(30));
            assertThat(hangs).hasValue(2);
        } finally {
            server.stop(0);
        }
    }

    @Test
    void aTransformerHedgesARead() {
        AtomicInteger reads = new AtomicInteger();
        Mono<String> readPrice = Mono.defer(() -> reads.incrementAndGet() == 1 ? Mono.never() : Mono.just("9.99"));

        RetryPolicy reading = RetryPolicy.interactive()
                .idempotency(Idempotency.ALWAYS)
                .hedge(Hedge.after(ofMillis(50)))
                .build();

        Mono<String> price = readPrice.transform(ReactorRetry.transformer(reading));

        StepVerifier.withVirtualTime(() -> price)
                .expectSubscription()
                .expectNoEvent(ofMillis(50))
                .expectNext("9.99")
                .expectComplete()
                .verify(ofSeconds(30));
    }
}
