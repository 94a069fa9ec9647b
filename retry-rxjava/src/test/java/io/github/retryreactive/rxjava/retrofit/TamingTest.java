package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.RetryEvent.Type.SUCCESS;
import static io.github.retryreactive.StopReason.ATTEMPTS_EXHAUSTED;
import static io.github.retryreactive.StopReason.NOT_IDEMPOTENT;
import static io.github.retryreactive.StopReason.NOT_RETRYABLE;
import static io.github.retryreactive.StopReason.RETRY_AFTER_TOO_LONG;
import static io.github.retryreactive.rxjava.retrofit.Server.CLOSE;
import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.STALL;
import static io.github.retryreactive.rxjava.retrofit.Server.head;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryAfterMode;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.rxjava.retrofit.Server.Received;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.SocketFactory;
import okhttp3.Dispatcher;
import okhttp3.Interceptor;
import okhttp3.OkHttpClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import retrofit2.Retrofit;

/** What OkHttp repeats by itself, and what is left of that on a tamed client. */
class TamingTest extends Fixture {
    private static final String OKHTTP = System.getProperty("okhttp.major", "4");

    @Test
    void theBuildRunsThisOnTheOkHttpThatItMeansTo() {
        valueOf(api().get());

        assertThat(server.header("User-Agent").get(0)).startsWith("okhttp/" + OKHTTP);
    }

    @ParameterizedTest
    @CsvSource({"false, 6, 7", "true, 1, 1"})
    void aPostThatTheServerDropsIsSentOnEveryPooledConnectionUnlessTamed(boolean tame, int least, int most) {
        tamed = tame;
        Api api = api();
        fillPool(api, server, 5);
        server.script(CLOSE);

        assertThat(errorOf(api.post("tea"))).isExactlyInstanceOf(IOException.class);
        assertThat(server.requests()).hasSizeBetween(least, most);
        assertStopped(NOT_IDEMPOTENT, 1);
    }

    @ParameterizedTest
    @CsvSource({"false, 408, 6", "true, 408, 3", "false, 503, 6", "true, 503, 3"})
    void anInvitationToRepeatAtOnceDoublesTheRequestsUnlessTamed(boolean tame, int status, int sent) {
        tamed = tame;
        server.script(status(status, "Retry-After: 0"));

        assertThat(valueOf(api().getResponse()).headers().values("Retry-After")).containsExactly("0");
        assertThat(server.requests()).hasSize(sent);
    }

