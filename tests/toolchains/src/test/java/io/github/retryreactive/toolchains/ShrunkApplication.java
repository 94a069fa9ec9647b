package io.github.retryreactive.toolchains;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.rxjava.RxRetry;
import io.github.retryreactive.rxjava.retrofit.RetrofitRetry;
import io.grpc.Metadata;
import io.grpc.Status;
import io.r2dbc.spi.R2dbcRollbackException;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;
import retrofit2.converter.gson.GsonConverterFactory;
import retrofit2.http.GET;
import retrofit2.http.POST;

/** Prints how many attempts each kind of failure gets. {@link ProGuardTest} runs it after ProGuard. */
public final class ShrunkApplication {
    private static final RetryPolicy POLICY = RetryPolicy.builder()
            .maxAttempts(3)
            .backoff(Backoff.fixed(Duration.ofMillis(1)))
            .build();
    private static final AtomicInteger ATTEMPTS = new AtomicInteger();

    interface Api {
        @POST("malformed")
        Single<List<String>> malformed();

        @GET("busy")
        Single<List<String>> busy();
    }

    private ShrunkApplication() {}

    public static void main(String[] args) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            ATTEMPTS.incrementAndGet();
            exchange.sendResponseHeaders(exchange.getRequestURI().getPath().equals("/busy") ? 503 : 200, 0);
            exchange.getResponseBody().write("[\"a\" \"b\"]".getBytes(UTF_8));
            exchange.close();
        });
        server.start();
        try {
            String url = "http://127.0.0.1:" + server.getAddress().getPort();
            Api plain = retrofit(url)
                    .addCallAdapterFactory(RxJava3CallAdapterFactory.createSynchronous())
                    .build()
                    .create(Api.class);
            Api adapted = retrofit(url)
                    .addCallAdapterFactory(RetrofitRetry.callAdapterFactory(POLICY))
                    .addCallAdapterFactory(RxJava3CallAdapterFactory.createSynchronous())
                    .build()
                    .create(Api.class);
            print("malformed", plain.malformed().compose(RxRetry.transformer(POLICY)));
            print("busy", plain.busy().compose(RxRetry.transformer(POLICY)));
            print("adapter-malformed", adapted.malformed());
            print("adapter-busy", adapted.busy());
        } finally {
            server.stop(0);
        }
        Metadata trailers = new Metadata();
        trailers.put(Metadata.Key.of("grpc-retry-pushback-ms", Metadata.ASCII_STRING_MARSHALLER), "1");
        print("pushback", failing(Status.UNAVAILABLE.asRuntimeException(trailers)));
        print("conflict", failing(new R2dbcRollbackException("conflict", "40001")));
        System.exit(0); // OkHttp's threads would linger for a minute.
    }

    private static Retrofit.Builder retrofit(String url) {
        return new Retrofit.Builder().baseUrl(url).addConverterFactory(GsonConverterFactory.create());
    }

    private static Single<?> failing(Throwable error) {
        return Single.error(() -> {
                    ATTEMPTS.incrementAndGet();
                    return error;
                })
                .compose(RxRetry.transformer(POLICY));
    }

    private static void print(String name, Single<?> call) {
        call.ignoreElement().onErrorComplete().blockingAwait();
        System.out.println(name + " " + ATTEMPTS.getAndSet(0));
    }
}
