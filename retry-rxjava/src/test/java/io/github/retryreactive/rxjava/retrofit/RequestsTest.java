package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.StopReason.ATTEMPTS_EXHAUSTED;
import static io.github.retryreactive.StopReason.BODY_NOT_REPLAYABLE;
import static io.github.retryreactive.StopReason.BUDGET_EXHAUSTED;
import static io.github.retryreactive.StopReason.NOT_IDEMPOTENT;
import static io.github.retryreactive.rxjava.retrofit.Server.CLOSE;
import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.STALL;
import static io.github.retryreactive.rxjava.retrofit.Server.reply;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.rxjava.RxRetry;
import io.github.retryreactive.rxjava.retrofit.Server.Received;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import okhttp3.MultipartBody;
import okhttp3.OkHttpClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import retrofit2.HttpException;
import retrofit2.Retrofit;

/** What the adapter does with its knowledge of the request. */
class RequestsTest extends Fixture {
    private static final String KEY = "Idempotency-Key";

    @Test
    void aKeylessPostIsNotRepeatedAfterAnIoErrorOrA503() {
        for (Server.Reply failure : List.of(CLOSE, status(503))) {
            server.script(failure, OK);

            errorOf(api().post("tea"));
            assertStopped(NOT_IDEMPOTENT, 1);
        }
    }

    @Test
    void aKeylessPostIsRepeatedWhenItWasTurnedAway() {
        server.script(status(429), status(408), OK);

        assertThat(valueOf(api().post("tea"))).isEqualTo("sunny");
    }

    @Test
    void aPostIsNotRepeatedBecauseThePageItRedirectedToWasTurnedAway() {
        server.script(status(303, "Location: /receipt"), status(429), OK);

        errorOf(api().post("tea"));

        assertStopped(NOT_IDEMPOTENT, 1);
    }

    @Test
    void anAttemptTimeoutClosesTheConnectionAndRepeatsOnlyWhatIsSafe() throws InterruptedException {
        TestScheduler clock = new TestScheduler();
        policy.attemptTimeout(Duration.ofSeconds(1));
        Api api = api(retry().scheduler(clock));
        server.script(STALL, STALL, OK);
        TestObserver<String> keyless = api.post("tea").test();
        server.awaitRequest();
        TestObserver<String> keyed = api.postWithKey("k", "tea").test();
        server.awaitRequest();

        clock.advanceTimeBy(1001, MILLISECONDS);

        keyless.assertFailure(TimeoutException.class);
        keyed.awaitDone(30, SECONDS).assertResult("sunny");
        assertThat(server.header(KEY)).containsExactly(null, "k", "k");
        server.awaitDisconnection();
        server.awaitDisconnection();
    }

    @Test
    void disposingClosesTheConnectionAndEndsTheCall() throws InterruptedException {
        server.script(STALL);
        TestObserver<String> call = api().get().test();
        server.awaitRequest();

        call.dispose();

        server.awaitDisconnection();
        assertThat(events).extracting(RetryEvent::type).containsExactly(RetryEvent.Type.CANCEL);
    }

