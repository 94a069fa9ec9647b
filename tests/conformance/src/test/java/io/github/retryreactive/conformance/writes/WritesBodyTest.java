package io.github.retryreactive.conformance.writes;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.github.retryreactive.rxjava.retrofit.RetrofitRetry;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Response;
import okhttp3.ResponseBody;
import okio.Buffer;
import okio.ForwardingSource;
import okio.Okio;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.scheduler.VirtualTimeScheduler;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;
import retrofit2.http.POST;
import retrofit2.http.Streaming;

/** A write's answer includes its body, which is read after the client's attempt has succeeded. */
class WritesBodyTest {
    private static final RetryPolicy CLIENT = RetryPolicy.builder().build();
    private static final RetryPolicy CONSUMER = RetryPolicy.reconnecting().build();
    private static final RetryPolicy POLLING =
            RetryPolicy.builder().maxAttempts(3).noBudget().build();

    private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
    private final TestScheduler rxClock = new TestScheduler();
    private final AtomicInteger posts = new AtomicInteger();
    private RetryPolicy client = CLIENT;
    private HttpStatus status = HttpStatus.OK;

    interface Api {
        @POST("/")
        @Streaming
        Single<ResponseBody> post();
    }

    @Test
    void aConsumerDoesNotRepeatAPostWhoseBodyIsReset() {
        consume(post(Flux.error(new IOException("reset")))
                .bodyToMono(String.class)
                .onErrorResume(error -> Mono.delay(ofMillis(1), clock).then(Mono.error(new IOException()))));

        assertThat(posts).hasValue(1);
    }

    @Test
    void butItReconnectsIfThatWasHandled() {
        Mono<String> handled = post(Flux.error(new IOException("reset")))
                .bodyToMono(String.class)
                .onErrorComplete();

        consume(handled.then(Mono.delay(ofMillis(100), clock)).then(Mono.error(new IOException("dropped"))));

        assertThat(posts).hasValueGreaterThan(1);
    }

    @Test
    void aConsumerDoesNotRepeatAPostWhoseBodyStalls() {
        consume(post(chunk().concatWith(Flux.never())).bodyToMono(String.class).timeout(ofMillis(100), clock));

        assertThat(posts).hasValue(1);
    }

    @Test
    void norDoesRetryWhenRepeatOneWhoseBodyIsReset() {
        request(Flux.error(new IOException("reset")))
                .exchangeToMono(response -> response.bodyToMono(String.class))
                .retryWhen(ReactorRetry.spec(CLIENT, clock))
                .subscribe(body -> {}, error -> {});
        clock.advanceTimeBy(ofMinutes(1));

        assertThat(posts).hasValue(1);
    }

    @ParameterizedTest
    @CsvSource({"SERVICE_UNAVAILABLE, false", "TOO_MANY_REQUESTS, true"})
    void anErrorsBodyThatStallsCountsIfTheWriteMayHaveBeenDone(HttpStatus answer, boolean reconnects) {
        status = answer;

        consume(request(Flux.never())
                .exchangeToMono(response -> response.bodyToMono(String.class))
                .timeout(ofSeconds(10), clock));

        assertThat(posts)
                .matches(sent -> reconnects ? sent.get() > CLIENT.maxAttempts().orElseThrow() : sent.get() == 1);
    }

    @Test
    void andSoDoesOneThatIsResetLaterUnderRetryWhen() {
        status = HttpStatus.SERVICE_UNAVAILABLE;

        request(Mono.delay(ofSeconds(5), clock).thenMany(Flux.error(new IOException("reset"))))
                .exchangeToMono(response -> response.bodyToMono(String.class))
                .retryWhen(ReactorRetry.spec(CLIENT, clock))
                .subscribe(body -> {}, error -> {});
        clock.advanceTimeBy(ofMinutes(1));

        assertThat(posts).hasValue(1);
    }

    @Test
    void aTimeoutThatComesWhileAStalledBodyIsBeingClosedIsTheWritesToo() {
        client = CLIENT.toBuilder().idleTimeout(ofSeconds(2)).build();

        consume(Mono.defer(() -> {
            Sinks.Empty<Void> closing = Sinks.empty();
            Flux<DataBuffer> stalled = Flux.<DataBuffer>never().doOnCancel(closing::tryEmitEmpty);
            return post(stalled).bodyToMono(String.class).timeout(closing.asMono());
        }));

        assertThat(posts).hasValue(1);
    }

    @Test
    void aReaderThatHasHadEnoughDoesNotCutTheWrite() {
        Mono<Void> unread = post(chunk().concatWith(Flux.never())).bodyToMono(Void.class);

        consume(unread.then(Mono.never().timeout(ofMillis(50), clock)));

        assertThat(posts).hasValueGreaterThan(1);
    }

