package io.github.retryreactive.manual;

import static io.github.retryreactive.manual.ModelServer.ANSWER;
import static io.github.retryreactive.manual.ModelServer.TOKENS_PER_MINUTE;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.retryreactive.CallRejectedException;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.manual.ModelServer.Request;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Handler;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpHeaders;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Runs the examples of {@code docs/model-api.md} against a server that enforces a model API's limits. All times are virtual.
 * The examples set no seed, so each assertion has to hold for any jitter, and for any order of answers.
 */
class ModelApiPageTest {
    private static final int MAX_TOKENS = 500;
    private static final String KEY = "sk-first-secret";
    private static final String OTHER_KEY = "sk-second-secret";
    private static final String QUESTION = "Will it rain?";
    private static final String WHOLE_ANSWER = String.join("", ANSWER);

    /** Each costs 3,000 tokens, which is a tenth of a minute's limit. */
    private static final List<String> DOCUMENTS = IntStream.range(10, 40)
            .mapToObj(number -> number + "x".repeat(9_998))
            .toList();

    private final VirtualTimeClient calls = new VirtualTimeClient();
    private final ModelServer server;
    private final WebClient.Builder builder;
    private WebClient client;

    ModelApiPageTest() throws IOException {
        server = new ModelServer(calls.clock);
        builder = calls.builder(server.url());
    }

    @AfterEach
    void close() {
        calls.close();
        server.close();
    }

    static RetryPolicy.Builder chatPolicy() {
        return RetryPolicy.interactive()
                .name("chat")
                .maxElapsed(ofSeconds(30))
                .idleTimeout(ofSeconds(60))
                .listener(RetryListener.logging());
    }

    WebClient.RequestHeadersSpec<?> completion(String apiKey, String prompt) {
        return client.post()
                .uri("/v1/completions")
                .headers(headers -> headers.setBearerAuth(apiKey))
                .bodyValue(Map.of("prompt", prompt, "max_tokens", MAX_TOKENS, "stream", true));
    }

    static int tokensOf(String prompt) {
        return prompt.length() / 4 + MAX_TOKENS;
    }

    Flux<String> ask(String apiKey, String prompt) {
        return completion(apiKey, prompt)
                .attributes(WebClientRetry.cost(tokensOf(prompt)))
                .retrieve()
                .bodyToFlux(String.class);
    }

    private static Pacer knownLimits() {
        Pacer pacer = Pacer.builder()
                .maxRate(500, ofMinutes(1))
                .maxCost(30_000, ofMinutes(1))
                .build();
        return pacer;
    }

    private Flux<String> firstExample(String apiKey, String prompt) {
        RetryPolicy chat = chatPolicy().pacer(Pacer.adaptive()).build();
        client = builder.filter(WebClientRetry.filter(chat)).build();

        Flux<String> answer = completion(apiKey, prompt).retrieve().bodyToFlux(String.class);
        return answer;
    }

    private void chatThrough(Pacer pacer) {
        client = builder.filter(WebClientRetry.filter(chatPolicy().pacer(pacer).build()))
                .build();
    }

    private static Mono<String> whole(Flux<String> answer) {
        return answer.reduce(String::concat);
    }

    @Test
    void aRefusedPostIsSentAgainWhenTheServerSaysSo() throws InterruptedException {
        server.spendTokens(KEY, TOKENS_PER_MINUTE);

        assertThat(calls.run(firstExample(KEY, QUESTION))).isEqualTo(ANSWER);
        assertThat(server.statuses()).containsExactly(429, 200);
        assertThat(server.requests().get(1).at()).isGreaterThanOrEqualTo(2_000);
    }

    @Test
    void moreCallsThanTheRequestLimitAllowsAreAllAnswered() throws InterruptedException {
        server.requestsPerMinute = 20;
        Flux<String> answer = firstExample(KEY, QUESTION);

        assertThat(calls.run(Flux.range(0, 40).flatMap(i -> whole(answer), 4)))
                .hasSize(40)
                .containsOnly(WHOLE_ANSWER);
        assertThat(server.statuses()).containsOnly(200);
    }

    @Test
    void aRetryAfterThatIsLongerThanAPersonWaitsFailsTheCallAtOnce() {
        server.spendTokens(KEY, TOKENS_PER_MINUTE);

        assertThatThrownBy(() -> calls.run(firstExample(KEY, "x".repeat(80_000))))
                .hasCauseInstanceOf(WebClientResponseException.TooManyRequests.class);
        assertThat(server.statuses()).containsExactly(429);
    }

