package io.github.retryreactive.examples.weather;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Single;
import java.io.PrintStream;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import okhttp3.OkHttpClient;
import okhttp3.ResponseBody;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;
import retrofit2.http.GET;

/**
 * Shows one policy riding out a blip on WebClient and on RxJava, sparing a server that is down, pacing a batch, and avoiding
 * a sick replica.
 */
public final class Demo {
    private static final int CALLS = 1_000;

    private final WeatherApi api;
    private final PrintStream out;
    private final WebClient client;

    interface Forecasts {
        @GET("/forecast/lima")
        Single<ResponseBody> lima();
    }

    Demo(WeatherApi api, PrintStream out) {
        this.api = api;
        this.out = out;
        this.client = WebClient.create(api.url());
    }

    public static void main(String[] args) {
        try (WeatherApi api = new WeatherApi()) {
            new Demo(api, System.out).run();
        }
    }

    void run() {
        out.println("A forecast answers 503, 503, then 429 with Retry-After: 1, and then works.");
        RetryPolicy policy = policy().listener(this::printWait).build();

        out.println("\n1. WebClient: .retryWhen(ReactorRetry.spec(policy))");
        out.println("   forecast: "
                + get("/forecast/oslo").retryWhen(ReactorRetry.spec(policy)).block());

        out.println("\n2. The same policy on RxJava and Retrofit: .compose(RxRetry.transformer(policy))");
        out.println("   forecast: " + forecastThroughRetrofit(policy));

        out.printf(Locale.ROOT, "%n3. An outage: %,d calls of up to 4 attempts, counted at the server%n", CALLS);
        callDuringOutage("Reactor's Retry.backoff", "/outage/a", Retry.backoff(3, ofMillis(200)));
        // Without a listener, the policy would log a warning about its budget in the middle of the table.
        RetryPolicy silent = policy().listener(event -> {}).build();
        callDuringOutage("retry-reactive", "/outage/b", ReactorRetry.spec(silent));

        out.printf(
                Locale.ROOT,
                "%n4. A batch: %,d calls, 64 at a time, to a server that allows %d a second%n",
                CALLS,
                WeatherApi.REQUESTS_A_SECOND);
        Retry backoff = Retry.backoff(9, ofSeconds(1)).maxBackoff(ofSeconds(30));
        runBatch("Reactor's Retry.backoff", "/archive/a", get("/archive/a").retryWhen(backoff));
        RetryPolicy bulk = RetryPolicy.bulk().build();
        runBatch("RetryPolicy.bulk()", "/archive/b", get("/archive/b").transform(ReactorRetry.transformer(bulk)));

        out.printf(Locale.ROOT, "%n5. Three replicas, of which one answers 503: %,d calls, 16 at a time%n", CALLS);
        try (WeatherApi second = new WeatherApi();
                WeatherApi sick = new WeatherApi()) {
            sick.fallSick();
            compareOnReplicas(List.of(URI.create(api.url()), URI.create(second.url()), URI.create(sick.url())), sick);
        }
    }

    private void compareOnReplicas(List<URI> replicas, WeatherApi sick) {
        AtomicInteger turn = new AtomicInteger();
        Mono<String> roundRobin =
                Mono.defer(() -> get(client, replicas.get(turn.getAndIncrement() % replicas.size()) + "/today/a"));
        callReplicas(
                "Round robin with backoff", "/today/a", roundRobin.retryWhen(Retry.backoff(2, ofMillis(200))), sick);

        Targets<URI> targets = Targets.spread(replicas);
        // Without a listener, the policy would log the sick replica in the middle of the table.
        RetryPolicy silent = RetryPolicy.interactive().listener(event -> {}).build();
        WebClient spreading = client.mutate()
                .filter(WebClientRetry.of(silent).targets(targets).filter())
                .build();
        callReplicas("Targets.spread(replicas)", "/today/b", get(spreading, "/today/b"), sick);
        targets.status().forEach(status -> out.println("     " + status));
    }

    private static RetryPolicy.Builder policy() {
        return RetryPolicy.builder()
                .name("forecast")
                .maxAttempts(4)
                .backoff(Backoff.fullJitter(ofMillis(200), ofSeconds(5)))
                .budget(RetryBudget.ratio(0.1, 10));
    }

    private Mono<String> get(String path) {
        return get(client, path);
    }

    private static Mono<String> get(WebClient through, String uri) {
        return through.get().uri(uri).retrieve().bodyToMono(String.class);
    }

    private String forecastThroughRetrofit(RetryPolicy policy) {
        OkHttpClient http = new OkHttpClient();
        try {
            return new Retrofit.Builder()
                    .baseUrl(api.url())
                    .client(http)
                    .addCallAdapterFactory(RxJava3CallAdapterFactory.create())
                    .build()
                    .create(Forecasts.class)
                    .lima()
                    .compose(RxRetry.transformer(policy))
                    .map(ResponseBody::string)
                    .blockingGet();
        } finally {
            // Its idle threads would keep the JVM alive for a minute.
            http.dispatcher().executorService().shutdown();
        }
    }

    private void callDuringOutage(String label, String path, Retry retry) {
        Flux.range(0, CALLS)
                .flatMap(call -> get(path).retryWhen(retry).onErrorComplete(), 250)
                .blockLast();
        out.printf(Locale.ROOT, "   %-24s %,6d requests%n", label, api.requestsFor(path));
    }

    private void runBatch(String label, String path, Mono<String> call) {
        long start = System.nanoTime();
        long finished = countFinished(call, 64);
        out.printf(
                Locale.ROOT,
                "   %-24s %,6d finished, %,4d got 429, %4.1f s%n",
                label,
                finished,
                api.requestsFor(path) - finished,
                (System.nanoTime() - start) / 1e9);
    }

    private void callReplicas(String label, String path, Mono<String> call, WeatherApi sick) {
        long start = System.nanoTime();
        long finished = countFinished(call, 16);
        out.printf(
                Locale.ROOT,
                "   %-24s %,6d finished, %,4d got 503, %4.1f s%n",
                label,
                finished,
                sick.requestsFor(path),
                (System.nanoTime() - start) / 1e9);
    }

    private static long countFinished(Mono<String> call, int atOnce) {
        return Objects.requireNonNull(Flux.range(0, CALLS)
                .flatMap(number -> call.onErrorComplete(), atOnce)
                .count()
                .block());
    }

    private void printWait(RetryEvent event) {
        if (event.type() == RetryEvent.Type.RETRY) {
            out.printf(
                    Locale.ROOT,
                    "   attempt %d got HTTP %d, waiting %d ms%n",
                    event.attempt(),
                    event.status().orElse(0),
                    event.delay().toMillis());
        }
    }
}
