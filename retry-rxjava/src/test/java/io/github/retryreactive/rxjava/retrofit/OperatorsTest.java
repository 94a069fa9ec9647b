package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.StopReason.ATTEMPTS_EXHAUSTED;
import static io.github.retryreactive.StopReason.BODY_NOT_REPLAYABLE;
import static io.github.retryreactive.StopReason.NOT_IDEMPOTENT;
import static io.github.retryreactive.StopReason.NOT_RETRYABLE;
import static io.github.retryreactive.StopReason.RETRY_AFTER_TOO_LONG;
import static io.github.retryreactive.rxjava.retrofit.Server.CLOSE;
import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.STALL;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.CallRejectedException;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryAfterMode;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.schedulers.Schedulers;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import retrofit2.HttpException;
import retrofit2.Response;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;

/** {@link RxRetry}'s operators on Retrofit's errors, with and without the adapter below them; and gates. */
class OperatorsTest extends Fixture {
    interface Surface {
        Single<String> retry(Single<String> call, RetryPolicy policy);
    }

    static Stream<Named<Surface>> surfaces() {
        return Stream.of(
                Named.of("transformer", (call, policy) -> call.compose(RxRetry.transformer(policy))),
                Named.of("handler", (call, policy) -> call.retryWhen(RxRetry.handler(policy))));
    }

    @ParameterizedTest
    @MethodSource("surfaces")
    void anOperatorReadsTheStatusAndHints(Surface surface) {
        RetryPolicy exact = policy.retryAfterMode(RetryAfterMode.AT_LEAST).build();
        Single<String> call = surface.retry(apiWithoutRetries().get(), exact);

        server.script(status(503, "Retry-After: 0.02"), status(404));
        assertThat(errorOf(call)).isInstanceOf(HttpException.class).hasMessageContaining("404");
        assertThat(events.get(0).status()).hasValue(503);
        assertThat(events.get(0).delay()).isEqualTo(Duration.ofMillis(20));
        assertStopped(NOT_RETRYABLE, 2);

        server.script(status(429, "Retry-After: 3600"));
        errorOf(call);
        assertStopped(RETRY_AFTER_TOO_LONG, 1);

        server.script(status(503, "x-should-retry: false"));
        errorOf(call);
        assertStopped(StopReason.SERVER_REFUSED, 1);
    }

    @ParameterizedTest
    @MethodSource("surfaces")
    void anOperatorReadsTheRequestFromAnHttpException(Surface surface) {
        Api api = apiWithoutRetries();
        server.script(status(503));

        errorOf(surface.retry(api.post("tea"), policy.build()));
        assertStopped(NOT_IDEMPOTENT, 1);
        errorOf(surface.retry(api.postWithKey("k", "tea"), policy.build()));
        assertStopped(ATTEMPTS_EXHAUSTED, 3);
        errorOf(surface.retry(api.put(oneShot("rows")), policy.build()));
        assertStopped(BODY_NOT_REPLAYABLE, 1);

        server.script(status(303, "Location: /receipt"), status(429));
        errorOf(surface.retry(api.post("tea"), policy.build()));
        assertStopped(NOT_IDEMPOTENT, 1);
    }

    @ParameterizedTest
    @MethodSource("surfaces")
    void anOperatorAloneRepeatsAPostAfterAnIoErrorUnlessToldNever(Surface surface) {
        Api api = apiWithoutRetries();
        server.script(CLOSE);

        errorOf(surface.retry(api.post("tea"), policy.build()));
        assertStopped(ATTEMPTS_EXHAUSTED, 3);
        errorOf(surface.retry(
                api.post("tea"), policy.idempotency(Idempotency.NEVER).build()));
        assertStopped(NOT_IDEMPOTENT, 1);
    }

