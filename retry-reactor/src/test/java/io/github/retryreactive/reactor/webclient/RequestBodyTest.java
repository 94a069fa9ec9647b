package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.close;
import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.ReactorRetry;
import io.netty.buffer.ByteBuf;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.reactivestreams.Publisher;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.FileSystemResource;
import org.springframework.core.io.InputStreamResource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.core.io.buffer.NettyDataBufferFactory;
import org.springframework.http.MediaType;
import org.springframework.http.ReactiveHttpOutputMessage;
import org.springframework.http.client.MultipartBodyBuilder;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpRequestDecorator;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.web.reactive.function.BodyInserter;
import org.springframework.web.reactive.function.BodyInserters;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.scheduler.VirtualTimeScheduler;

/** A body is sent again byte for byte, or not at all. */
class RequestBodyTest extends SocketTest {

    private static BodyInserter<?, ReactiveHttpOutputMessage> inputStream(String content) {
        return BodyInserters.fromResource(new InputStreamResource(new ByteArrayInputStream(content.getBytes(UTF_8))));
    }

    @OnEveryTransport
    void aSingleBufferIsReplayedEvenIfItsSourceWouldChange(Transport over) {
        serve(over, status(503), close(), ok("done"));
        AtomicInteger version = new AtomicInteger();
        Mono<Map<String, Integer>> changing = Mono.fromSupplier(() -> Map.of("version", version.incrementAndGet()));

        text(filtered(policy()).put().body(changing, Map.class)).block();

        assertThat(server.bodies()).hasSize(3).containsOnly("{\"version\":1}");
        assertThat(server.header("Content-Type")).containsOnly("application/json");
        assertThat(server.header("Content-Length")).containsOnly("13");
    }

    @OnBothConnectors
    void aPooledBufferIsReplayedAndReleased(Transport over) {
        serve(over, status(503), ok("done"));
        ByteBuf bytes = allocator.buffer().writeBytes("order".getBytes(UTF_8));

        text(filtered(policy()).put().bodyValue(new NettyDataBufferFactory(allocator).wrap(bytes)))
                .block();

        assertThat(server.bodies()).containsExactly("order", "order");
        assertThat(bytes.refCnt()).isZero();
    }

    @OnBothConnectors
    void formsAndEmptyBodiesAreReplayed(Transport over) {
        serve(over, status(503), ok("form"), status(503), ok("empty"));
        WebClient client = filtered(policy());

        text(client.put().body(BodyInserters.fromFormData("city", "Bod\u00f8"))).block();
        text(client.put().body(Mono.empty(), String.class)).block();

        assertThat(server.bodies()).containsExactly("city=Bod%C3%B8", "city=Bod%C3%B8", "", "");
    }

    @OnEveryTransport
    void anInputStreamIsSentOnceAndTheCallerGetsThe503(Transport over) {
        serve(over, status(503), ok("an empty upload"));

        assertFailsWithStatus(503, text(filtered(policy()).put().body(inputStream("upload"))));
        assertThat(server.bodies()).containsExactly("upload");
        assertThat(stops()).containsExactly(StopReason.BODY_NOT_REPLAYABLE);
    }

    @OnBothConnectors
    void aUnicastSinkIsSentOnceAndTheCallerGetsThe503(Transport over) {
        serve(over, status(503));
        WebClient client = filtered(policy());

        for (MediaType type : List.of(MediaType.TEXT_PLAIN, MediaType.APPLICATION_NDJSON)) {
            Sinks.Many<String> sink = Sinks.many().unicast().onBackpressureBuffer();
            sink.emitNext("upload", Sinks.EmitFailureHandler.FAIL_FAST);
            sink.emitComplete(Sinks.EmitFailureHandler.FAIL_FAST);
            assertFailsWithStatus(503, text(client.put().contentType(type).body(sink.asFlux(), String.class)));
        }

        assertThat(server.bodies()).containsExactly("upload", "upload");
        assertThat(stops()).containsOnly(StopReason.BODY_NOT_REPLAYABLE);
    }

    @OnEveryTransport
    void aFileIsSentAgainOnlyIfMarkedReplayable(Transport over, @TempDir Path directory) throws IOException {
        serve(over, status(503), status(503), ok("done"));
        Resource file = new FileSystemResource(Files.writeString(directory.resolve("report.txt"), "report"));
        WebClient client = filtered(policy());

        assertFailsWithStatus(503, text(client.put().bodyValue(file)));
        text(client.put().attributes(WebClientRetry.replayableBody()).bodyValue(file))
                .block();

        assertThat(server.bodies()).containsExactly("report", "report", "report");
    }

