package io.github.retryreactive.conformance.writes;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.github.retryreactive.rxjava.retrofit.RetrofitRetry;
import io.reactivex.rxjava3.core.Single;
import java.net.Proxy;
import java.net.URI;
import java.net.http.HttpClient.Redirect;
import java.net.http.HttpClient.Version;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import okhttp3.OkHttpClient;
import okhttp3.ResponseBody;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;
import retrofit2.http.POST;
import retrofit2.http.Url;

/** {@code refreshOn} against a server whose refresh tokens work once, with the refresh made through the same client. */
@Timeout(120)
class TokenRefreshTest {
    private static final RetryRule UNAUTHORIZED = RetryRule.onStatus(401);

    enum Place {
        FILTER,
        ADAPTER,
        TRANSFORMER_OVER_FILTER,
        TRANSFORMER_OVER_ADAPTER
    }

    interface Api {
        @POST
        Single<ResponseBody> post(@Url String url);
    }

    private final RetryPolicy policy =
            RetryPolicy.interactive().maxElapsed(ofSeconds(60)).build();
    private final OkHttpClient okHttp = new OkHttpClient.Builder()
            .proxy(Proxy.NO_PROXY)
            .addInterceptor(chain -> chain.proceed(
                    chain.request().newBuilder().header("Token", this.token).build()))
            .build();
    private final AtomicInteger issued = new AtomicInteger();
    private final AtomicInteger refreshRequests = new AtomicInteger();
    private final Queue<String> orders = new ConcurrentLinkedQueue<>();
    private final DisposableServer server =
            HttpServer.create().host("127.0.0.1").port(0).handle(this::answer).bindNow();

    /** Token 0 can only be exchanged for token 1, which opens everything. */
    private volatile String token = "0";

    private Function<String, Mono<String>> client;

    private Publisher<Void> answer(HttpServerRequest request, HttpServerResponse response) {
        int given = Integer.parseInt(request.requestHeaders().get("Token"));
        if (request.uri().equals("/token")) {
            refreshRequests.incrementAndGet();
            return issued.compareAndSet(given, given + 1)
                    ? response.sendString(Mono.just(String.valueOf(given + 1)))
                    : response.status(401).send();
        }
        if (request.uri().equals("/redirected")) {
            orders.add(request.uri());
            return response.status(303).header("Location", "/receipt").send();
        }
        if (given != 1) {
            return response.status(401).send();
        }
        orders.add(request.uri());
        return response.sendString(Mono.just("done"));
    }

    @AfterEach
    void stop() {
        server.disposeNow();
        okHttp.dispatcher().executorService().shutdown();
        okHttp.connectionPool().evictAll();
    }

    private void open(Place place) {
        client = place == Place.FILTER || place == Place.TRANSFORMER_OVER_FILTER
                ? webClient(place == Place.FILTER)
                : retrofit(place == Place.ADAPTER);
    }

    private Function<String, Mono<String>> webClient(boolean inFilter) {
        Mono<String> refresh = Mono.defer(() -> client.apply("/token")).doOnNext(fresh -> token = fresh);
        WebClientRetry retry = WebClientRetry.of(policy);
        WebClient web = WebClient.builder()
                .baseUrl("http://127.0.0.1:" + server.port())
                .clientConnector(new ReactorClientHttpConnector(
                        HttpClient.newConnection().followRedirect(true)))
                .filter((inFilter ? retry.refreshOn(UNAUTHORIZED, refresh) : retry).filter())
                .filter((request, next) -> next.exchange(
                        ClientRequest.from(request).header("Token", token).build()))
                .build();
        return path -> {
            Mono<String> call = web.post().uri(path).retrieve().bodyToMono(String.class);
            return inFilter
                    ? call
                    : call.transform(ReactorRetry.of(policy)
                            .refreshOn(UNAUTHORIZED, refresh)
                            .transformer());
        };
    }

    private Function<String, Mono<String>> retrofit(boolean inAdapter) {
        Mono<String> refresh = Mono.defer(() -> client.apply("/token")).doOnNext(fresh -> token = fresh);
        RetrofitRetry retry = RetrofitRetry.of(policy);
        Api api = new Retrofit.Builder()
                .baseUrl("http://127.0.0.1:" + server.port())
                .client(RetrofitRetry.tame(okHttp))
                .addCallAdapterFactory(
                        (inAdapter ? retry.refreshOn(UNAUTHORIZED, refresh) : retry).callAdapterFactory())
                .addCallAdapterFactory(RxJava3CallAdapterFactory.create())
                .build()
                .create(Api.class);
        return path -> {
            Single<String> call = api.post(path).map(ResponseBody::string);
            return Mono.from((inAdapter
                            ? call
                            : call.compose(RxRetry.of(policy)
                                    .refreshOn(UNAUTHORIZED, refresh)
                                    .transformer()))
                    .toFlowable());
        };
    }