    @ParameterizedTest
    @CsvSource({"BY_METHOD, RETRY", "NEVER, STOP"})
    void aHandlerRepeatsAPostAfterABareTimeoutUnlessToldNever(Idempotency idempotency, RetryEvent.Type decision)
            throws InterruptedException {
        TestScheduler clock = new TestScheduler();
        server.script(STALL);
        TestObserver<String> call = apiWithoutRetries()
                .post("tea")
                .timeout(1, SECONDS, clock)
                .retryWhen(RxRetry.handler(policy.idempotency(idempotency).build(), clock))
                .test();
        server.awaitRequest();

        clock.advanceTimeBy(1, SECONDS);
        call.dispose();

        assertThat(events).extracting(RetryEvent::type).containsExactly(decision);
    }

    @Test
    void anOperatorAloneTakesAFailedResponseItemForASuccess() {
        server.script(status(502), OK);

        assertThat(valueOf(apiWithoutRetries().getResponse().compose(RxRetry.transformer(policy.build())))
                        .code())
                .isEqualTo(502);
    }

    @ParameterizedTest
    @MethodSource("surfaces")
    void anOperatorDoesNotRetryWhatTheAdapterGaveUpOn(Surface surface) {
        Api api = api();
        Single<String> unpacked = api.getResponse().flatMap(response -> Single.error(new HttpException(response)));

        for (Server.Reply failure : List.of(status(503), CLOSE)) {
            for (Single<String> call : List.of(api.get(), unpacked)) {
                server.script(failure);
                server.forgetRequests();

                errorOf(surface.retry(call, policy.build()));

                assertThat(server.requests()).hasSize(3);
            }
        }
    }

    @Test
    void anOperatorDoesNotRepeatAPostWhoseErrorTheAdapterDoesNotRetry() {
        RetryPolicy above = policy.build();
        policy.retryOnly(RetryRule.onStatus(429));
        server.script(CLOSE);

        errorOf(api().post("tea").compose(RxRetry.transformer(above)));
        errorOf(api().postForResult("tea")
                .flatMap(result -> Single.error(result.error()))
                .compose(RxRetry.transformer(above)));

        assertThat(server.requests()).hasSize(2);
    }

    @Test
    void anOperatorMayRetryWhatTheAdapterLeftAlone() {
        Api api = api();
        server.script(status(500), OK);

        RetryPolicy above = policy.alsoRetry(RetryRule.onStatus(500)).build();

        assertThat(valueOf(api.get().compose(RxRetry.transformer(above)))).isEqualTo("sunny");
    }

    @Test
    void anOperatorThatTimesOutAndSubscribesAgainSendsTheSameKey() throws InterruptedException {
        TestScheduler clock = new TestScheduler();
        Single<String> order = api(retry().idempotencyKeys()).post("tea");
        server.script(STALL, OK);
        TestObserver<String> call = order.timeout(1, SECONDS, clock)
                .retryWhen(RxRetry.handler(policy.build(), clock))
                .test();
        server.awaitRequest();

        clock.advanceTimeBy(1001, MILLISECONDS);

        call.awaitDone(30, SECONDS).assertResult("sunny");
        List<String> keys = server.header("Idempotency-Key");
        assertThat(keys).doesNotContainNull().containsExactly(keys.get(0), keys.get(0));
    }

    @ParameterizedTest
    @CsvSource({
        "GET, RETRY",
        "POST with a key, RETRY",
        "POST, NOT_IDEMPOTENT",
        "POST with a generated key, NOT_IDEMPOTENT",
        "PUT of a one-shot body, BODY_NOT_REPLAYABLE"
    })
    void theTransformersTimeoutKnowsTheRequestBelowIt(String request, String decision) throws InterruptedException {
        TestScheduler clock = new TestScheduler();
        Api api = request.contains("generated") ? api(retry().idempotencyKeys()) : api();
        Single<String> below = Single.defer(() -> switch (request) {
            case "GET" -> api.get();
            case "POST with a key" -> api.postWithKey("k", "tea");
            case "PUT of a one-shot body" -> api.put(oneShot("rows"));
            default -> api.post("tea");
        });
        server.script(STALL);
        RetryPolicy above =
                policy.name("above").attemptTimeout(Duration.ofSeconds(1)).build();
        TestObserver<String> call =
                below.compose(RxRetry.transformer(above, clock)).test();
        server.awaitRequest();

        clock.advanceTimeBy(1, SECONDS);
        call.dispose();

        assertThat(events)
                .filteredOn(event -> event.policyName().equals("above"))
                .map(event ->
                        event.stopReason().map(Enum::name).orElse(event.type().name()))
                .startsWith(decision);
    }

