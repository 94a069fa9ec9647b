package io.github.retryreactive.micrometer;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import brave.Tracing;
import brave.handler.MutableSpan;
import brave.handler.SpanHandler;
import brave.propagation.TraceContext;
import com.sun.net.httpserver.HttpServer;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.github.retryreactive.rxjava.retrofit.RetrofitRetry;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.contextpropagation.ObservationThreadLocalAccessor;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import okhttp3.OkHttpClient;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.http.server.reactive.ReactorHttpHandlerAdapter;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.server.adapter.WebHttpHandlerBuilder;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.test.scheduler.VirtualTimeScheduler;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;
import retrofit2.http.GET;

/** Reads the spans that Brave reports. Failures and timers arrive on other threads than the caller's. */
class RetryTracingTest {
    private final BlockingQueue<MutableSpan> spans = new LinkedBlockingQueue<>();
    private final Tracing brave = Tracing.newBuilder()
            .addSpanHandler(new SpanHandler() {
                @Override
                public boolean end(TraceContext context, MutableSpan span, Cause cause) {
                    return spans.add(span);
                }
            })
            .build();
    private final ObservationRegistry observations = ObservationRegistry.create();
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final AtomicInteger requests = new AtomicInteger();
    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final CompletableFuture<Void> firstRequest = new CompletableFuture<>();
    private volatile Answers answers = Answers.BUSY_TWICE;

    private enum Answers {
        BUSY_TWICE,
        FIRST_NEVER_COMES
    }

    enum Surface {
        REACTOR,
        RXJAVA,
        FILTER,
        ADAPTER
    }

    interface Api {
        @GET("/")
        Completable get();

        @GET("items")
        Completable belowTheBase();
    }

    RetryTracingTest() throws IOException {
        observations
                .observationConfig()
                .observationHandler(new DefaultTracingObservationHandler(
                        new BraveTracer(brave.tracer(), new BraveCurrentTraceContext(brave.currentTraceContext()))));
        server.createContext("/", exchange -> {
            int request = requests.incrementAndGet();
            firstRequest.complete(null);
            if (answers == Answers.BUSY_TWICE || request > 1) {
                exchange.sendResponseHeaders(answers == Answers.BUSY_TWICE && request <= 2 ? 503 : 200, -1);
                exchange.close();
            }
        });
        server.start();
    }

    @AfterEach
    void stop() {
        server.stop(0);
        brave.close();
    }

    @ParameterizedTest
    @EnumSource
    void eachRetryIsInTheCallersTraceWithItsReasonAndDelay(Surface surface) throws InterruptedException {
        assertThat(eventsOfACall(surface, traced().build()))
                .satisfiesExactly(
                        first -> assertThat(first).contains("[forecast] attempt 1 failed", "in 7 ms", "503"),
                        second -> assertThat(second).contains("[forecast] attempt 2 failed", "in 7 ms", "503"));
    }

    @ParameterizedTest
    @EnumSource
    void theTraceSaysWhyACallWasGivenUp(Surface surface) throws InterruptedException {
        assertThat(eventsOfACall(surface, traced().maxAttempts(1).build()))
                .singleElement()
                .asString()
                .contains("ATTEMPTS_EXHAUSTED", "503");
    }

    @ParameterizedTest
    @EnumSource
    void whereObservationsMakeMetersTheEventsStayInTheTraceAndMakeNone(Surface surface) throws InterruptedException {
        observations
                .observationConfig()
                .observationHandler(
                        DefaultMeterObservationHandler.builder(meters).build());

        assertThat(eventsOfACall(surface, traced().maxAttempts(2).build()))
                .satisfiesExactly(
                        retry -> assertThat(retry).contains("attempt 1 failed", "503"),
                        stop -> assertThat(stop).contains("ATTEMPTS_EXHAUSTED", "503"));
        assertThat(meterNames()).contains("caller").noneMatch(name -> name.contains("retryreactive"));
    }

