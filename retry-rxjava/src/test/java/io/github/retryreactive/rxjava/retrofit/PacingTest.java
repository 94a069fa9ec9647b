package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.rxjava.retrofit.Server.CLOSE;
import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.STALL;
import static io.github.retryreactive.rxjava.retrofit.Server.head;
import static io.github.retryreactive.rxjava.retrofit.Server.raw;
import static io.github.retryreactive.rxjava.retrofit.Server.reply;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import io.reactivex.rxjava3.subjects.SingleSubject;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import okhttp3.Cache;
import okhttp3.ResponseBody;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;

/** What the adapter tells a pacer and a gate, and how long it holds a pacer's slot. */
class PacingTest extends Fixture {
    private final TestScheduler clock = new TestScheduler();
    private final Pacer oneAtATime = Pacer.builder().maxConcurrency(1).build();

    @ParameterizedTest
    @CsvSource({
        "read, true, false",
        "read, false, true",
        "closed, true, true",
        "closed, false, false",
        "cut, true, false"
    })
    void theSlotIsHeldUntilAStreamedBodyEnds(String ending, boolean tame, boolean underTransformer) throws IOException {
        tamed = tame;
        policy.pacer(oneAtATime);
        Api api = api();
        server.script(ending.equals("cut") ? head(200, 100).then(raw("sun")).then(CLOSE) : OK, OK);
        ResponseBody body =
                valueOf(underTransformer ? api.stream().compose(RxRetry.transformer(policy.build())) : api.stream());

        TestObserver<String> next = api.get().test();
        assertThat(oneAtATime.status().waiting()).isOne();
        switch (ending) {
            case "read" -> body.source().readUtf8(body.contentLength());
            case "closed" -> body.close();
            default -> assertThatIOException().isThrownBy(body.source()::readUtf8);
        }

        next.awaitDone(30, SECONDS).assertResult("sunny");
    }

    @ParameterizedTest
    @CsvSource({"false, 0", "true, 1"})
    void disposingAfterAStreamedBodyHasComeFreesTheSlotUnlessItIsBeingRead(boolean beingRead, int waiting)
            throws IOException {
        policy.pacer(oneAtATime);
        Api api = api(retry().scheduler(clock));
        server.script(head(200, 100).then(raw("sun")).then(STALL), OK);
        CompletableFuture<ResponseBody> zipped = new CompletableFuture<>();
        SingleSubject<String> other = SingleSubject.create();
        TestObserver<String> both = Single.zip(api.stream().doAfterSuccess(zipped::complete), other, (a, b) -> b)
                .test();

        try (ResponseBody body = zipped.orTimeout(30, SECONDS).join()) {
            if (beingRead) {
                body.source().readByte();
            }
            other.onError(new IllegalStateException());
            both.assertError(IllegalStateException.class);
            TestObserver<String> next = api.get().test();

            assertThat(oneAtATime.status().waiting()).isEqualTo(waiting);
            next.dispose();
        }
    }

    @Test
    void everyOtherEndingFreesTheSlot() throws InterruptedException {
        policy.pacer(oneAtATime).maxAttempts(1);
        Api api = api();
        server.script(STALL, status(404), CLOSE, reply(200, ""), reply(200, "{"), OK);

        TestObserver<ResponseBody> cancelled = api.stream().test();
        server.awaitRequest();
        cancelled.dispose();
        errorOf(api.stream());
        errorOf(api.stream());
        assertThat(valueOf(api.stream()).contentLength()).isZero();
        errorOf(api.get());

        assertThat(valueOf(api.get())).isEqualTo("sunny");
    }

    @Test
    void aSuccessThatReportsASpentQuotaHoldsBackTheNextCall() {
        Pacer pacer = Pacer.adaptive();
        policy.pacer(pacer);
        Api api = api(retry().scheduler(clock));
        server.script(reply(200, "\"last\"", "RateLimit: \"default\";r=0;t=30"), OK);
        valueOf(api.get());

        TestObserver<String> next = api.get().test();
        clock.advanceTimeBy(29, SECONDS);
        assertThat(pacer.status().waiting()).isOne();
        clock.advanceTimeBy(10, SECONDS);

        next.awaitDone(30, SECONDS).assertResult("sunny");
    }

    @Test
    void aFirstAttemptThatWaitedDoesNotBlockTheComputationScheduler() {
        List<String> threads = new CopyOnWriteArrayList<>();
        http.addInterceptor(chain -> {
            threads.add(Thread.currentThread().getName());
            return chain.proceed(chain.request());
        });
        rxAdapter = RxJava3CallAdapterFactory.createSynchronous();
        policy.pacer(Pacer.builder().maxRate(1, Duration.ofMillis(50)).build());
        Api api = api();

        valueOf(Flowable.range(0, 3).flatMapSingle(i -> api.get()).count());

        assertThat(threads).hasSize(3).noneMatch(name -> name.contains("Computation"));
    }

    @Test
    void anAnswerFromTheCacheDoesNotShowThatTheServiceIsBack(@TempDir File directory) throws IOException {
        CircuitBreakerGate breaker = CircuitBreakerGate.builder().windowSize(1).build();
        policy.gate(breaker).maxAttempts(1);
        try (Cache cache = new Cache(directory, 1 << 20)) {
            http.cache(cache);
            Api api = api(retry().scheduler(clock));
            server.script(reply(200, "\"stored\"", "Cache-Control: max-age=3600"), status(503));
            valueOf(api.get());
            errorOf(api.get("/other"));
            clock.advanceTimeBy(1, SECONDS);

            assertThat(valueOf(api.get())).isEqualTo("stored");

            assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.HALF_OPEN);
        }
    }
}
