package io.github.retryreactive.conformance.replicas;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.github.retryreactive.rxjava.retrofit.NoRetry;
import io.github.retryreactive.rxjava.retrofit.RetrofitRetry;
import io.reactivex.rxjava3.core.Single;
import java.net.Proxy;
import java.net.URI;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import okhttp3.OkHttpClient;
import okhttp3.RequestBody;
import okhttp3.ResponseBody;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;
import retrofit2.Response;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;
import retrofit2.http.Body;
import retrofit2.http.GET;
import retrofit2.http.HeaderMap;
import retrofit2.http.POST;
import retrofit2.http.Tag;
import retrofit2.http.Url;

/** The WebClient filter and the Retrofit adapter, each on real sockets with its client's default settings. */
enum Client {
    FILTER {
        @Override
        Caller open(Options options) {
            WebClientRetry retry = WebClientRetry.of(options.policy()).targets(options.targets());
            retry = options.makesKeys() ? retry.idempotencyKeys() : retry;
            retry = options.perPath() == null
                    ? retry
                    : retry.policyPerKey(request -> request.url().getPath(), options.perPath());
            ConnectionProvider pool = ConnectionProvider.create("replicas", 500);
            WebClient client = WebClient.builder()
                    .clientConnector(new ReactorClientHttpConnector(
                            HttpClient.create(pool).followRedirect(true)))
                    .filter(retry.filter())
                    .filter((request, next) -> {
                        options.beforeSending().accept(request.url());
                        return next.exchange(request);
                    })
                    .build();
            return new Caller() {
                @Override
                public Mono<String> send(Request request) {
                    URI url = URI.create(request.url());
                    WebClient.RequestHeadersSpec<?> spec = request.body() == null
                            ? client.get().uri(url)
                            : client.post().uri(url).bodyValue(request.body());
                    return spec.headers(headers -> headers.setAll(request.headers()))
                            .attributes(
                                    request.policy() == null ? none -> {} : WebClientRetry.usePolicy(request.policy()))
                            .attributes(request.mayRetry() ? none -> {} : WebClientRetry.noRetries())
                            .exchangeToMono(response -> response.statusCode().is2xxSuccessful()
                                    ? response.bodyToMono(String.class)
                                    : Mono.just("HTTP " + response.statusCode().value()));
                }

                @Override
                public void close() {
                    pool.disposeLater().block();
                }
            };
        }
    },
    ADAPTER {
        @Override
        Caller open(Options options) {
            RetrofitRetry retry = RetrofitRetry.of(options.policy()).targets(options.targets());
            retry = options.makesKeys() ? retry.idempotencyKeys() : retry;
            retry = options.perPath() == null
                    ? retry
                    : retry.policyPerKey(request -> request.url().encodedPath(), options.perPath());
            OkHttpClient http = new OkHttpClient.Builder()
                    .proxy(Proxy.NO_PROXY)
                    .addInterceptor(chain -> {
                        options.beforeSending().accept(chain.request().url().uri());
                        return chain.proceed(chain.request());
                    })
                    .build();
            Api api = new Retrofit.Builder()
                    .baseUrl("http://unused.invalid/")
                    .client(RetrofitRetry.tame(http))
                    .addCallAdapterFactory(retry.callAdapterFactory())
                    .addCallAdapterFactory(RxJava3CallAdapterFactory.create())
                    .build()
                    .create(Api.class);
            return new Caller() {
                @Override
                public Mono<String> send(Request request) {
                    return Mono.from(call(request)
                            .map(response ->
                                    response.isSuccessful() ? response.body().string() : "HTTP " + response.code())
                            .toFlowable());
                }

                private Single<Response<ResponseBody>> call(Request request) {
                    if (request.body() != null) {
                        return api.post(request.url(), request.headers(), RequestBody.create(request.body(), null));
                    }
                    return request.mayRetry()
                            ? api.get(request.url(), request.headers(), request.policy())
                            : api.getOnce(request.url());
                }

                @Override
                public void close() {
                    http.dispatcher().executorService().shutdown();
                    http.connectionPool().evictAll();
                }
            };
        }
    };

    abstract Caller open(Options options);

    /** {@code perPath} gives the policy for a request's path, and may be null. */
    record Options(
            RetryPolicy policy,
            Targets<URI> targets,
            boolean makesKeys,
            Function<String, RetryPolicy> perPath,
            Consumer<URI> beforeSending) {}

    /** A POST if it has a body, and a GET if not. */
    record Request(String url, Map<String, String> headers, String body, RetryPolicy policy, boolean mayRetry) {
        static Request get(String url) {
            return new Request(url, Map.of(), null, null, true);
        }

        static Request post(String url, String body) {
            return new Request(url, Map.of(), body, null, true);
        }

        Request with(String header, String value) {
            return new Request(url, Map.of(header, value), body, policy, mayRetry);
        }

        Request under(RetryPolicy chosen) {
            return new Request(url, headers, body, chosen, mayRetry);
        }

        Request withoutRetries() {
            return new Request(url, headers, body, policy, false);
        }
    }

    interface Caller extends AutoCloseable {
        /** Returns the body of a success, or a text such as "HTTP 503". */
        Mono<String> send(Request request);

        default String answerTo(Request request) {
            return send(request).block();
        }

        @Override
        void close();
    }

    interface Api {
        @GET
        Single<Response<ResponseBody>> get(
                @Url String url, @HeaderMap Map<String, String> headers, @Tag RetryPolicy policy);

        @GET
        @NoRetry
        Single<Response<ResponseBody>> getOnce(@Url String url);

        @POST
        Single<Response<ResponseBody>> post(
                @Url String url, @HeaderMap Map<String, String> headers, @Body RequestBody body);
    }
}
