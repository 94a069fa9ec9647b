package io.github.retryreactive.conformance.services;

import static io.github.retryreactive.conformance.services.Services.PATIENCE;
import static io.github.retryreactive.conformance.services.Services.answer;
import static io.github.retryreactive.conformance.services.Services.call;
import static io.github.retryreactive.conformance.services.Services.send;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.http.HttpStatus.OK;
import static org.springframework.http.HttpStatus.SERVICE_UNAVAILABLE;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.server.RetryWebFilter;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.config.EnableWebFlux;
import org.springframework.web.server.WebHandler;
import org.springframework.web.server.adapter.WebHttpHandlerBuilder;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.scheduler.VirtualTimeScheduler;

/** What one service reads from a request, and says in its response. */
class RetryWebFilterTest {
    @AutoClose
    private final Services services = new Services();

    private final AtomicInteger attempts = new AtomicInteger();

    private static RetryPolicy.Builder policy() {
        return RetryPolicy.builder()
                .maxAttempts(4)
                .backoff(Backoff.fixed(ofMillis(1)))
                .noBudget();
    }

    private Mono<Void> failing(int times, RetryPolicy.Builder policy) {
        return Mono.<Void>defer(
                        () -> attempts.incrementAndGet() <= times ? Mono.error(new IOException()) : Mono.empty())
                .transform(ReactorRetry.transformer(policy.build()));
    }

    private @Nullable String shouldRetry(WebHandler handler) {
        return shouldRetry(send(services.start(handler), headers -> {}));
    }

    private static @Nullable String shouldRetry(ResponseEntity<?> response) {
        return response.getHeaders().getFirst("x-should-retry");
    }

    @ParameterizedTest
    @CsvSource({"500, false", "503, false", "200,", "429,"})
    void onlyAServerErrorSaysThatRetriesWereUsedUp(int status, @Nullable String expected) {
        assertThat(shouldRetry(exchange ->
                        failing(4, policy()).onErrorResume(error -> answer(exchange, HttpStatus.valueOf(status)))))
                .isEqualTo(expected);
    }

    @Test
    void retriesUnderRetryWhenCountToo() {
        assertThat(shouldRetry(
                        exchange -> Mono.<Void>error(new IOException()).retryWhen(ReactorRetry.spec(policy().build()))))
                .isEqualTo("false");
    }

    @Test
    void hedgesThatUsedUpTheAttemptsCountToo() {
        Sinks.Empty<Void> failure = Sinks.empty();
        Mono<Void> hedged = Mono.defer(() -> {
                    if (attempts.incrementAndGet() == 2) {
                        failure.emitError(new IOException(), Sinks.EmitFailureHandler.FAIL_FAST);
                    }
                    return failure.asMono();
                })
                .transform(ReactorRetry.transformer(policy().maxAttempts(2)
                        .idempotency(Idempotency.ALWAYS)
                        .hedge(Hedge.after(ofMillis(1), 1))
                        .build()));

        assertThat(shouldRetry(exchange -> hedged)).isEqualTo("false");
    }

    @Test
    void aRefusalFromBelowIsPassedUp() {
        String refusing = services.start(exchange -> {
            exchange.getResponse().getHeaders().set("Qos-Retry-Hint", "do-not-retry");
            return answer(exchange, SERVICE_UNAVAILABLE);
        });

        assertThat(shouldRetry(exchange -> call(refusing, policy()))).isEqualTo("false");
    }

    @Test
    void ifNothingWasRetriedInVainTheCallerMayRetry() {
        assertThat(shouldRetry(exchange -> failing(2, policy()).then(answer(exchange, SERVICE_UNAVAILABLE))))
                .isNull();
        assertThat(shouldRetry(exchange -> failing(99, policy().maxAttempts(1))))
                .isNull();
        assertThat(shouldRetry(exchange -> Mono.error(new IOException()))).isNull();
    }

    @Test
    void aMarkHoldsForItsOwnRequestAlone() {
        String url = services.start(exchange -> failing(99, policy()));

        assertThat(shouldRetry(send(url, headers -> headers.set("X-Is-Retry", "true"))))
                .isNull();
        assertThat(attempts).hasValue(1);
        assertThat(shouldRetry(send(url, headers -> {}))).isEqualTo("false");
        assertThat(attempts).hasValue(5);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"0 | 90000", "90000 | 0", "soon | 90000, 0"})
    void aRequestWithNoTimeLeftMakesNoCalls(String firstLine, String secondLine) {
        ResponseEntity<String> response = send(services.start(exchange -> failing(0, policy())), headers -> {
            headers.add("x-retry-time-left-ms", firstLine);
            headers.add("x-retry-time-left-ms", secondLine);
        });

        assertThat(attempts).hasValue(0);
        assertThat(response.getHeaders().getFirst("x-retry-time-left-ms")).isEqualTo("0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-1", "soon", "", "4611686018427", "9223372036854775807"})
    void aMalformedOrAbsurdDeadlineChangesNothing(String value) {
        String url = services.start(exchange -> failing(2, policy()));

        assertThat(send(url, headers -> headers.set("x-retry-time-left-ms", value))
                        .getStatusCode())
                .isEqualTo(OK);
        assertThat(attempts).hasValue(3);
    }

    @Test
    void aStreamedResponseOutlivesItsRequestsDeadlineAndMark() {
        VirtualTimeScheduler clock = VirtualTimeScheduler.create();
        Sinks.Empty<Void> begun = Sinks.empty();
        Flux<String> lines = Flux.concat(
                Mono.just("first\n"), begun.asMono().then(failing(2, policy())).thenReturn("second\n"));
        String url = services.start(RetryWebFilter.create(clock), exchange -> {
            ServerHttpResponse response = exchange.getResponse();
            return response.writeAndFlushWith(
                    lines.map(line -> Mono.just(response.bufferFactory().wrap(line.getBytes(StandardCharsets.UTF_8)))));
        });

        Flux<String> received = Services.client()
                .build()
                .get()
                .uri(url)
                .header("x-retry-time-left-ms", "1000")
                .header("x-is-retry", "true")
                .retrieve()
                .bodyToFlux(String.class)
                .doOnNext(line -> {
                    clock.advanceTimeBy(ofSeconds(2));
                    Sinks.EmitResult unused = begun.tryEmitEmpty();
                });

        assertThat(received.collectList().block(PATIENCE)).containsExactly("first", "second");
    }

    @ParameterizedTest
    @CsvSource({"handled, 502", "unhandled, 500"})
    void theHeaderIsThereWhoeverWritesTheErrorResponse(String path, int status) {
        try (var context = new AnnotationConfigApplicationContext(Application.class, Controller.class)) {
            String url = services.listen(
                    WebHttpHandlerBuilder.applicationContext(context).build());

            ResponseEntity<String> response = send(url + path, headers -> {});

            assertThat(response.getStatusCode().value()).isEqualTo(status);
            assertThat(shouldRetry(response)).isEqualTo("false");
        }
    }

    @EnableWebFlux
    static class Application {
        @Bean
        RetryWebFilter retryWebFilter() {
            return RetryWebFilter.create();
        }
    }

    @RestController
    static class Controller {
        @GetMapping("/handled")
        Mono<String> handled() {
            return Mono.<String>error(new IOException()).transform(ReactorRetry.transformer(policy().build()));
        }

        @GetMapping("/unhandled")
        Mono<String> unhandled() {
            return handled().onErrorMap(error -> new IllegalStateException("mapped, without its cause"));
        }

        @ExceptionHandler(IOException.class)
        ResponseEntity<String> onFailure() {
            return ResponseEntity.status(502).body("sorry");
        }
    }
}