    @Test
    void discardedResponsesLeaveTheirConnectionFitForReuse() {
        server.script(reply(503, "x".repeat(1 << 20)), status(502), OK);

        assertThat(valueOf(api().get())).isEqualTo("sunny");
        assertThat(http.build().connectionPool().connectionCount()).isEqualTo(1);
        assertThat(http.build().connectionPool().idleConnectionCount()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aOneShotBodyIsSentOnceHoweverItIsPassed(boolean tame) {
        tamed = tame;
        server.script(status(503));
        Api api = api();

        for (Single<String> upload : List.of(
                api.put(oneShot("rows")),
                api.putTyped(oneShot("rows")),
                api.put(new MultipartBody.Builder().addPart(oneShot("rows")).build()),
                api.putParts(List.of(MultipartBody.Part.create(oneShot("rows")))),
                api.putPartMap(Map.of("file", oneShot("rows"))))) {
            assertThat(errorOf(upload)).isInstanceOf(HttpException.class);
            assertStopped(BODY_NOT_REPLAYABLE, 1);
            assertThat(errorOf(upload)).hasMessageContaining("one-shot body");
        }
        assertThat(server.requests())
                .hasSize(5)
                .allMatch(request -> request.body().contains("rows"));
    }

    @Test
    void aBodyIsSentAgainByteForByte() {
        List<String> basket = new CopyOnWriteArrayList<>(List.of("tea"));
        Api api = api(retry().beforeRetry(event -> Completable.fromAction(basket::clear)));
        server.script(status(429), OK, status(429), OK);

        valueOf(api.post(basket));
        valueOf(api.putPartMap(Map.of("file", inMemory("rows"))));

        List<Received> sent = server.requests();
        assertThat(sent.subList(0, 2)).extracting(Received::body).containsOnly("[\"tea\"]");
        assertThat(sent.get(3)).isEqualTo(sent.get(2));
    }

    @Test
    void aRequestThatCannotBeBuiltFailsAsItDoesWithoutRetries() {
        assertThat(errorOf(api().post(null))).hasMessageContaining("Body parameter value must not be null");
        assertThat(valueOf(api().postForResult(null)).error()).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void aMethodCanDeclareItselfIdempotent() {
        policy.idempotency(Idempotency.NEVER);
        server.script(status(503), CLOSE, OK);

        assertThat(valueOf(api().search("tea"))).isEqualTo("sunny");
    }

    @Test
    void aMethodCanDoWithoutRetriesHereAndAbove() {
        Single<Integer> ping = api().ping().toSingleDefault(0);
        RetryPolicy above = policy.alsoRetry(RetryRule.onStatus(500)).build();
        server.script(status(503), status(500), CLOSE, OK);

        for (int calls = 1; calls <= 3; calls++) {
            errorOf(ping.compose(RxRetry.transformer(above)));
            assertThat(server.requests()).hasSize(calls);
        }
    }

    @Test
    void aCallCanChooseAnotherPolicy() {
        server.script(status(503));
        Api api = api();

        errorOf(api.report(policy.maxAttempts(5).build()));
        assertStopped(ATTEMPTS_EXHAUSTED, 5);
        errorOf(api.report(null));
        assertStopped(ATTEMPTS_EXHAUSTED, 3);
    }

    @Test
    void eachCallHasOneGeneratedKeyAndEachAttemptItsNumber() {
        server.script(CLOSE, status(409), OK);
        Api api = api(retry().idempotencyKeys().attemptHeader("X-Attempt"));

        valueOf(api.post("tea"));
        valueOf(api.post("tea"));

        List<String> keys = server.header(KEY);
        assertThat(keys).doesNotContainNull();
        assertThat(keys.subList(0, 3)).containsOnly(keys.get(0)).doesNotContain(keys.get(3));
        assertThat(server.header("X-Attempt")).containsExactly("1", "2", "3", "1");
    }

    @Test
    void aKeyIsGeneratedOnlyOnRequestAndWhereOneIsMissing() {
        Api api = api(retry().idempotencyKeys());

        valueOf(api().post("tea"));
        valueOf(api.get());
        valueOf(api.postWithKey("mine", "tea"));
        valueOf(api.postWithKey(" ", "tea"));

        assertThat(server.header(KEY))
                .startsWith(null, null, "mine")
                .last()
                .asString()
                .hasSize(36);
    }

    @Test
    void aKeyThatAnInterceptorMakesAnewEachTimeDoesNotCount() {
        http.addInterceptor(chain -> chain.proceed(chain.request()
                .newBuilder()
                .header(KEY, UUID.randomUUID().toString())
                .build()));
        server.script(status(503), OK);

        errorOf(api().post("tea"));

        assertStopped(NOT_IDEMPOTENT, 1);
    }

    @Test
    void headersWithoutATamedClientAreRefusedByName() {
        tamed = false;

        assertThatThrownBy(() -> api(retry().idempotencyKeys()).post("tea"))
                .rootCause()
                .hasMessageContaining("RetrofitRetry.tame");
        assertThatIllegalArgumentException().isThrownBy(() -> retry().attemptHeader("X Attempt"));
    }

    @ParameterizedTest
    @CsvSource({"true, 3", "false, 1"})
    void behindAnotherCallFactoryAGeneratedKeyCountsOnlyIfItIsSent(boolean tame, int sent) {
        OkHttpClient hidden = tame ? RetrofitRetry.tame(http.build()) : http.build();
        Retrofit retrofit = retrofit(retry().idempotencyKeys().callAdapterFactory(), rxAdapter)
                .newBuilder()
                .callFactory(request -> hidden.newCall(
                        request.newBuilder().header("X-Traced", "1").build()))
                .build();
        server.script(status(503));

        errorOf(retrofit.create(Api.class).post("tea"));

        assertThat(server.requests()).hasSize(sent);
    }

    @Test
    void eachDestinationHasItsOwnBudget() throws IOException {
        try (Server other = new Server()) {
            server.script(status(503));
            other.script(status(503), OK);
            Api api = api(retry().policyPerDestination(destination ->
                    policy.name(destination).budget(RetryBudget.ratio(0.1, 1)).build()));

            errorOf(api.get());
            errorOf(api.get());
            assertStopped(BUDGET_EXHAUSTED, 1);

            assertThat(valueOf(api.get(other.url()))).isEqualTo("sunny");
            assertThat(events.get(events.size() - 1).policyName() + "/").isEqualTo(other.url());
        }
    }
}