    /** Until the response is complete, Spring tags a server's observation with the default status, 200. */
    @Test
    void noMeterCallsARequestThatEndedIn500ASuccess() throws IOException, InterruptedException {
        observations
                .observationConfig()
                .observationHandler(
                        DefaultMeterObservationHandler.builder(meters).build());
        HttpHandler application = WebHttpHandlerBuilder.webHandler(exchange ->
                        Mono.<Void>error(new IOException()).transform(ReactorRetry.transformer(traced().build())))
                .observationRegistry(observations)
                .build();
        DisposableServer netty = reactor.netty.http.server.HttpServer.create()
                .bindAddress(() -> new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .handle(new ReactorHttpHandlerAdapter(application))
                .bindNow();
        try {
            HttpURLConnection request = (HttpURLConnection)
                    URI.create("http://localhost:" + netty.port()).toURL().openConnection();

            assertThat(request.getResponseCode()).isEqualTo(500);
            assertThat(eventsIn(spans.poll(30, SECONDS))).hasSize(4);
            assertThat(meters.getMeters().stream()
                            .filter(Counter.class::isInstance)
                            .map(Meter::getId))
                    .isEmpty();
        } finally {
            netty.disposeNow();
        }
    }

    @Test
    void withMetersAndNoTracerAnEventMakesNoMeter() {
        ObservationRegistry untraced = ObservationRegistry.create();
        untraced.observationConfig()
                .observationHandler(
                        DefaultMeterObservationHandler.builder(meters).build());
        Observation caller = Observation.start("caller", untraced);

        run(Mono.error(new IOException()).transform(ReactorRetry.transformer(traced().build())), caller);
        caller.stop();

        assertThat(meterNames()).contains("caller").noneMatch(name -> name.contains("retryreactive"));
    }

    private List<String> meterNames() {
        return meters.getMeters().stream().map(meter -> meter.getId().getName()).toList();
    }

    @Test
    void theTraceSaysThatAnInnerLayerGaveUp() throws InterruptedException {
        RetryPolicy inner = RetryPolicy.builder()
                .name("inner")
                .backoff(Backoff.fixed(Duration.ZERO))
                .build();
        Observation caller = Observation.start("caller", observations);

        run(
                Mono.error(new IOException())
                        .transform(ReactorRetry.transformer(inner))
                        .transform(ReactorRetry.transformer(traced().build())),
                caller);
        caller.stop();

        assertThat(eventsIn(spans.poll(30, SECONDS)))
                .singleElement()
                .asString()
                .contains("NOT_RETRYABLE", "'inner' gave up", "outlastInnerRetries");
    }

    @ParameterizedTest
    @EnumSource
    void aWaitInLineIsInTheTraceOfTheCallThatWaited(Surface surface) throws InterruptedException {
        requests.set(2);
        RetryPolicy limited =
                traced().pacer(Pacer.builder().maxConcurrency(1).build()).build();
        Disposable holder =
                Mono.never().transform(ReactorRetry.transformer(limited)).subscribe();
        RetryPolicy policy = limited.toBuilder()
                .listener(event -> {
                    if (event.type() == RetryEvent.Type.QUEUED) {
                        Schedulers.computation().scheduleDirect(holder::dispose);
                    }
                })
                .build();

        assertThat(eventsOfACall(surface, policy))
                .satisfiesExactly(
                        queued -> assertThat(queued).contains("waits in the pacer's line", "healthy, 1 waiting"),
                        released -> assertThat(released).containsPattern("waited \\d+ ms"));
    }

    @ParameterizedTest
    @EnumSource
    void aHedgeIsInTheCallersTraceWithItsDelay(Surface surface) throws InterruptedException {
        answers = Answers.FIRST_NEVER_COMES;
        // The hedge waits until the server has the first request, or the two could arrive in either order.
        RetryPolicy policy = traced().idempotency(Idempotency.ALWAYS)
                .hedge(Hedge.after(ofMillis(20)))
                .listener(event -> firstRequest.join())
                .build();

        assertThat(eventsOfACall(surface, policy))
                .satisfiesExactly(
                        sent -> assertThat(sent).containsPattern("attempt 2 starts as a hedge, after \\d+ ms"),
                        won -> assertThat(won).contains("succeeded, as a hedge"));
    }

    @Test
    void callsThatOverlapKeepToTheirOwnTraces() throws InterruptedException {
        RetryPolicy policy = RetryPolicy.interactive()
                .listener(RetryTracing.listener(observations))
                .build();
        VirtualTimeScheduler time = VirtualTimeScheduler.create();
        for (String name : List.of("first", "second")) {
            Observation caller = Observation.start(name, observations);
            Mono.error(() -> new IOException(name))
                    .retryWhen(ReactorRetry.spec(policy, time))
                    .onErrorComplete()
                    .doFinally(signal -> caller.stop())
                    .contextWrite(context -> context.put(ObservationThreadLocalAccessor.KEY, caller))
                    .subscribe();
        }
        time.advanceTimeBy(ofSeconds(3));

        assertThat(List.of(spans.take(), spans.take()))
                .allSatisfy(span -> assertThat(eventsIn(span)).hasSize(3).allMatch(text -> text.endsWith(span.name())));
    }

    @Test
    void aCallThatNeedsNoExplanationAddsNoEvent() throws InterruptedException {
        Function<Mono<Object>, Mono<Object>> retried =
                call -> call.transform(ReactorRetry.transformer(traced().build()));
        Observation.createNotStarted("caller", observations).observe(() -> {
            retried.apply(Mono.just(1)).block();
            retried.apply(Mono.error(new IllegalStateException()))
                    .onErrorComplete()
                    .block();
        });

        assertThat(eventsIn(spans.take())).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void aSpanNamesTheTargetOfACallThatSucceedsAtOnceAndNoMeterDoes(Surface surface) throws InterruptedException {
        observations
                .observationConfig()
                .observationHandler(
                        DefaultMeterObservationHandler.builder(meters).build());
        requests.set(2);

        MutableSpan span = spanAcrossTargets(surface, traced().build());

        assertThat(span.tag("retryreactive.target")).isEqualTo("/primary");
        assertThat(eventsIn(span)).isEmpty();
        assertThat(meters.getMeters()).allMatch(meter -> meter.getId().getTag("retryreactive.target") == null);
    }

    @ParameterizedTest
    @EnumSource
    void aSpanSaysWhichTargetFailedAndWhichGaveTheResult(Surface surface) throws InterruptedException {
        requests.set(1);

        MutableSpan span = spanAcrossTargets(surface, traced().build());

        assertThat(span.tag("retryreactive.target")).isEqualTo("/backup");
        assertThat(eventsIn(span))
                .satisfiesExactly(
                        retry -> assertThat(retry).contains("attempt 1 on /primary failed", "503"),
                        success -> assertThat(success).contains("attempt 2 on /backup succeeded"));
    }

    @ParameterizedTest
    @EnumSource
    void aSpanNamesTheTargetAtWhichACallWasGivenUp(Surface surface) throws InterruptedException {
        assertThat(spanAcrossTargets(surface, traced().maxAttempts(2).build()).tag("retryreactive.target"))
                .isEqualTo("/backup");
    }

    @ParameterizedTest
    @EnumSource
    void aSpanSaysWhereAHedgeWent(Surface surface) throws InterruptedException {
        answers = Answers.FIRST_NEVER_COMES;
        RetryPolicy policy = traced().idempotency(Idempotency.ALWAYS)
                .hedge(Hedge.after(ofMillis(20)))
                .listener(event -> firstRequest.join())
                .build();

        MutableSpan span = spanAcrossTargets(surface, policy);

        assertThat(span.tag("retryreactive.target")).isEqualTo("/backup");
        assertThat(eventsIn(span))
                .satisfiesExactly(
                        sent -> assertThat(sent).contains("attempt 2 on /backup starts as a hedge"),
                        won -> assertThat(won).contains("attempt 2 on /backup succeeded, as a hedge"));
    }

    /** Returns the caller's span, or WebClient's own for the filter. */
    private MutableSpan spanAcrossTargets(Surface surface, RetryPolicy policy) throws InterruptedException {
        String url = "http://localhost:" + server.getAddress().getPort();
        Targets<URI> targets = Targets.inOrder(List.of(URI.create(url + "/primary"), URI.create(url + "/backup")))
                .named(URI::getPath);
        WebClient.Builder client = WebClient.builder().clientConnector(new JdkClientHttpConnector());
        Retrofit.Builder retrofit =
                new Retrofit.Builder().baseUrl(url + "/primary/").client(RetrofitRetry.tame(new OkHttpClient()));
        RxJava3CallAdapterFactory rx = RxJava3CallAdapterFactory.createWithScheduler(Schedulers.io());
        Observation caller = Observation.start("caller", observations);
        switch (surface) {
            case REACTOR ->
                run(ReactorRetry.of(policy).across(targets, base -> get(client.baseUrl(base.toString()))), caller);
            case FILTER ->
                run(
                        get(client.observationRegistry(observations)
                                .filter(WebClientRetry.of(policy)
                                        .targets(targets)
                                        .filter())),
                        caller);
            case RXJAVA -> {
                Completable call = get(retrofit.addCallAdapterFactory(rx));
                run(
                        RxRetry.of(policy)
                                .across(targets, base -> call.toSingleDefault(base))
                                .ignoreElement(),
                        caller);
            }
            case ADAPTER ->
                run(
                        retrofit.addCallAdapterFactory(RetrofitRetry.of(policy)
                                        .targets(targets)
                                        .callAdapterFactory())
                                .addCallAdapterFactory(rx)
                                .build()
                                .create(Api.class)
                                .belowTheBase(),
                        caller);
        }
        MutableSpan own = surface == Surface.FILTER ? spans.poll(30, SECONDS) : null;
        caller.stop();
        return own != null ? own : spans.poll(30, SECONDS);
    }

    private RetryPolicy.Builder traced() {
        return RetryPolicy.builder()
                .name("forecast")
                .backoff(Backoff.fixed(ofMillis(7)))
                .listener(RetryTracing.listener(observations));
    }

    /** Reactor gets the caller's observation from the Context alone, and RxJava from the subscribing thread. */
    private List<String> eventsOfACall(Surface surface, RetryPolicy policy) throws InterruptedException {
        String url = "http://localhost:" + server.getAddress().getPort();
        WebClient.Builder client = WebClient.builder()
                .clientConnector(new JdkClientHttpConnector())
                .baseUrl(url);
        Retrofit.Builder retrofit = new Retrofit.Builder().baseUrl(url).client(RetrofitRetry.tame(new OkHttpClient()));
        Observation caller = Observation.start("caller", observations);
        switch (surface) {
            case REACTOR -> run(get(client).transform(ReactorRetry.transformer(policy)), caller);
            case FILTER ->
                run(get(client.observationRegistry(observations).filter(WebClientRetry.filter(policy))), caller);
            case RXJAVA ->
                run(
                        get(retrofit.addCallAdapterFactory(RxJava3CallAdapterFactory.create()))
                                .compose(RxRetry.transformer(policy)),
                        caller);
            case ADAPTER ->
                run(
                        get(retrofit.addCallAdapterFactory(RetrofitRetry.callAdapterFactory(policy))
                                .addCallAdapterFactory(RxJava3CallAdapterFactory.createWithScheduler(Schedulers.io()))),
                        caller);
        }
        caller.stop();

        // With the filter, the events are on WebClient's own span, which is a child of the caller's.
        List<MutableSpan> trace = new ArrayList<>();
        while (trace.size() < (surface == Surface.FILTER ? 2 : 1)) {
            trace.add(spans.poll(30, SECONDS));
        }
        assertThat(trace)
                .extracting(MutableSpan::traceId)
                .containsOnly(trace.get(0).traceId());
        return trace.stream().flatMap(span -> eventsIn(span).stream()).toList();
    }

    private static Mono<?> get(WebClient.Builder client) {
        return client.build().get().retrieve().toBodilessEntity();
    }

    private static Completable get(Retrofit.Builder retrofit) {
        return retrofit.build().create(Api.class).get();
    }

    private static void run(Mono<?> call, Observation caller) {
        call.contextWrite(context -> context.put(ObservationThreadLocalAccessor.KEY, caller))
                .onErrorComplete()
                .block();
    }

    private static void run(Completable call, Observation caller) {
        caller.scoped(() -> call.onErrorComplete().blockingAwait());
    }

    private static List<String> eventsIn(MutableSpan span) {
        return span.annotations().stream().map(Map.Entry::getValue).toList();
    }
}