    @Test
    void aStreamingBodyThatIsResetCountsInRetrofitToo() {
        consume(streamingPost(() -> {
                    throw new IOException("reset");
                })
                .onErrorResumeNext(error -> Single.error(new IOException())));

        assertThat(posts).hasValue(1);
    }

    @Test
    void soDoesOneThatStalls() {
        consume(streamingPost(this::stall).timeout(100, MILLISECONDS, rxClock));

        assertThat(posts).hasValue(1);
    }

    @Test
    void evenBehindAThreadHopWhichTheCancellationDoesNotPass() {
        Single<ResponseBody> post = streamingBody(this::stall);

        consume(post.observeOn(rxClock).map(ResponseBody::string).timeout(100, MILLISECONDS, rxClock));

        assertThat(posts).hasValue(1);
    }

    @Test
    void orWhereTheReaderNeverGetsItsThread() {
        Single<ResponseBody> post = streamingBody(() -> -1L).observeOn(new TestScheduler());

        consume(post.map(ResponseBody::string).timeout(5, SECONDS, rxClock));

        assertThat(posts).hasValue(1);
    }

    @Test
    void butNotOneThatWasReadWhole() {
        consume(streamingPost(() -> -1L).flatMap(body -> Single.never()).timeout(100, MILLISECONDS, rxClock));

        assertThat(posts).hasValueGreaterThan(1);
    }

    @ParameterizedTest
    @CsvSource({"whole, 3", "reset, 1", "stalled, 1"})
    void pollingRepeatsAPostOnlyIfItsBodyEnded(String ending, int expectedPosts) {
        Flux<DataBuffer> rest = switch (ending) {
            case "reset" -> Flux.error(new IOException("reset"));
            case "stalled" -> Flux.never();
            default -> Flux.empty();
        };

        poll(post(chunk().concatWith(rest))
                .bodyToMono(String.class)
                .timeout(ofSeconds(1), clock)
                .onErrorReturn("pending")
                .delayElement(ofSeconds(5), clock));
        assertThat(posts).hasValue(expectedPosts);
    }

    @Test
    void norWhileItsStalledBodyIsBeingClosed() {
        client = CLIENT.toBuilder().idleTimeout(ofSeconds(2)).build();
        poll(Mono.defer(() -> {
            Sinks.Empty<Void> closing = Sinks.empty();
            Flux<DataBuffer> stalled = Flux.<DataBuffer>never().doOnCancel(closing::tryEmitEmpty);
            return post(stalled).bodyToMono(String.class).timeout(closing.asMono(), Mono.just("pending"));
        }));
        assertThat(posts).hasValue(1);
    }

    @ParameterizedTest
    @CsvSource({"false, 3", "true, 1"})
    void andLikewiseWithAStreamingBodyInRetrofit(boolean isReset, int expectedPosts) {
        poll(streamingPost(() -> {
                    if (isReset) {
                        throw new IOException("reset");
                    }
                    return -1L;
                })
                .onErrorReturnItem("pending"));
        assertThat(posts).hasValue(expectedPosts);
    }

    @Test
    void pollingSeesAStreamingBodyStallBehindAThreadHop() {
        Single<ResponseBody> post = streamingBody(this::stall);
        poll(post.observeOn(rxClock)
                .map(ResponseBody::string)
                .timeout(100, MILLISECONDS, rxClock)
                .onErrorReturnItem("pending"));
        assertThat(posts).hasValue(1);
    }

    @Test
    void andOneThatIsClosedWhileAReadIsWaiting() {
        Single<ResponseBody> post = streamingBody(this::stall);
        poll(post.flatMap(body ->
                        Single.using(() -> body, open -> Single.fromCallable(open::string), ResponseBody::close))
                .timeout(100, MILLISECONDS, rxClock)
                .onErrorReturnItem("pending"));
        assertThat(posts).hasValue(1);
    }

    @Test
    void andOneThatATimeoutCancelsBeforeItsReaderBegins() {
        poll(streamingBody(() -> -1L)
                .flatMapPublisher(body -> Flowable.<String>never())
                .takeUntil(timeoutOnAnotherThread())
                .last("pending"));
        assertThat(posts).hasValue(1);
    }

    @Test
    void andOneThatATimeoutClosesBetweenTwoReads() {
        poll(streamingBody(() -> 1L)
                .flatMapObservable(body -> Observable.using(
                        () -> body,
                        open -> Observable.<Byte>never()
                                .startWithItem(open.source().readByte()),
                        ResponseBody::close))
                .ignoreElements()
                .<String>toFlowable()
                .takeUntil(timeoutOnAnotherThread())
                .last("pending"));
        assertThat(posts).hasValue(1);
    }

    @Test
    void pollingGoesOnIfTheReaderClosesTheBodyOnlyAfterItsValue() {
        poll(streamingBody(() -> 1L)
                .flatMap(body -> Observable.<Byte, ResponseBody>generate(
                                () -> body,
                                (open, bytes) -> {
                                    bytes.onNext(open.source().readByte());
                                },
                                ResponseBody::close)
                        .firstOrError()));
        assertThat(posts).hasValue(3);
    }

