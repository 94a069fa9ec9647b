package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.rxjava.retrofit.Server.CLOSE;
import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.head;
import static io.github.retryreactive.rxjava.retrofit.Server.raw;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static java.time.Duration.ofMinutes;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.CallRejectedException;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.rxjava.retrofit.Server.Reply;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Function;
import okhttp3.Request;
import okhttp3.ResponseBody;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import retrofit2.http.Header;
import retrofit2.http.POST;
import retrofit2.http.Streaming;
import retrofit2.http.Tag;

/** Which policy the adapter gives a call under {@code policyPerKey}, and how long it keeps that policy. */
class PolicyPerKeyTest extends Fixture {
    interface Tenants {
        @POST("/")
        Single<String> post(@Header("X-Tenant") String tenant);

        @POST("/")
        Single<String> post(@Header("X-Tenant") String tenant, @Tag RetryPolicy chosen);

        @POST("/")
        Single<String> post(@Header("X-Tenant") String tenant, @Tag Long cost);

        @Streaming
        @POST("/")
        Single<ResponseBody> stream(@Header("X-Tenant") String tenant);
    }

    private final TestScheduler clock = new TestScheduler();
    private final List<String> keysOfNewPolicies = new ArrayList<>();
    private final CompletableFuture<Reply> decided = new CompletableFuture<>();

    /** Waits until the test has decided how to reply. */
    private final Reply undecided = socket -> decided.join().sendTo(socket);

    private Function<Request, String> keyOf = request -> request.header("X-Tenant");
    private Tenants tenants;

    @AfterEach
    void releaseTheServer() {
        decided.complete(CLOSE);
    }

    private void makePoliciesWith(Function<String, RetryPolicy> factory) {
        use(RetrofitRetry.of(named("keyless")).policyPerKey(keyOf, key -> {
            keysOfNewPolicies.add(key);
            return factory.apply(key);
        }));
    }

    private void use(RetrofitRetry retry) {
        http.readTimeout(Duration.ZERO);
        tenants =
                retrofit(retry.scheduler(clock).callAdapterFactory(), rxAdapter).create(Tenants.class);
    }

    private RetryPolicy named(String name) {
        return policy.name(name).build();
    }

    @Test
    void aCallUsesItsTagOrElseItsKeysPolicyOrElseTheAdaptersOwn() {
        makePoliciesWith(this::named);
        server.script(status(404));

        errorOf(tenants.post("ann"));
        errorOf(tenants.post("bob"));
        errorOf(tenants.post(null));
        errorOf(tenants.post("cat", named("chosen")));
        errorOf(tenants.post("ann", (RetryPolicy) null));

        assertThat(events).extracting(RetryEvent::policyName).containsExactly("ann", "bob", "keyless", "chosen", "ann");
        assertThat(keysOfNewPolicies).containsExactly("ann", "bob");
    }

    @Test
    void oneTenantsRetryAfterDoesNotPauseAnother() {
        RetryPolicy shop = RetryPolicy.interactive().build();
        RetrofitRetry perTenant = RetrofitRetry.of(shop)
                .policyPerKey(
                        request -> request.header("X-Tenant"),
                        tenant -> shop.toBuilder()
                                .budget(RetryBudget.ratio(0.1, 10))
                                .pacer(Pacer.adaptive())
                                .build());
        use(perTenant);
        server.script(status(429, "Retry-After: 30"), OK);

        errorOf(tenants.post("ann"));

        assertThat(errorOf(tenants.post("ann"))).isInstanceOf(CallRejectedException.class);
        assertThat(valueOf(tenants.post("bob"))).isEqualTo("sunny");
    }

    /** Gives each key a pacer that allows one attempt a minute. */
    private void paceEachKey() {
        policy.backoff(Backoff.fixed(ofMinutes(1)));
        makePoliciesWith(key ->
                policy.pacer(Pacer.builder().maxCost(1, ofMinutes(1)).build()).build());
    }

