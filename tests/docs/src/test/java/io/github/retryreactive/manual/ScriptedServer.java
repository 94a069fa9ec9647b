package io.github.retryreactive.manual;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;

/** A server on loopback that answers with the given statuses in turn, and then keeps to the last. A 429 asks for an hour. */
final class ScriptedServer implements AutoCloseable {
    private final HttpServer server;
    private final int[] statuses;
    private final List<String> keys = new CopyOnWriteArrayList<>();

    ScriptedServer(int... statuses) throws IOException {
        this.statuses = statuses.clone();
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::answer);
        server.start();
    }

    private void answer(HttpExchange exchange) throws IOException {
        int status = statuses[Math.min(keys.size(), statuses.length - 1)];
        keys.add(Objects.toString(exchange.getRequestHeaders().getFirst("Idempotency-Key"), ""));
        exchange.getRequestBody().readAllBytes();
        if (status == 429) {
            exchange.getResponseHeaders().add("Retry-After", "3600");
        }
        byte[] body = "sunny".getBytes(UTF_8);
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    WebClient.Builder client() {
        return WebClient.builder()
                .clientConnector(new JdkClientHttpConnector())
                .baseUrl("http://localhost:" + server.getAddress().getPort());
    }

    int requests() {
        return keys.size();
    }

    /** Each request's {@code Idempotency-Key}, or an empty string. */
    List<String> keys() {
        return keys;
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
