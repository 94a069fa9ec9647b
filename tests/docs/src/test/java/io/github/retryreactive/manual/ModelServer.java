package io.github.retryreactive.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import reactor.core.scheduler.Scheduler;

/**
 * A language model's API on loopback. Each API key has a bucket of requests and a bucket of tokens, which refill steadily on
 * the given clock. The server reports both in OpenAI's headers, and refuses a request that does not fit with a 429.
 */
final class ModelServer implements AutoCloseable {
    static final List<String> ANSWER = List.of("It", "will", "rain");
    static final int TOKENS_PER_MINUTE = 30_000;

    private static final long MINUTE = 60_000;
    private static final ObjectMapper JSON = new ObjectMapper();

    /** A request, the time in milliseconds at which it came, and the status that it got. */
    record Request(String apiKey, String prompt, long tokens, long at, int status) {}

    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final Scheduler clock;
    private final Map<String, Bucket> buckets = new HashMap<>();
    private final List<Request> requests = new ArrayList<>();
    private final Queue<Integer> failures = new ArrayDeque<>();

    /** Applies to the keys that the server has not yet seen. */
    volatile int requestsPerMinute = 500;

    /** If set, an answer stops after its first word, and its connection is closed when this completes. */
    volatile CompletableFuture<Void> cut;

    ModelServer(Scheduler clock) throws IOException {
        this.clock = clock;
        server.createContext("/v1/completions", this::answer);
        server.start();
    }

    private void answer(HttpExchange exchange) throws IOException {
        JsonNode body = JSON.readTree(exchange.getRequestBody());
        String apiKey = exchange.getRequestHeaders().getFirst("Authorization").substring("Bearer ".length());
        String prompt = body.get("prompt").asText();
        Headers headers = exchange.getResponseHeaders();
        headers.add("Connection", "close"); // On a reused connection, Nagle's algorithm delays each answer by 40 ms.
        int status = admit(
                apiKey, prompt, prompt.length() / 4 + body.get("max_tokens").asLong(), headers);
        headers.add("Content-Type", status == 200 ? "text/event-stream" : "application/json");
        exchange.sendResponseHeaders(status, 0);
        if (status == 200) {
            stream(exchange);
        } else {
            // Real APIs also quote the key in some of their errors.
            send(exchange, "{\"error\":{\"message\":\"Cannot serve " + apiKey + " now\"}}");
        }
        exchange.close();
    }

    private void stream(HttpExchange exchange) throws IOException {
        for (String word : ANSWER) {
            send(exchange, "data: " + word + "\n\n");
            if (cut != null) {
                cut.join();
                throw new IOException("The JDK's server closes the connection when a handler throws");
            }
        }
    }

    private static void send(HttpExchange exchange, String text) throws IOException {
        exchange.getResponseBody().write(text.getBytes(UTF_8));
        exchange.getResponseBody().flush();
    }

    /** Charges the request if both buckets have room, adds the rate-limit headers, and returns the status. */
    private synchronized int admit(String apiKey, String prompt, long tokens, Headers headers) {
        Bucket requestBucket = bucket(apiKey, "requests", requestsPerMinute);
        Bucket tokenBucket = bucket(apiKey, "tokens", TOKENS_PER_MINUTE);
        long wait = Math.max(requestBucket.millisUntil(1), tokenBucket.millisUntil(tokens));
        int status = wait > 0 ? 429 : failures.isEmpty() ? 200 : failures.remove();
        if (wait > 0) {
            headers.add("Retry-After", Long.toString((wait + 999) / 1000));
        } else {
            requestBucket.take(1);
            tokenBucket.take(tokens);
        }
        requestBucket.report(headers);
        tokenBucket.report(headers);
        requests.add(new Request(apiKey, prompt, tokens, clock.now(MILLISECONDS), status));
        return status;
    }

    private Bucket bucket(String apiKey, String unit, long size) {
        return buckets.computeIfAbsent(apiKey + " " + unit, name -> new Bucket(unit, size));
    }

    /** Spends a key's tokens, as another process with the same key would. */
    synchronized void spendTokens(String apiKey, long tokens) {
        bucket(apiKey, "tokens", TOKENS_PER_MINUTE).take(tokens);
    }

    /** Answers the next request that fits with this status. */
    synchronized void failOnce(int status) {
        failures.add(status);
    }

    synchronized List<Request> requests() {
        return List.copyOf(requests);
    }

    List<Integer> statuses() {
        return requests().stream().map(Request::status).toList();
    }

    String url() {
        return "http://localhost:" + server.getAddress().getPort();
    }

    @Override
    public void close() {
        if (cut != null) {
            cut.complete(null);
        }
        server.stop(0);
    }

    /** Refills from empty in a minute. It counts in 60,000ths of a unit, so that each millisecond adds a whole number. */
    private final class Bucket {
        private final String unit;
        private final long size;
        private long level;
        private long refilledAt;

        Bucket(String unit, long size) {
            this.unit = unit;
            this.size = size;
            this.level = size * MINUTE;
        }

        private void refill() {
            long now = clock.now(MILLISECONDS);
            level = Math.min(size * MINUTE, level + (now - refilledAt) * size);
            refilledAt = now;
        }

        long millisUntil(long amount) {
            refill();
            return Math.max(0, amount * MINUTE - level + size - 1) / size;
        }

        void take(long amount) {
            refill();
            level -= amount * MINUTE;
        }

        void report(Headers headers) {
            headers.add("x-ratelimit-limit-" + unit, Long.toString(size));
            headers.add("x-ratelimit-reset-" + unit, millisUntil(size) + "ms");
            headers.add("x-ratelimit-remaining-" + unit, Long.toString(level / MINUTE));
        }
    }
}
