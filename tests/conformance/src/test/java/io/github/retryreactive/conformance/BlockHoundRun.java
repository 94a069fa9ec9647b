package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.REACTOR;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.micrometer.context.ContextRegistry;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.blockhound.BlockHound;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

/**
 * The program that {@link BlockHoundTest} runs. It makes the first calls of its JVM on one library's own non-blocking
 * threads, and prints what BlockHound flagged.
 */
final class BlockHoundRun {
    private static final List<Throwable> FLAGGED = new CopyOnWriteArrayList<>();

    private BlockHoundRun() {}

    public static void main(String[] args) throws InterruptedException {
        // First, as in a test suite: BlockHound allows console output, but only through the System.err that it
        // installs.
        BlockHound.builder()
                .loadIntegrations()
                .nonBlockingThreadPredicate(
                        others -> others.or(thread -> thread.getName().startsWith("RxComputation")))
                .blockingMethodCallback(method -> FLAGGED.add(new Error(method.toString())))
                .install();
        // Reactor loads this from disk when its first operator is made, whoever makes it.
        ContextRegistry.getInstance();
        Trait library = Trait.valueOf(args[0]);
        RetryPolicy policy = RetryPolicy.interactive()
                .maxAttempts(5)
                .maxElapsed(ofMinutes(5))
                .backoff(Backoff.fullJitter(ofMillis(1), ofMillis(2)))
                .budget(RetryBudget.window(0.1, 100, ofSeconds(10)))
                .listener(RetryListener.logging())
                .build();
        RetryPolicy sleepy = policy.toBuilder().listener(event -> sleep()).build();

        for (Surface surface : Surface.with(library).toList()) {
            call(surface, policy);
            if (surface.is(TRANSFORMER)) {
                for (Gate gate : List.of(Gate.circuitBreaker(), Gate.adaptiveThrottle())) {
                    call(
                            surface,
                            policy.toBuilder()
                                    .attemptTimeout(ofMinutes(1))
                                    .gate(gate)
                                    .build());
                }
                call(
                        surface,
                        policy.toBuilder()
                                .pacer(Pacer.builder().maxConcurrency(1).build())
                                .hedge(Hedge.after(ofMinutes(1)))
                                .idleTimeout(ofMinutes(1))
                                .idempotency(Idempotency.ALWAYS)
                                .build());
            }
        }
        if (library == REACTOR) {
            callThroughFilter(policy);
        }
        FLAGGED.forEach(Throwable::printStackTrace);
        System.out.println("Flagged: " + FLAGGED);

        FLAGGED.clear();
        call(Surface.with(library).findFirst().orElseThrow(), sleepy);
        System.out.println("Sleeps flagged in the control: "
                + FLAGGED.stream()
                        .filter(call -> call.getMessage().contains("sleep"))
                        .count());
    }

    /** Four retries and a stop, assembled and subscribed to on a non-blocking thread. */
    private static void call(Surface surface, RetryPolicy policy) throws InterruptedException {
        Failures failures = new Failures(surface);
        Queue<Throwable> errors = Stream.of(
                        "503,Retry-After=Sun, 06 Nov 1994 08:49:37 GMT",
                        "503,Retry-After=Sunday, 06-Nov-94 08:49:37 GMT",
                        "429,Retry-After=0.001",
                        "io",
                        "404")
                .map(failures::get)
                .collect(Collectors.toCollection(ConcurrentLinkedQueue::new));
        Flux<String> source = Flux.defer(() -> Flux.error(errors.remove()));
        Setup setup = new Setup(policy).beforeRetry(event -> Flux.empty());
        CountDownLatch ended = new CountDownLatch(1);
        Probe probe = new Probe(1, signal -> signal, error -> {
            ended.countDown();
            return "";
        });
        Runnable subscribe = () -> surface.retry(source, setup).subscribe(probe);

        if (surface.is(REACTOR)) {
            reactor.core.scheduler.Schedulers.parallel().schedule(subscribe);
        } else {
            Schedulers.computation().scheduleDirect(subscribe);
        }
        if (!ended.await(1, TimeUnit.MINUTES) || !errors.isEmpty()) {
            throw new AssertionError(surface + " did not get through " + errors);
        }
    }

    /** A POST that is turned away once, on Netty's event loops; and one whose retry a budget refuses, with a warning. */
    private static void callThroughFilter(RetryPolicy policy) {
        AtomicInteger requests = new AtomicInteger();
        DisposableServer server = HttpServer.create()
                .host("127.0.0.1")
                .handle((request, response) -> response.status(requests.incrementAndGet() == 3 ? 200 : 429)
                        .header("Retry-After", "0.001")
                        .sendString(Mono.just("body")))
                .bindNow();
        try {
            WebClient plain = WebClient.create("http://127.0.0.1:" + server.port());
            // Netty and Spring load their own classes and settings now, which is not what is being tested.
            plain.get().exchangeToMono(ClientResponse::releaseBody).block();
            FLAGGED.removeIf(call -> Stream.of(call.getStackTrace())
                    .anyMatch(frame -> frame.getClassName().startsWith("io.netty.")));
            RetryPolicy broke = RetryPolicy.builder().budget(call -> false).build();
            for (RetryPolicy each :
                    List.of(policy.toBuilder().totalTimeout(ofMinutes(1)).build(), broke)) {
                WebClient client = plain.mutate()
                        .filter(WebClientRetry.of(each).idempotencyKeys().filter())
                        .build();
                Mono.defer(() -> client.post().bodyValue("order").exchangeToMono(ClientResponse::releaseBody))
                        .subscribeOn(reactor.core.scheduler.Schedulers.parallel())
                        .block(ofMinutes(1));
            }
        } finally {
            server.disposeNow();
        }
        if (requests.get() != 4) {
            throw new AssertionError("The filter made " + requests + " requests");
        }
    }

    private static void sleep() {
        try {
            Thread.sleep(1);
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }
}
