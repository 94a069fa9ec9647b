package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.close;
import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.partly;
import static io.github.retryreactive.reactor.webclient.Reply.silence;
import static io.github.retryreactive.reactor.webclient.Reply.stalled;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.retryreactive.CallRejectedException;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Gate;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.ReactorRetry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpMethod;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.scheduler.VirtualTimeScheduler;

/** The filter with an operator above it, and with a gate. */
class LayersTest extends SocketTest {
    private final VirtualTimeScheduler time = VirtualTimeScheduler.create();

    /** Cuts the body only once the client has the headers, so that the filter never sees the failure. */
    private final Sinks.Many<ClientResponse> answered = Sinks.many().replay().all();

    private Reply cutWhileRead() {
        return partly(
                200,
                "half",
                (request, response) -> answered.asFlux()
                        .elementAt(server.requests().size() - 1)
                        .thenEmpty(close().to(request, response)));
    }

    private WebClient reporting(WebClientRetry retry) {
        return client().filter((request, next) -> next.exchange(request).doOnNext(answered::tryEmitNext))
                .filter(retry.filter())
                .build();
    }

    private Mono<String> transformed(WebClient.RequestHeadersSpec<?> request) {
        return text(request).transform(ReactorRetry.transformer(policy().build()));
    }

    @OnBothConnectors
    void anOperatorAboveDoesNotRetryAResponseThatTheFilterGaveUpOn(Transport over) {
        serve(over, status(503));
        WebClient client = filtered(policy());

        assertFailsWithStatus(503, transformed(client.get()));
        assertFailsWithStatus(503, text(client.get()).retryWhen(ReactorRetry.spec(policy().build())));

        assertThat(server.requests()).hasSize(6);
    }

    @OnBothConnectors
    void anOperatorAboveDoesNotRetryAnErrorThatTheFilterGaveUpOn(Transport over) {
        serve(over, close());

        assertThat(failureOf(transformed(filtered(policy()).put()))).isInstanceOf(WebClientRequestException.class);
        assertThat(server.requests()).hasSize(3);
    }

    @Test
    void twoFiltersDoNotMultiply() {
        serve(Transport.NETTY_HTTP1, status(503));
        WebClient client = filtered(policy())
                .mutate()
                .filter(WebClientRetry.filter(policy().build()))
                .build();

        assertFailsWithStatus(503, text(client.get()));
        assertThat(server.requests()).hasSize(3);
    }

    @OnEveryTransport
    void anOperatorAboveRetriesABodyThatIsCutWhileItIsRead(Transport over) {
        serve(over, cutWhileRead(), ok("read"), cutWhileRead(), ok("keyed"), cutWhileRead(), ok("declared"));
        WebClient client = reporting(WebClientRetry.of(policy().build()).idempotencyKeys());

        assertThat(transformed(client.get()).block()).isEqualTo("read");
        assertThat(transformed(client.post().header("Idempotency-Key", "mine")).block())
                .isEqualTo("keyed");
        assertThat(transformed(client.post().attributes(WebClientRetry.idempotent()))
                        .block())
                .isEqualTo("declared");
    }

    @OnBothConnectors
    void anOperatorAboveNeverSendsANewKeyOrASpentBodyOrARequestWithoutRetries(Transport over) {
        serve(over, cutWhileRead());
        WebClient client = reporting(WebClientRetry.of(policy().build()).idempotencyKeys());

        failureOf(transformed(client.post().bodyValue("made key")));
        failureOf(transformed(client.put().body(Flux.just("stream"), String.class)));
        failureOf(
                transformed(client.put().attributes(WebClientRetry.noRetries()).bodyValue("once")));

        assertThat(server.bodies()).containsExactly("made key", "stream", "once");
        assertThat(stops())
                .containsExactly(StopReason.NOT_IDEMPOTENT, StopReason.BODY_NOT_REPLAYABLE, StopReason.NOT_RETRYABLE);
    }

    @Test
    void broaderRulesAboveDoNotSendANewKeyEither() {
        serve(Transport.NETTY_HTTP1, close());
        RetryPolicy narrow = policy().retryOnly(RetryRule.onStatus(429)).build();

        failureOf(transformed(
                filtered(WebClientRetry.of(narrow).idempotencyKeys()).post()));

        assertThat(server.requests()).hasSize(1);
    }

