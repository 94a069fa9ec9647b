package io.github.retryreactive.manual;

import static io.github.retryreactive.manual.PartialBatchTest.Status.ACCEPTED;
import static io.github.retryreactive.manual.PartialBatchTest.Status.REJECTED;
import static io.github.retryreactive.manual.PartialBatchTest.Status.TRY_AGAIN;
import static io.github.retryreactive.manual.PartialBatchTest.Status.UNKNOWN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The recipe that sends only the failed items of a batch again. */
class PartialBatchTest {
    private static final JdkClientHttpConnector CONNECTOR = new JdkClientHttpConnector();
    private static final List<Item> ITEMS = List.of(new Item("a"), new Item("b"), new Item("c"));

    RetryPolicy policy = RetryPolicy.background()
            .noBudget()
            .idempotency(Idempotency.ALWAYS)
            .neverRetry(RetryRule.on(Throwable.class))
            .build();

    Mono<Void> sendAll(List<Item> items) {
        return Mono.defer(() -> {
            Map<Item, Status> remaining = new ConcurrentHashMap<>();
            items.forEach(item -> remaining.put(item, TRY_AGAIN));
            return Flux.fromIterable(items)
                    .filter(item -> remaining.replace(item, TRY_AGAIN, UNKNOWN))
                    .buffer()
                    .singleOrEmpty()
                    .flatMap(this::post)
                    .doOnNext(remaining::putAll)
                    .doOnNext(answer -> remaining.values().removeIf(ACCEPTED::equals))
                    .transform(ReactorRetry.of(policy).transformerRetryingOn(answer -> answer.containsValue(TRY_AGAIN)))
                    .onErrorMap(cause -> new BatchException(remaining, cause))
                    .then(Mono.defer(() ->
                            remaining.isEmpty() ? Mono.empty() : Mono.error(new BatchException(remaining, null))));
        });
    }

    private final RetryPolicy requestPolicy =
            RetryPolicy.builder().backoff(Backoff.fixed(ofMillis(1))).build();

    /** Each reply is a status, "lost", "cut", or an answer such as "a=ACCEPTED b=TRY_AGAIN". */
    private final Queue<String> replies = new ConcurrentLinkedQueue<>();

    private final List<String> requests = new CopyOnWriteArrayList<>();
    private final List<String> keys = new CopyOnWriteArrayList<>();
    private Function<Mono<String>, Mono<String>> aroundPost = Function.identity();
    private HttpServer server;
    private WebClient client;

    @BeforeEach
    void start() throws IOException {
        policy = policy.toBuilder()
                .backoff(Backoff.fixed(ofMillis(1)))
                .maxAttempts(3)
                .build();
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::answer);
        server.start();
        client = builder().filter(WebClientRetry.filter(requestPolicy)).build();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void onlyTheItemsThatMayBeTriedAgainAreSentAgain() {
        reply("a=ACCEPTED b=TRY_AGAIN c=TRY_AGAIN", "b=TRY_AGAIN c=ACCEPTED", "b=ACCEPTED");

        sendAll(ITEMS).block(ofMinutes(1));

        assertThat(requests).containsExactly("abc", "bc", "b");
    }

    @Test
    void everyOneOfManyBatchesGetsItsRetry() {
        for (int batch = 0; batch < 12; batch++) {
            reply("a=ACCEPTED b=TRY_AGAIN c=ACCEPTED", "b=ACCEPTED");
            sendAll(ITEMS).block(ofMinutes(1));
        }

        assertThat(requests).hasSize(24);
    }

    @Test
    void theErrorNamesWhatWasRejectedAndWhatRanOutOfAttempts() {
        reply("a=ACCEPTED b=REJECTED c=TRY_AGAIN", "c=TRY_AGAIN", "c=TRY_AGAIN");

        assertThat(failureOf(sendAll(ITEMS)).remaining)
                .isEqualTo(Map.of(new Item("b"), REJECTED, new Item("c"), TRY_AGAIN));
        assertThat(requests).containsExactly("abc", "c", "c");
    }

    @Test
    void anItemThatTheAnswerLeavesOutIsReportedAndNotSentAgain() {
        reply("a=ACCEPTED c=TRY_AGAIN", "c=ACCEPTED");

        assertThat(failureOf(sendAll(ITEMS)).remaining).isEqualTo(Map.of(new Item("b"), UNKNOWN));
        assertThat(requests).containsExactly("abc", "c");
    }

    @Test
    void anAnswerWithoutABodyIsNotTakenForSuccess() {
        reply("204");

        assertThat(failureOf(sendAll(ITEMS)).remaining).containsOnlyKeys(ITEMS);
        assertThat(requests).containsExactly("abc");
    }

