package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.STALL;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.exceptions.OnErrorNotImplementedException;
import io.reactivex.rxjava3.exceptions.UndeliverableException;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.Schedulers;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import okhttp3.ResponseBody;
import okio.Buffer;
import okio.ForwardingSource;
import okio.Okio;
import okio.Source;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;

/** Runs what docs/retrofit.md says about cancelling a source that blocks. */
class BlockingSourceTest extends Fixture {
    private static final Duration LIMIT = Duration.ofSeconds(5);

    enum Canceller {
        ATTEMPT_TIMEOUT,
        HEDGE
    }

    /** What reached a thread's handler of uncaught exceptions, which on Android ends the app. */
    private final List<Throwable> crashes = new CopyOnWriteArrayList<>();

    private final ExecutorService threads = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task);
        thread.setUncaughtExceptionHandler((crashed, error) -> crashes.add(error));
        return thread;
    });

    /** Interrupts a task that is cancelled, as {@code Schedulers.io()} does. */
    private final Scheduler io = Schedulers.from(threads, true);

    private final TestScheduler time = new TestScheduler();
    private final CountDownLatch blocked = new CountDownLatch(1);

    @BeforeEach
    void startWithNoErrorHandler() {
        RxJavaPlugins.setErrorHandler(null);
    }

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    @ParameterizedTest
    @EnumSource
    void theErrorOfACancelledCallableCrashesTheApp(Canceller canceller) throws InterruptedException {
        cancelTheFirstAttempt(Single.fromCallable(this::read), canceller);

        assertThat(crashes)
                .singleElement()
                .satisfies(crash -> assertThat(crash)
                        .isInstanceOf(UndeliverableException.class)
                        .hasCauseInstanceOf(InterruptedException.class));
    }

    @ParameterizedTest
    @EnumSource
    void tryOnErrorDropsThatError(Canceller canceller) throws InterruptedException {
        Single<String> source = Single.create(emitter -> {
            try {
                emitter.onSuccess(read());
            } catch (InterruptedException error) {
                emitter.tryOnError(error);
            }
        });

        cancelTheFirstAttempt(source, canceller);

        assertThat(crashes).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void anErrorHandlerDropsItForEverySource(Canceller canceller) throws InterruptedException {
        ignoreLateErrors();

        cancelTheFirstAttempt(Single.fromCallable(this::read), canceller);

        assertThat(crashes).isEmpty();
    }

    @Test
    void thatHandlerDropsLateIoErrorsButStillReportsBugs() throws InterruptedException {
        ignoreLateErrors();
        Throwable bug = new IllegalStateException();
        Throwable unhandled = new OnErrorNotImplementedException(new IOException());

        threads.execute(() -> List.of(new IOException("late"), bug, unhandled).forEach(RxJavaPlugins::onError));
        awaitThreads();

        assertThat(crashes).containsExactly(bug, unhandled);
    }

    @Test
    void retrofitsOwnBlockingCallsNeedNoCure() throws InterruptedException {
        server.script(STALL, OK);
        rxAdapter = RxJava3CallAdapterFactory.createWithScheduler(io);
        policy.backoff(Backoff.fixed(Duration.ZERO)).attemptTimeout(LIMIT);

        TestObserver<String> call = api(retry().scheduler(time)).get().test();
        server.awaitRequest();
        time.advanceTimeBy(LIMIT.toSeconds(), SECONDS);

        call.awaitDone(30, SECONDS).assertResult("sunny");
        awaitThreads();
        assertThat(crashes).isEmpty();
    }

    @Test
    void thePagesStreamOfLinesNeedsTheHandlerToo() throws InterruptedException {
        CompletableFuture<Throwable> late = new CompletableFuture<>();
        RxJavaPlugins.setErrorHandler(late::complete);
        Source silent = new ForwardingSource(new Buffer()) {
            @Override
            public long read(Buffer sink, long count) throws IOException {
                try {
                    return BlockingSourceTest.this.read().length();
                } catch (InterruptedException interrupted) {
                    throw new InterruptedIOException();
                }
            }
        };
        ResponseBody body = ResponseBody.create(Okio.buffer(silent), null, -1);

        Disposable reading = RecipesTest.lines(Single.just(body)).subscribe(line -> {}, error -> {});
        blocked.await();
        reading.dispose();

        assertThat(late.orTimeout(30, SECONDS).join())
                .isInstanceOf(UndeliverableException.class)
                .hasCauseInstanceOf(InterruptedIOException.class);
    }

    private static void ignoreLateErrors() {
        RxJavaPlugins.setErrorHandler(error -> {
            boolean harmless = error instanceof UndeliverableException
                    && (error.getCause() instanceof IOException || error.getCause() instanceof InterruptedException);
            if (!harmless) {
                Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), error);
            }
        });
    }

    /** Blocks until it is interrupted the first time, and answers at once after that. */
    private String read() throws InterruptedException {
        if (blocked.getCount() > 0) {
            blocked.countDown();
            new CountDownLatch(1).await();
        }
        return "sunny";
    }

    private void cancelTheFirstAttempt(Single<String> source, Canceller canceller) throws InterruptedException {
        policy.backoff(Backoff.fixed(Duration.ZERO)).idempotency(Idempotency.ALWAYS);
        RetryPolicy cancelling = (canceller == Canceller.HEDGE
                        ? policy.hedge(Hedge.after(LIMIT, 1))
                        : policy.attemptTimeout(LIMIT))
                .build();

        TestObserver<String> call = source.subscribeOn(io)
                .compose(RxRetry.of(cancelling).scheduler(time).transformer())
                .test();
        blocked.await();
        time.advanceTimeBy(LIMIT.toSeconds(), SECONDS);

        call.awaitDone(30, SECONDS).assertResult("sunny");
        awaitThreads();
    }

    private void awaitThreads() throws InterruptedException {
        threads.shutdown();
        assertThat(threads.awaitTermination(30, SECONDS)).isTrue();
    }
}
