package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.rxjava.retrofit.Server.CLOSE;
import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.STALL;
import static io.github.retryreactive.rxjava.retrofit.Server.head;
import static io.github.retryreactive.rxjava.retrofit.Server.reply;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.CallRejectedException;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.schedulers.Schedulers;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import io.reactivex.rxjava3.subscribers.TestSubscriber;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import okhttp3.ResponseBody;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import retrofit2.HttpException;

/** An operator above the adapter repeats an attempt only if everything that ran inside it is safe to repeat. */
class LayersTest extends Fixture {
    private final TestScheduler clock = new TestScheduler();

    private RetryPolicy.Builder anyError() {
        return policy.build().toBuilder().retryOnly(RetryRule.on(Exception.class));
    }

    private long posts() {
        return server.requests().stream()
                .filter(request -> request.method().equals("POST"))
                .count();
    }

    @ParameterizedTest
    @ValueSource(strings = {"flatMap", "zip", "two operators", "subscribeOn", "observeOn"})
    void aPostThatStallsIsNotRepeatedByATimeoutAbove(String shape) throws InterruptedException {
        Api api = api();
        server.handle(request -> request.method().equals("POST") ? STALL : OK);
        RetryPolicy timed = anyError().attemptTimeout(ofSeconds(1)).build();
        Single<String> below = switch (shape) {
            case "flatMap" -> api.get().flatMap(api::post);
            case "zip" -> Single.zip(api.get(), api.post("tea"), String::concat);
            case "subscribeOn" -> api.get().flatMap(api::post).subscribeOn(Schedulers.io());
            case "observeOn" -> api.get().observeOn(Schedulers.io()).flatMap(api::post);
            default ->
                api.get()
                        .flatMap(api::post)
                        .compose(RxRetry.transformer(anyError().build(), clock));
        };
        TestObserver<String> call =
                below.compose(RxRetry.transformer(timed, clock)).test();
        server.awaitRequest();
        server.awaitRequest();

        clock.advanceTimeBy(1, SECONDS);

        call.assertError(TimeoutException.class);
        assertThat(posts()).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a GET that is cut", "a later step", "the streamed body"})
    void aPostThatSucceededIsNotRepeatedWhenSomethingAfterItFails(String failing) {
        Api api = api(RetrofitRetry.of(policy.build().toBuilder().maxAttempts(1).build()));
        server.script(failing.endsWith("body") ? head(200, 100).then(CLOSE) : OK, CLOSE);
        Single<String> below = switch (failing) {
            case "a GET that is cut" -> api.post("tea").flatMap(order -> api.get());
            case "a later step" -> api.post("tea").flatMap(order -> Single.error(new IOException()));
            default -> api.complete("tea").map(ResponseBody::string);
        };

        errorOf(below.compose(RxRetry.transformer(anyError().build())));

        assertThat(posts()).isOne();
    }

    @Test
    void alwaysOnTheOuterPolicyRepeatsAPostAllTheSame() {
        Single<String> below = api().post("tea").flatMap(order -> Single.error(new IOException()));

        errorOf(below.compose(
                RxRetry.transformer(anyError().idempotency(Idempotency.ALWAYS).build())));

        assertThat(posts()).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anErrorMappedToTheUsersOwnNeitherRepeatsAPostNorMultipliesAGet(boolean retryWhen) {
        Api api = api();
        server.script(status(503));
        RetryPolicy above = anyError().build();

        for (Single<String> call : List.of(api.post("tea"), api.get())) {
            Single<String> mapped = call.onErrorResumeNext(error -> Single.error(new IllegalStateException("mine")));
            errorOf(retryWhen ? mapped.retryWhen(RxRetry.handler(above)) : mapped.compose(RxRetry.transformer(above)));
        }

        assertThat(server.requests()).extracting(Server.Received::method).containsExactly("POST", "GET", "GET", "GET");
    }

    @Test
    void anErrorMadeOfAResponseOnAnotherThreadStillShowsThatTheAdapterGaveUp() {
        server.script(status(503));

        errorOf(api().getResponse()
                .observeOn(Schedulers.io())
                .flatMap(response -> Single.error(new HttpException(response)))
                .retryWhen(RxRetry.handler(policy.build())));

        assertThat(server.requests()).hasSize(3);
    }

    @Test
    void twoPostsThatFailWithTheirErrorsDelayedAreNotRepeated() {
        Api api = api();
        server.script(CLOSE);

        errorOf(Single.mergeDelayError(List.of(api.post("tea"), api.post("cake")))
                .toList()
                .compose(RxRetry.transformer(anyError().build())));

        assertThat(posts()).isEqualTo(2);
    }

    @Test
    void anInterceptorThatThrowsOneConstantExceptionGetsAllAttemptsOnEveryCall() {
        IOException offline = new IOException("offline");
        AtomicInteger attempts = new AtomicInteger();
        http.addInterceptor(chain -> {
            attempts.incrementAndGet();
            throw offline;
        });
        Api api = api();
        Api plain = apiWithoutRetries();

        for (int i = 0; i < 2; i++) {
            errorOf(api.get());
            errorOf(plain.get().compose(RxRetry.transformer(policy.build())));
            errorOf(plain.get().retryWhen(RxRetry.handler(policy.build())));
        }

        assertThat(attempts).hasValue(18);
    }

    @Test
    void aPostDownstreamOfAFeedDoesNotStopTheFeedFromReconnecting() {
        Api api = api();
        AtomicInteger connections = new AtomicInteger();
        TestSubscriber<String> replies = Flowable.defer(() -> Flowable.<Integer>never()
                        .startWithItem(connections.incrementAndGet())
                        .timeout(1, SECONDS, clock))
                .compose(RxRetry.transformer(
                        RetryPolicy.reconnecting()
                                .backoff(policy.build().backoff())
                                .build(),
                        clock))
                .flatMapSingle(api::post)
                .test();

        clock.advanceTimeBy(1001, MILLISECONDS);

        replies.awaitCount(2).assertNoErrors().cancel();
        assertThat(connections).hasValue(2);
    }

    @Test
    void aBreakerSharedWithTheTransformerRecoversUnderZip() {
        CircuitBreakerGate breaker = CircuitBreakerGate.builder().windowSize(1).build();
        // If a probe is answered before its sibling has asked, this draw lets the sibling through the recovery.
        RetryPolicy shared = policy.maxAttempts(1).gate(breaker).random(() -> 0).build();
        Api api = api(retry().scheduler(clock));
        server.script(status(500), STALL);
        errorOf(api.get());
        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.OPEN);
        clock.advanceTimeBy(1, SECONDS);
        Single<String> one = api.get().compose(RxRetry.transformer(shared, clock));
        Single<String> both = Single.zip(one, one, String::concat);

        assertThat(errorOf(both)).isInstanceOf(CallRejectedException.class);
        server.script(OK);

        assertThat(valueOf(both)).isEqualTo("sunnysunny");
    }

    @Test
    void underWrapFinalErrorTheCallerGetsTheWholeResponseAndTheReason() throws IOException {
        policy.wrapFinalError().budget(RetryBudget.ratio(0, 1));
        server.script(reply(503, "try the other region", "X-Region: east"));

        HttpException error = (HttpException) errorOf(api().get());

        assertThat(StopReason.of(error)).contains(StopReason.BUDGET_EXHAUSTED);
        assertThat(error.response().headers().get("X-Region")).isEqualTo("east");
        assertThat(error.response().errorBody().string()).isEqualTo("try the other region");
        assertThat(error.getCause().getCause())
                .isInstanceOf(HttpException.class)
                .hasNoCause();
    }

    @Test
    void propagateSendsTheTimeLeftAndMarksRetries() throws InterruptedException {
        policy.attemptTimeout(ofSeconds(5));
        RetryPolicy above = RetryPolicy.builder().totalTimeout(ofSeconds(6)).build();
        server.script(STALL, OK);
        TestObserver<String> call = api(retry().scheduler(clock).propagate())
                .get()
                .compose(RxRetry.transformer(above, clock))
                .test();
        server.awaitRequest();

        clock.advanceTimeBy(5001, MILLISECONDS);

        call.awaitDone(30, SECONDS).assertResult("sunny");
        assertThat(server.header("x-retry-time-left-ms")).containsExactly("5000", "999");
        assertThat(server.header("x-is-retry")).containsExactly(null, "true");
    }

    @Test
    void withoutPropagateAThirdPartyGetsNeitherHeader() {
        policy.attemptTimeout(ofSeconds(30));
        server.script(status(503), OK);

        valueOf(api().get());

        assertThat(events).extracting(RetryEvent::type).contains(RetryEvent.Type.RETRY);
        assertThat(server.header("x-retry-time-left-ms")).containsOnlyNulls();
        assertThat(server.header("x-is-retry")).containsOnlyNulls();
    }

    @Test
    void aQuotedKeyIsTheSameOnEveryAttempt() {
        server.script(status(503), OK);

        valueOf(api(retry().quotedIdempotencyKeys()).post("tea"));

        List<String> keys = server.header("Idempotency-Key");
        assertThat(keys).containsExactly(keys.get(0), keys.get(0));
        assertThat(keys.get(0)).matches("\"[-0-9a-f]{36}\"");
    }
}
