package io.github.retryreactive.benchmarks;

import io.github.retryreactive.reactor.webclient.WebClientRetry;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.infra.Blackhole;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.ExchangeStrategies;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/**
 * A whole WebClient call, from building the request to decoding the body, with a stub in place of the network. It needs
 * a longer warm-up than the others: {@code lab/bench -wi 18 WebClientCall}.
 */
public class WebClientCall {
    private static final ExchangeStrategies CODECS = ExchangeStrategies.withDefaults();
    private static final ExchangeFunction STUB = request -> Mono.fromSupplier(
            () -> ClientResponse.create(HttpStatus.OK, CODECS).body("sunny").build());

    private static final WebClient PLAIN = WebClient.builder()
            .baseUrl("http://localhost")
            .exchangeFunction(STUB)
            .build();
    private static final WebClient FILTERED =
            PLAIN.mutate().filter(WebClientRetry.filter(Contenders.POLICY)).build();

    private static Mono<Integer> forecast(WebClient client) {
        return client.get().uri("/forecast").retrieve().bodyToMono(String.class).map(String::length);
    }

    @Benchmark
    public void bare(Blackhole blackhole) {
        Sink.drain(forecast(PLAIN), blackhole);
    }

    @Benchmark
    public void filter(Blackhole blackhole) {
        Sink.drain(forecast(FILTERED), blackhole);
    }

    @Benchmark
    public void peerRetryBackoff(Blackhole blackhole) {
        Sink.drain(forecast(PLAIN).retryWhen(Contenders.BACKOFF), blackhole);
    }
}
