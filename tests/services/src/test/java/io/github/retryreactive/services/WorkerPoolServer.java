package io.github.retryreactive.services;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

/**
 * An HTTP server on loopback with a fixed number of workers and an endless queue. Like a servlet container, it still
 * works on a request whose caller has left, so every timeout wastes some of its capacity.
 */
final class WorkerPoolServer implements AutoCloseable {
    private final AtomicInteger requests = new AtomicInteger();
    private final ExecutorService workers;
    private final DisposableServer http;

    WorkerPoolServer(int workerCount, Duration work) {
        workers = Executors.newFixedThreadPool(workerCount);
        http = HttpServer.create()
                .host("127.0.0.1")
                .port(0)
                .handle((request, response) -> response.sendString(enqueue(work)))
                .bindNow();
    }

    private Mono<String> enqueue(Duration work) {
        requests.incrementAndGet();
        CompletableFuture<String> answer = new CompletableFuture<>();
        workers.execute(() -> {
            try {
                Thread.sleep(work.toMillis());
                answer.complete("done");
            } catch (InterruptedException closing) {
                Thread.currentThread().interrupt();
            }
        });
        return Mono.fromFuture(answer);
    }

    int port() {
        return http.port();
    }

    /** Returns how many requests have arrived, including those that are still in the queue. */
    int requests() {
        return requests.get();
    }

    @Override
    public void close() {
        http.disposeNow();
        workers.shutdownNow();
    }
}
