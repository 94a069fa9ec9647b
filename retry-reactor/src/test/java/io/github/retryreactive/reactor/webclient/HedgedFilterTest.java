package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.partly;
import static io.github.retryreactive.reactor.webclient.Reply.silence;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Hedge;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.reactive.JettyClientHttpConnector;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** The filter hedges only reads, and the loser leaves no connection and no buffer behind. */
class HedgedFilterTest extends LeakTest {
    private static final Duration DELAY = Duration.ofSeconds(1);

    private WebClient.Builder roomyClient() {
        return transport == Transport.JETTY
                ? clientOn(new JettyClientHttpConnector(closeJettyLater()))
                : clientOn(netty(pool(settings -> settings.maxConnections(2))), jdk());
    }

    private org.eclipse.jetty.client.HttpClient closeJettyLater() {
        org.eclipse.jetty.client.HttpClient jetty = new org.eclipse.jetty.client.HttpClient();
        closeLater(jetty::stop);
        return jetty;
    }

    private WebClientRetry hedging() {
        return WebClientRetry.of(policy().hedge(Hedge.after(DELAY, 1)).build()).scheduler(time);
    }

    private WebClient hedged() {
        return roomyClient().filter(hedging().filter()).build();
    }

    private long hedges() {
        return events.stream()
                .filter(event -> event.type() == RetryEvent.Type.HEDGE)
                .count();
    }

    private <T> CompletableFuture<T> pastTheDelay(Mono<T> call) {
        int before = server.requests().size();
        CompletableFuture<T> result = call.toFuture();
        closeLater(() -> result.cancel(true));
        await(() -> server.requests().size() > before);
        time.advanceTimeBy(DELAY);
        return result;
    }

    @OnEveryTransport
    void theHedgeWinsAndTheSlowRequestIsClosed(Transport over) {
        serve(over, silence(), ok("fast"));

        assertThat(pastTheDelay(text(hedged().get())).join()).isEqualTo("fast");
        await(() -> server.abandonedReplies() == 1);
    }

    @OnEveryTransport
    void aLoserWhoseResponseIsAlreadyOnItsWayUpIsFreed(Transport over) {
        serve(over, partly(200, new byte[1 << 20], silence()), ok("fast"));
        AtomicBoolean first = new AtomicBoolean(true);
        AtomicBoolean holding = new AtomicBoolean();
        WebClient client = hedged().mutate()
                .filter((request, next) -> first.getAndSet(false)
                        ? next.exchange(request)
                                .delayUntil(response -> Mono.never().doOnSubscribe(waiting -> holding.set(true)))
                        : next.exchange(request))
                .build();

        CompletableFuture<String> call = text(client.get()).toFuture();
        await(holding::get);
        time.advanceTimeBy(DELAY);

        assertThat(call.join()).isEqualTo("fast");
        await(() -> server.abandonedReplies() == 1);
    }

    @OnBothConnectors
    void aHedgeThatFailsLeavesTheFirstAttemptToWin(Transport over) {
        Sinks.Empty<Void> answer = Sinks.empty();
        Reply late = (request, response) -> answer.asMono().thenEmpty(ok("slow").to(request, response));
        serve(over, late, partly(503, new byte[1 << 20], silence()));

        CompletableFuture<String> call = pastTheDelay(text(hedged().get()));
        await(() -> server.abandonedReplies() == 1);
        answer.tryEmitEmpty().orThrow();

        assertThat(call.join()).isEqualTo("slow");
        assertThat(server.requests()).hasSize(2);
    }

    @OnBothConnectors
    void cancellingClosesBothAttempts(Transport over) {
        serve(over, silence());

        CompletableFuture<String> call = pastTheDelay(text(hedged().get()));
        await(() -> server.requests().size() == 2);
        call.cancel(true);

        await(() -> server.abandonedReplies() == 2);
    }

    @OnBothConnectors
    void aPostThatIsDeclaredIdempotentIsHedgedWithTheSameBody(Transport over) {
        serve(over, silence(), ok("found"));

        Mono<String> search =
                text(hedged().post().attributes(WebClientRetry.idempotent()).bodyValue("query"));

        assertThat(pastTheDelay(search).join()).isEqualTo("found");
        assertThat(server.bodies()).containsExactly("query", "query");
    }

    @Test
    void writesAndStreamedBodiesAreNeverHedged() {
        serve(Transport.NETTY_HTTP1, silence());
        WebClient client = hedged();

        for (WebClient.RequestHeadersSpec<?> request : List.of(
                client.put().bodyValue("a"),
                client.delete(),
                client.post().header("Idempotency-Key", "mine"),
                client.get().attributes(WebClientRetry.noRetries()),
                client.post().attributes(WebClientRetry.idempotent()).body(Flux.just("a"), String.class),
                client.method(HttpMethod.valueOf("QUERY"))
                        .attributes(WebClientRetry.replayableBody())
                        .body(Flux.just("a"), String.class))) {
            pastTheDelay(text(request)).cancel(true);
        }
        pastTheDelay(hedging().serverSentEvents(client::post, String.class).then())
                .cancel(true);

        assertThat(hedges()).isZero();
    }

    @OnBothConnectors
    void theEventStreamWithTheFirstEventWins(Transport over) {
        serve(over, partly(200, ": connected\n\n", silence()), partly(200, "data: fast\n\n", silence()));
        List<String> seen = new CopyOnWriteArrayList<>();
        Flux<ServerSentEvent<String>> stream =
                hedging().serverSentEvents(roomyClient().build()::get, String.class);

        CompletableFuture<Void> open =
                pastTheDelay(stream.doOnNext(event -> seen.add(event.data())).then());

        await(() -> server.abandonedReplies() == 1 && !seen.isEmpty());
        assertThat(seen).containsExactly("fast");
        assertThat(open).isNotDone();
    }

    /** Both attempts answer at about the same time, so the loser is caught at every stage. */
    @ParameterizedTest
    @EnumSource(names = {"NETTY_HTTP1", "NETTY_HTTP2"})
    void closeRacesLeaveThePoolUsable(Transport over) {
        race(over, 40);
    }

    @Tag("long")
    @Timeout(300)
    @OnEveryTransport
    void manyCloseRacesLeaveThePoolUsable(Transport over) {
        // A new server each time, because Netty's closes an HTTP/2 connection on which 200 streams are reset in 30 s.
        for (int round = 0; round < 6; round++) {
            race(over, 90);
        }
    }

    private void race(Transport over, int calls) {
        Random random = new Random(5);
        String body = "x".repeat(100_000);
        serve(
                over,
                (request, response) -> request.method().equals("PUT")
                        ? Mono.never()
                        : Mono.delay(Duration.ofNanos(random.nextInt(3_000_000)))
                                .then()
                                .thenEmpty(Flux.defer(() -> ok(body).to(request, response))));
        RetryPolicy policy =
                policy().hedge(Hedge.after(Duration.ofMillis(1), 1)).build();
        WebClient client = roomyClient().filter(WebClientRetry.filter(policy)).build();

        for (int call = 0; call < calls; call++) {
            assertThat(text(client.get()).block(Duration.ofSeconds(10))).hasSize(body.length());
        }

        assertThat(hedges()).isPositive();
        // Both of the pool's connections must still be free for use.
        for (int connection = 0; connection < 2; connection++) {
            closeLater(text(client.put()).onErrorComplete().subscribe()::dispose);
        }
        await(() -> server.requests().stream()
                        .filter(request -> request.method().equals("PUT"))
                        .count()
                == 2);
    }
}
