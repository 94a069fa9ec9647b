package io.github.retryreactive.conformance;

import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.github.retryreactive.rxjava.retrofit.Idempotent;
import io.github.retryreactive.rxjava.retrofit.NoRetry;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import okhttp3.Call;
import okhttp3.Callback;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.ResponseBody;
import okio.Timeout;
import org.reactivestreams.Publisher;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import retrofit2.HttpException;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;
import retrofit2.http.GET;
import retrofit2.http.Headers;
import retrofit2.http.POST;

/** The WebClient filter and the Retrofit adapter, each over a {@link Script} that plays the network on virtual time. */
enum Client {
    FILTER {
        @Override
        Rig rig() {
            return new Rig(Surface.MONO_TRANSFORMER);
        }

        @Override
        Publisher<String> call(Kind kind, Script network, Setup setup, Failures failures) {
            WebClient.RequestHeadersSpec<?> request = WebClient.builder()
                    .exchangeFunction(sent -> Mono.fromDirect(network)
                            .map(body -> ClientResponse.create(HttpStatus.OK)
                                    .body(body)
                                    .build())
                            .onErrorResume(
                                    WebClientResponseException.class,
                                    error -> Mono.just(ClientResponse.create(error.getStatusCode())
                                            .headers(headers -> headers.addAll(error.getHeaders()))
                                            .header(Failures.NAME_HEADER, failures.nameOf(error))
                                            .build())))
                    .filter(setup.webClient().filter())
                    .build()
                    .method(kind == Kind.GET || kind == Kind.SINGLE_GET ? HttpMethod.GET : HttpMethod.POST);
            return (switch (kind) {
                        case GET, POST -> request;
                        case KEYED_POST -> request.header("Idempotency-Key", "key");
                        case DECLARED_POST -> request.attributes(WebClientRetry.idempotent());
                        case SINGLE_GET -> request.attributes(WebClientRetry.noRetries());
                    })
                    .retrieve()
                    .bodyToMono(String.class);
        }
    },
    ADAPTER {
        @Override
        Rig rig() {
            return new Rig(Surface.SINGLE_TRANSFORMER);
        }

        @Override
        Publisher<String> call(Kind kind, Script network, Setup setup, Failures failures) {
            Api api = new Retrofit.Builder()
                    .baseUrl("http://localhost/")
                    .callFactory(request -> new ScriptedCall(request, network, failures))
                    .addCallAdapterFactory(setup.retrofit().callAdapterFactory())
                    .addCallAdapterFactory(RxJava3CallAdapterFactory.create())
                    .build()
                    .create(Api.class);
            return (switch (kind) {
                        case GET -> api.get();
                        case POST -> api.post();
                        case KEYED_POST -> api.keyedPost();
                        case DECLARED_POST -> api.declaredPost();
                        case SINGLE_GET -> api.singleGet();
                    })
                    .map(ResponseBody::string)
                    .toFlowable();
        }
    };

    /** What a request says about itself. */
    enum Kind {
        GET,
        POST,
        KEYED_POST,
        DECLARED_POST,
        SINGLE_GET
    }

    /** Returns the virtual time of this client's library. */
    abstract Rig rig();

    abstract Publisher<String> call(Kind kind, Script network, Setup setup, Failures failures);

    interface Api {
        @GET("/")
        Single<ResponseBody> get();

        @POST("/")
        Single<ResponseBody> post();

        @POST("/")
        @Headers("Idempotency-Key: key")
        Single<ResponseBody> keyedPost();

        @POST("/")
        @Idempotent
        Single<ResponseBody> declaredPost();

        @GET("/")
        @NoRetry
        Single<ResponseBody> singleGet();
    }

    private static final class ScriptedCall implements Call {
        private final Request request;
        private final Script network;
        private final Failures failures;
        private final Disposable.Swap playing = Disposables.swap();

        ScriptedCall(Request request, Script network, Failures failures) {
            this.request = request;
            this.network = network;
            this.failures = failures;
        }

        @Override
        public void enqueue(Callback callback) {
            playing.update(Mono.fromDirect(network)
                    .subscribe(body -> answer(callback, response(200, body)), error -> fail(callback, error)));
        }

        private void fail(Callback callback, Throwable error) {
            if (error instanceof HttpException http) {
                answer(
                        callback,
                        response(http.code(), "")
                                .headers(http.response().headers())
                                .header(Failures.NAME_HEADER, failures.nameOf(error)));
            } else if (error instanceof IOException broken) {
                callback.onFailure(this, broken);
            } else {
                // OkHttp reports only I/O errors. Any other reaches Retrofit while it reads the body.
                answer(callback, response(200, "").body(new BrokenBody(error)));
            }
        }

        private okhttp3.Response.Builder response(int status, String body) {
            return new okhttp3.Response.Builder()
                    .request(request)
                    .protocol(Protocol.HTTP_1_1)
                    .code(status)
                    .message("")
                    .body(ResponseBody.create(body, null));
        }

        private void answer(Callback callback, okhttp3.Response.Builder response) {
            try {
                callback.onResponse(this, response.build());
            } catch (IOException unexpected) {
                throw new AssertionError(unexpected);
            }
        }

        @Override
        public Request request() {
            return request;
        }

        @Override
        public okhttp3.Response execute() {
            throw new UnsupportedOperationException("Virtual time cannot block");
        }

        @Override
        public void cancel() {
            playing.dispose();
        }

        @Override
        public boolean isExecuted() {
            return playing.get() != null;
        }

        @Override
        public boolean isCanceled() {
            return playing.isDisposed();
        }

        @Override
        public Timeout timeout() {
            return Timeout.NONE;
        }

        @Override
        public Call clone() {
            return new ScriptedCall(request, network, failures);
        }
    }

    private static final class BrokenBody extends ResponseBody {
        private final Throwable error;

        BrokenBody(Throwable error) {
            this.error = error;
        }

        @Override
        public okhttp3.MediaType contentType() {
            return null;
        }

        @Override
        public long contentLength() {
            return -1;
        }

        @Override
        public okio.BufferedSource source() {
            return okio.Okio.buffer(new okio.ForwardingSource(new okio.Buffer()) {
                @Override
                public long read(okio.Buffer sink, long count) {
                    return BrokenBody.<RuntimeException>raise(error);
                }
            });
        }

        @SuppressWarnings("unchecked") // So that a checked exception arrives as itself.
        private static <E extends Throwable> long raise(Throwable error) throws E {
            throw (E) error;
        }
    }
}
