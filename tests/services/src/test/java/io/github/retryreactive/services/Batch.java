package io.github.retryreactive.services;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.netty.http.client.HttpClient;

/** How a batch of GETs through the WebClient filter went. It has one error for each call that was lost. */
record Batch(Duration time, List<Throwable> errors, Pacer.Status halfway) {
    static final int CALLS = 1500;

    /** Only a batch that hangs should reach this limit, however slow the machine is. */
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    /** Runs the batch against a loopback port, with a number of calls open at a time. The policy must have a pacer. */
    static Batch run(HttpClient http, RetryPolicy policy, int port, int open) {
        WebClient client = WebClient.builder()
                .clientConnector(new ReactorClientHttpConnector(http))
                .baseUrl("http://127.0.0.1:" + port)
                .filter(WebClientRetry.filter(policy))
                .build();
        Pacer pacer = policy.pacer().orElseThrow();
        Queue<Throwable> errors = new ConcurrentLinkedQueue<>();
        AtomicInteger ended = new AtomicInteger();
        AtomicReference<Pacer.Status> halfway = new AtomicReference<>();

        long start = System.nanoTime();
        Flux.range(0, CALLS)
                .flatMap(
                        item -> client.get()
                                .uri("/items/{item}", item)
                                .retrieve()
                                .bodyToMono(String.class)
                                .doOnError(errors::add)
                                .onErrorComplete()
                                .doOnSuccess(body -> {
                                    if (ended.incrementAndGet() == CALLS / 2) {
                                        halfway.set(pacer.status());
                                    }
                                }),
                        open)
                .blockLast(PATIENCE);
        return new Batch(Duration.ofNanos(System.nanoTime() - start), List.copyOf(errors), halfway.get());
    }

    /** Returns the requests that brought no call its answer, for each 100 calls. */
    double wastedPer100Calls(int requestsAtServer) {
        int succeeded = CALLS - errors.size();
        return 100.0 * (requestsAtServer - succeeded) / CALLS;
    }
}
