package example.retrofit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.rxjava.RxRetry;
import io.github.retryreactive.rxjava.retrofit.Idempotent;
import io.github.retryreactive.rxjava.retrofit.RetrofitRetry;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicInteger;
import okhttp3.FormBody;
import okhttp3.OkHttpClient;
import okhttp3.RequestBody;
import okhttp3.ResponseBody;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;
import retrofit2.http.Body;
import retrofit2.http.GET;
import retrofit2.http.POST;

/** Retrofit against a server that refuses every other request. */
public final class Main {
    interface Api {
        @GET("/")
        Single<ResponseBody> get();

        @Idempotent
        @POST("/")
        Single<ResponseBody> post(@Body RequestBody body);
    }

    private Main() {}

    public static void main(String[] args) throws IOException {
        OkHttpClient client = RetrofitRetry.tame(new OkHttpClient());
        AtomicInteger requests = new AtomicInteger();
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            int number = requests.incrementAndGet();
            String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            exchange.sendResponseHeaders(number % 2 == 1 ? 503 : 200, 0);
            exchange.getResponseBody().write((number + ":" + body).getBytes(UTF_8));
            exchange.close();
        });
        server.start();
        try {
            RetryPolicy policy = RetryPolicy.interactive().build();
            Retrofit.Builder retrofit = new Retrofit.Builder()
                    .baseUrl("http://127.0.0.1:" + server.getAddress().getPort())
                    .client(client);
            Api plain = api(retrofit.build().newBuilder());
            Api retrying = api(retrofit.addCallAdapterFactory(RetrofitRetry.callAdapterFactory(policy)));

            expect("2:", retrying.get());
            expect(
                    "4:sky=blue",
                    retrying.post(new FormBody.Builder().add("sky", "blue").build()));
            expect("6:", plain.get().compose(RxRetry.transformer(policy)));
            System.out.println("The adapter and the transformer work");
        } finally {
            server.stop(0);
            client.dispatcher().executorService().shutdown();
            client.connectionPool().evictAll();
        }
    }

    private static Api api(Retrofit.Builder retrofit) {
        return retrofit.addCallAdapterFactory(RxJava3CallAdapterFactory.create())
                .build()
                .create(Api.class);
    }

    private static void expect(String expected, Single<ResponseBody> call) throws IOException {
        String actual = call.blockingGet().string();
        if (!expected.equals(actual)) {
            throw new AssertionError("Expected " + expected + ", but got " + actual);
        }
    }
}