    @Test
    void aGeneratedKeyDoesNotLetAnOperatorMakeANewCall() {
        Api api = api(retry().idempotencyKeys());
        server.script(status(500), OK);
        RetryPolicy above = policy.alsoRetry(RetryRule.onStatus(500)).build();

        errorOf(Single.defer(() -> api.post("tea")).compose(RxRetry.transformer(above)));

        assertStopped(NOT_IDEMPOTENT, 1);
    }

    @Test
    void aBudgetAndAGateSharedWithTheTransformerCountACallOnce() {
        AtomicInteger earned = new AtomicInteger();
        AtomicInteger asked = new AtomicInteger();
        Gate breaker = Gate.circuitBreaker();
        RetryPolicy shared = policy.budget(new RetryBudget() {
                    @Override
                    public void onCall(CallContext call) {
                        earned.incrementAndGet();
                    }

                    @Override
                    public boolean tryRetry(CallContext call) {
                        return true;
                    }
                })
                .gate(call -> {
                    asked.incrementAndGet();
                    return breaker.tryAcquire(call);
                })
                .build();
        Single<Integer> call = api().get().map(String::length);

        valueOf(call.compose(RxRetry.transformer(shared)));
        valueOf(call.toObservable().compose(RxRetry.transformer(shared)).singleOrError());
        valueOf(call);
        assertThat(List.of(earned.get(), asked.get())).containsOnly(3);

        // The documented limit: the attempt is not carried to another thread.
        valueOf(call.subscribeOn(Schedulers.io()).compose(RxRetry.transformer(shared)));
        assertThat(List.of(earned.get(), asked.get())).containsOnly(5);
    }

    @Test
    void aCircuitBreakerOpensOnFailedResponseItemsAndClosesAfterAProbe() {
        TestScheduler clock = new TestScheduler();
        policy.maxAttempts(1).gate(Gate.circuitBreaker()).random(() -> 0);
        Api api = api(retry().scheduler(clock));
        server.script(status(503));
        for (int i = 0; i < 20; i++) {
            valueOf(api.getResponse().materialize());
        }
        server.forgetRequests();

        assertThat(errorOf(api.get())).isInstanceOf(CallRejectedException.class);
        assertThat(server.requests()).isEmpty();

        server.script(OK);
        clock.advanceTimeBy(60, SECONDS);
        assertThat(valueOf(api.get().compose(RxRetry.transformer(policy.build(), clock))))
                .isEqualTo("sunny");
    }

    @Test
    void aRetryThatTheGateRefusesAfterTheWaitStillEndsInTheLastResponse() {
        AtomicInteger asked = new AtomicInteger();
        Gate breaker = Gate.circuitBreaker();
        policy.wrapFinalError()
                .gate(call -> asked.incrementAndGet() == 1 ? breaker.tryAcquire(call) : Optional.empty());
        server.script(status(503));

        assertThat(valueOf(api().getResponse()).code()).isEqualTo(503);
        assertStopped(StopReason.REJECTED, 1);
    }

    @Test
    void aDeadlineThatPassesDuringTheWaitStillEndsInTheLastResponse() {
        TestScheduler clock = new TestScheduler();
        policy.wrapFinalError().maxElapsed(Duration.ofSeconds(1));
        rxAdapter = RxJava3CallAdapterFactory.createSynchronous();
        server.script(status(503));
        RetrofitRetry slowHook = retry().scheduler(clock).beforeRetry(event -> Completable.timer(2, SECONDS, clock));
        TestObserver<Response<String>> call = api(slowHook).getResponse().test();

        clock.advanceTimeBy(3, SECONDS);

        call.assertComplete().assertValue(response -> response.code() == 503);
        assertStopped(StopReason.TIME_EXHAUSTED, 1);
    }
}
