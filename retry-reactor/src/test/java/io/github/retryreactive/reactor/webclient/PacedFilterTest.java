package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.close;
import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.partly;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.ReactorRetry;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.test.scheduler.VirtualTimeScheduler;

/** The filter holds a pacer's slot as long as a response holds its connection, and tells the pacer of quotas. */
class PacedFilterTest extends LeakTest {
    private final Pacer oneAtATime = Pacer.builder().maxConcurrency(1).build();

    private WebClient paced(RetryPolicy.Builder policy, Pacer pacer) {
        return clientOn(netty(pool(settings -> settings.maxConnections(4))), jdk())
                .filter(WebClientRetry.filter(
                        policy.pacer(pacer)
                                .backoff(Backoff.fixed(Duration.ZERO))
                                .build(),
                        time))
                .build();
    }

    enum Ending {
        COMPLETES,
        IS_CUT,
        IS_CANCELLED,
        GOES_SILENT
    }

    @ParameterizedTest
    @EnumSource(Ending.class)
    void theSlotIsHeldUntilTheBody(Ending ending) {
        Sinks.Empty<Void> finish = Sinks.empty();
        Reply rest = (request, response) ->
                finish.asMono().thenEmpty(ending == Ending.IS_CUT ? close().to(request, response) : Mono.empty());
        serve(Transport.NETTY_HTTP1, partly(200, "first\n", rest), ok("second"));
        WebClient client = paced(policy(), oneAtATime);
        RetryPolicy watchful =
                policy().pacer(oneAtATime).idleTimeout(Duration.ofSeconds(10)).build();
        AtomicBoolean reading = new AtomicBoolean();
        Disposable first = client.get()
                .attributes(WebClientRetry.usePolicy(watchful))
                .retrieve()
                .bodyToFlux(String.class)
                .onErrorComplete()
                .subscribe(line -> reading.set(true));
        await(reading::get);

        CompletableFuture<String> second = text(client.get()).toFuture();
        assertThat(oneAtATime.status().waiting()).isEqualTo(1);
        switch (ending) {
            case COMPLETES, IS_CUT -> finish.tryEmitEmpty().orThrow();
            case IS_CANCELLED -> first.dispose();
            case GOES_SILENT ->
                await(() -> {
                    time.advanceTimeBy(Duration.ofSeconds(10));
                    return first.isDisposed();
                });
        }

        assertThat(second.join()).isEqualTo("second");
    }

    @OnBothConnectors
    void everyWayOfTakingAResponseGivesTheSlotBack(Transport over) {
        serve(
                over,
                status(503, "x".repeat(100_000)),
                ok("a"),
                status(404),
                status(404, "x".repeat(100_000)),
                status(204, ""),
                ok("b"));
        WebClient client = paced(policy(), oneAtATime);

        assertThat(text(client.get()).block()).isEqualTo("a");
        assertFailsWithStatus(404, text(client.get()));
        assertFailsWithStatus(404, text(client.get()));
        client.get().retrieve().toBodilessEntity().block();
        client.get().retrieve().bodyToMono(Void.class).block();
        client.get()
                .exchangeToMono(response -> Mono.just(response.statusCode()))
                .block();
        failureOf(client.get().retrieve().bodyToMono(Map.class));

        assertThat(text(client.get()).block()).isEqualTo("b");
    }

    @Test
    void aCallerWhoCancelsBeforeReadingGivesTheSlotBack() {
        serve(Transport.NETTY_HTTP1, ok("unread"), ok("second"));
        WebClient client = paced(policy(), oneAtATime);
        AtomicBoolean answered = new AtomicBoolean();

        Disposable first = client.get()
                .exchangeToMono(response -> {
                    answered.set(true);
                    return Mono.never();
                })
                .subscribe();
        await(answered::get);
        first.dispose();

        assertThat(text(client.get()).block()).isEqualTo("second");
    }