    @Test
    void aBare408IsNotRepeatedAndGainsNoHeader() {
        server.script(status(408));

        assertThat(valueOf(api().getResponse()).headers().names()).containsExactly("Content-Length");
        assertThat(server.requests()).hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void okHttpsOwnSwitchFailsAPostOnAClosedIdleConnectionUnlessTamed(boolean tame) throws Exception {
        tamed = tame;
        http.retryOnConnectionFailure(false);
        Api api = api();
        fillPool(api, server, 1);
        server.closeConnections();
        server.awaitDisconnection();

        // OkHttp 3 checks each pooled connection by itself before a POST.
        assertThat(valueOf(api.post("tea").materialize()).isOnNext()).isEqualTo(tame || OKHTTP.equals("3"));
    }

    @Test
    void retrofitAloneGivesNoSignalWhenTheCallTimeoutExpires() throws InterruptedException {
        Semaphore finished = new Semaphore(0);
        http.callTimeout(Duration.ofMillis(40)).build().dispatcher().setIdleCallback(finished::release);
        server.script(STALL);

        TestObserver<String> call = apiWithoutRetries().get().test();
        finished.acquire();

        call.assertEmpty();
    }

    @Test
    void okHttpsOwnSwitchStillRepeatsA503() {
        http.retryOnConnectionFailure(false);
        server.script(status(503, "Retry-After: 0"));

        errorOf(apiWithoutRetries().post("tea"));

        assertThat(server.requests()).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aConnectExceptionAfterTheServerReadAPostAndDiedDoesNotRepeatIt(boolean tame) {
        tamed = tame;
        Api api = api();
        fillPool(api, server, 1);
        server.script(((Server.Reply) socket -> server.stopListening()).then(CLOSE));

        assertThat(errorOf(api.post("tea"))).isExactlyInstanceOf(tame ? IOException.class : ConnectException.class);
        assertStopped(NOT_IDEMPOTENT, 1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aConnectExceptionAfterARedirectDoesNotRepeatThePost(boolean tame) throws IOException {
        tamed = tame;
        try (Server gone = new Server()) {
            gone.stopListening();
            server.script(status(303, "Location: " + gone.url()));

            assertThat(errorOf(api().post("tea"))).isInstanceOf(ConnectException.class);
            assertStopped(NOT_IDEMPOTENT, 1);
        }
    }

    @Test
    void aPostThatProvablyNeverLeftIsRetried() throws IOException {
        server.stopListening();

        assertThat(errorOf(api().post("tea"))).isInstanceOf(ConnectException.class);
        assertStopped(ATTEMPTS_EXHAUSTED, 3);
    }

    @Test
    void aPostThatAnInterceptorMayHaveSentItselfIsNotRetried() {
        Interceptor otherTransport = chain -> {
            throw new ConnectException("through another transport");
        };
        OkHttpClient addedAfter = RetrofitRetry.tame(http.build())
                .newBuilder()
                .addInterceptor(otherTransport)
                .build();

        for (OkHttpClient client : List.of(addedAfter, RetrofitRetry.tame(addedAfter))) {
            Retrofit retrofit = retrofit(retry().callAdapterFactory(), rxAdapter)
                    .newBuilder()
                    .client(client)
                    .build();
            errorOf(retrofit.create(Api.class).post("tea"));

            assertStopped(NOT_IDEMPOTENT, 1);
        }
    }

    @Test
    void aPostThatTimedOutWhileConnectingIsSentOnlyByItsRetry() throws InterruptedException {
        TestScheduler clock = new TestScheduler();
        Semaphore lookingUp = new Semaphore(0);
        Semaphore answers = new Semaphore(0);
        baseUrl = server.url().replace("127.0.0.1", "localhost");
        http.dns(host -> {
            lookingUp.release();
            answers.acquireUninterruptibly();
            return List.of(InetAddress.getLoopbackAddress());
        });
        policy.attemptTimeout(Duration.ofSeconds(1));
        TestObserver<String> call = api(retry().scheduler(clock).attemptHeader("X-Attempt"))
                .post("tea")
                .test();
        lookingUp.acquire();

        clock.advanceTimeBy(1001, MILLISECONDS);
        answers.release(2);

        call.awaitDone(30, SECONDS).assertResult("sunny");
        assertThat(server.header("X-Attempt")).containsExactly("2");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPostGetsPastConnectionsThatTheServerClosedWhileIdle(boolean tls) throws Exception {
        try (Server closing = tls ? Tls.server("127.0.0.1", http) : new Server()) {
            baseUrl = tls ? Tls.urlOf(closing) : closing.url();
            policy.maxAttempts(1);
            Api api = api();
            fillPool(api, closing, 3);
            assertThat(valueOf(api.post("on a live connection"))).isEqualTo("sunny");
            assertThat(http.build().connectionPool().connectionCount()).isEqualTo(3);
            closing.closeConnections();
            for (int i = 0; i < 3; i++) {
                closing.awaitDisconnection();
            }

            assertThat(valueOf(api.post("tea"))).isEqualTo("sunny");
            assertThat(closing.requests()).hasSize(2);
        }
    }

    @Test
    @DisabledIfSystemProperty(named = "okhttp.major", matches = "3", disabledReason = "It follows no 307 for a POST")
    void redirectsAndChallengesAreStillFollowedWithTheBody() {
        http.authenticator((route, response) -> response.request()
                .newBuilder()
                .header("Authorization", "granted")
                .build());
        server.script(status(307, "Location: /moved"), status(401), OK);

        assertThat(valueOf(api().post("tea"))).isEqualTo("sunny");
        assertThat(server.requests()).extracting(Received::body).containsExactly("\"tea\"", "\"tea\"", "\"tea\"");
        assertThat(events).extracting(RetryEvent::type).containsExactly(SUCCESS);
    }

    @Test
    void aHostsOtherAddressesAreStillTried() {
        baseUrl = server.url().replace("127.0.0.1", "localhost");
        http.dns(host -> List.of(InetAddress.getLoopbackAddress(), InetAddress.getLoopbackAddress()));
        http.socketFactory(new FirstConnectionRefused());
        policy.maxAttempts(1);

        assertThat(valueOf(api().post("tea"))).isEqualTo("sunny");
    }

    @ParameterizedTest
    @CsvSource({
        "REFUSED_STREAM, true, 2",
        "REFUSED_STREAM, false, 2",
        "GOAWAY_BELOW, true, 2",
        "GOAWAY_BELOW, false, 2",
        "GOAWAY_AFTER, true, 1",
        "INTERNAL_ERROR, true, 1"
    })
    void aPostOnHttp2IsRepeatedOnlyIfTheServerRefusedItUnread(Http2.Answer first, boolean okHttpRetries, int sent) {
        Http2 http2 = new Http2(server, http.retryOnConnectionFailure(okHttpRetries), first, Http2.Answer.OK);

        boolean succeeded = valueOf(api().post("tea").materialize()).isOnNext();

        assertThat(http2.requests).hasValue(sent);
        assertThat(succeeded).isEqualTo(sent == 2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPostWhoseHandshakeIsCutOrTimesOutIsRetried(boolean cut) {
        baseUrl = Tls.urlOf(server);
        http.readTimeout(Duration.ofMillis(40));
        server.greeting = cut ? CLOSE : socket -> socket.getInputStream().readAllBytes();

        errorOf(api().post("tea"));

        assertStopped(ATTEMPTS_EXHAUSTED, 3);
    }

    @Test
    void anEnormousRetryAfterStopsTheCallWithItsResponse() {
        server.script(status(503, "Retry-After: 99999999999"));

        assertThat(valueOf(api().getResponse()).headers().get("Retry-After")).isEqualTo("99999999999");
        assertStopped(RETRY_AFTER_TOO_LONG, 1);
    }

    @Test
    void anEnormousRetryAfterThrowsInsideAPlainClientButTheCallStillEnds() throws Exception {
        CompletableFuture<Throwable> uncaught = new CompletableFuture<>();
        http.dispatcher(new Dispatcher(Executors.newCachedThreadPool(task -> {
            Thread thread = new Thread(task);
            thread.setUncaughtExceptionHandler((where, error) -> uncaught.complete(error));
            return thread;
        })));
        tamed = false;
        server.script(status(503, "Retry-After: 99999999999"));

        assertThat(errorOf(api().get())).isInstanceOf(IOException.class);
        assertStopped(NOT_RETRYABLE, 1);
        assertThat(uncaught.get(30, SECONDS)).isInstanceOf(NumberFormatException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-3", "NaN", "7abc", "süß"})
    void aMalformedRetryAfterFallsBackOnTheBackoff(String value) {
        server.script(status(503, "Retry-After: " + value), OK);

        assertThat(valueOf(api().get())).isEqualTo("sunny");
        assertThat(events.get(0).delay()).isEqualTo(Duration.ofMillis(1));
    }

    @Test
    void anErrorResponseWhoseBodyIsCutKeepsItsStatusAndHint() {
        policy.retryAfterMode(RetryAfterMode.AT_LEAST);
        server.script(head(429, 100, "retry-after-ms: 7").then(CLOSE), OK);

        assertThat(valueOf(api().post("tea"))).isEqualTo("sunny");
        assertThat(events.get(0).delay()).isEqualTo(Duration.ofMillis(7));
    }

    private static final class FirstConnectionRefused extends SocketFactory {
        private final AtomicInteger sockets = new AtomicInteger();

        @Override
        public Socket createSocket() throws IOException {
            if (sockets.incrementAndGet() == 1) {
                throw new ConnectException("This address is down");
            }
            return new Socket();
        }

        @Override
        public Socket createSocket(String host, int port) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(InetAddress host, int port) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(String host, int port, InetAddress local, int localPort) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
            throw new UnsupportedOperationException();
        }
    }

    /** Leaves idle connections in the pool, by holding every reply until that many requests are in. */
    private void fillPool(Api api, Server target, int connections) {
        Phaser allIn = new Phaser(connections);
        target.script(((Server.Reply) socket -> allIn.arriveAndAwaitAdvance()).then(OK));
        valueOf(Flowable.range(0, connections).flatMapSingle(i -> api.get()).count());
        target.script(OK);
        target.forgetRequests();
    }
}
