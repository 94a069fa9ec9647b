package io.github.retryreactive.conformance.services;

import static io.github.retryreactive.conformance.services.Services.PATIENCE;
import static io.github.retryreactive.conformance.services.Services.answer;
import static io.github.retryreactive.conformance.services.Services.call;
import static io.github.retryreactive.conformance.services.Services.send;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.http.HttpStatus.OK;
import static org.springframework.http.HttpStatus.SERVICE_UNAVAILABLE;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.server.RetryWebFilter;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.github.retryreactive.rxjava.retrofit.RetrofitRetry;
import io.reactivex.rxjava3.core.Completable;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import okhttp3.OkHttpClient;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.web.server.WebHandler;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;
import retrofit2.http.GET;

/** Chains of real services. A busy machine can only lower the counts that depend on time. */
@Timeout(120)
class ChainTest {
    enum Client {
        WEB_CLIENT,
        RETROFIT
    }

    interface Api {
        @GET("/")
        Completable get();
    }

    @AutoClose
    private final Services services = new Services();

    private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
    private final AtomicInteger requests = new AtomicInteger();
    private final AtomicInteger running = new AtomicInteger();
    private final WebHandler failing = exchange -> {
        requests.incrementAndGet();
        return answer(exchange, SERVICE_UNAVAILABLE);
    };

    private static RetryPolicy.Builder fourAttempts() {
        return RetryPolicy.builder()
                .maxAttempts(4)
                .backoff(Backoff.fixed(ofMillis(1)))
                .noBudget();
    }

    private static Mono<Void> callWith(Client client, String url, RetryPolicy.Builder policy) {
        if (client == Client.WEB_CLIENT) {
            return call(url, policy);
        }
        Api api = new Retrofit.Builder()
                .baseUrl(url)
                .client(RetrofitRetry.tame(
                        new OkHttpClient.Builder().readTimeout(PATIENCE).build()))
                .addCallAdapterFactory(
                        RetrofitRetry.of(policy.build()).propagate().callAdapterFactory())
                .addCallAdapterFactory(RxJava3CallAdapterFactory.create())
                .build()
                .create(Api.class);
        return ReactorRetry.fromRxJava(api.get().toFlowable()).then();
    }

    /** Returns the first caller's call, through services that each do the same. */
    private Mono<Void> chain(Client client, int layers, WebHandler last) {
        Mono<Void> call = callWith(client, services.start(last), fourAttempts());
        for (int layer = 1; layer < layers; layer++) {
            Mono<Void> next = call;
            call = callWith(client, services.start(exchange -> next), fourAttempts());
        }
        return call;
    }

    private static boolean fails(Mono<Void> call) {
        return Boolean.TRUE.equals(call.thenReturn(false).onErrorReturn(true).block(PATIENCE));
    }

    @ParameterizedTest
    @CsvSource({"WEB_CLIENT, 3", "WEB_CLIENT, 5", "RETROFIT, 3", "RETROFIT, 5"})
    void layersOfFourAttemptsSendFourRequests(Client client, int layers) {
        assertThat(fails(chain(client, layers, failing))).isTrue();
        assertThat(requests).hasValue(4);
    }

    @Test
    void ifTheLayerBelowDoesNotRetryTheOneAboveDoes() {
        Mono<Void> once = call(services.start(failing), fourAttempts().maxAttempts(1));

        assertThat(fails(call(services.start(exchange -> once), fourAttempts())))
                .isTrue();
        assertThat(requests).hasValue(4);
    }

    @ParameterizedTest
    @EnumSource
    void theMarkAndTheDeadlinePassThroughAService(Client client) {
        List<String> seen = new CopyOnWriteArrayList<>();
        String last = services.start(exchange -> {
            seen.add(exchange.getRequest().getHeaders().getFirst("x-retry-time-left-ms"));
            return failing.handle(exchange);
        });
        Mono<Void> call = callWith(client, last, fourAttempts());
        String middle = services.start(RetryWebFilter.create(clock), exchange -> call);

        send(middle, headers -> {
            headers.set("x-envoy-attempt-count", "2");
            headers.set("grpc-timeout", "1M");
        });

        assertThat(seen).containsExactly("60000");
    }