    @OnEveryConnector
    void aSpentStreamThatIsWronglyMarkedReplayableIsNotSentShortened(Transport over) {
        serve(over, status(503), status(503), status(503), ok("a shortened upload"));
        WebClient client = filtered(policy());

        for (MediaType type : List.of(MediaType.TEXT_PLAIN, MediaType.APPLICATION_NDJSON)) {
            Flux<String> once = Flux.fromIterable(iterableOnce("upload"));
            failureOf(text(client.put()
                    .attributes(WebClientRetry.replayableBody())
                    .contentType(type)
                    .body(once, String.class)));
        }
        failureOf(text(client.put()
                .attributes(WebClientRetry.replayableBody())
                .body(BodyInserters.fromMultipartAsyncData(
                        "file", Flux.fromIterable(iterableOnce("upload")), String.class))));

        assertThat(stops()).hasSize(3).containsOnly(StopReason.BODY_NOT_REPLAYABLE);
        assertThat(server.bodies()).hasSize(3).allMatch(body -> body.contains("upload"));
    }

    private static Iterable<String> iterableOnce(String item) {
        Iterator<String> items = List.of(item).iterator();
        return () -> items;
    }

    /** Each attempt has a boundary of another length. */
    @OnBothConnectors
    void aReplayableMultipartBodyIsNotTakenForAShortenedOne(Transport over) {
        serve(over, status(503));

        assertFailsWithStatus(
                503,
                text(filtered(policy().maxAttempts(8).noBudget())
                        .put()
                        .attributes(WebClientRetry.replayableBody())
                        .body(BodyInserters.fromMultipartData("file", "report"))));

        assertThat(server.bodies()).hasSize(8);
    }

    @OnBothConnectors
    void neitherNestedPartsNorAFilterThatJoinsTheBodyMakeItLookShortened(Transport over) {
        serve(over, status(503));
        MultipartBodyBuilder parts = new MultipartBodyBuilder();
        // An empty string would be an empty buffer, at which the client of JDK 17 ends the body (JDK-8308024).
        Resource empty = new ByteArrayResource(new byte[0]);
        parts.part("inner", new LinkedMultiValueMap<>(Map.of("empty", List.of(empty))), MediaType.MULTIPART_MIXED);
        BodyInserter<?, ClientHttpRequest> nested = BodyInserters.fromMultipartData(parts.build());
        BodyInserter<?, ClientHttpRequest> joined = (request, context) -> nested.insert(
                new ClientHttpRequestDecorator(request) {
                    @Override
                    public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
                        return super.writeWith(DataBufferUtils.join(body).flux());
                    }
                },
                context);
        WebClient client = filtered(policy().maxAttempts(8).noBudget());

        for (BodyInserter<?, ClientHttpRequest> body : List.of(nested, joined)) {
            assertFailsWithStatus(
                    503,
                    text(client.put()
                            .attributes(WebClientRetry.replayableBody())
                            .body(body)));
        }