    @Test
    void pollingGoesOnIfTheReaderOfAStreamingBodyHasHadEnough() {
        poll(streamingBody(() -> 1L)
                .flatMapPublisher(body -> Flowable.<Byte>generate(
                        bytes -> bytes.onNext(body.source().readByte())))
                .firstOrError());
        assertThat(posts).hasValue(3);
    }

    @Test
    void orIfItNeverLooksAtTheBody() {
        poll(streamingBody(() -> 1L));
        assertThat(posts).hasValue(3);
    }

    /** Completes after a second, on another thread than the response's, as on real schedulers. */
    private Flowable<Object> timeoutOnAnotherThread() {
        Completable timeout = Completable.create(signal -> {
            Thread timer = new Thread(signal::onComplete);
            timer.start();
            timer.join();
        });
        return timeout.delaySubscription(1, SECONDS, rxClock).toFlowable();
    }

    /** A read that takes 100 ms, and then finds the body's end. */
    private long stall() {
        rxClock.advanceTimeBy(100, MILLISECONDS);
        return -1L;
    }

    private static Flux<DataBuffer> chunk() {
        return Flux.defer(() -> Flux.just(DefaultDataBufferFactory.sharedInstance.wrap(new byte[1])));
    }

    private WebClient.ResponseSpec post(Flux<DataBuffer> body) {
        return request(body).retrieve();
    }

    private WebClient.RequestHeadersSpec<?> request(Flux<DataBuffer> body) {
        return WebClient.builder()
                .exchangeFunction(request -> Mono.fromCallable(() -> {
                    posts.incrementAndGet();
                    // WebClient subscribes again to drain a body, which a real connector ends at once.
                    AtomicInteger readers = new AtomicInteger();
                    return ClientResponse.create(status)
                            .body(Flux.defer(() -> readers.getAndIncrement() == 0 ? body : Flux.empty()))
                            .build();
                }))
                .filter(WebClientRetry.of(client).scheduler(clock).filter())
                .build()
                .post();
    }

    private Single<String> streamingPost(Read read) {
        return streamingBody(read).map(ResponseBody::string);
    }

    private Single<ResponseBody> streamingBody(Read read) {
        OkHttpClient http = new OkHttpClient.Builder()
                .addInterceptor(chain -> {
                    posts.incrementAndGet();
                    return new Response.Builder()
                            .request(chain.request())
                            .protocol(Protocol.HTTP_1_1)
                            .code(200)
                            .message("")
                            .body(bodyThat(read))
                            .build();
                })
                .build();
        Api api = new Retrofit.Builder()
                .baseUrl("http://localhost/")
                .client(http)
                .addCallAdapterFactory(
                        RetrofitRetry.of(CLIENT).scheduler(rxClock).callAdapterFactory())
                .addCallAdapterFactory(RxJava3CallAdapterFactory.createSynchronous())
                .build()
                .create(Api.class);
        return Single.defer(api::post);
    }

    private static ResponseBody bodyThat(Read read) {
        ForwardingSource source = new ForwardingSource(new Buffer()) {
            @Override
            public long read(Buffer sink, long count) throws IOException {
                long bytes = read.bytes();
                sink.write(new byte[(int) Math.max(0, bytes)]);
                return bytes;
            }
        };
        return ResponseBody.create(Okio.buffer(source), null, -1);
    }

    private void consume(Mono<?> step) {
        Mono.delay(ofMillis(1), clock)
                .flatMapMany(message -> step)
                .transform(ReactorRetry.transformer(CONSUMER, clock))
                .subscribe(item -> {}, error -> {});
        clock.advanceTimeBy(ofMinutes(1));
    }

    private void consume(Single<?> step) {
        runTracked(() -> Single.timer(1, MILLISECONDS, rxClock)
                .flatMap(message -> step)
                .compose(RxRetry.transformer(CONSUMER, rxClock)));
    }

    private <T> void poll(Mono<T> status) {
        status.transform(ReactorRetry.of(POLLING).scheduler(clock).transformerRetryingOn(any -> true))
                .subscribe();
        clock.advanceTimeBy(ofMinutes(1));
    }

    private <T> void poll(Single<T> status) {
        runTracked(() -> status.compose(RxRetry.of(POLLING).scheduler(rxClock).transformerRetryingOn(any -> true)));
    }

    private void runTracked(Supplier<Single<?>> call) {
        RxRetry.trackSchedulers();
        try {
            call.get().subscribe(new TestObserver<Object>());
            rxClock.advanceTimeBy(1, MINUTES);
        } finally {
            RxJavaPlugins.reset();
        }
    }

    private interface Read {
        long bytes() throws IOException;
    }
}