    @OnBothConnectors
    void theGuardOnMethodsHoldsWhenTheTransformerAboveTimesOutFirst(Transport over) {
        serve(over, silence(), silence(), ok("done"));
        WebClient client = filtered(policy());
        RetryPolicy impatient = policy().attemptTimeout(Duration.ofSeconds(5)).build();
        List<CompletableFuture<String>> calls = new ArrayList<>();

        for (HttpMethod method : List.of(HttpMethod.POST, HttpMethod.PUT)) {
            calls.add(text(client.method(method))
                    .transform(ReactorRetry.transformer(impatient, time))
                    .toFuture());
            await(() -> server.requests().size() >= calls.size());
            time.advanceTimeBy(Duration.ofSeconds(6));
            assertThat(stops()).containsExactly(StopReason.NOT_IDEMPOTENT);
        }

        assertThat(calls.get(1).join()).isEqualTo("done");
        assertThat(server.requests()).extracting(Server.Request::method).containsExactly("POST", "PUT", "PUT");
    }

    @Test
    void aBudgetSharedWithTheTransformerEarnsOncePerCall() {
        AtomicInteger status = new AtomicInteger(503);
        serve(Transport.NETTY_HTTP1, (request, response) -> status(status.get()).to(request, response));
        RetryPolicy policy =
                policy().unlimitedAttempts().budget(RetryBudget.ratio(0.1, 10)).build();
        Mono<String> call = text(filtered(WebClientRetry.of(policy)).get()).transform(ReactorRetry.transformer(policy));
        failureOf(call);

        status.set(200);
        call.repeat(28).blockLast();
        status.set(503);
        events.clear();
        failureOf(call);

        assertThat(retries()).as("retries earned by 30 calls").hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBreakerOpensHoldsCallsBackAndLetsItsProbeThrough(boolean underTransformer) {
        AtomicInteger status = new AtomicInteger(503);
        serve(Transport.NETTY_HTTP1, (request, response) -> status(status.get()).to(request, response));
        CircuitBreakerGate breaker =
                CircuitBreakerGate.builder().windowSize(4).failureRatio(1).build();
        RetryPolicy policy = policy().maxAttempts(1).gate(breaker).build();
        Mono<String> filtered =
                text(filtered(WebClientRetry.of(policy).scheduler(time)).get());
        Mono<String> call = underTransformer ? filtered.transform(ReactorRetry.transformer(policy, time)) : filtered;

        for (int failure = 0; failure < 4; failure++) {
            assertFailsWithStatus(503, call);
        }
        assertThat(failureOf(call)).isInstanceOf(CallRejectedException.class);
        assertThat(server.requests()).hasSize(4);

        status.set(200);
        time.advanceTimeBy(Duration.ofMinutes(1));
        assertThat(call.block()).isEqualTo("status 200");
        assertThat(breaker.state()).isNotEqualTo(CircuitBreakerGate.State.OPEN);
    }

    @Test
    void aRetryThatTheGateRefusesAfterItsResponseIsGoneFailsAsRejected() {
        serve(Transport.NETTY_HTTP1, status(503));
        Gate breaker = Gate.circuitBreaker();
        Gate firstOnly = call -> server.requests().isEmpty() ? breaker.tryAcquire(call) : Optional.empty();

        assertThat(failureOf(text(filtered(policy().gate(firstOnly)).get()))).isInstanceOf(CallRejectedException.class);
        assertThat(server.requests()).hasSize(1);
    }

    @OnEveryTransport
    void aTransformersTimeoutClosesTheConnectionOfAStalledBody(Transport over) {
        serve(over, stalled(200));
        RetryPolicy impatient =
                policy().maxAttempts(1).attemptTimeout(Duration.ofSeconds(5)).build();
        Sinks.Empty<Void> reading = Sinks.empty();

        CompletableFuture<Void> call = filtered(policy())
                .get()
                .retrieve()
                .bodyToFlux(DataBuffer.class)
                .doOnNext(buffer -> {
                    DataBufferUtils.release(buffer);
                    reading.tryEmitEmpty();
                })
                .then()
                .transform(ReactorRetry.transformer(impatient, time))
                .toFuture();
        reading.asMono().block();
        time.advanceTimeBy(Duration.ofSeconds(6));

        assertThatThrownBy(call::join).hasCauseInstanceOf(TimeoutException.class);
        await(() -> server.abandonedReplies() == 1);
    }
}
