package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.StopReason.NOT_IDEMPOTENT;
import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.STALL;
import static io.github.retryreactive.rxjava.retrofit.Server.head;
import static io.github.retryreactive.rxjava.retrofit.Server.raw;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import okhttp3.ResponseBody;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The policy's idle timeout, on a client that has no read timeout of its own. */
class IdleTimeoutTest extends Fixture {
    private static final Server.Reply SILENT_BODY = head(200, 100).then(raw("\"sun"));

    @BeforeEach
    void timeOnlyByThePolicy() {
        http.readTimeout(Duration.ZERO);
        policy.idleTimeout(ofMillis(40));
    }

    @Test
    void aResponseThatNeverBeginsEndsTheAttemptOnThePolicysScheduler() throws InterruptedException {
        TestScheduler clock = new TestScheduler();
        policy.idleTimeout(Duration.ofMinutes(1));
        server.script(STALL, OK);
        TestObserver<String> call = api(retry().scheduler(clock)).get().test();
        server.awaitRequest();

        clock.advanceTimeBy(60_001, TimeUnit.MILLISECONDS);

        call.awaitDone(30, SECONDS).assertResult("sunny");
        assertThat(events.get(0).failure()).containsInstanceOf(TimeoutException.class);
        server.awaitDisconnection();
    }

    @ParameterizedTest
    @ValueSource(strings = {"HTTP/1.1", "HTTP/1.1 under an attempt timeout", "HTTP/2"})
    void aBodyThatGoesSilentEndsTheAttempt(String where) throws InterruptedException {
        server.script(SILENT_BODY);
        if (where.endsWith("timeout")) {
            policy.attemptTimeout(Duration.ofHours(1));
        }
        if (where.endsWith("HTTP/2")) {
            new Http2(server, http, Http2.Answer.STALL_IN_BODY);
        }

        // The scheduler stands still, so that a busy machine cannot make the response's start seem late.
        TestObserver<String> call =
                api(retry().scheduler(new TestScheduler())).get().test();

        await(() -> !events.isEmpty());
        assertThat(events.get(0).type()).isEqualTo(RetryEvent.Type.RETRY);
        assertThat(events.get(0).failure()).containsInstanceOf(SocketTimeoutException.class);
        call.assertEmpty().dispose();
    }

    @Test
    void aPostWhoseBodyGoesSilentIsNotRepeated() {
        policy.attemptTimeout(Duration.ofHours(1));
        server.script(SILENT_BODY);

        errorOf(api().post("tea"));

        assertStopped(NOT_IDEMPOTENT, 1);
    }

    @Test
    void aStreamedBodyThatGoesSilentFailsItsReader() {
        policy.attemptTimeout(Duration.ofHours(1));
        server.script(SILENT_BODY);

        ResponseBody body = valueOf(api().stream());

        assertThatThrownBy(body::string).isInstanceOf(SocketTimeoutException.class);
    }

    @Test
    void theTimeThatAWholeBodyTakesIsNotLimited() throws Exception {
        TestScheduler clock = new TestScheduler();
        CompletableFuture<Socket> socket = new CompletableFuture<>();
        CountDownLatch begun = new CountDownLatch(1);
        http.addInterceptor(chain -> {
            okhttp3.Response response = chain.proceed(chain.request());
            begun.countDown();
            return response;
        });
        policy.idleTimeout(Duration.ofMinutes(1));
        server.script(head(200, 7).then(raw("\"sun")).then(socket::complete));
        TestObserver<String> call = api(retry().scheduler(clock)).get().test();
        begun.await();

        clock.advanceTimeBy(1, HOURS);
        raw("ny\"").sendTo(socket.get());

        call.awaitDone(30, SECONDS).assertResult("sunny");
    }

    @Test
    void theLimitDoesNotStickToTheConnection() {
        RetryPolicy patient = RetryPolicy.builder().maxAttempts(1).build();
        policy.attemptTimeout(Duration.ofHours(1)).maxAttempts(100);
        Api api = api();
        valueOf(api.get());
        Server.Reply pause =
                socket -> Completable.timer(120, TimeUnit.MILLISECONDS).blockingAwait();
        server.script(pause.then(OK));

        assertThat(valueOf(api.report(patient))).isEqualTo("sunny");
    }

    @Test
    void aClientThatIsNotTamedRefusesItAndNamesTheCure() {
        tamed = false;
        RetryPolicy idle = policy.build();

        assertThatThrownBy(() -> api().get()).rootCause().hasMessageContainingAll("idleTimeout", "RetrofitRetry.tame");
        assertThat(errorOf(api(RetrofitRetry.of(RetryPolicy.builder().build())).report(idle)))
                .hasMessageContainingAll("idleTimeout", "RetrofitRetry.tame");
        assertThat(server.requests()).isEmpty();
    }
}
