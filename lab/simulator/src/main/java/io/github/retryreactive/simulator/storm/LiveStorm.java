package io.github.retryreactive.simulator.storm;

import io.github.retryreactive.simulator.engine.NoConvergenceException;
import io.github.retryreactive.simulator.input.Values;
import io.github.retryreactive.simulator.output.Progress;
import io.github.retryreactive.simulator.output.Text;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerResponse;
import reactor.netty.resources.ConnectionProvider;

/** A scenario on real time: WebClients against a Reactor Netty server of its own, on loopback only. */
final class LiveStorm implements AutoCloseable {
    private static final int MOST_RATE = 2_000;
    private static final int MOST_PROCESSES = 100;
    private static final int MOST_CONNECTIONS = 2_000;
    private static final int MOST_OPEN_CALLS = 20_000;
    private static final long MOST_REQUESTS = 1_000_000;
    private static final Duration LONGEST = Duration.ofMinutes(2);
    private static final Duration OVERTIME = Duration.ofSeconds(30);
    private static final int WARM_UP_CONNECTIONS = 16;

    private final Scenario scenario;
    private final Server model;
    private final Meter meter;
    private final AtomicLong requests = new AtomicLong();
    private final Set<Caller> open = ConcurrentHashMap.newKeySet();
    private final ConnectionProvider pool = ConnectionProvider.builder("storm")
            .maxConnections(MOST_CONNECTIONS)
            .pendingAcquireMaxCount(-1)
            .build();
    private final DisposableServer server;
    private volatile long startedAt;
    private long worstLag;

    LiveStorm(Scenario scenario) {
        this.scenario = scenario;
        this.model = new Server(scenario);
        this.meter = new Meter(scenario);
        this.server = HttpServer.create()
                .bindAddress(() -> new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .route(routes -> routes.get("/api", (request, response) -> serve(response))
                        .get("/silence", (request, response) -> Mono.never())
                        .get(
                                "/warm-up/{status}",
                                (request, response) -> answer(response, "200".equals(request.param("status")))))
                .bindNow();
    }

    static void checkSize(Scenario scenario) {
        Values.within("With --live, --rate", scenario.rate(), 1, MOST_RATE);
        Values.within("With --live, --processes", scenario.processes(), 1, MOST_PROCESSES);
        if (scenario.length().compareTo(LONGEST) > 0) {
            throw new IllegalArgumentException("With --live, --before, --outage and --after may add up to "
                    + Values.text(LONGEST) + ", but make " + Values.text(scenario.length()));
        }
    }

    /** Sends the scenario's traffic, and returns when every counted call has ended. Call it once. */
    Meter play(LiveClient client, long seed, long maxRequests, Progress progress) {
        List<ClientProcess> processes = Stream.generate(() ->
                        new ClientProcess(newWebClient(), client.perProcess().get()))
                .limit(scenario.processes())
                .toList();
        warmUp(client, processes.get(0).web());
        Random random = new Random(seed);
        startedAt = System.nanoTime();
        for (long call = 0; ; call++) {
            long due = scenario.startOf(call);
            while (now() < due) {
                LockSupport.parkNanos(due - now());
            }
            if (meter.isOver(due)) {
                return meter;
            }
            checkBounds(Math.min(maxRequests, MOST_REQUESTS));
            worstLag = Math.max(worstLag, now() - due);
            progress.show(() -> Text.format(
                    "Live, second %,.0f of %s: %s", due / 1e9, Values.text(scenario.length()), client.name()));
            ClientProcess process = processes.get(random.nextInt(processes.size()));
            Caller caller = new Caller(due);
            open.add(caller);
            meter.onCallStart(due);
            process.retry().apply(get(process.web(), "/api")).subscribe(caller);
        }
    }

    /** How late the latest call started. Much of this means that the machine was too busy for the figures to hold. */
    Duration worstLag() {
        return Duration.ofNanos(worstLag);
    }

    @Override
    public void close() {
        open.forEach(Caller::dispose);
        pool.disposeLater().block(OVERTIME);
        server.disposeNow();
    }

    private WebClient newWebClient() {
        // Reactor Netty would otherwise add a retry of its own when a pooled connection turns out closed.
        HttpClient http = HttpClient.create(pool).remoteAddress(server::address).disableRetry(true);
        return WebClient.builder()
                .clientConnector(new ReactorClientHttpConnector(http))
                .build();
    }

    private Mono<String> get(WebClient web, String path) {
        return web.get().uri(path).retrieve().bodyToMono(String.class).timeout(scenario.timeout());
    }

    /** Warms each outcome's code before the clock starts. The operator is a spare, so no budget or gate hears of it. */
    private void warmUp(LiveClient client, WebClient web) {
        UnaryOperator<Mono<String>> spare = client.perProcess().get();
        List<Mono<String>> outcomes = List.of(
                spare.apply(get(web, "/warm-up/200")),
                get(web, "/warm-up/503"),
                // A timeout closes its connection, and a storm opens hundreds a second.
                get(web, "/silence").timeout(Duration.ofMillis(20)));
        Flux.range(0, 15 * scenario.rate())
                .flatMap(i -> outcomes.get(i % outcomes.size()).onErrorComplete(), WARM_UP_CONNECTIONS)
                .take(OVERTIME)
                .blockLast();
    }

    private void checkBounds(long maxRequests) {
        if (requests.get() > maxRequests) {
            throw new NoConvergenceException(Text.format("calls were still open after %,d requests", maxRequests));
        }
        if (open.size() > MOST_OPEN_CALLS) {
            throw new NoConvergenceException(Text.format("more than %,d calls were open at once", MOST_OPEN_CALLS));
        }
        if (now() > scenario.length().plus(OVERTIME).toNanos()) {
            throw new NoConvergenceException("calls were still open " + Values.text(OVERTIME) + " after the run");
        }
    }

    private Mono<Void> serve(HttpServerResponse response) {
        requests.incrementAndGet();
        Server.Answer answer;
        synchronized (model) {
            long now = now();
            meter.onRequest(now);
            answer = model.take(now);
        }
        return Mono.delay(Duration.ofNanos(answer.after())).flatMap(tick -> answer(response, answer.good()));
    }

    private static Mono<Void> answer(HttpServerResponse response, boolean good) {
        return response.status(good ? 200 : 503)
                .sendString(Mono.just(good ? "OK" : "Unavailable"))
                .then();
    }

    private long now() {
        return System.nanoTime() - startedAt;
    }

    private record ClientProcess(WebClient web, UnaryOperator<Mono<String>> retry) {}

    private final class Caller extends BaseSubscriber<String> {
        private final long due;
        private volatile boolean answered;

        Caller(long due) {
            this.due = due;
        }

        @Override
        protected void hookOnNext(String body) {
            answered = true;
        }

        @Override
        protected void hookOnError(Throwable error) {
            // Expected in a storm: hookFinally counts it.
        }

        @Override
        protected void hookFinally(SignalType signal) {
            open.remove(this);
            if (signal != SignalType.CANCEL) {
                meter.onCallEnd(due, now(), answered);
            }
        }
    }
}
