package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.StopReason.ATTEMPTS_EXHAUSTED;
import static io.github.retryreactive.StopReason.NOT_RETRYABLE;
import static io.github.retryreactive.rxjava.retrofit.Server.CLOSE;
import static io.github.retryreactive.rxjava.retrofit.Server.RESET;
import static io.github.retryreactive.rxjava.retrofit.Server.STALL;
import static io.github.retryreactive.rxjava.retrofit.Server.head;
import static io.github.retryreactive.rxjava.retrofit.Server.raw;
import static io.github.retryreactive.rxjava.retrofit.Server.reply;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonMappingException;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Type;
import java.net.ConnectException;
import java.net.ProtocolException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSocket;
import okhttp3.ConnectionSpec;
import okhttp3.ResponseBody;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import retrofit2.Converter;
import retrofit2.HttpException;
import retrofit2.Retrofit;
import retrofit2.converter.gson.GsonConverterFactory;
import retrofit2.converter.jackson.JacksonConverterFactory;

/** Each kind of failure, as OkHttp really raises it, on a tamed client and on a plain one. */
@ParameterizedClass(name = "tamed: {0}")
@ValueSource(booleans = {true, false})
class ErrorTableTest extends Fixture {
    ErrorTableTest(boolean tamed) {
        this.tamed = tamed;
    }

    @Test
    void aRefusedConnectionIsRetried() throws IOException {
        server.stopListening();

        assertRetried(api().get()).isInstanceOf(ConnectException.class);
    }

    @Test
    void aFailedLookUpIsRetried() {
        baseUrl = "http://localhost/";
        http.dns(host -> {
            throw new UnknownHostException(host);
        });

        assertRetried(api().get()).isInstanceOf(UnknownHostException.class);
    }

    @Test
    void aResetIsRetried() {
        server.script(RESET);

        assertRetried(api().get()).isInstanceOf(SocketException.class);
    }

    @Test
    void aCloseBeforeTheResponseIsRetried() {
        server.script(CLOSE);

        assertRetried(api().get()).isExactlyInstanceOf(IOException.class).hasCauseInstanceOf(EOFException.class);
    }

    @Test
    void aSuccessCutMidBodyIsRetried() {
        server.script(head(200, 100).then(raw("\"sun")).then(CLOSE));

        assertRetried(api().get()).isInstanceOf(ProtocolException.class);
    }

    @Test
    void aResponseTimeoutIsRetried() {
        http.readTimeout(Duration.ofMillis(40));
        server.script(STALL);

        assertRetried(api().get()).isInstanceOf(SocketTimeoutException.class);
    }

    @Test
    void aBodyThatStallsIsRetried() {
        http.readTimeout(Duration.ofMillis(40));
        server.script(head(200, 100).then(raw("\"sun")));

        assertRetried(api().get()).isInstanceOf(SocketTimeoutException.class);
    }

    @Test
    void anExpiredCallTimeoutIsSignalledAndRetried() {
        http.callTimeout(Duration.ofMillis(40));
        server.script(STALL);

        assertRetried(api().get()).isInstanceOf(InterruptedIOException.class).hasMessage("timeout");
    }

    @Test
    void aCutHandshakeIsRetried() {
        baseUrl = server.url().replace("http:", "https:");
        server.greeting = socket -> {
            socket.shutdownOutput();
            socket.getInputStream().readAllBytes();
        };

        assertRetried(api().get()).isInstanceOf(SSLHandshakeException.class).hasCauseInstanceOf(EOFException.class);
    }

    @Test
    void anUntrustedCertificateIsNotRetried() throws IOException {
        try (Server secure = Tls.server("127.0.0.1", null)) {
            baseUrl = Tls.urlOf(secure);

            assertNotRetried(api().get()).isInstanceOf(SSLHandshakeException.class);
        }
    }

    @Test
    void aCertificateForAnotherHostIsNotRetried() throws IOException {
        try (Server secure = Tls.server("other.example", http)) {
            baseUrl = Tls.urlOf(secure);

            assertNotRetried(api().get()).isInstanceOf(SSLPeerUnverifiedException.class);
        }
    }

    @Test
    void httpsToAPlainPortIsNotRetried() {
        baseUrl = Tls.urlOf(server);
        server.greeting = status(400).then(socket -> socket.getInputStream().readAllBytes());

        assertNotRetried(api().get()).isInstanceOf(SSLException.class);
    }

    @Test
    void aServerWithNoTlsVersionInCommonIsNotRetried() throws IOException {
        try (Server secure = Tls.server("127.0.0.1", http)) {
            baseUrl = Tls.urlOf(secure);
            http.connectionSpecs(List.of(new ConnectionSpec.Builder(ConnectionSpec.MODERN_TLS)
                    .tlsVersions("TLSv1.2")
                    .build()));
            secure.greeting = socket -> {
                ((SSLSocket) socket).setEnabledProtocols(new String[] {"TLSv1.3"});
                ((SSLSocket) socket).startHandshake();
            };

            assertNotRetried(api().get()).hasMessageContaining("protocol_version");
        }
    }

