package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.close;
import static io.github.retryreactive.reactor.webclient.Reply.cut;
import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.partly;
import static io.github.retryreactive.reactor.webclient.Reply.reset;
import static io.github.retryreactive.reactor.webclient.Reply.silence;
import static io.github.retryreactive.reactor.webclient.Reply.stalled;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.internal.failure.Causes;
import io.github.retryreactive.reactor.ReactorRetry;
import io.netty.handler.timeout.ReadTimeoutHandler;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.codec.DecodingException;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientException;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.tcp.TcpServer;

/** Produces each error that the connectors raise, on a real socket, and checks its shape and the verdict on it. */
class ErrorTableTest extends SocketTest {
    private static final Class<WebClientRequestException> REQUEST = WebClientRequestException.class;
    private static final Class<WebClientResponseException> RESPONSE = WebClientResponseException.class;

    private void assertRetried(Mono<?> call, Class<?> type, String nettyCause, String jdkCause) {
        assertVerdict(StopReason.ATTEMPTS_EXHAUSTED, call, type, transport.isNetty() ? nettyCause : jdkCause);
    }

    /** The cause is the simple name of a class, or a superclass, in the error's chain. */
    private void assertVerdict(StopReason verdict, Mono<?> call, Class<?> type, String cause) {
        events.clear();
        Throwable error = failureOf(
                call.retryWhen(ReactorRetry.spec(policy().maxAttempts(2).build())));

        List<String> chain = new ArrayList<>();
        for (Throwable link : Causes.of(error)) {
            for (Class<?> kind = link.getClass(); kind != null; kind = kind.getSuperclass()) {
                chain.add(kind.getSimpleName());
            }
        }
        assertThat(error).isInstanceOf(type);
        assertThat(chain).contains(cause);
        assertThat(stops()).containsExactly(verdict);
        assertThat(retries()).hasSize(verdict == StopReason.ATTEMPTS_EXHAUSTED ? 1 : 0);
    }

    private Mono<String> get() {
        return text(client().build().get());
    }

    private WebClient impatientClient() {
        JdkClientHttpConnector jdk = new JdkClientHttpConnector(jdk().build());
        jdk.setReadTimeout(SHORT);
        return clientOn(transport.isNetty() ? new ReactorClientHttpConnector(netty().responseTimeout(SHORT)) : jdk)
                .build();
    }

    @OnBothConnectors
    void aRefusedConnectionIsRetried(Transport over) throws IOException {
        serve(over, ok("unused"));
        assertRetried(text(client().build().get().uri(closedPort())), REQUEST, "ConnectException", "ConnectException");
    }

    @OnBothConnectors
    void aResetIsRetried(Transport over) {
        serve(over, reset());
        assertRetried(get(), REQUEST, "IOException", "IOException");
        assertThat(events.get(0).failure().orElseThrow()).hasStackTraceContaining("Connection reset");
    }

    @OnBothConnectors
    void aCloseBeforeTheResponseIsRetried(Transport over) {
        serve(over, close());
        assertRetried(get(), REQUEST, "PrematureCloseException", "EOFException");
    }

    /** Reactor Netty raises the same error between two parts of a body, so it is no proof that nothing left. */
    @Test
    void aCloseBeforeTheSendIsRetriedButNotForAKeylessPost() {
        serve(Transport.NETTY_HTTP1, ok("unused"));
        WebClient client = clientOn(new ReactorClientHttpConnector(netty().disableRetry(true)
                        .doOnRequest((request, connection) ->
                                connection.channel().close().syncUninterruptibly())))
                .build();

        assertVerdict(StopReason.ATTEMPTS_EXHAUSTED, text(client.put().bodyValue("a")), REQUEST, "AbortedException");
        assertVerdict(StopReason.NOT_IDEMPOTENT, text(client.post().bodyValue("a")), REQUEST, "AbortedException");
    }

    @OnBothConnectors
    void a200CutMidBodyIsRetried(Transport over) {
        serve(over, cut(200));
        // The JDK's client may report the cut before it has handed over the headers.
        assertRetried(
                get(), over.isNetty() ? RESPONSE : WebClientException.class, "PrematureCloseException", "IOException");
    }

    @OnBothConnectors
    void aResponseTimeoutIsRetried(Transport over) {
        serve(over, silence());
        assertRetried(text(impatientClient().get()), REQUEST, "ReadTimeoutException", "HttpTimeoutException");
    }

    @Test
    void aBodyThatStallsIsRetried() {
        serve(Transport.NETTY_HTTP1, stalled(200));
        HttpClient impatientOnceAnswered = netty().doOnResponse((response, connection) ->
                connection.addHandlerFirst(new ReadTimeoutHandler(50, TimeUnit.MILLISECONDS)));
        Mono<String> call = text(clientOn(new ReactorClientHttpConnector(impatientOnceAnswered))
                .build()
                .get());

        assertVerdict(StopReason.ATTEMPTS_EXHAUSTED, call, RESPONSE, "ReadTimeoutException");
    }

