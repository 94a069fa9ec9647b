package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.RetryEvent.Type.RETRY;
import static io.github.retryreactive.RetryEvent.Type.SUCCESS;
import static io.github.retryreactive.StopReason.ATTEMPTS_EXHAUSTED;
import static io.github.retryreactive.rxjava.retrofit.Server.CLOSE;
import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.STALL;
import static io.github.retryreactive.rxjava.retrofit.Server.reply;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryAfterMode;
import io.github.retryreactive.RetryEvent;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.schedulers.Schedulers;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import retrofit2.Call;
import retrofit2.CallAdapter;
import retrofit2.HttpException;
import retrofit2.Response;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.Result;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;

class ReturnTypesTest extends Fixture {
    static Stream<Named<Method>> shapes() {
        return Stream.of(Api.Shapes.class.getMethods()).map(method -> Named.of(method.getName(), method));
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void ridesOutABadGatewayAndACutConnection(Method shape) throws Exception {
        server.script(status(502), CLOSE, OK);

        assertThat(outcomeOf(shape)).isEqualTo(shape.getReturnType() == Completable.class ? "done" : "sunny");
        assertThat(events).extracting(RetryEvent::type).containsExactly(RETRY, RETRY, SUCCESS);
        assertThat(events.get(0).status()).hasValue(502);
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void handsOverTheLastResponseWholeAndUnwrapped(Method shape) throws Exception {
        policy.wrapFinalError();
        server.script(status(502), status(504), reply(503, "try the other region", "X-Region: east"));

        Object outcome = outcomeOf(shape);

        assertThat(outcome).isInstanceOf(shape.getName().contains("Of") ? Response.class : HttpException.class);
        Response<?> last = outcome instanceof HttpException error ? error.response() : (Response<?>) outcome;
        assertThat(last.code()).isEqualTo(503);
        assertThat(last.headers().get("X-Region")).isEqualTo("east");
        assertThat(last.errorBody().string()).isEqualTo("try the other region");
        assertStopped(ATTEMPTS_EXHAUSTED, 3);
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void handsOverTheLastIoError(Method shape) throws Exception {
        server.script(status(503), CLOSE);

        assertThat(outcomeOf(shape))
                .isInstanceOf(IOException.class)
                .isSameAs(events.get(2).failure().orElseThrow());
    }

    @Test
    void aResultHoldsThePolicysOwnErrorsToo() throws Exception {
        TestScheduler clock = new TestScheduler();
        policy.attemptTimeout(Duration.ofSeconds(1));
        server.script(STALL);
        TestObserver<Result<String>> call =
                api(retry().scheduler(clock)).postForResult("tea").test();
        server.awaitRequest();

        clock.advanceTimeBy(1, SECONDS);

        call.assertComplete().assertValue(result -> result.error() instanceof TimeoutException);
    }

    @Test
    void aReplyWithoutABodyIsAnEmptyMaybe() {
        server.script(status(503), reply(204, ""));

        assertThat(valueOf(api().getMaybe().isEmpty())).isTrue();
    }

    @Test
    void aStreamedBodyCanStillBeReadAfterTheCallHasEnded() throws IOException {
        String large = "x".repeat(1 << 20);
        server.script(status(503), reply(200, large));

        assertThat(valueOf(api().download().singleOrError()).string().length()).isEqualTo(large.length());
    }

    @Test
    void otherReturnTypesAreLeftAlone() throws IOException {
        server.script(status(503), OK);

        assertThat(api().getCall().execute().code()).isEqualTo(503);
    }

    @Test
    void aSynchronousAdapterRetriesOnTheGivenSchedulersTime() {
        TestScheduler clock = new TestScheduler();
        policy.retryAfterMode(RetryAfterMode.AT_LEAST);
        server.script(status(503, "Retry-After: 30"), OK);
        Retrofit retrofit = retrofit(
                RetrofitRetry.callAdapterFactory(policy.build(), clock), RxJava3CallAdapterFactory.createSynchronous());
        TestObserver<String> call = retrofit.create(Api.class).get().test();

        clock.advanceTimeBy(29_999, MILLISECONDS);
        assertThat(server.requests()).hasSize(1);
        clock.advanceTimeBy(1, MILLISECONDS);

        call.assertResult("sunny");
    }

    @Test
    void aSynchronousAdapterNeverBlocksTheComputationScheduler() {
        List<String> threads = new CopyOnWriteArrayList<>();
        http.addInterceptor(chain -> {
            threads.add(Thread.currentThread().getName());
            return chain.proceed(chain.request());
        });
        rxAdapter = RxJava3CallAdapterFactory.createSynchronous();
        server.script(status(503), CLOSE, OK);

        assertThat(valueOf(api().get())).isEqualTo("sunny");
        assertThat(threads).hasSize(3).noneMatch(name -> name.contains("Computation"));
    }

    @Test
    void anAdapterWithASchedulerIsRetriedToo() {
        rxAdapter = RxJava3CallAdapterFactory.createWithScheduler(Schedulers.io());
        server.script(status(503), CLOSE, OK);

        assertThat(valueOf(api().get())).isEqualTo("sunny");
    }

    @Test
    void anAdapterFurtherDownMayMapErrorsAndSubscribeAgain() {
        CallAdapter.Factory custom = new CallAdapter.Factory() {
            @Override
            public CallAdapter<?, ?> get(Type type, Annotation[] annotations, Retrofit retrofit) {
                return around(retrofit.nextCallAdapter(this, type, annotations));
            }

            private <R> CallAdapter<R, Object> around(CallAdapter<R, ?> next) {
                return new CallAdapter<>() {
                    @Override
                    public Type responseType() {
                        return next.responseType();
                    }

                    @Override
                    public Object adapt(Call<R> call) {
                        return ((Single<?>) next.adapt(call))
                                .retry(1)
                                .onErrorResumeNext(error -> Single.error(new IllegalStateException("mapped")));
                    }
                };
            }
        };
        server.script(status(400), status(503), status(400), status(404));

        Api api = retrofit(retry().callAdapterFactory(), custom, rxAdapter).create(Api.class);

        assertThat(errorOf(api.get())).hasMessage("mapped");
        assertThat(events).extracting(event -> event.status().orElseThrow()).containsExactly(503, 404);
    }

    /** The body, the failed response or the error. A {@code Result} must hold the latter two itself. */
    private Object outcomeOf(Method shape) throws Exception {
        Object source =
                shape.invoke(retrofit(retry().callAdapterFactory(), rxAdapter).create(Api.Shapes.class));
        Object outcome = valueOf(RxType.of(shape.getReturnType())
                .toMaybe(source)
                .cast(Object.class)
                .defaultIfEmpty("done")
                .onErrorReturn(error -> error));
        if (shape.getName().endsWith("OfResult")) {
            Result<?> result = (Result<?>) outcome;
            outcome = result.isError() ? result.error() : result.response();
        }
        return outcome instanceof Response<?> response && response.isSuccessful() ? response.body() : outcome;
    }
}