    private Flux<String> idempotentExample(String apiKey, String prompt) {
        Flux<String> answer = completion(apiKey, prompt)
                .attributes(WebClientRetry.idempotent())
                .retrieve()
                .bodyToFlux(String.class);
        return answer;
    }

    @ParameterizedTest
    @ValueSource(ints = {503, 529})
    void anOverloadedModelIsAskedAgainOnlyIfTheRequestIsDeclaredIdempotent(int status) throws InterruptedException {
        server.failOnce(status);
        assertThatThrownBy(() -> calls.run(firstExample(KEY, QUESTION)))
                .hasCauseInstanceOf(WebClientResponseException.class);

        server.failOnce(status);
        assertThat(calls.run(idempotentExample(KEY, QUESTION))).isEqualTo(ANSWER);
        assertThat(server.statuses()).containsExactly(status, status, 200);
    }

    @Test
    void aStreamThatHasDeliveredATokenIsNotRepeatedEvenIfItIsIdempotent() {
        chatThrough(Pacer.adaptive());
        server.cut = new CompletableFuture<>();
        List<String> shown = new ArrayList<>();
        Flux<String> answer = idempotentExample(KEY, QUESTION).doOnNext(token -> {
            shown.add(token);
            server.cut.complete(null);
        });

        assertThatThrownBy(() -> calls.run(answer)).hasCauseInstanceOf(WebClientResponseException.class);
        assertThat(shown).containsExactly("It");
        assertThat(server.requests()).hasSize(1);
    }

    @Test
    void theTokenHeadersAloneKeepCallsThatHaveACostWithinTheLimitOnceOneHasComeBack() throws InterruptedException {
        chatThrough(Pacer.adaptive());
        calls.run(ask(KEY, QUESTION));

        assertThat(calls.run(Flux.fromIterable(DOCUMENTS).flatMap(document -> whole(ask(KEY, document)), 4)))
                .hasSameSizeAs(DOCUMENTS);
        assertThat(server.statuses()).containsOnly(200);
    }

    @Test
    void knownLimitsKeepAFirstBurstFromThe429sAndRejectTheChatCallsBeyondThem() throws InterruptedException {
        chatThrough(knownLimits());

        List<String> outcomes = calls.run(Flux.fromIterable(DOCUMENTS)
                .flatMap(document -> whole(ask(KEY, document)).onErrorReturn(CallRejectedException.class, "rejected")));

        assertThat(outcomes).hasSize(30).filteredOn(WHOLE_ANSWER::equals).hasSize(10);
        assertThat(server.statuses()).hasSize(10).containsOnly(200);
    }

    @Test
    void aPromptThatCouldNeverFitFailsWithoutBeingSent() {
        chatThrough(knownLimits());

        assertThatThrownBy(() -> calls.run(ask(KEY, "x".repeat(4 * TOKENS_PER_MINUTE))))
                .hasCauseInstanceOf(IllegalArgumentException.class);
        assertThat(server.requests()).isEmpty();
    }

    private void serveTenants() {
        RetryPolicy chat = chatPolicy().build();
        ExchangeFilterFunction perTenant = WebClientRetry.of(chat)
                .policyPerKey(
                        request -> request.headers().getFirst(HttpHeaders.AUTHORIZATION),
                        key -> chat.toBuilder()
                                .budget(RetryBudget.ratio(0.1, 10))
                                .pacer(Pacer.adaptive())
                                .build())
                .filter();
        client = builder.filter(perTenant).build();
    }

    /** The first tenant is told to wait six seconds, and the second asks its question one second into that wait. */
    private List<String> oneTenantAsksWhileAnotherWaits() throws InterruptedException {
        server.spendTokens(KEY, TOKENS_PER_MINUTE);
        return calls.run(Flux.merge(
                whole(ask(KEY, DOCUMENTS.get(0))),
                whole(ask(OTHER_KEY, QUESTION)).delaySubscription(ofSeconds(1))));
    }

    @Test
    void oneTenantsSpentLimitDoesNotStopAnother() throws InterruptedException {
        serveTenants();

        assertThat(oneTenantAsksWhileAnotherWaits()).containsExactly(WHOLE_ANSWER, WHOLE_ANSWER);
        assertThat(server.statuses()).containsExactly(429, 200, 200);
        assertThat(timesOf(QUESTION)).containsExactly(1_000L);
    }