    /** The JDK's client gives no signal. */
    @Test
    void aBodyThatStallsOnTheJdkConnectorNeedsTheTransformersTimeout() {
        serve(Transport.JDK_HTTP1, stalled(200), ok("whole"));
        RetryPolicy policy = policy().unlimitedAttempts().attemptTimeout(SHORT).build();

        assertThat(get().transform(ReactorRetry.transformer(policy)).block()).isEqualTo("whole");
        assertThat(retries().get(0).failure()).containsInstanceOf(TimeoutException.class);
    }

    @OnBothConnectors
    void aCutHandshakeIsRetried(Transport over) {
        serve(over, ok("unused"));
        DisposableServer hangsUp = TcpServer.create()
                .host("127.0.0.1")
                .port(0)
                .handle((in, out) -> in.receive()
                        .next()
                        .doOnNext(hello -> in.withConnection(Reply::hangUp))
                        .then())
                .bindNow();
        closeLater(hangsUp::disposeNow);
        Mono<String> call = text(client().build().get().uri("https://127.0.0.1:" + hangsUp.port()));

        assertRetried(call, REQUEST, "ClosedChannelException", "SSLHandshakeException");
    }

    @Test
    void aPoolTimeoutIsRetriedEvenForAKeylessPost() {
        serve(Transport.NETTY_HTTP1, silence());
        ConnectionProvider pool = pool(settings -> settings.pendingAcquireTimeout(Duration.ofMillis(20)));
        WebClient client = clientOn(new ReactorClientHttpConnector(netty(pool))).build();
        closeLater(text(client.get()).retry().subscribe()::dispose);
        await(() -> server.requests().size() == 1);

        assertVerdict(
                StopReason.ATTEMPTS_EXHAUSTED,
                text(client.post().bodyValue("a")),
                REQUEST,
                "PoolAcquireTimeoutException");
        assertThat(server.requests()).hasSize(1);
    }

    @OnBothConnectors
    void anUntrustedCertificateIsNotRetried(Transport over) throws GeneralSecurityException {
        serve(over, ok("unused"));
        Server selfSigned = closeLater(new Server(true, ok("unused")));
        WebClient client =
                clientOn(netty(), jdk().sslContext(SSLContext.getDefault())).build();

        assertVerdict(
                StopReason.NOT_RETRYABLE, text(client.get().uri(selfSigned.url())), REQUEST, "CertificateException");
    }

    @ParameterizedTest
    @EnumSource(names = {"NETTY_HTTP2", "JDK_HTTP2"})
    void aCertificateForAnotherHostIsNotRetried(Transport over) {
        serve(over, ok("unused"));
        Mono<String> call = text(client().build().get().uri(server.url().replace("127.0.0.1", "localhost")));

        assertVerdict(StopReason.NOT_RETRYABLE, call, REQUEST, "CertificateException");
    }

    @OnBothConnectors
    void badJsonIsNotRetriedThoughItsCauseIsAnIoError(Transport over) {
        serve(over, ok("{\"sky\":").with("Content-Type", "application/json"));
        Mono<?> call = client().build().get().retrieve().bodyToMono(Map.class);

        assertVerdict(StopReason.NOT_RETRYABLE, call, DecodingException.class, "IOException");
    }

    @OnBothConnectors
    void aBodyOverTheLimitIsNotRetried(Transport over) {
        serve(over, ok("x".repeat(300_000)));
        assertVerdict(StopReason.NOT_RETRYABLE, get(), RESPONSE, "DataBufferLimitException");
    }

    @OnBothConnectors
    void a400CutMidBodyIsNotRetried(Transport over) {
        Sinks.Empty<Void> headersSeen = Sinks.empty();
        serve(
                over,
                partly(
                        400,
                        "half",
                        (request, response) -> headersSeen.asMono().thenEmpty(close().to(request, response))));
        WebClient client = client().filter(
                        (request, next) -> next.exchange(request).doOnNext(response -> headersSeen.tryEmitEmpty()))
                .build();

        assertVerdict(StopReason.NOT_RETRYABLE, text(client.get()), RESPONSE, "BadRequest");
    }

    @ParameterizedTest
    @EnumSource(names = {"JETTY", "APACHE"})
    void aCutBodyIsRetriedOnTheOtherConnectorsToo(Transport over) {
        Sinks.Many<ClientResponse> answered = Sinks.many().replay().all();
        Reply closeOnceRead = (request, response) ->
                answered.asFlux().elementAt(server.requests().size() - 1).thenEmpty(close().to(request, response));
        serve(over, partly(200, "half", closeOnceRead));
        WebClient client = client().filter(
                        (request, next) -> next.exchange(request).doOnNext(answered::tryEmitNext))
                .build();

        assertVerdict(StopReason.ATTEMPTS_EXHAUSTED, text(client.get()), RESPONSE, "IOException");
        assertVerdict(
                StopReason.ATTEMPTS_EXHAUSTED,
                client.get().exchangeToMono(response -> response.bodyToMono(String.class)),
                IOException.class,
                "IOException");
    }
}
