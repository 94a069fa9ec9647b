package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.RetryEvent.Type.HEDGE;
import static io.github.retryreactive.rxjava.retrofit.Server.CLOSE;
import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.STALL;
import static io.github.retryreactive.rxjava.retrofit.Server.head;
import static io.github.retryreactive.rxjava.retrofit.Server.raw;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Hedge;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.StopReason;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeoutException;
import okhttp3.ConnectionPool;
import okhttp3.MediaType;
import okhttp3.RequestBody;
import okhttp3.ResponseBody;
import okio.BufferedSink;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;

/** Which requests are hedged, and that the loser's connection is freed. */
class HedgingTest extends Fixture {
    private final TestScheduler clock = new TestScheduler();

    @BeforeEach
    void hedgeAfterASecond() {
        policy.hedge(Hedge.after(Duration.ofSeconds(1), 1)).noBudget();
    }

    private Api hedged() {
        return api(retry().scheduler(clock));
    }

    private void awaitNoConnectionInUse() throws InterruptedException {
        ConnectionPool pool = http.build().connectionPool();
        await(() -> http.build().dispatcher().runningCallsCount() == 0
                && pool.connectionCount() == pool.idleConnectionCount());
    }

    @ParameterizedTest
    @CsvSource({
        "GET, true",
        "declared idempotent, true",
        "declared idempotent with bytes, true",
        "declared idempotent with a stream, false",
        "declared idempotent with a one-shot body, false",
        "POST, false",
        "POST with a key, false",
        "PUT, false",
        "NoRetry, false"
    })
    void onlyReadsWhoseBodyIsInMemoryAreHedged(String request, boolean isHedged) throws InterruptedException {
        Api api = hedged();
        RequestBody bytes = inMemory("tea");
        Single<?> call = switch (request) {
            case "GET" -> api.get();
            case "declared idempotent" -> api.search("tea");
            case "declared idempotent with bytes" -> api.searchWith(bytes);
            case "declared idempotent with a stream" -> api.searchWith(new Streamed());
            case "declared idempotent with a one-shot body" -> api.searchWith(oneShot("tea"));
            case "POST" -> api.post("tea");
            case "POST with a key" -> api.postWithKey("k", "tea");
            case "PUT" -> api.put(bytes);
            default -> api.ping().toSingleDefault("");
        };
        server.script(STALL);
        TestObserver<?> running = call.test();
        server.awaitRequest();

        clock.advanceTimeBy(1, SECONDS);

        assertThat(events.stream().anyMatch(event -> event.type() == HEDGE)).isEqualTo(isHedged);
        running.dispose();
        awaitNoConnectionInUse();
    }

    @ParameterizedTest
    @CsvSource({"true, false", "true, true", "false, false", "false, true"})
    void theLosersConnectionIsClosedOnHttp1(boolean tame, boolean inItsBody) throws InterruptedException {
        tamed = tame;
        server.script(inItsBody ? head(200, 100).then(raw("\"sun")) : STALL, OK);
        TestObserver<String> call = hedged().get().test();
        server.awaitRequest();

        clock.advanceTimeBy(1, SECONDS);

        call.awaitDone(30, SECONDS).assertResult("sunny");
        assertThat(events.get(events.size() - 1).wonByHedge()).isTrue();
        server.awaitDisconnection();
        awaitNoConnectionInUse();
    }

    @ParameterizedTest
    @EnumSource(names = {"STALL", "STALL_IN_BODY"})
    void theLosersStreamIsResetOnHttp2AndTheConnectionKept(Http2.Answer first) throws InterruptedException {
        Http2 http2 = new Http2(server, http, first, Http2.Answer.OK);
        TestObserver<String> call = hedged().get().test();
        assertThat(http2.arrivals.tryAcquire(30, SECONDS)).isTrue();

        clock.advanceTimeBy(1, SECONDS);

        call.awaitDone(30, SECONDS).assertResult("sunny");
        assertThat(http2.resetsByClient.tryAcquire(30, SECONDS)).isTrue();
        awaitNoConnectionInUse();
        assertThat(http.build().connectionPool().connectionCount()).isOne();
    }

    @Test
    void whenTwoStreamedBodiesArriveTogetherTheLosersIsClosed() throws Exception {
        CyclicBarrier together = new CyclicBarrier(2);
        http.addNetworkInterceptor(chain -> {
            okhttp3.Response response = chain.proceed(chain.request());
            try {
                together.await(30, SECONDS);
            } catch (Exception e) {
                throw new IOException(e);
            }
            return response;
        });
        Api api = hedged();

        for (int i = 0; i < 30; i++) {
            TestObserver<ResponseBody> call = api.stream().test();
            server.awaitRequest();
            clock.advanceTimeBy(1, SECONDS);
            server.awaitRequest();

            assertThat(call.awaitDone(30, SECONDS).values().get(0).string()).isEqualTo("\"sunny\"");
            awaitNoConnectionInUse();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void eachAttemptsFailureIsReadAsItsOwn(boolean hedgeEndsLast) throws Exception {
        CompletableFuture<Socket> first = new CompletableFuture<>();
        CompletableFuture<Socket> hedge = new CompletableFuture<>();
        server.script(first::complete, hedge::complete);
        policy.maxAttempts(2);
        TestObserver<String> call = hedged().get().test();
        first.get(30, SECONDS);
        clock.advanceTimeBy(1, SECONDS);
        hedge.get(30, SECONDS);

        CLOSE.sendTo((hedgeEndsLast ? first : hedge).get());
        await(() -> http.build().dispatcher().runningCallsCount() == 1);
        status(404).sendTo((hedgeEndsLast ? hedge : first).get());

        call.awaitDone(30, SECONDS).assertError(error -> !(error instanceof TimeoutException));
        assertStopped(StopReason.NOT_RETRYABLE, 2);
        assertThat(events).last().extracting(RetryEvent::status).hasToString("OptionalInt[404]");
    }

    @Test
    void aSynchronousAdapterIsHedgedToo() {
        rxAdapter = RxJava3CallAdapterFactory.createSynchronous();
        policy.hedge(Hedge.after(Duration.ofMillis(20), 1));
        server.handle(request -> "1".equals(request.headers().get("X-Attempt")) ? STALL : OK);

        assertThat(valueOf(api(retry().attemptHeader("X-Attempt")).get())).isEqualTo("sunny");
    }

    private static final class Streamed extends RequestBody {
        @Override
        public MediaType contentType() {
            return null;
        }

        @Override
        public void writeTo(BufferedSink sink) throws IOException {
            sink.writeUtf8("tea");
        }
    }
}
