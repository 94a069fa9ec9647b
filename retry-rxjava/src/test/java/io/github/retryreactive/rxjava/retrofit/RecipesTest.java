package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.rxjava.retrofit.Server.CLOSE;
import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.head;
import static io.github.retryreactive.rxjava.retrofit.Server.raw;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.rxjava.RxRetry;
import io.github.retryreactive.rxjava.retrofit.Server.Received;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.net.ProtocolException;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import okhttp3.OkHttpClient;
import okhttp3.ResponseBody;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import retrofit2.CallAdapter;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;
import retrofit2.converter.gson.GsonConverterFactory;
import retrofit2.http.GET;
import retrofit2.http.Query;
import retrofit2.http.Streaming;

/** Runs the examples of docs/retrofit.md, and the Retrofit example of docs/tokens.md. */
class RecipesTest extends Fixture {
    interface Feed {
        @Streaming
        @GET("feed")
        Single<ResponseBody> linesAfter(@Query("after") String lastLine);
    }

    @Test
    void oneLineRetriesEveryCall() {
        RetryPolicy policy = this.policy.build();
        OkHttpClient okHttpClient = http.build();
        server.script(status(503), OK);

        Retrofit retrofit = new Retrofit.Builder()
                .baseUrl(baseUrl)
                .client(RetrofitRetry.tame(okHttpClient))
                .addCallAdapterFactory(RetrofitRetry.callAdapterFactory(policy))
                .addCallAdapterFactory(RxJava3CallAdapterFactory.create())
                .addConverterFactory(GsonConverterFactory.create())
                .build();

        assertThat(valueOf(retrofit.create(Api.class).get())).isEqualTo("sunny");
    }

    @Test
    void theLongFormCombinesItsOptions() {
        RetryPolicy policy = this.policy.build();

        CallAdapter.Factory retries = RetrofitRetry.of(policy)
                .policyPerDestination(destination ->
                        RetryPolicy.interactive().name(destination).build())
                .idempotencyKeys()
                .attemptHeader("X-Attempt")
                .callAdapterFactory();

        valueOf(retrofit(retries, rxAdapter).create(Api.class).post("tea"));
        assertThat(server.header("X-Attempt")).containsExactly("1");
        assertThat(server.header("Idempotency-Key")).doesNotContainNull();
    }

    @ParameterizedTest
    @CsvSource({"fresh, true", "revoked, false"})
    void a401RefreshesTheTokenOnceAndRepeatsThePost(String issued, boolean succeeds) {
        AtomicReference<String> token = new AtomicReference<>("expired");
        Single<String> fetchToken = Single.just(issued).subscribeOn(Schedulers.io());
        server.handle(request -> "Bearer fresh".equals(request.headers().get("Authorization")) ? OK : status(401));

        RetryPolicy policy = this.policy.build();

        http.addInterceptor(chain -> chain.proceed(chain.request()
                .newBuilder()
                .header("Authorization", "Bearer " + token.get())
                .build()));
        CallAdapter.Factory retries = RetrofitRetry.of(policy)
                .refreshOn(
                        RetryRule.onStatus(401),
                        fetchToken.doOnSuccess(token::set).ignoreElement())
                .callAdapterFactory();

        Single<String> order = retrofit(retries, rxAdapter).create(Api.class).post("tea");
        assertThat(valueOf(order.materialize()).isOnNext()).isEqualTo(succeeds);
        assertThat(server.header("Authorization")).containsExactly("Bearer expired", "Bearer " + issued);
        assertThat(server.requests()).extracting(Received::body).containsOnly("\"tea\"");
    }

    @Test
    void aStreamThatIsCutAtRandomResumesWithNothingRepeatedOrMissing() {
        Random cuts = new Random(7);
        server.handle(request -> {
            int after = request.target().contains("=")
                    ? Integer.parseInt(request.target().replaceAll(".*=", ""))
                    : 0;
            String rest = IntStream.rangeClosed(after + 1, 200)
                    .mapToObj(line -> line + "\n")
                    .collect(Collectors.joining());
            String sent = rest.substring(0, Math.min(rest.length(), cuts.nextInt(80)));
            return head(200, rest.length()).then(raw(sent)).then(CLOSE);
        });
        RetryPolicy policy = this.policy.build();
        Feed feed =
                retrofit(RetrofitRetry.callAdapterFactory(policy), rxAdapter).create(Feed.class);

        Flowable<String> all = lines(feed.linesAfter(null))
                .compose(RxRetry.of(policy).transformerResuming(last -> lines(feed.linesAfter(last))));

        assertThat(valueOf(all.map(Integer::valueOf).toList()))
                .isEqualTo(IntStream.rangeClosed(1, 200).boxed().toList());
        assertThat(server.requests()).hasSizeGreaterThan(10);
    }

    @Test
    void aStreamedCompletionRidesOut429sAndNeverShowsATokenTwice() {
        server.script(
                status(429),
                status(429),
                head(200, 100).then(raw("Once\nupon\n")).then(CLOSE));
        RetryPolicy shared = policy.build();
        Single<ResponseBody> completion = api().complete("Tell a story");

        lines(completion)
                .compose(RxRetry.transformer(shared))
                .test()
                .awaitDone(30, SECONDS)
                .assertFailure(ProtocolException.class, "Once", "upon");

        assertStopped(StopReason.NOT_IDEMPOTENT, 1);
        assertThat(server.requests()).hasSize(3);
    }

    static Flowable<String> lines(Single<ResponseBody> call) {
        return call.flatMapPublisher(body -> Flowable.<String, ResponseBody>generate(
                        () -> body,
                        (open, lines) -> {
                            if (open.source().exhausted()) {
                                lines.onComplete();
                            } else {
                                lines.onNext(open.source().readUtf8LineStrict());
                            }
                        },
                        ResponseBody::close)
                .subscribeOn(Schedulers.io()));
    }
}