    @ParameterizedTest
    @CsvSource({
        "QUEUED, succeeds", "QUEUED, fails", "QUEUED, is disposed",
        "RETRY, succeeds", "RETRY, fails", "RETRY, is disposed",
        ", succeeds", ", fails", ", is disposed"
    })
    void aPolicyIsKeptWhileItsCallWaitsOrRunsAndForgottenAfterwards(RetryEvent.Type wait, String ending)
            throws InterruptedException {
        paceEachKey();
        server.script(wait == null ? undecided : wait == RetryEvent.Type.RETRY ? status(429) : OK, undecided);
        if (wait == RetryEvent.Type.QUEUED) {
            valueOf(tenants.post("ann"));
        }
        Future<String> call = tenants.post("ann")
                .map(body -> "succeeds")
                .onErrorReturnItem("fails")
                .toFuture();
        server.awaitRequest();
        await(() -> wait == null || events.stream().anyMatch(event -> event.type() == wait));

        assertThat(policiesOfAnnAfterOtherKeys(2_500)).isOne();

        if (ending.equals("is disposed")) {
            call.cancel(true);
        } else {
            decided.complete(ending.equals("fails") ? CLOSE : OK);
            await(() -> {
                clock.advanceTimeBy(1, MINUTES);
                return call.isDone();
            });
            assertThat(call).succeedsWithin(Duration.ZERO).isEqualTo(ending);
        }
        awaitAnnForgotten();
    }

    @ParameterizedTest
    @ValueSource(strings = {"read", "cut", "closed", "disposed"})
    void aPolicyIsKeptWhileItsStreamedBodyIsUnreadAndForgottenAfterwards(String ending)
            throws IOException, InterruptedException {
        paceEachKey();
        server.script(head(200, 5).then(raw("sun")).then(ending.equals("cut") ? CLOSE : raw("ny")));
        CompletableFuture<ResponseBody> arrived = new CompletableFuture<>();
        TestObserver<String> call = Single.zip(
                        tenants.stream("ann").doAfterSuccess(arrived::complete), Single.<String>never(), (a, b) -> b)
                .test();

        try (ResponseBody body = arrived.join()) {
            assertThat(policiesOfAnnAfterOtherKeys(2_500)).isOne();

            switch (ending) {
                case "read" -> assertThat(body.source().readUtf8()).isEqualTo("sunny");
                case "cut" -> assertThatIOException().isThrownBy(body.source()::readUtf8);
                case "closed" -> body.source().close();
                default -> call.dispose();
            }
            awaitAnnForgotten();
        }
    }

    @Test
    void aForgottenPolicysLimitsStartAfresh() throws InterruptedException {
        paceEachKey();
        valueOf(tenants.post("ann"));

        awaitAnnForgotten();

        assertThat(valueOf(tenants.post("ann"))).isEqualTo("sunny");
    }

    /** The adapter lets go of the policy just after the caller has had its answer. */
    private void awaitAnnForgotten() throws InterruptedException {
        await(() -> policiesOfAnnAfterOtherKeys(1_024) == 2);
    }

    private int policiesOfAnnAfterOtherKeys(int count) {
        for (int i = 0; i < count; i++) {
            touch("other " + keysOfNewPolicies.size());
        }
        touch("ann");
        return Collections.frequency(keysOfNewPolicies, "ann");
    }

    /** A negative cost ends the call as soon as it has its policy, so that thousands of keys can pass quickly. */
    private void touch(String tenant) {
        tenants.post(tenant, -1L).test().assertError(IllegalArgumentException.class);
    }

    @Test
    void keysWhosePoliciesHaveTheSameNameTakeTurnsAtASharedPacer() throws InterruptedException {
        policy.pacer(Pacer.builder().maxConcurrency(1).build());
        makePoliciesWith(key -> named("tenant"));
        server.script(undecided);

        Future<Long> answers = Flowable.just("first", "ann", "ann", "ann", "bob", "bob")
                .flatMapSingle(tenants::post)
                .count()
                .toFuture();
        decided.complete(OK);
        await(() -> {
            clock.triggerActions();
            return answers.isDone();
        });

        assertThat(server.header("X-Tenant")).containsExactly("first", "ann", "bob", "ann", "bob", "ann");
    }

    @Test
    void aKeyFunctionOrAFactoryThatThrowsFailsOnlyThatCallAndSendsNothing() {
        keyOf = request -> request.header("X-Tenant").trim();
        List<RetryPolicy> plans = new ArrayList<>();
        makePoliciesWith(key -> plans.get(0));

        assertThat(errorOf(tenants.post(null))).isInstanceOf(NullPointerException.class);
        assertThat(errorOf(tenants.post("ann"))).isInstanceOf(IndexOutOfBoundsException.class);
        assertThat(server.requests()).isEmpty();

        plans.add(named("tenant"));
        assertThat(valueOf(tenants.post("ann"))).isEqualTo("sunny");
    }
}
