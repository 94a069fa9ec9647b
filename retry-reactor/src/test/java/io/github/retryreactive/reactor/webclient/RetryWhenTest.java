package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.close;
import static io.github.retryreactive.reactor.webclient.Reply.cut;
import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.reset;
import static io.github.retryreactive.reactor.webclient.Reply.silence;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.ReactorRetry;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/** What one operator on a WebClient call does, with nothing else set up. */
class RetryWhenTest extends SocketTest {

    private Mono<String> retried(WebClient.RequestHeadersSpec<?> request) {
        return text(request).retryWhen(ReactorRetry.spec(policy().build()));
    }

    @OnBothConnectors
    void ridesOut503s(Transport over) {
        serve(over, status(503), status(503), ok("sunny"));

        assertThat(retried(client().build().get()).block()).isEqualTo("sunny");
        assertThat(retries()).extracting(event -> event.status().getAsInt()).containsExactly(503, 503);
    }

    @OnBothConnectors
    void failsA404AtOnce(Transport over) {
        serve(over, status(404), ok("too late"));

        assertFailsWithStatus(404, retried(client().build().get()));
        assertThat(server.requests()).hasSize(1);
    }

    @OnBothConnectors
    void waitsForRetryAfter(Transport over) {
        serve(over, status(429).with("retry-after", "30"), ok("sunny"));
        VirtualTimeScheduler time = VirtualTimeScheduler.create();

        CompletableFuture<String> result = text(client().build().get())
                .retryWhen(ReactorRetry.spec(policy().build(), time))
                .toFuture();
        await(() -> time.getScheduledTaskCount() == 1);
        time.advanceTimeBy(Duration.ofSeconds(30));

        assertThat(retries().get(0).delay()).isBetween(Duration.ofSeconds(30), Duration.ofSeconds(37));
        assertThat(server.requests()).hasSize(1);
        time.advanceTimeBy(Duration.ofSeconds(7));
        assertThat(result.join()).isEqualTo("sunny");
    }

    @OnBothConnectors
    void handsOverTheLastExceptionItself(Transport over) {
        serve(over, status(503, "first"), status(503, "second"), status(502, "last"));
        List<Throwable> raised = new CopyOnWriteArrayList<>();

        Throwable error = failureOf(
                text(client().build().get()).doOnError(raised::add).retryWhen(ReactorRetry.spec(policy().build())));

        assertThat(error).isSameAs(raised.get(2));
        assertThat(((WebClientResponseException) error).getResponseBodyAsString())
                .isEqualTo("last");
    }

    @OnBothConnectors
    void neverRepeatsAKeylessPostThatMayHaveHadAnEffect(Transport over) {
        serve(over, status(503), close(), reset(), cut(200));
        WebClient client = client().build();

        for (int order = 0; order < 4; order++) {
            failureOf(retried(client.post().bodyValue("order " + order)));
        }

        assertThat(server.bodies()).containsExactly("order 0", "order 1", "order 2", "order 3");
        assertThat(stops()).hasSize(4).containsOnly(StopReason.NOT_IDEMPOTENT);
    }

    @OnBothConnectors
    void repeatsAPostThatHasAKeyOrWasTurnedAway(Transport over) {
        serve(over, close(), cut(200), ok("keyed"), status(429), ok("keyless"));
        WebClient client = client().build();

        assertThat(retried(client.post().header("idempotency-key", "k").bodyValue("a"))
                        .block())
                .isEqualTo("keyed");
        assertThat(retried(client.post().bodyValue("b")).block()).isEqualTo("keyless");
    }

    @OnBothConnectors
    void repeatsAKeylessPostWhoseConnectionWasRefused(Transport over) throws IOException {
        serve(over, ok("unused"));
        WebClient client = client().build();

        failureOf(retried(client.post().uri(closedPort()).bodyValue("order")));
        failureOf(retried(client.post().uri(closedPort().replace("127.0.0.1", "LocalHost"))));

        assertThat(stops()).containsExactly(StopReason.ATTEMPTS_EXHAUSTED, StopReason.ATTEMPTS_EXHAUSTED);
    }

    @Test
    void aRefusalAfterARedirectIsNoProofThatNothingWasSent() throws IOException {
        serve(Transport.NETTY_HTTP1, status(303).with("Location", closedPort() + "/receipt"));

        Throwable error =
                failureOf(retried(clientFollowingRedirects().build().post().bodyValue("order")));

        assertThat(error).hasCauseInstanceOf(ConnectException.class);
        assertThat(server.bodies()).containsExactly("order");
    }

    @ParameterizedTest
    @CsvSource(quoteCharacter = '"', textBlock = """
            Failed to resolve 'orders.test' [A(1)], ATTEMPTS_EXHAUSTED
            orders.test: Name or service not known, ATTEMPTS_EXHAUSTED
            orders.test, ATTEMPTS_EXHAUSTED
            Failed to resolve 'receipts.orders.test' [A(1)], NOT_IDEMPOTENT
            orders.test.example: Name or service not known, NOT_IDEMPOTENT
            """)
    void aFailedLookUpProvesNoEffectOnlyForTheRequestsOwnHost(String message, StopReason expected) {
        WebClient client = WebClient.builder()
                .clientConnector((method, url, request) -> Mono.error(new UnknownHostException(message)))
                .build();

        failureOf(retried(client.post().uri("https://orders.test/")));

        assertThat(stops()).containsExactly(expected);
    }

    @OnBothConnectors
    void onlyIdempotencyNeverKeepsAPostBehindABareTimeoutFromRepeating(Transport over) {
        serve(over, silence());
        Mono<String> post = text(client().build().post().bodyValue("order")).timeout(Duration.ofMillis(50));

        failureOf(post.retryWhen(ReactorRetry.spec(policy().build())));
        failureOf(post.retryWhen(
                ReactorRetry.spec(policy().idempotency(Idempotency.NEVER).build())));

        assertThat(stops()).containsExactly(StopReason.ATTEMPTS_EXHAUSTED, StopReason.NOT_IDEMPOTENT);
    }
}
