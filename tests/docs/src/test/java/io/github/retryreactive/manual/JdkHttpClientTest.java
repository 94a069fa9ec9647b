package io.github.retryreactive.manual;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

@ParameterizedClass
@ValueSource(strings = {"reactor", "rxjava"})
class JdkHttpClientTest {
    private final String library;
    private final HttpClient client = HttpClient.newHttpClient();
    private final List<RetryEvent> events = new CopyOnWriteArrayList<>();
    private final RetryPolicy policy = RetryPolicy.builder()
            .backoff(Backoff.fixed(ofMillis(1)))
            .listener(events::add)
            .build();

    /** Each reply is a status, and perhaps a value for {@code Retry-After}. */
    private final Queue<String> replies = new ConcurrentLinkedQueue<>();

    private HttpServer server;

    JdkHttpClientTest(String library) {
        this.library = library;
    }

    static HttpFailure read(HttpResponse<?> response) {
        return HttpFailure.ofRequest(response.request().method(), null)
                .withResponse(response.statusCode(), response.headers()::allValues);
    }

    CompletableFuture<HttpResponse<String>> get(HttpRequest request) {
        return Mono.fromFuture(() -> client.sendAsync(request, BodyHandlers.ofString()))
                .transform(ReactorRetry.of(policy)
                        .transformerRetryingOn(
                                response -> read(response).isTransient(false, false),
                                response -> read(response).hint()))
                .toFuture();
    }

    CompletableFuture<HttpResponse<String>> getWithRx(HttpRequest request) {
        return Single.defer(() -> Single.fromCompletionStage(client.sendAsync(request, BodyHandlers.ofString())))
                .compose(RxRetry.of(policy)
                        .transformerRetryingOn(
                                response -> read(response).isTransient(false, false),
                                response -> read(response).hint()))
                .toCompletionStage()
                .toCompletableFuture();
    }

    @BeforeEach
    void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            String[] reply = replies.remove().split(" ", -1);
            if (reply.length > 1) {
                exchange.getResponseHeaders().add("Retry-After", reply[1]);
            }
            exchange.sendResponseHeaders(Integer.parseInt(reply[0]), -1);
            exchange.close();
        });
        server.start();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    private int statusAfter(String... script) throws Exception {
        replies.addAll(List.of(script));
        HttpRequest request = HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + server.getAddress().getPort()))
                .build();
        return (library.equals("reactor") ? get(request) : getWithRx(request))
                .get(1, TimeUnit.MINUTES)
                .statusCode();
    }

    @Test
    void aBusyServerIsAskedAgainAfterTheTimeThatItNames() throws Exception {
        assertThat(statusAfter("503 0.05", "502", "200")).isEqualTo(200);
        assertThat(events.get(0).delay()).isGreaterThanOrEqualTo(ofMillis(50));
        assertThat(events.get(1).delay()).isEqualTo(ofMillis(1));
    }

    @Test
    void theCallerGetsTheResponseIfTheWaitIsTooLong() throws Exception {
        assertThat(statusAfter("429 3600", "200")).isEqualTo(429);
        assertThat(events.get(0).stopReason()).contains(StopReason.RETRY_AFTER_TOO_LONG);
    }

    @Test
    void aClientErrorIsNotRetried() throws Exception {
        assertThat(statusAfter("404", "200")).isEqualTo(404);
    }
}
