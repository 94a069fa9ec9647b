package io.github.retryreactive.reactor.webclient;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Runs what docs/webclient.md says about a body that never ends, but is never silent for long either. */
class TricklingBodyTest extends LeakTest {
    private static final Duration GAP = ofSeconds(4);

    private final Sinks.Many<String> chunks = Sinks.many().unicast().onBackpressureBuffer();
    private final CompletableFuture<Void> abandoned = new CompletableFuture<>();
    private final Reply trickling = (request, response) -> response.sendHeaders()
            .then()
            .thenEmpty(response.sendString(chunks.asFlux()))
            .doOnCancel(() -> abandoned.complete(null));
    private final Semaphore arrived = new Semaphore(0);
    private final RetryPolicy policy = policy().backoff(Backoff.fixed(Duration.ZERO))
            .idleTimeout(ofSeconds(10))
            .build();

    @BeforeEach
    void runOnVirtualTime() {
        VirtualTimeScheduler.set(time);
        closeLater(VirtualTimeScheduler::reset);
    }

    @Test
    void noLimitOfTheFilterEndsIt() {
        serve(Transport.NETTY_HTTP1, trickling);
        RetryPolicy limited = policy.toBuilder()
                .attemptTimeout(ofSeconds(10))
                .totalTimeout(ofSeconds(20))
                .build();

        CompletableFuture<String> call = text(clientWith(limited).get()).toFuture();
        trickleFor(ofMinutes(2));

        assertThat(call).isNotDone();
        call.cancel(true);
    }

    @OnBothConnectors
    void reactorsTimeoutEndsAMono(Transport over) {
        serve(over, trickling);

        assertEndsAfterAMinute(text(clientWith(policy).get()).timeout(ofMinutes(1)));
    }

    @OnBothConnectors
    void aDeadlineEndsAFluxThatATransformersTotalTimeoutDoesNot(Transport over) {
        serve(over, trickling);
        RetryPolicy shorter = policy.toBuilder().totalTimeout(ofSeconds(20)).build();
        Flux<String> body = clientWith(policy)
                .get()
                .retrieve()
                .bodyToFlux(String.class)
                .transform(ReactorRetry.transformer(shorter));

        Flux<String> bounded = Flux.defer(() -> {
            Mono<Long> deadline = Mono.delay(ofMinutes(1)).cache();
            return body.timeout(deadline, item -> deadline);
        });

        assertEndsAfterAMinute(bounded);
    }

    @Test
    void aTransformersIdleTimeoutCoversTheWholeBodyOfAMono() {
        serve(Transport.NETTY_HTTP1, trickling);
        RetryPolicy above = policy().maxAttempts(1).idleTimeout(ofMinutes(1)).build();

        assertEndsAfterAMinute(text(clientWith(policy).get()).transform(ReactorRetry.transformer(above)));
    }

    /** Returns a client that signals each chunk once its reader has taken it, so that time moves only between chunks. */
    private WebClient clientWith(RetryPolicy filtering) {
        return client().filter((request, next) -> next.exchange(request)
                        .map(response -> response.mutate()
                                .body(body -> body.concatMap(
                                        chunk -> Flux.just(chunk).hide().doOnComplete(arrived::release)))
                                .build()))
                .filter(WebClientRetry.filter(filtering))
                .build();
    }

    private void assertEndsAfterAMinute(Publisher<?> body) {
        CompletableFuture<Void> call = Flux.from(body).then().toFuture();
        trickleFor(ofMinutes(1).minus(GAP));
        assertThat(call).isNotDone();
        trickleFor(GAP);

        assertThat(call).failsWithin(ofSeconds(10)).withThrowableThat().withCauseInstanceOf(TimeoutException.class);
        assertThat(abandoned).succeedsWithin(ofSeconds(10));
        assertThat(server.requests()).hasSize(1);
    }

    private void trickleFor(Duration duration) {
        for (long gap = 0; gap < duration.dividedBy(GAP); gap++) {
            chunks.emitNext("line\n", Sinks.EmitFailureHandler.FAIL_FAST);
            arrived.acquireUninterruptibly();
            time.advanceTimeBy(GAP);
        }
    }
}
