package io.github.retryreactive.manual;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** The examples of {@code docs/targets.md}. */
class TargetsPageTest {
    private final RetryPolicy policy = RetryPolicy.interactive().build();

    private record Provider(String name, Mono<String> answer) {
        Mono<String> ask(String question) {
            return answer.map(text -> question + " " + text);
        }
    }

    @Test
    void aClientGetsPastABadReplica() throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            boolean serves = exchange.getRequestURI().toString().matches("/[bc]/stock\\?item=7");
            exchange.sendResponseHeaders(serves ? 200 : 503, 1);
            exchange.getResponseBody().write('5');
            exchange.close();
        });
        server.start();
        try {
            URI root = URI.create("http://localhost:" + server.getAddress().getPort() + "/");
            URI first = root.resolve("a");
            URI second = root.resolve("b");
            URI third = root.resolve("c");
            WebClient.Builder builder = WebClient.builder().clientConnector(new JdkClientHttpConnector());

            Targets<URI> replicas = Targets.spread(List.of(first, second, third));

            WebClient client = builder.filter(
                            WebClientRetry.of(policy).targets(replicas).filter())
                    .build();

            Mono<String> stock = client.get().uri("/stock?item=7").retrieve().bodyToMono(String.class);

            assertThat(stock.repeat(49).collectList().block(ofSeconds(30)))
                    .hasSize(50)
                    .containsOnly("5");
        } finally {
            server.stop(0);
        }
    }

    @Test
    void aBackupProviderAnswers() {
        Provider primary = new Provider("primary", Mono.error(new IOException("reset")));
        Provider backup = new Provider("backup", Mono.just("Because."));
        String question = "Why?";

        Targets<Provider> providers = Targets.inOrder(List.of(primary, backup)).named(Provider::name);

        Mono<String> answer = ReactorRetry.of(policy).across(providers, provider -> provider.ask(question));

        assertThat(answer.block(ofSeconds(30))).isEqualTo("Why? Because.");
        assertThat(providers.status()).extracting(Targets.Status::name).containsExactly("primary", "backup");
    }
}
