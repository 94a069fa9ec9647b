package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.partly;
import static io.github.retryreactive.reactor.webclient.Reply.silence;
import static io.github.retryreactive.reactor.webclient.Reply.stalled;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscription;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.NettyDataBufferFactory;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A response that nobody will read frees its buffers and its connection. The pool has only that one. */
class DiscardedResponseTest extends LeakTest {
    /** Time stands still, so only the limit on bytes can end a drain. */
    private WebClient clientOnVirtualTime() {
        return filtered(
                WebClientRetry.of(policy().backoff(Backoff.fixed(Duration.ZERO)).build())
                        .scheduler(time));
    }

    @Test
    void theCountOfBytesDoesSeeAResponseThatIsMerelyDropped() {
        serve(Transport.NETTY_HTTP1, status(503));
        AtomicReference<ClientResponse> dropped = new AtomicReference<>();
        WebClient careless = client().filter((request, next) ->
                        next.exchange(request).doOnNext(dropped::set).then(Mono.never()))
                .build();

        closeLater(text(careless.get()).subscribe()::dispose);

        await(() -> dropped.get() != null);
        assertThat(bytesHeld()).isPositive();
        dropped.get().releaseBody().block();
    }

    @Test
    void aShortBodyIsDrainedSoThatItsConnectionServesAgain() {
        serve(Transport.NETTY_HTTP1, status(503, "x".repeat(64 * 1024)), ok("sunny"));

        assertThat(text(clientOnVirtualTime().get()).block()).isEqualTo("sunny");
        assertThat(server.requests().get(1).connection())
                .isEqualTo(server.requests().get(0).connection());
    }

    @OnEveryTransport
    void aLongBodyIsClosedAtTheLimitOnBytes(Transport over) {
        serve(over, partly(503, new byte[8 << 20], silence()), ok("sunny"));

        assertThat(text(clientOnVirtualTime().get()).block()).isEqualTo("sunny");
        await(() -> server.abandonedReplies() > 0);
    }

    @OnEveryTransport
    void aStalledBodyIsClosedAfterASecond(Transport over) {
        serve(over, stalled(503), ok("sunny"));

        CompletableFuture<String> call = text(clientOnVirtualTime().get()).toFuture();
        await(() -> time.getScheduledTaskCount() == 1);
        time.advanceTimeBy(Duration.ofSeconds(1));

        assertThat(call.join()).isEqualTo("sunny");
        await(() -> server.abandonedReplies() > 0);
    }

    @OnEveryTransport
    void cancellingDuringTheWaitStillFreesTheConnection(Transport over) {
        serve(over, stalled(503).with("Retry-After", "30"), ok("sunny"));
        WebClient client = clientOnVirtualTime();

        Disposable call = text(client.get()).subscribe();
        await(() -> time.getScheduledTaskCount() == 1);
        call.dispose();
        time.advanceTimeBy(Duration.ofMinutes(1));

        assertThat(text(client.get()).block()).isEqualTo("sunny");
        assertThat(server.requests()).hasSize(2);
        await(() -> server.abandonedReplies() > 0);
    }

    /** The later filter lets the timeout win at the last moment: the response is already on its way up. */
    @OnEveryTransport
    void aResponseThatLosesTheRaceWithATimeoutIsFreed(Transport over) {
        serve(over, partly(200, new byte[1 << 20], silence()), ok("sunny"));
        RetryPolicy policy = policy().attemptTimeout(Duration.ofSeconds(5)).build();
        AtomicBoolean first = new AtomicBoolean(true);
        WebClient client = client().filter(WebClientRetry.filter(policy, time))
                .filter((request, next) -> next.exchange(request).doOnNext(response -> {
                    if (first.getAndSet(false)) {
                        time.advanceTimeBy(Duration.ofSeconds(6));
                    }
                }))
                .build();

        assertThat(text(client.get()).block()).isEqualTo("sunny");
        assertThat(retries()).hasSize(1);
        await(() -> server.abandonedReplies() > 0);
    }

    @OnEveryTransport
    void aResponseThatALaterFilterHoldsWhenTheCallerCancelsIsFreed(Transport over) {
        serve(over, partly(200, new byte[1 << 20], silence()), ok("sunny"));
        WebClient client = clientOnVirtualTime();
        WebClient slow = client.mutate()
                .filter((request, next) -> next.exchange(request).delayElement(Duration.ofMinutes(1), time))
                .build();

        Disposable call = text(slow.get()).subscribe();
        await(() -> time.getScheduledTaskCount() == 1);
        call.dispose();

        assertThat(text(client.get()).block()).isEqualTo("sunny");
        await(() -> server.abandonedReplies() > 0);
    }

    @OnEveryTransport
    void timeoutsAndCancellationsAtRandomMomentsLeaveThePoolUsable(Transport over) {
        Random random = new Random(7);
        serve(
                over,
                (request, response) -> (request.header("X-Healthy") != null
                                ? ok("sunny")
                                : status(503, "x".repeat(20_000)))
                        .to(request, response));
        WebClient client = filtered(policy());
        text(client.get().header("X-Healthy", "yes")).block();

        for (int call = 0; call < 40; call++) {
            RetryPolicy hasty = policy().attemptTimeout(Duration.ofNanos(1 + random.nextInt(6_000_000)))
                    .build();
            text(client.get().attributes(WebClientRetry.usePolicy(hasty)))
                    .onErrorComplete()
                    .take(Duration.ofNanos(random.nextInt(15_000_000)))
                    .block();
        }

        assertThat(text(client.get().header("X-Healthy", "yes")).block()).isEqualTo("sunny");
    }

    @OnTransports({Transport.JDK_HTTP1, Transport.JDK_HTTP2, Transport.NETTY_HTTP1, Transport.NETTY_HTTP2})
    void aBodyThatIsCancelledDuringOnSubscribeIsClosed(Transport over) {
        serve(over, partly(200, "abc", silence()).with("Content-Length", "100"));

        clientOnVirtualTime()
                .get()
                .retrieve()
                .toEntityFlux(byte[].class)
                .flatMapMany(response -> response.getBody().doOnSubscribe(Subscription::cancel))
                .subscribe();

        await(() -> server.abandonedReplies() > 0);
    }

    @Test
    void anEarlyCancellationStopsASynchronousBodyAtItsFirstChunk() {
        AtomicInteger chunks = new AtomicInteger();
        Flux<DataBuffer> body = Flux.range(0, 1_000)
                .doOnNext(chunk -> chunks.incrementAndGet())
                .map(chunk -> new NettyDataBufferFactory(allocator).allocateBuffer(1));

        new ClosingBody(body.hide()).doOnSubscribe(Subscription::cancel).subscribe();

        assertThat(chunks).hasValue(1);
    }

    @OnBothConnectors
    void aLongErrorThatTheCallerCancelsBeforeReadingIsFreed(Transport over) {
        serve(over, partly(404, new byte[1 << 20], silence()));
        AtomicBoolean answered = new AtomicBoolean();

        Disposable call = clientOnVirtualTime()
                .get()
                .exchangeToMono(response -> {
                    answered.set(true);
                    return Mono.never();
                })
                .subscribe();
        await(answered::get);
        call.dispose();

        await(() -> server.abandonedReplies() > 0);
    }
}