    @ParameterizedTest
    @EnumSource
    void fiftyOrdersFetchOneTokenAndEachIsPlacedOnce(Place place) {
        open(place);

        List<String> answers = Flux.range(0, 50)
                .flatMap(order -> client.apply("/orders/" + order))
                .collectList()
                .block();

        assertThat(answers).hasSize(50).containsOnly("done");
        assertThat(orders).hasSize(50).doesNotHaveDuplicates();
        assertThat(refreshRequests).hasValue(1);
    }

    @ParameterizedTest
    @EnumSource
    void aRefreshThatIsRefusedIsSentOnce(Place place) {
        open(place);
        token = "-1";

        Throwable error = client.apply("/orders/1")
                .then(Mono.<Throwable>empty())
                .onErrorResume(Mono::just)
                .block();

        assertThat(StopReason.of(error)).contains(StopReason.CALLBACK_FAILED);
        assertThat(refreshRequests).hasValue(1);
    }

    @ParameterizedTest
    @EnumSource
    void anOrderIsNotPlacedAgainBecauseThePageThatItRedirectsToGivesA401(Place place) {
        open(place);

        assertThat(client.apply("/redirected").onErrorReturn("failed").block()).isEqualTo("failed");
        assertThat(orders).containsExactly("/redirected");
    }

    @Test
    void aTransformerThatSaysNeverRepeatsAWriteIfTheFilterSawNoRedirect() {
        WebClient web = WebClient.builder()
                .baseUrl("http://127.0.0.1:" + server.port())
                .clientConnector(new ReactorClientHttpConnector(
                        HttpClient.newConnection().followRedirect(true)))
                .filter(WebClientRetry.filter(policy))
                .build();
        RetryPolicy never = policy.toBuilder().idempotency(Idempotency.NEVER).build();

        for (String path : List.of("/order", "/redirected")) {
            token = "0";
            Mono.defer(() -> web.post()
                            .uri(path)
                            .header("Token", token)
                            .retrieve()
                            .toBodilessEntity())
                    .transform(ReactorRetry.of(never)
                            .refreshOn(UNAUTHORIZED, Mono.fromRunnable(() -> token = "1"))
                            .transformer())
                    .onErrorComplete()
                    .block();
        }

        assertThat(orders).containsExactly("/order", "/redirected");
    }

    @Test
    void butNotIfALaterFilterFollowedOne() {
        String base = "http://127.0.0.1:" + server.port();
        WebClient web = WebClient.builder()
                .clientConnector(new ReactorClientHttpConnector(HttpClient.newConnection()))
                .filter(WebClientRetry.filter(policy))
                .filter((request, next) -> next.exchange(request)
                        .flatMap(ClientResponse::releaseBody)
                        .then(Mono.defer(() -> next.exchange(ClientRequest.from(request)
                                .url(URI.create(base + "/receipt"))
                                .build()))))
                .build();
        RetryPolicy never = policy.toBuilder().idempotency(Idempotency.NEVER).build();

        web.post()
                .uri(base + "/redirected")
                .header("Token", token)
                .retrieve()
                .toBodilessEntity()
                .transform(ReactorRetry.of(never)
                        .refreshOn(UNAUTHORIZED, Mono.empty())
                        .transformer())
                .onErrorComplete()
                .block();

        assertThat(orders).containsExactly("/redirected");
    }

    @Test
    void aLaterFilterThatSendsTheSameRequestAgainIsNoRedirect() {
        RetryPolicy never = policy.toBuilder().idempotency(Idempotency.NEVER).build();
        WebClient web = WebClient.builder()
                .clientConnector(new ReactorClientHttpConnector(HttpClient.newConnection()))
                .filter(WebClientRetry.of(never)
                        .refreshOn(UNAUTHORIZED, Mono.fromRunnable(() -> token = "1"))
                        .filter())
                .filter((request, next) -> {
                    Mono<ClientResponse> send = Mono.defer(() -> next.exchange(
                            ClientRequest.from(request).header("Token", token).build()));
                    return send.flatMap(first ->
                            first.statusCode().isError() ? first.releaseBody().then(send) : Mono.just(first));
                })
                .build();

        web.post()
                .uri("http://127.0.0.1:" + server.port() + "/order")
                .retrieve()
                .toBodilessEntity()
                .block();

        assertThat(orders).containsExactly("/order");
    }

    @Test
    void neverAlsoCoversAConnectorThatDoesNotTellOfRedirects() {
        WebClient web = WebClient.builder()
                .clientConnector(new JdkClientHttpConnector(java.net.http.HttpClient.newBuilder()
                        .version(Version.HTTP_1_1)
                        .followRedirects(Redirect.NORMAL)
                        .build()))
                .filter(WebClientRetry.of(policy.toBuilder()
                                .idempotency(Idempotency.NEVER)
                                .build())
                        .refreshOn(UNAUTHORIZED, Mono.empty())
                        .filter())
                .build();

        Mono<Integer> status = web.post()
                .uri("http://127.0.0.1:" + server.port() + "/redirected")
                .header("Token", token)
                .exchangeToMono(response -> Mono.just(response.statusCode().value()));

        assertThat(status.block()).isEqualTo(401);
        assertThat(orders).containsExactly("/redirected");
    }
}