    @Test
    void theFilterRepeatsARequestThatWasTurnedAwayWhole() {
        reply("429", "a=ACCEPTED b=TRY_AGAIN c=ACCEPTED", "429", "b=ACCEPTED");

        sendAll(ITEMS).block(ofMinutes(1));

        assertThat(requests).containsExactly("abc", "abc", "b", "b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"lost", "cut", "503"})
    void theItemsOfARequestWithoutAnAnswerAreReportedAndNotSentAgain(String fault) {
        reply("a=ACCEPTED b=TRY_AGAIN c=REJECTED", fault);

        BatchException failure = failureOf(sendAll(ITEMS));

        assertThat(failure.remaining).isEqualTo(Map.of(new Item("b"), UNKNOWN, new Item("c"), REJECTED));
        assertThat(failure).hasCauseInstanceOf(WebClientException.class);
        assertThat(requests).containsExactly("abc", "b");
    }

    @Test
    void aTimeoutSendsNothingAgainEvenWithoutTheFilter() {
        client = builder().build();
        aroundPost = post -> post.then(Mono.error(new TimeoutException()));
        reply("a=ACCEPTED b=ACCEPTED c=ACCEPTED");

        BatchException failure = failureOf(sendAll(ITEMS));

        assertThat(failure.remaining).containsOnlyKeys(ITEMS).doesNotContainValue(TRY_AGAIN);
        assertThat(failure).hasCauseInstanceOf(TimeoutException.class);
        assertThat(requests).containsExactly("abc");
    }

    @Test
    void aKeyRecoversALostAnswerAndTheNextRoundHasANewKey() {
        client = builder()
                .filter(WebClientRetry.of(requestPolicy).idempotencyKeys().filter())
                .build();
        reply("lost", "a=ACCEPTED b=TRY_AGAIN c=ACCEPTED", "b=ACCEPTED");

        sendAll(ITEMS).block(ofMinutes(1));

        assertThat(requests).containsExactly("abc", "abc", "b");
        assertThat(keys.get(1)).isNotNull().isEqualTo(keys.get(0)).isNotEqualTo(keys.get(2));
    }

    @Test
    void aRequestForATokenBesideThePostDoesNotEndTheRounds() {
        aroundPost = client.get().retrieve().toBodilessEntity()::then;
        reply("204", "a=ACCEPTED b=TRY_AGAIN c=ACCEPTED", "204", "b=ACCEPTED");

        sendAll(ITEMS).block(ofMinutes(1));

        assertThat(requests).containsExactly("", "abc", "", "b");
    }

    @Test
    void aTransformerAroundTheBatchDoesNotSendItAgain() {
        reply("a=ACCEPTED b=TRY_AGAIN c=ACCEPTED", "429", "429", "429", "429");
        RetryPolicy outer = requestPolicy.toBuilder().outlastInnerRetries(true).build();

        assertThat(failureOf(sendAll(ITEMS).transform(ReactorRetry.transformer(outer))).remaining)
                .containsOnlyKeys(new Item("b"));
        assertThat(requests).containsExactly("abc", "b", "b", "b", "b");
    }

    @Test
    void eachSubscriptionKeepsItsOwnRecord() {
        reply("a=ACCEPTED b=REJECTED c=ACCEPTED", "a=ACCEPTED b=ACCEPTED c=ACCEPTED");
        Mono<Void> batch = sendAll(ITEMS);

        BatchException first = failureOf(batch);
        batch.block(ofMinutes(1));

        assertThat(first.remaining).containsOnlyKeys(new Item("b"));
        assertThat(requests).containsExactly("abc", "abc");
    }

    @Test
    void anEmptyBatchSendsNothing() {
        sendAll(List.of()).block(ofMinutes(1));

        assertThat(requests).isEmpty();
    }

    private void reply(String... script) {
        replies.addAll(List.of(script));
    }

    private static BatchException failureOf(Mono<Void> batch) {
        return catchThrowableOfType(BatchException.class, () -> batch.block(ofMinutes(1)));
    }

    private WebClient.Builder builder() {
        return WebClient.builder()
                .clientConnector(CONNECTOR)
                .baseUrl("http://127.0.0.1:" + server.getAddress().getPort());
    }

    private Mono<Map<Item, Status>> post(List<Item> items) {
        return client.post()
                .bodyValue(items.stream().map(Item::id).collect(Collectors.joining()))
                .retrieve()
                .bodyToMono(String.class)
                .transform(aroundPost)
                .map(answer -> Stream.of(answer.split(" ", -1))
                        .map(entry -> entry.split("=", -1))
                        .collect(Collectors.toMap(entry -> new Item(entry[0]), entry -> Status.valueOf(entry[1]))));
    }

    private void answer(HttpExchange exchange) throws IOException {
        requests.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
        keys.add(exchange.getRequestHeaders().getFirst("Idempotency-Key"));
        String reply = replies.remove();
        if (reply.equals("lost")) {
            throw new IOException("The server closes the connection when its handler throws");
        } else if (reply.equals("cut")) {
            exchange.sendResponseHeaders(200, 100);
            exchange.getResponseBody().flush();
            throw new IOException("The server closes the connection when its handler throws");
        } else if (reply.contains("=")) {
            exchange.sendResponseHeaders(200, reply.length());
            exchange.getResponseBody().write(reply.getBytes(UTF_8));
        } else {
            exchange.sendResponseHeaders(Integer.parseInt(reply), -1);
        }
        exchange.close();
    }

    record Item(String id) {}

    enum Status {
        ACCEPTED,
        REJECTED,
        TRY_AGAIN,
        UNKNOWN
    }

    static final class BatchException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final transient Map<Item, Status> remaining;

        BatchException(Map<Item, Status> remaining, Throwable cause) {
            super("These items remain: " + remaining, cause);
            this.remaining = Map.copyOf(remaining);
        }
    }
}