    @Test
    void withOnePacerForAllTenantsOnesSpentLimitMakesTheOthersWait() throws InterruptedException {
        chatThrough(Pacer.adaptive());

        oneTenantAsksWhileAnotherWaits();

        assertThat(timesOf(QUESTION).get(0)).isGreaterThanOrEqualTo(6_000);
    }

    @Test
    void noApiKeyReachesTheLog() throws InterruptedException {
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        Handler handler = new StreamHandler(log, new SimpleFormatter());
        Logger logger = Logger.getLogger("io.github.retryreactive");
        logger.addHandler(handler);
        try {
            serveTenants();
            oneTenantAsksWhileAnotherWaits();
            server.failOnce(503);
            calls.run(ask(OTHER_KEY, QUESTION).onErrorComplete());
        } finally {
            logger.removeHandler(handler);
            handler.close();
        }

        assertThat(log.toString(Charset.defaultCharset()))
                .contains("[chat]", "429", "NOT_IDEMPOTENT")
                .doesNotContain(KEY, OTHER_KEY);
    }

    private Flux<String> batchExample(Pacer pacer, String apiKey, Flux<String> documents) {
        RetryPolicy chat = chatPolicy().pacer(pacer).build();
        RetryPolicy batch = RetryPolicy.bulk()
                .name("summaries")
                .pacer(pacer.upTo(0.7))
                .idleTimeout(ofSeconds(60))
                .build();
        client = builder.filter(WebClientRetry.filter(chat)).build();

        Flux<String> summaries = documents.flatMap(
                document -> completion(apiKey, document)
                        .attributes(WebClientRetry.usePolicy(batch))
                        .attributes(WebClientRetry.idempotent())
                        .attributes(WebClientRetry.cost(tokensOf(document)))
                        .retrieve()
                        .bodyToFlux(String.class)
                        .reduce(String::concat),
                16);
        return summaries;
    }

    /** Asks a question every 20 seconds while the batch runs, and asserts that none waits and that nothing is lost. */
    private void assertChatIsServedAtOnceBesideTheBatch(Pacer pacer) throws InterruptedException {
        Flux<String> summaries = batchExample(pacer, KEY, Flux.fromIterable(DOCUMENTS));
        Flux<String> chats = Flux.interval(ofSeconds(20)).take(6).flatMap(i -> whole(ask(KEY, QUESTION)));

        assertThat(calls.run(Flux.merge(summaries, chats))).hasSize(30 + 6).containsOnly(WHOLE_ANSWER);

        assertThat(server.requests()).extracting(Request::prompt).containsAll(DOCUMENTS);
        assertThat(server.requests()).last().extracting(Request::prompt).isIn(DOCUMENTS);
        assertThat(timesOf(QUESTION))
                .isEqualTo(
                        IntStream.rangeClosed(1, 6).mapToObj(i -> i * 20_000L).toList());
    }

    @Test
    void aBatchLeavesChatItsShareOfTheLimitsThatTheHeadersReport() throws InterruptedException {
        assertChatIsServedAtOnceBesideTheBatch(Pacer.adaptive());
    }

    @Test
    void aBatchKeepsToItsShareOfTheKnownLimitsRetriesIncluded() throws InterruptedException {
        server.failOnce(503);

        assertChatIsServedAtOnceBesideTheBatch(knownLimits());

        assertThat(server.statuses()).containsOnlyOnce(503).doesNotContain(429);
        List<Request> ofBatch = server.requests().stream()
                .filter(request -> !request.prompt().equals(QUESTION))
                .toList();
        assertThat(ofBatch.stream()
                        .mapToLong(first -> tokensInMinuteFrom(first, ofBatch))
                        .max())
                .hasValue(21_000);
    }

    private List<Long> timesOf(String prompt) {
        return server.requests().stream()
                .filter(request -> request.prompt().equals(prompt))
                .map(Request::at)
                .toList();
    }

    private static long tokensInMinuteFrom(Request first, List<Request> requests) {
        return requests.stream()
                .filter(request -> request.at() >= first.at() && request.at() < first.at() + 60_000)
                .mapToLong(Request::tokens)
                .sum();
    }
}