        assertThat(server.bodies())
                .hasSize(16)
                .allMatch(body -> body.contains("\r\n\r\n\r\n--") && body.endsWith("--\r\n"));
    }

    @OnBothConnectors
    void aRedirectDoesNotTakeASpentStreamForTheBody(Transport over) {
        serve(over, status(307).with("Location", "/elsewhere"), ok("an empty upload"));
        WebClient client = clientFollowingRedirects()
                .filter(WebClientRetry.filter(policy().build()))
                .build();

        failureOf(text(client.put().body(Flux.fromIterable(iterableOnce("upload")), String.class)));

        assertThat(stops()).containsExactly(StopReason.BODY_NOT_REPLAYABLE);
        assertThat(server.bodies()).containsExactly("upload");
    }

    @OnBothConnectors
    void aRedirectThatNeedsNoBodyOrGetsAWholeOneIsFollowed(Transport over) {
        serve(
                over,
                status(303).with("Location", "/result"),
                ok("seen"),
                status(307).with("Location", "/b"),
                ok("moved"));
        WebClient client = clientFollowingRedirects()
                .filter(WebClientRetry.filter(policy().build()))
                .build();

        assertThat(text(client.post().body(Flux.fromIterable(iterableOnce("upload")), String.class))
                        .block())
                .isEqualTo("seen");
        assertThat(text(client.post().body(Flux.just("up", "load"), String.class))
                        .block())
                .isEqualTo("moved");
        assertThat(server.bodies()).containsExactly("upload", "", "upload", "upload");
    }

    @OnBothConnectors
    void aStreamThatNeverLeftGoesWholeToTheNextAttempt(Transport over) throws IOException {
        serve(over, ok("done"));
        URI down = URI.create(closedPort());
        ExchangeFilterFunction balancer = (request, next) -> Mono.deferContextual(context -> next.exchange(
                ReactorRetry.attempt(context) == 1
                        ? ClientRequest.from(request).url(down).build()
                        : request));
        WebClient client = filtered(policy()).mutate().filter(balancer).build();

        assertThat(text(client.post().body(inputStream("upload"))).block()).isEqualTo("done");
        assertThat(server.bodies()).containsExactly("upload");
        assertThat(retries()).hasSize(1);
    }

    @OnBothConnectors
    void aSourceThatFailedBeforeItsBufferIsNotAskedAgain(Transport over) {
        serve(over, ok("unused"));

        failureOf(text(filtered(policy()).put().body(Mono.error(new IOException("disk")), String.class)));

        assertThat(stops()).containsExactly(StopReason.BODY_NOT_REPLAYABLE);
    }

    @OnBothConnectors
    void aConnectorCanStillResendTheBodyToFollowARedirect(Transport over) {
        serve(over, status(307).with("Location", "/elsewhere"), ok("done"));
        WebClient client = clientFollowingRedirects()
                .filter(WebClientRetry.filter(policy().build()))
                .build();

        text(client.post().bodyValue("order")).block();

        assertThat(server.bodies()).containsExactly("order", "order");
    }

    /** The encoder is where the attempt is when its timeout fires. */
    @OnBothConnectors
    void aTimeoutWhileTheBodyIsBeingEncodedLeavesItForTheNextAttempt(Transport over) {
        serve(over, ok("done"));
        VirtualTimeScheduler time = VirtualTimeScheduler.create();
        AtomicInteger runs = new AtomicInteger();
        BodyInserter<String, ReactiveHttpOutputMessage> hello = (request, context) -> {
            runs.incrementAndGet();
            time.advanceTimeBy(Duration.ofSeconds(6));
            return BodyInserters.fromValue("hello").insert(request, context);
        };
        RetryPolicy policy = policy().attemptTimeout(Duration.ofSeconds(5)).build();

        assertThat(text(filtered(WebClientRetry.of(policy).scheduler(time))
                                .put()
                                .body(hello))
                        .block())
                .isEqualTo("done");
        assertThat(server.bodies()).containsExactly("hello");
        assertThat(runs).hasValue(1);
        assertThat(retries()).hasSize(1);
    }

    @OnBothConnectors
    void aBodyThatNeverComesIsCancelledWhenTheCallEnds(Transport over) {
        serve(over, ok("unused"));
        AtomicInteger open = new AtomicInteger();
        Mono<String> never = Mono.<String>never()
                .doOnSubscribe(subscription -> open.incrementAndGet())
                .doOnCancel(open::decrementAndGet);

        Disposable call =
                text(filtered(policy()).put().body(never, String.class)).subscribe();
        await(() -> open.get() == 1);
        call.dispose();

        await(() -> open.get() == 0);
    }

    @Tag("long")
    @OnBothConnectors
    void timeoutsAtRandomMomentsNeverSpendOrDamageAValue(Transport over) {
        serve(over, ok("done"));
        Random random = new Random(3);
        WebClient client = clientOn(netty(pool(settings -> settings.maxConnections(8))), jdk())
                .filter(WebClientRetry.filter(policy().build()))
                .build();

        // The timeouts grow, so that some fire as a connection is ready however fast the machine is.
        List<Throwable> errors = Flux.range(0, 750)
                .flatMap(
                        call -> text(client.put()
                                        .attributes(WebClientRetry.usePolicy(policy().attemptTimeout(
                                                        Duration.ofNanos(1 + random.nextInt(4_000_000 << (call / 100))))
                                                .build()))
                                        .bodyValue("hello"))
                                .then(Mono.<Throwable>empty())
                                .onErrorResume(Mono::just),
                        16)
                .collectList()
                .block();

        assertThat(retries()).isNotEmpty();
        assertThat(errors).noneMatch(error -> error.getCause() instanceof IllegalStateException);
        assertThat(stops()).doesNotContain(StopReason.BODY_NOT_REPLAYABLE, StopReason.NOT_RETRYABLE);
        assertThat(server.bodies()).contains("hello").isSubsetOf("hello", "");
    }
}
