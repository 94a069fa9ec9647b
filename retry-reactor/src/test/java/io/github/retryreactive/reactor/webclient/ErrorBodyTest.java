package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.cut;
import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryAfterMode;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryHint;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.ReactorRetry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Mono;

/** Rules see the start of an error's body, the caller gets all of it, and a body that stalls holds nobody up. */
class ErrorBodyTest extends SocketTest {

    @OnBothConnectors
    void aRuleAndAHintReadTheBody(Transport over) {
        serve(over, status(400, "{\"wait\": 30}").with("Content-Type", "application/json"), ok("sunny"));
        RetryPolicy.Builder policy = policy().retryAfterMode(RetryAfterMode.AT_LEAST)
                .alsoRetry(RetryRule.when(error -> error instanceof WebClientResponseException response
                        && response.getResponseBodyAsString().contains("wait")))
                .hintFrom(error -> Optional.of(RetryHint.after(Duration.ofMillis(((WebClientResponseException) error)
                        .getResponseBodyAs(Wait.class)
                        .millis()))));

        assertThat(text(filtered(policy).get()).block()).isEqualTo("sunny");
        assertThat(retries()).extracting(RetryEvent::delay).containsExactly(Duration.ofMillis(30));
    }

    record Wait(
            @com.fasterxml.jackson.annotation.JsonProperty("wait")
            int millis) {}

    @OnTransports({
        Transport.NETTY_HTTP1,
        Transport.NETTY_HTTP2,
        Transport.JDK_HTTP1,
        Transport.JDK_HTTP2,
        Transport.JETTY,
        Transport.APACHE
    })
    void rulesSeeTheFirst64KiBAndTheCallerGetsTheWhole(Transport over) {
        String body = IntStream.range(0, 35_000).mapToObj(Integer::toString).collect(Collectors.joining(","));
        serve(over, status(503, body));

        Throwable error = failureOf(text(filtered(policy()).get()));

        assertThat(((WebClientResponseException) error).getResponseBodyAsString())
                .isEqualTo(body);
        assertThat(((WebClientResponseException) retries().get(0).failure().orElseThrow()).getResponseBodyAsString())
                .isEqualTo(body.substring(0, 64 * 1024));
    }

    @Test
    void aSpentQuotaIsNotRetried() {
        serve(Transport.NETTY_HTTP1, status(429, "{\"error\": {\"code\": \"insufficient_quota\"}}"));

        assertFailsWithStatus(429, text(filtered(policy()).get()));
        assertFailsWithStatus(429, text(client().build().get()).retryWhen(ReactorRetry.spec(policy().build())));
        assertThat(server.requests()).hasSize(2);
    }

    @Test
    void aStubbedResponseIsRetriedUnderAnOperatorAndTheFilter() {
        WebClient.Builder stubbed = WebClient.builder()
                .exchangeFunction(request -> Mono.just(ClientResponse.create(HttpStatus.SERVICE_UNAVAILABLE)
                        .body("busy")
                        .build()));

        failureOf(text(stubbed.build().get()).retryWhen(ReactorRetry.spec(policy().build())));
        Throwable error = failureOf(text(
                stubbed.filter(WebClientRetry.filter(policy().build())).build().get()));

        assertThat(stops()).containsExactly(StopReason.ATTEMPTS_EXHAUSTED, StopReason.ATTEMPTS_EXHAUSTED);
        assertThat(((WebClientResponseException) error).getResponseBodyAsString())
                .isEqualTo("busy");
    }

    @OnBothConnectors
    void underWrapFinalErrorTheCallerGetsBothTheWholeResponseAndTheReason(Transport over) {
        serve(over, status(503, "try later").with("X-Trace", "7"));
        WebClient client = filtered(policy().wrapFinalError().budget(RetryBudget.ratio(0.01, 1)));

        for (Mono<?> call : List.of(text(client.get()), client.get().exchangeToMono(ClientResponse::createError))) {
            assertThat(failureOf(call))
                    .isInstanceOfSatisfying(WebClientResponseException.ServiceUnavailable.class, error -> {
                        assertThat(StopReason.of(error)).contains(StopReason.BUDGET_EXHAUSTED);
                        assertThat(error.getResponseBodyAsString()).isEqualTo("try later");
                        assertThat(error.getHeaders().getFirst("X-Trace")).isEqualTo("7");
                    });
        }
    }

    @Test
    void aCallerWhoIgnoresTheStatusStillLearnsThatTheBodyWasCut() {
        serve(Transport.NETTY_HTTP1, cut(503));

        Mono<String> call = filtered(policy().wrapFinalError())
                .get()
                .retrieve()
                .onStatus(status -> true, response -> Mono.empty())
                .bodyToMono(String.class);

        assertThat(failureOf(call))
                .isInstanceOf(WebClientResponseException.class)
                .hasCauseInstanceOf(IOException.class);
    }
}
