package io.github.retryreactive.manual;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.resilience4j.reactor.retry.RetryOperator;
import io.github.resilience4j.retry.RetryConfig;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.reactivestreams.Publisher;
import org.springframework.http.HttpMethod;
import org.springframework.resilience.annotation.RetryAnnotationBeanPostProcessor;
import org.springframework.resilience.annotation.Retryable;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;
import reactor.util.retry.Retry;

/** The claims of the comparison page. Each library has four attempts and short waits, and otherwise its defaults. */
class ComparisonTest {
    private static final Duration SHORT = ofMillis(1);

    private static Flux<String> ours(Flux<String> source) {
        return source.transform(ReactorRetry.transformer(
                RetryPolicy.builder().backoff(Backoff.fixed(SHORT)).build()));
    }

    private static Flux<String> retryBackoff(Flux<String> source) {
        return source.retryWhen(Retry.backoff(3, SHORT));
    }

    private static Flux<String> resilience4j(Flux<String> source) {
        RetryConfig config =
                RetryConfig.custom().maxAttempts(4).waitDuration(SHORT).build();
        return source.transformDeferred(RetryOperator.of(io.github.resilience4j.retry.Retry.of("peer", config)));
    }

    public static class Annotated {
        @Retryable(delay = 1)
        public Flux<String> call(Flux<String> source) {
            return source;
        }
    }

    private static Flux<String> springRetryable(Flux<String> source) {
        Object bean = new RetryAnnotationBeanPostProcessor().postProcessAfterInitialization(new Annotated(), "peer");
        return ((Annotated) bean).call(source);
    }

    @ParameterizedTest(name = "{0} answered with {1}")
    @CsvSource({"GET, 503, 4, 4", "GET, 404, 1, 4", "POST, 503, 1, 4", "GET, 429, 1, 4"})
    void requestsThatReachTheServer(String method, int status, int ours, int peers) throws IOException {
        assertThat(List.of(
                        requests(method, status, ComparisonTest::ours),
                        requests(method, status, ComparisonTest::retryBackoff),
                        requests(method, status, ComparisonTest::resilience4j),
                        requests(method, status, ComparisonTest::springRetryable)))
                .containsExactly(ours, peers, peers, peers);
    }

    private static int requests(String method, int status, Function<Flux<String>, Publisher<String>> library)
            throws IOException {
        try (ScriptedServer server = new ScriptedServer(status)) {
            Flux<String> call = server.client()
                    .build()
                    .method(HttpMethod.valueOf(method))
                    .retrieve()
                    .bodyToFlux(String.class);
            StepVerifier.create(call.transform(library)).verifyError();
            return server.requests();
        }
    }

    @Test
    void onlyThePeersDeliverAnItemTwice() {
        Flux<String> cut = Flux.just("a").concatWith(Mono.error(new IOException()));

        assertThat(ours(cut).onErrorComplete().collectList().block()).containsExactly("a");
        assertThat(retryBackoff(cut).onErrorComplete().collectList().block()).hasSize(4);
        assertThat(resilience4j(cut).onErrorComplete().collectList().block()).hasSize(4);
        assertThat(springRetryable(cut).onErrorComplete().collectList().block()).hasSize(4);
    }

    @Test
    void reactorAndSpringWrapTheLastFailure() {
        IOException failure = new IOException();
        Flux<String> down = Flux.error(failure);

        StepVerifier.create(ours(down)).verifyErrorMatches(failure::equals);
        StepVerifier.create(resilience4j(down)).verifyErrorMatches(failure::equals);
        StepVerifier.create(springRetryable(down)).verifyErrorMatches(Exceptions::isRetryExhausted);
        StepVerifier.create(retryBackoff(down)).verifyErrorMatches(Exceptions::isRetryExhausted);
    }
}