    @Test
    void aCallerWhoCancelsJustAsTheResponseIsHandedOverGivesTheSlotBack() {
        Sinks.One<ClientResponse> answer = Sinks.one();
        Disposable.Swap first = Disposables.swap();
        // The filter reads the clock between deciding to hand an error over and wrapping its body.
        AtomicBoolean stopped = new AtomicBoolean();
        Scheduler cancelling = new VirtualTimeScheduler(false) {
            @Override
            public long now(TimeUnit unit) {
                if (stopped.get()) {
                    first.dispose();
                }
                return super.now(unit);
            }
        };
        RetryPolicy policy = policy().pacer(oneAtATime)
                .attemptTimeout(Duration.ofSeconds(10))
                .listener(event -> stopped.set(event.type() == RetryEvent.Type.STOP))
                .build();
        first.update(WebClientRetry.filter(policy, cancelling)
                .filter(ClientRequest.create(HttpMethod.GET, URI.create("/")).build(), request -> answer.asMono())
                .subscribe());
        AtomicBoolean closed = new AtomicBoolean();
        Flux<DataBuffer> endless = Flux.<DataBuffer>just(
                        DefaultDataBufferFactory.sharedInstance.wrap(new byte[100_000]))
                .concatWith(Flux.never())
                .doOnCancel(() -> closed.set(true));

        answer.tryEmitValue(ClientResponse.create(HttpStatus.NOT_FOUND)
                        .body(endless)
                        .build())
                .orThrow();

        assertThat(first.isDisposed()).isTrue();
        assertThat(hasFreeSlot()).isTrue();
        assertThat(closed).isTrue();
    }

    @Test
    void aResponseWithNoBodyHoldsNoSlotEvenIfAFilterDropsIt() {
        serve(Transport.NETTY_HTTP1, status(204, ""), status(304, ""), status(302, ""), ok("not sent for HEAD"));
        ExchangeFilterFunction dropping =
                (request, next) -> next.exchange(request).then(Mono.error(new IllegalStateException()));
        WebClient client = paced(policy(), oneAtATime)
                .mutate()
                .filters(all -> all.add(0, dropping))
                .build();

        for (var request : List.of(client.get(), client.get(), client.get(), client.head())) {
            assertThat(failureOf(text(request))).isInstanceOf(IllegalStateException.class);
            assertThat(hasFreeSlot()).isTrue();
        }
    }

    @Test
    void anErrorsBodyIsClosedIfItsTimerIsRefused() {
        AtomicBoolean closed = new AtomicBoolean();
        ClientResponse stalled = ClientResponse.create(HttpStatus.NOT_FOUND)
                .body(Flux.<DataBuffer>never().doOnCancel(() -> closed.set(true)))
                .build();

        Throwable error = failureOf(WebClientRetry.filter(
                        policy().pacer(oneAtATime).build(), Schedulers.immediate())
                .filter(ClientRequest.create(HttpMethod.GET, URI.create("/")).build(), request -> Mono.just(stalled)));

        assertThat(error).isInstanceOf(RejectedExecutionException.class);
        assertThat(closed).isTrue();
        assertThat(hasFreeSlot()).isTrue();
    }

    private boolean hasFreeSlot() {
        return Mono.just("free")
                .transform(ReactorRetry.transformer(policy().pacer(oneAtATime).build(), time))
                .toFuture()
                .isDone();
    }

    @Test
    void aTransformerThatSharesThePacerTakesOneSlotWithTheFilter() {
        serve(Transport.NETTY_HTTP1, status(503), ok("sunny"));
        RetryPolicy outer = policy().pacer(oneAtATime).build();

        Mono<String> call = text(paced(policy(), oneAtATime).get()).transform(ReactorRetry.transformer(outer, time));

        assertThat(call.repeat(1).collectList().block()).containsExactly("sunny", "sunny");
    }

    @Test
    void aSuccessThatReportsNoQuotaLeftHoldsTheNextCallUntilTheReset() {
        serve(
                Transport.NETTY_HTTP1,
                ok("last").with("x-ratelimit-remaining", "0").with("x-ratelimit-reset", "30"),
                ok("next"));
        Pacer pacer = Pacer.adaptive();
        WebClient client = paced(policy(), pacer);
        text(client.get()).block();

        CompletableFuture<String> next = text(client.get()).toFuture();
        time.advanceTimeBy(Duration.ofSeconds(29));
        assertThat(pacer.status().waiting()).isEqualTo(1);
        time.advanceTimeBy(Duration.ofSeconds(10));

        assertThat(next.join()).isEqualTo("next");
    }

    @Test
    void aRetryWhoseTurnWouldComeTooLateLeavesTheCallerWithTheResponse() {
        serve(Transport.NETTY_HTTP1, status(503, "busy"));
        Pacer hourly = Pacer.builder().maxRate(1, Duration.ofHours(1)).build();

        Throwable error =
                failureOf(text(paced(policy().maxElapsed(Duration.ofMinutes(1)).wrapFinalError(), hourly)
                        .get()));

        assertThat(((WebClientResponseException) error).getResponseBodyAsString())
                .isEqualTo("busy");
        assertThat(StopReason.of(error)).contains(StopReason.TURN_TOO_LATE);
    }
}