    @Test
    void aRedirectLoopIsNotRetried() {
        server.script(status(302, "Location: /"));

        assertNotRetried(api().get()).hasMessageContaining("Too many follow-up");
    }

    @ParameterizedTest
    @EnumSource(names = {"BY_METHOD", "NEVER"})
    void aPostIsNotRepeatedWhateverBecomesOfTheGetThatFollowsIts303(Idempotency idempotency) {
        Api api = api(RetrofitRetry.of(policy.idempotency(idempotency).build()));
        for (Server.Reply toGet : List.of(status(429), status(408), status(503, "x-should-retry: true"), CLOSE)) {
            server.forgetRequests();
            server.handle(request -> request.method().equals("POST") ? status(303, "Location: /receipt") : toGet);

            errorOf(api.post("tea"));

            assertStopped(StopReason.NOT_IDEMPOTENT, 1);
            assertThat(server.requests()).filteredOn("method", "POST").hasSize(1);
        }
    }

    @Test
    void aCacheMissIsNotRetriedAndDoesNotCountAgainstTheService() {
        CircuitBreakerGate breaker = CircuitBreakerGate.builder().windowSize(2).build();
        policy.gate(breaker);
        Api api = api();

        for (int i = 0; i < 4; i++) {
            assertNotRetried(api.getCached()).hasMessageContaining("504");
        }

        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.CLOSED);
        assertThat(server.requests()).isEmpty();
    }

    @Test
    void aCutBodyIsRetriedEvenIfTheConverterCallsItBadJson() {
        converter = JacksonConverterFactory.create();
        server.script(head(200, 100).then(raw("[\"a\", \"b")).then(CLOSE));

        assertRetried(api().getList()).isInstanceOf(JsonMappingException.class);
    }

    @Test
    void anErrorBodyThatStallsEndsAtTheTotalTimeout() throws InterruptedException {
        TestScheduler clock = new TestScheduler();
        policy.totalTimeout(Duration.ofSeconds(3));
        server.script(head(503, 100).then(raw("busy")));
        TestObserver<String> call = api(retry().scheduler(clock)).get().test();
        server.awaitRequest();

        clock.advanceTimeBy(3, TimeUnit.SECONDS);

        call.assertError(TimeoutException.class);
        server.awaitDisconnection();
    }

    @Test
    void badAndTruncatedJsonIsNotRetried() {
        for (Converter.Factory json : List.of(GsonConverterFactory.create(), JacksonConverterFactory.create())) {
            converter = json;
            for (String body : List.of("[\"a\" \"b\"]", "[\"a\",", "", "{}")) {
                server.script(reply(200, body));

                assertNotRetried(api().getList());
            }
        }
    }

    @Test
    void aConvertersPlainIoErrorIsNotRetriedHereOrAbove() {
        converter = new Converter.Factory() {
            @Override
            public Converter<ResponseBody, ?> responseBodyConverter(
                    Type type, Annotation[] annotations, Retrofit retrofit) {
                return body -> {
                    throw new IOException("No decoder for " + body.string());
                };
            }
        };

        assertNotRetried(api().get().compose(RxRetry.transformer(policy.build())))
                .hasMessageContaining("No decoder");
        assertThat(server.requests()).hasSize(1);
    }

    @Test
    void aClientErrorCutMidBodyIsRetriedOnlyWhereItsStatusIsLost() {
        server.script(head(400, 100).then(raw("bad")).then(CLOSE));

        (tamed ? assertNotRetried(api().get()) : assertRetried(api().get())).isInstanceOf(ProtocolException.class);
    }

    @Test
    void statusesThatCannotPassAreNotRetried() {
        for (int status : new int[] {400, 404, 409, 500, 501}) {
            server.script(status(status));

            assertNotRetried(api().get()).isInstanceOf(HttpException.class);
        }
    }

    @Test
    void aCallThatTheDispatcherCancelsEndsAndIsNotRetried() throws InterruptedException {
        server.script(STALL);
        Single<String> call = api().get().cache();
        call.test().assertNotComplete();
        server.awaitRequest();

        http.build().dispatcher().cancelAll();

        assertNotRetried(call).hasMessage("Canceled");
    }

    private AbstractThrowableAssert<?, Throwable> assertRetried(Single<?> call) {
        Throwable error = errorOf(call);
        assertStopped(ATTEMPTS_EXHAUSTED, 3);
        return assertThat(error);
    }

    private AbstractThrowableAssert<?, Throwable> assertNotRetried(Single<?> call) {
        Throwable error = errorOf(call);
        assertStopped(NOT_RETRYABLE, 1);
        return assertThat(error);
    }
}
