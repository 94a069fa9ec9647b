package io.github.retryreactive.rxjava.retrofit;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.io.IOException;
import java.net.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import okhttp3.ConnectionPool;
import okhttp3.Dispatcher;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.RequestBody;
import okio.Buffer;
import okio.BufferedSink;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import retrofit2.CallAdapter;
import retrofit2.Converter;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;
import retrofit2.converter.gson.GsonConverterFactory;

/** A server, a client and a policy of three attempts, which a test may change before it asks for the API. */
@Timeout(120)
abstract class Fixture {
    private static final OkHttpClient BASE =
            new OkHttpClient.Builder().proxy(Proxy.NO_PROXY).build();

    final Server server = new Server();
    final List<RetryEvent> events = new CopyOnWriteArrayList<>();
    final RetryPolicy.Builder policy = RetryPolicy.builder()
            .maxAttempts(3)
            .backoff(Backoff.fixed(Duration.ofMillis(1)))
            .listener(events::add);
    final OkHttpClient.Builder http =
            BASE.newBuilder().connectionPool(new ConnectionPool()).dispatcher(new Dispatcher());
    boolean tamed = true;
    String baseUrl = server.url();
    Converter.Factory converter = GsonConverterFactory.create();
    CallAdapter.Factory rxAdapter = RxJava3CallAdapterFactory.create();
    private final List<Throwable> undeliverable = new CopyOnWriteArrayList<>();

    @BeforeEach
    void collectUndeliverableErrors() {
        RxJavaPlugins.setErrorHandler(undeliverable::add);
    }

    @AfterEach
    void shutDown() throws IOException {
        RxJavaPlugins.setErrorHandler(null);
        OkHttpClient client = http.build();
        client.dispatcher().executorService().shutdown();
        client.connectionPool().evictAll();
        server.close();
        assertThat(undeliverable).isEmpty();
    }

    Api api() {
        return api(retry());
    }

    Api api(RetrofitRetry retry) {
        return retrofit(retry.callAdapterFactory(), rxAdapter).create(Api.class);
    }

    /** As Retrofit and OkHttp come. */
    Api apiWithoutRetries() {
        tamed = false;
        return retrofit(rxAdapter).create(Api.class);
    }

    RetrofitRetry retry() {
        return RetrofitRetry.of(policy.build());
    }

    Retrofit retrofit(CallAdapter.Factory... adapters) {
        Retrofit.Builder builder = new Retrofit.Builder()
                .baseUrl(baseUrl)
                .client(tamed ? RetrofitRetry.tame(http.build()) : http.build())
                .addConverterFactory(converter);
        builder.callAdapterFactories().addAll(List.of(adapters));
        return builder.build();
    }

    static <T> T valueOf(Single<T> call) {
        return call.timeout(60, SECONDS).blockingGet();
    }

    static Throwable errorOf(Single<?> call) {
        Throwable error = valueOf(call.materialize()).getError();
        assertThat(error).as("the call's error").isNotNull();
        return error;
    }

    /** For what OkHttp's threads do with no callback to wait on. The class's timeout ends a wait that is in vain. */
    static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(1);
        }
    }

    /** Asserts how the last call ended. */
    void assertStopped(StopReason reason, int attempts) {
        RetryEvent last = events.get(events.size() - 1);
        assertThat(last.stopReason()).as("%s", events).contains(reason);
        assertThat(last.attempt()).isEqualTo(attempts);
    }

    @SuppressWarnings("deprecation") // The only form that OkHttp 3 has.
    static RequestBody inMemory(String content) {
        return RequestBody.create((MediaType) null, content);
    }

    /** A body that is empty the second time, as a stream's is. */
    static RequestBody oneShot(String content) {
        Buffer stream = new Buffer().writeUtf8(content);
        return new RequestBody() {
            @Override
            public MediaType contentType() {
                return null;
            }

            @Override
            public boolean isOneShot() {
                return true;
            }

            @Override
            public void writeTo(BufferedSink sink) throws IOException {
                sink.writeAll(stream);
            }
        };
    }
}
