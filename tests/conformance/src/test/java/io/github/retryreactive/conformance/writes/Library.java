package io.github.retryreactive.conformance.writes;

import io.github.retryreactive.conformance.writes.Pipeline.Operator;
import io.github.retryreactive.conformance.writes.Pipeline.Step;
import io.github.retryreactive.conformance.writes.Pipeline.Twist;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.github.retryreactive.rxjava.retrofit.RetrofitRetry;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import okhttp3.OkHttpClient;
import okhttp3.ResponseBody;
import org.reactivestreams.Publisher;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.client.HttpClient;
import retrofit2.Response;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;
import retrofit2.http.GET;
import retrofit2.http.POST;
import retrofit2.http.Url;

/** Builds a {@link Pipeline} as a user of one library would write it. */
interface Library {
    boolean hasContext();

    /** Runs {@code onRun} each time that the requests start, and {@code onSuccess} when they have all succeeded. */
    Publisher<String> build(Pipeline pipeline, Runnable onRun, Runnable onSuccess);

    final class OnReactor implements Library {
        private final WebClient client;

        OnReactor(String url) {
            this(WebClient.builder()
                    .baseUrl(url)
                    .clientConnector(new ReactorClientHttpConnector(
                            HttpClient.newConnection().followRedirect(true))));
        }

        OnReactor(SimulatedNetwork network) {
            this(WebClient.builder().baseUrl("http://localhost").clientConnector(network::connect));
        }

        private OnReactor(WebClient.Builder transport) {
            client = transport
                    .filter(WebClientRetry.filter(Pipeline.policy().build()))
                    .build();
        }

        @Override
        public boolean hasContext() {
            return true;
        }

        @Override
        public Publisher<String> build(Pipeline pipeline, Runnable onRun, Runnable onSuccess) {
            List<Mono<String>> steps = pipeline.steps().stream()
                    .map(step -> twist(request(step), step.twist()))
                    .toList();
            Mono<String> joined = switch (pipeline.join()) {
                case FLAT_MAP ->
                    steps.stream()
                            .reduce((first, next) -> first.flatMap(done -> next))
                            .orElseThrow();
                case ZIP -> Mono.zip(steps, all -> "ok");
                case ZIP_DELAYING_ERRORS -> Mono.zipDelayError(steps, all -> "ok");
            };
            Mono<String> call = joined.doFirst(onRun).doOnNext(all -> onSuccess.run());
            for (Operator operator : pipeline.operators()) {
                call = twist(call, operator.twist());
                call = operator.isRetryWhen()
                        ? call.retryWhen(ReactorRetry.spec(operator.policy()))
                        : call.transform(ReactorRetry.transformer(operator.policy()));
            }
            return call;
        }

        private Mono<String> request(Step step) {
            WebClient.RequestHeadersSpec<?> request = client.method(step.isPost() ? HttpMethod.POST : HttpMethod.GET)
                    .uri(step.path());
            return step.readsResponse()
                    ? request.exchangeToMono(response -> response.statusCode().isError()
                            ? Mono.error(new IOException("the user's own"))
                            : response.bodyToMono(String.class))
                    : request.retrieve().bodyToMono(String.class);
        }

        private static Mono<String> twist(Mono<String> call, Twist twist) {
            return switch (twist) {
                case NONE -> call;
                case MAP_ERROR -> call.onErrorMap(error -> new IOException("mapped"));
                case TIMEOUT -> call.timeout(Pipeline.TIMEOUT);
                case THREAD_HOP -> call.subscribeOn(Schedulers.parallel()).publishOn(Schedulers.single());
                case FAIL_AFTER -> call.flatMap(done -> Mono.error(new IOException("a later step")));
            };
        }
    }

    final class OnRxJava implements Library {
        interface Api {
            @GET
            Single<ResponseBody> get(@Url String path);

            @POST
            Single<ResponseBody> post(@Url String path);

            @GET
            Single<Response<ResponseBody>> getResponse(@Url String path);

            @POST
            Single<Response<ResponseBody>> postResponse(@Url String path);
        }

        private final Api api;

        OnRxJava(String url) {
            this(new Retrofit.Builder().baseUrl(url).client(RetrofitRetry.tame(withoutQueue())));
        }

        OnRxJava(SimulatedNetwork network) {
            this(new Retrofit.Builder().baseUrl("http://localhost").callFactory(network::newCall));
        }

        private OnRxJava(Retrofit.Builder transport) {
            api = transport
                    .addCallAdapterFactory(
                            RetrofitRetry.callAdapterFactory(Pipeline.policy().build()))
                    .addCallAdapterFactory(RxJava3CallAdapterFactory.create())
                    .build()
                    .create(Api.class);
        }

        private static OkHttpClient withoutQueue() {
            OkHttpClient http = new OkHttpClient();
            http.dispatcher().setMaxRequests(200);
            http.dispatcher().setMaxRequestsPerHost(200);
            return http;
        }

        @Override
        public boolean hasContext() {
            return false;
        }

        @Override
        public Publisher<String> build(Pipeline pipeline, Runnable onRun, Runnable onSuccess) {
            List<Single<String>> steps = pipeline.steps().stream()
                    .map(step -> twist(request(step), step.twist()))
                    .toList();
            Single<String> joined = switch (pipeline.join()) {
                case FLAT_MAP ->
                    steps.stream()
                            .reduce((first, next) -> first.flatMap(done -> next))
                            .orElseThrow();
                case ZIP -> Single.zip(steps, all -> "ok");
                case ZIP_DELAYING_ERRORS -> Single.mergeDelayError(steps).lastOrError();
            };
            Single<String> call =
                    joined.doOnSubscribe(subscription -> onRun.run()).doOnSuccess(all -> onSuccess.run());
            for (Operator operator : pipeline.operators()) {
                call = twist(call, operator.twist());
                call = operator.isRetryWhen()
                        ? call.retryWhen(RxRetry.handler(operator.policy()))
                        : call.compose(RxRetry.transformer(operator.policy()));
            }
            return call.toFlowable();
        }

        private Single<String> request(Step step) {
            if (!step.readsResponse()) {
                return (step.isPost() ? api.post(step.path()) : api.get(step.path())).map(ResponseBody::string);
            }
            return (step.isPost() ? api.postResponse(step.path()) : api.getResponse(step.path()))
                    .flatMap(response -> response.isSuccessful()
                            ? Single.just("ok")
                            : Single.error(new IOException("the user's own")));
        }

        private static Single<String> twist(Single<String> call, Twist twist) {
            return switch (twist) {
                case NONE -> call;
                case MAP_ERROR -> call.onErrorResumeNext(error -> Single.error(new IOException("mapped")));
                case TIMEOUT -> call.timeout(Pipeline.TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
                case THREAD_HOP -> call.observeOn(io.reactivex.rxjava3.schedulers.Schedulers.single());
                case FAIL_AFTER -> call.flatMap(done -> Single.error(new IOException("a later step")));
            };
        }
    }
}
