package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.close;
import static io.github.retryreactive.reactor.webclient.Reply.cut;
import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.silence;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.ReactorRetry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpMethod;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.scheduler.VirtualTimeScheduler;

/** An operator above the filter repeats its attempt only if everything that ran inside is safe to repeat. */
class WriteUnderLayersTest extends SocketTest {
    private static final Duration LIMIT = Duration.ofSeconds(5);

    private final VirtualTimeScheduler time = VirtualTimeScheduler.create();

    private RetryPolicy.Builder retryingEverything() {
        return policy().alsoRetry(RetryRule.on(Exception.class));
    }

    private static <T> Mono<T> under(RetryPolicy.Builder policy, Mono<T> call) {
        return call.transform(ReactorRetry.transformer(policy.build()));
    }

    private List<String> methods() {
        return server.requests().stream().map(Server.Request::method).toList();
    }

    @OnBothConnectors
    void aPostWhoseBodyIsCutUnderExchangeToMonoIsSentOnce(Transport over) {
        serve(over, cut(200));

        failureOf(under(
                policy(), filtered(policy()).post().exchangeToMono(response -> response.bodyToMono(String.class))));

        assertThat(methods()).containsExactly("POST");
    }

    @Test
    void aPostIsNotRepeatedBecauseALaterStepFails() {
        serve(Transport.NETTY_HTTP1, ok("placed"), cut(200), ok("placed"));
        WebClient client = filtered(policy());

        failureOf(under(policy(), text(client.post()).flatMap(order -> text(client.get()))));
        failureOf(under(policy(), text(client.post()).then(Mono.error(new IOException("disk")))));

        assertThat(methods()).containsExactly("POST", "GET", "POST");
        assertThat(stops()).containsExactly(StopReason.NOT_IDEMPOTENT, StopReason.NOT_IDEMPOTENT);
    }

    @Test
    void alwaysOnTheOuterPolicyOverridesThat() {
        serve(Transport.NETTY_HTTP1, ok("placed"));

        failureOf(under(
                policy().idempotency(Idempotency.ALWAYS),
                text(filtered(policy()).post()).then(Mono.error(new IOException("disk")))));

        assertThat(methods()).containsExactly("POST", "POST", "POST");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void mappingA503ToAnotherErrorNeitherRepeatsAPostNorMultipliesAGet(boolean underRetryWhen) {
        serve(Transport.NETTY_HTTP1, status(503));
        WebClient client = filtered(policy());

        for (HttpMethod method : List.of(HttpMethod.POST, HttpMethod.GET)) {
            Mono<String> call = client.method(method)
                    .retrieve()
                    .onStatus(
                            status -> status.is5xxServerError(),
                            response -> response.bodyToMono(String.class).map(IllegalStateException::new))
                    .bodyToMono(String.class);
            failureOf(
                    underRetryWhen
                            ? call.retryWhen(
                                    ReactorRetry.spec(retryingEverything().build()))
                            : under(retryingEverything(), call));
        }

        assertThat(methods()).containsExactly("POST", "GET", "GET", "GET");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPostThatStallsUnderTwoOperatorsIsSentOnceWhicheverHasTheTimeout(boolean outerTimesOut) {
        serve(Transport.NETTY_HTTP1, silence());
        RetryPolicy patient = policy().build();
        RetryPolicy impatient = policy().attemptTimeout(LIMIT).build();

        CompletableFuture<String> call = text(filtered(policy()).post())
                .transform(ReactorRetry.transformer(outerTimesOut ? patient : impatient, time))
                .transform(ReactorRetry.transformer(outerTimesOut ? impatient : patient, time))
                .toFuture();
        await(() -> server.requests().size() == 1);
        time.advanceTimeBy(LIMIT);

        assertThat(call).isCompletedExceptionally();
        assertThat(retries()).isEmpty();
    }

    @Test
    void twoPostsThatFailInsideZipDelayErrorAreEachSentOnce() {
        serve(Transport.NETTY_HTTP1, close());
        WebClient client = filtered(policy());
        Mono<?> both = Mono.zipDelayError(
                text(client.post().bodyValue("a")), text(client.post().bodyValue("b")));

        failureOf(under(retryingEverything(), both));
        failureOf(both.retryWhen(ReactorRetry.spec(retryingEverything().build())));

        assertThat(server.bodies()).containsExactlyInAnyOrder("a", "b", "a", "b");
    }

    @Test
    void retryWhenDoesNotSendANewKeyAfterACutBody() {
        serve(Transport.NETTY_HTTP1, cut(200));

        failureOf(text(filtered(WebClientRetry.of(policy().build()).idempotencyKeys())
                        .post())
                .retryWhen(ReactorRetry.spec(policy().build())));

        assertThat(methods()).containsExactly("POST");
    }

    @Test
    void retryWhenKnowsTheRequestOfAResponseThatALaterFilterRebuilt() {
        serve(Transport.NETTY_HTTP1, status(503));
        WebClient client = filtered(policy())
                .mutate()
                .filter(ExchangeFilterFunction.ofResponseProcessor(response -> response.releaseBody()
                        .thenReturn(ClientResponse.create(response.statusCode()).build())))
                .build();

        for (HttpMethod method : List.of(HttpMethod.POST, HttpMethod.GET)) {
            failureOf(text(client.method(method))
                    .publishOn(Schedulers.single())
                    .retryWhen(ReactorRetry.spec(policy().build())));
        }

        assertThat(methods()).containsExactly("POST", "GET", "GET", "GET");
    }

    @Test
    void anEventStreamOverPostIsNotRepeatedByAnOperatorAbove() {
        serve(Transport.NETTY_HTTP1, silence());
        RetryPolicy impatient = policy().attemptTimeout(LIMIT).build();

        CompletableFuture<Void> call = WebClientRetry.of(policy().build())
                .serverSentEvents(client().build()::post, String.class)
                .then()
                .transform(ReactorRetry.transformer(impatient, time))
                .toFuture();
        await(() -> server.requests().size() == 1);
        time.advanceTimeBy(LIMIT);

        assertThat(call).isCompletedExceptionally();
        assertThat(stops()).containsExactly(StopReason.NOT_IDEMPOTENT);
    }
}
