package io.github.retryreactive.manual;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.ExchangeFunctions;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.test.scheduler.VirtualTimeScheduler;

/**
 * Runs WebClient calls over real sockets on virtual time. The test's thread handles every response, and moves the clock only
 * while no exchange is open. An exchange therefore takes no time, however slow the machine is.
 */
final class VirtualTimeClient implements AutoCloseable {
    /** Stands in for all of Reactor's schedulers until this is closed. */
    final VirtualTimeScheduler clock = VirtualTimeScheduler.getOrSet();

    private final BlockingQueue<Runnable> signals = new LinkedBlockingQueue<>();
    private final Scheduler testThread = Schedulers.fromExecutor(signals::add);
    private final Set<Object> openExchanges = new HashSet<>();
    private final ExchangeFunction network = ExchangeFunctions.create(new JdkClientHttpConnector());

    WebClient.Builder builder(String baseUrl) {
        return WebClient.builder().baseUrl(baseUrl).exchangeFunction(this::exchange);
    }

    private Mono<ClientResponse> exchange(ClientRequest request) {
        Object exchange = new Object();
        return network.exchange(request)
                .subscribeOn(testThread) // A timer fires in the middle of a step, while the clock is still moving.
                .doFirst(() -> openExchanges.add(exchange))
                .publishOn(testThread)
                .doOnError(error -> openExchanges.remove(exchange))
                .map(response -> response.mutate()
                        .body(body -> body.publishOn(testThread).doFinally(signal -> openExchanges.remove(exchange)))
                        .build());
    }

    /** Returns the items of the calls, or throws a {@code CompletionException} that has their error as its cause. */
    <T> List<T> run(Flux<T> calls) throws InterruptedException {
        CompletableFuture<List<T>> items = calls.collectList().toFuture();
        while (!items.isDone()) {
            if (openExchanges.isEmpty() && signals.isEmpty()) {
                assertThat(clock.now(HOURS)).as("hours of waiting").isZero();
                clock.advanceTimeBy(Duration.ofMillis(1));
            } else {
                Runnable signal = signals.poll(60, SECONDS);
                assertThat(signal).as("the server's answer").isNotNull();
                signal.run();
            }
        }
        return items.join();
    }

    @Override
    public void close() {
        VirtualTimeScheduler.reset();
    }
}
