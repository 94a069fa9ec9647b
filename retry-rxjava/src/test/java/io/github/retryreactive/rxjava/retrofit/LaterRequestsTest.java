package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.StopReason.NOT_IDEMPOTENT;
import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Completable;
import java.io.IOException;
import java.net.ConnectException;
import java.util.function.UnaryOperator;
import okhttp3.Interceptor;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An interceptor may send several requests in one attempt. One's refusal does not show that another had no effect. */
class LaterRequestsTest extends Fixture {
    /** Changes the query and the body, as an API key and gzip do. */
    private static final Interceptor REWRITE = chain ->
            chain.proceed(to(chain.request(), "?key=k").post(inMemory("zipped")).build());

    private static Request.Builder to(Request request, String address) {
        return request.newBuilder().url(request.url().resolve(address));
    }

    private static Request receipt(Request post) {
        return to(post, "/receipt").get().build();
    }

    private void sendTwo(UnaryOperator<Request> first, UnaryOperator<Request> second) {
        http.addInterceptor(chain -> {
            chain.proceed(first.apply(chain.request())).close();
            return chain.proceed(second.apply(chain.request()));
        });
    }

    private void assertOneAttempt() {
        assertThat(server.requests()).hasSize(2);
        assertStopped(NOT_IDEMPOTENT, 1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPostIsNotRepeatedBecauseItsReceiptWasTurnedAway(boolean tame) {
        tamed = tame;
        server.script(OK, status(429), OK);
        sendTwo(post -> post, LaterRequestsTest::receipt);

        errorOf(api().post("tea"));

        assertOneAttempt();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void norBecauseItsReceiptNeedsANewToken(boolean tame) {
        tamed = tame;
        server.script(OK, status(401), OK);
        sendTwo(post -> post, LaterRequestsTest::receipt);

        errorOf(api(retry().refreshOn(RetryRule.onStatus(401), Completable.complete()))
                .post("tea"));

        assertOneAttempt();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void norByAnOperatorAbove(boolean asTransformer) {
        server.script(OK, status(429), OK);
        sendTwo(post -> post, LaterRequestsTest::receipt);
        RetryPolicy outer = policy.build().toBuilder().outlastInnerRetries(true).build();
        policy.maxAttempts(1);

        errorOf(
                asTransformer
                        ? api().post("tea").compose(RxRetry.transformer(outer))
                        : api().post("tea").retryWhen(RxRetry.handler(outer)));

        assertOneAttempt();
    }

    @Test
    void norIfTheRefusalsBodyIsCut() {
        server.script(OK, Server.head(429, 100).then(Server.CLOSE), OK);
        sendTwo(post -> post, LaterRequestsTest::receipt);

        errorOf(api().post("tea"));

        assertOneAttempt();
    }

    @Test
    void norUnderARuleForAnErrorThatNamesNoRequest() {
        server.script(OK, Server.CLOSE, OK);
        sendTwo(post -> post, LaterRequestsTest::receipt);
        policy.retryOnly(RetryRule.on(IOException.class).hadNoEffect());

        errorOf(api().post("tea"));

        assertOneAttempt();
    }

    @Test
    void norIfTheReceiptsConnectionIsRefused() throws IOException {
        try (Server down = new Server()) {
            down.stopListening();
            sendTwo(post -> post, post -> to(post, down.url()).get().build());
            policy.retryOnly(RetryRule.on(ConnectException.class).hadNoEffect());

            errorOf(api().post("tea"));

            assertThat(server.requests()).hasSize(1);
            assertStopped(NOT_IDEMPOTENT, 1);
        }
    }

    @Test
    void norIfTheResponseClaimsToBeThePosts() {
        server.script(OK, status(429), OK);
        http.addInterceptor(chain -> chain.proceed(chain.request())
                .newBuilder()
                .request(chain.request())
                .build());
        sendTwo(post -> post, LaterRequestsTest::receipt);

        errorOf(api().post("tea"));

        assertOneAttempt();
    }

    @Test
    void norIfAnotherClientFetchedTheReceipt() {
        server.script(OK, status(429), OK);
        OkHttpClient other = http.build();
        http.addInterceptor(chain -> {
            chain.proceed(chain.request()).close();
            return other.newCall(receipt(chain.request())).execute();
        });

        errorOf(api().post("tea"));

        assertOneAttempt();
    }

    @Test
    void norIfThePostWasRewrittenBeyondRecognition() {
        server.script(OK, status(429), OK);
        sendTwo(post -> to(post, "/v2").post(inMemory("zipped")).build(), LaterRequestsTest::receipt);

        errorOf(api().post("tea"));

        assertOneAttempt();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anInterceptorsOwnErrorVouchesForThePostOnlyIfNoRedirectWasFollowed(boolean follows) {
        server.script(status(302, "Location: /login"), status(401), OK);
        http.followRedirects(follows).addInterceptor(chain -> {
            try (Response refusal = chain.proceed(chain.request())) {
                throw new IOException("Logged out with " + refusal.code());
            }
        });
        policy.retryOnly(RetryRule.on(IOException.class).hadNoEffect());

        errorOf(api().post("tea"));

        assertThat(server.requests())
                .filteredOn(request -> request.method().equals("POST"))
                .hasSize(follows ? 1 : 3);
    }

    @Test
    void aRuleForARefusedConnectionDoesNotVouchForARedirectedPost() throws IOException {
        try (Server down = new Server()) {
            down.stopListening();
            server.script(status(303, "Location: " + down.url()));
            policy.retryOnly(RetryRule.on(ConnectException.class).hadNoEffect());

            errorOf(api().post("tea"));

            assertThat(server.requests()).hasSize(1);
        }
    }

    @Test
    void aPostIsNotRepeatedBecauseASecondWriteWasTurnedAway() {
        server.script(OK, status(429), OK);
        sendTwo(post -> post, post -> to(post, "/audit").post(inMemory("sold")).build());

        errorOf(api().post("tea"));

        assertOneAttempt();
    }

    @Test
    void aCopyThatWasSentAheadIsNotRepeated() {
        server.script(OK, status(429), OK);
        sendTwo(post -> to(post, "/copy").build(), post -> post);

        errorOf(api().post("tea"));

        assertOneAttempt();
    }

    @Test
    void norIsOneToAnotherHost() throws IOException {
        try (Server mirror = new Server()) {
            server.script(status(429), OK);
            sendTwo(post -> to(post, mirror.url()).build(), post -> post);
            http.addInterceptor(REWRITE);

            errorOf(api().post("tea"));

            assertThat(mirror.requests()).hasSize(1);
            assertStopped(NOT_IDEMPOTENT, 1);
        }
    }

    @Test
    void aTokenRequestThatIsSentAheadDoesNotKeepARefusedPostFromItsRetry() {
        server.script(OK, status(429), OK);
        sendTwo(post -> to(post, "/token").post(inMemory("grant")).build(), post -> post);
        http.addInterceptor(REWRITE);

        assertThat(valueOf(api().post("tea"))).isEqualTo("sunny");
    }

    @Test
    void norDoesTheRefusalOfAReadThatIsSentAhead() {
        server.script(OK, status(429), OK);
        sendTwo(post -> to(post, "/discovery").get().build(), LaterRequestsTest::receipt);

        assertThat(valueOf(api().post("tea"))).isEqualTo("sunny");
    }

    @Test
    void norDoesARewriteAfterTaming() {
        server.script(status(429), OK);
        Api api = retrofit(retry().callAdapterFactory(), rxAdapter)
                .newBuilder()
                .client(RetrofitRetry.tame(http.build())
                        .newBuilder()
                        .addInterceptor(REWRITE)
                        .build())
                .build()
                .create(Api.class);

        assertThat(valueOf(api.post("tea"))).isEqualTo("sunny");
    }

    @Test
    void norDoesSendingItAgain() {
        server.script(status(401), status(429), OK);
        sendTwo(post -> post, post -> post);

        assertThat(valueOf(api().post("tea"))).isEqualTo("sunny");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void norDoesANewAddressOrMethodOrA307(boolean tame) {
        tamed = tame;
        server.script(status(307, "Location: /v3"), status(429), OK);
        http.addInterceptor(chain -> chain.proceed(to(chain.request(), "/[v2]|%?key=%zz{}^")
                .patch(chain.request().body())
                .build()));

        assertThat(valueOf(api().post("tea"))).isEqualTo("sunny");
    }

    @Test
    void norDoesAHostThatRefusedTheConnection() throws IOException {
        try (Server down = new Server()) {
            down.stopListening();
            server.script(status(429), OK);
            http.addInterceptor(chain -> {
                try {
                    return chain.proceed(to(chain.request(), down.url()).build());
                } catch (ConnectException refused) {
                    return chain.proceed(chain.request());
                }
            });

            assertThat(valueOf(api().post("tea"))).isEqualTo("sunny");
        }
    }
}