    /** Starts a service that works on after its caller has gone, as one behind a proxy may. */
    private String startUnaware(RetryWebFilter filter, Mono<Void> call) {
        return services.start(filter, exchange -> {
            running.incrementAndGet();
            return call.doFinally(signal -> running.decrementAndGet()).cache();
        });
    }

    @ParameterizedTest
    @EnumSource
    void threeLayersSendAtMostTenWhenTheLastServiceHangs(Client client) throws InterruptedException {
        assertThat(fails(chain(client, 2, exchange -> answer(exchange, OK))))
                .as("a warm-up")
                .isFalse();
        String last = services.start(
                exchange -> Mono.fromRunnable(requests::incrementAndGet).then(Mono.never()));
        RetryWebFilter filter = RetryWebFilter.create();
        String third =
                startUnaware(filter, callWith(client, last, fourAttempts().attemptTimeout(ofMillis(100))));
        String second =
                startUnaware(filter, callWith(client, third, fourAttempts().attemptTimeout(ofMillis(350))));

        assertThat(fails(callWith(client, second, fourAttempts().attemptTimeout(ofMillis(600)))))
                .isTrue();
        while (running.get() > 0) {
            Thread.sleep(10);
        }

        assertThat(requests).hasValueLessThanOrEqualTo(10);
    }

    @Test
    void noAttemptStartsAfterTheFirstCallersDeadline() throws InterruptedException {
        List<Long> starts = new CopyOnWriteArrayList<>();
        AtomicBoolean waiting = new AtomicBoolean();
        RetryPolicy.Builder tireless = fourAttempts()
                .maxAttempts(30)
                .backoff(Backoff.fixed(ofMillis(100)))
                .listener(event -> waiting.set(event.type() == RetryEvent.Type.RETRY));
        Mono<Void> innermost = Services.client()
                .filter(onClock(tireless).filter())
                .filter((request, next) -> {
                    starts.add(clock.now(MILLISECONDS));
                    waiting.set(false);
                    return next.exchange(request);
                })
                .build()
                .get()
                .uri(services.start(failing))
                .retrieve()
                .bodyToMono(Void.class);
        RetryWebFilter filter = RetryWebFilter.create(clock);
        String second = startUnaware(filter, call(startUnaware(filter, innermost), onClock(fourAttempts())));

        Future<?> first =
                call(second, onClock(fourAttempts().totalTimeout(ofSeconds(1)))).toFuture();
        while (!first.isDone() || running.get() > 0) {
            // The clock stands still while a request travels, which a deadline sent as a duration cannot allow for.
            if (waiting.get()) {
                clock.advanceTimeBy(ofMillis(50));
            }
            Thread.sleep(1);
        }

        assertThat(starts).isNotEmpty().allMatch(start -> start < 1_000);
    }

    private WebClientRetry onClock(RetryPolicy.Builder policy) {
        return WebClientRetry.of(policy.build()).scheduler(clock).propagate();
    }

    @Test
    void aRefusalCausedByTheDeadlineOpensNoBreakerUpTheChain() {
        Pacer pacer = Pacer.builder().maxRate(1, Duration.ofDays(1)).build();
        Mono<Void> paced = call(
                services.start(exchange -> answer(exchange, OK)), fourAttempts().pacer(pacer));
        Mono<Void> plain = call(services.start(exchange -> paced), fourAttempts());
        CircuitBreakerGate breaker = CircuitBreakerGate.builder().windowSize(4).build();
        Mono<Void> guarded =
                call(services.start(exchange -> plain), fourAttempts().gate(breaker));
        String first = services.start(exchange -> guarded);
        assertThat(send(first, headers -> {}).getStatusCode()).isEqualTo(OK);

        for (int request = 0; request < 6; request++) {
            assertThat(send(first, headers -> headers.set("expect-within", "50"))
                            .getStatusCode())
                    .isEqualTo(SERVICE_UNAVAILABLE);
        }

        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.CLOSED);
    }
}
