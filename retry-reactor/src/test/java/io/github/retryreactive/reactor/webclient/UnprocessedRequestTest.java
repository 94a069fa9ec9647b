package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.silence;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.internal.failure.Causes;
import io.github.retryreactive.reactor.ReactorRetry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.http.client.reactive.JettyClientHttpConnector;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.Http2SslContextSpec;
import reactor.netty.tcp.SslProvider;

/** A keyless POST is retried when the connection shows that no server worked on it, and only then. */
class UnprocessedRequestTest extends SocketTest {
    private static final int INTERNAL_ERROR = 2;
    private static final int REFUSED_STREAM = 7;

    private String urlOf(RawServer.Handler handler) throws IOException {
        return closeLater(new RawServer(handler)).httpsUrl();
    }

    private void postThroughFilter(WebClient.Builder client, String url) {
        failureOf(text(client.clone()
                .filter(WebClientRetry.filter(policy().maxAttempts(2).build()))
                .build()
                .post()
                .uri(url)
                .bodyValue("order")));
    }

    private void postUnderOperator(WebClient.Builder client, String url) {
        failureOf(text(client.build().post().uri(url).bodyValue("order"))
                .retryWhen(ReactorRetry.spec(policy().maxAttempts(2).build())));
    }

    private void assertVerdictOnBothSurfaces(StopReason verdict, WebClient.Builder client, String url) {
        events.clear();
        postThroughFilter(client, url);
        postUnderOperator(client, url);
        assertThat(stops()).containsExactly(verdict, verdict);
    }

    /** Not Jetty, which sometimes reports this as it does a connection that closed after the request. */
    @ParameterizedTest
    @EnumSource(names = {"NETTY_HTTP1", "JDK_HTTP1", "APACHE"})
    void aCutHandshakeIsRetried(Transport over) throws IOException {
        serve(over, ok("unused"));
        assertVerdictOnBothSurfaces(StopReason.ATTEMPTS_EXHAUSTED, client(), urlOf(RawServer::hangUp));
    }

    @OnBothConnectors
    void aHandshakeThatTimesOutIsRetried(Transport over) throws IOException {
        serve(over, ok("unused"));
        Duration limit = Duration.ofMillis(50);
        SslProvider.GenericSslContextSpec<?> tls = Http2SslContextSpec.forClient();
        WebClient.Builder impatient = clientOn(
                netty().secure(spec -> spec.sslContext(tls).handshakeTimeout(limit)), jdk().connectTimeout(limit));

        assertVerdictOnBothSurfaces(StopReason.ATTEMPTS_EXHAUSTED, impatient, urlOf(RawServer::stayQuiet));
    }

    @ParameterizedTest
    @EnumSource(names = {"NETTY_HTTP1", "JDK_HTTP1", "APACHE"})
    void httpsToAPlainPortOrWithNoSharedVersionGetsOneAttempt(Transport over) throws IOException {
        serve(over, ok("unused"));
        WebClient.Builder client = client();

        assertVerdictOnBothSurfaces(
                StopReason.NOT_RETRYABLE, client, server.url().replace("http", "https"));
        assertVerdictOnBothSurfaces(StopReason.NOT_RETRYABLE, client, urlOf(RawServer::refuseTlsVersion));
    }

    /** On a new client, Jetty often reports a failed handshake as a bare end of file, with no trace of TLS in it. */
    @Test
    void onJettyTheVerdictOnAFailedHandshakeFollowsWhatItReports() throws IOException {
        serve(Transport.JETTY, ok("unused"));

        postThroughFilter(client(), urlOf(RawServer::speakPlainHttp));
        postThroughFilter(client(), urlOf(RawServer::refuseTlsVersion));

        assertThat(events).hasSize(2).allSatisfy(stop -> {
            boolean namesTls = Causes.find(stop.failure().orElseThrow(), SSLException.class::isInstance) != null;
            assertThat(stop.stopReason()).contains(namesTls ? StopReason.NOT_RETRYABLE : StopReason.NOT_IDEMPOTENT);
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"NETTY_HTTP2", "JDK_HTTP2"})
    void aRefusedStreamIsRetriedButNotOneThatIsResetForAnotherReason(Transport over) throws IOException {
        serve(over, ok("unused"));

        postThroughFilter(client(), urlOf(RawServer.http2(stream -> RawServer.resetStream(stream, REFUSED_STREAM))));
        postThroughFilter(client(), urlOf(RawServer.http2(stream -> RawServer.resetStream(stream, INTERNAL_ERROR))));

        assertThat(stops()).containsExactly(StopReason.ATTEMPTS_EXHAUSTED, StopReason.NOT_IDEMPOTENT);
    }

    @Test
    void aStreamAboveAGoAwayIsRetriedButNotOneThatItCovers() throws IOException {
        serve(Transport.NETTY_HTTP2, ok("unused"));

        postThroughFilter(client(), urlOf(RawServer.http2(stream -> RawServer.goAway(0))));
        postThroughFilter(
                client(),
                urlOf(RawServer.http2(stream -> ByteBuffer.allocate(30)
                        .put(RawServer.goAway(stream))
                        .put(RawServer.resetStream(stream, INTERNAL_ERROR))
                        .array())));

        assertThat(stops()).containsExactly(StopReason.ATTEMPTS_EXHAUSTED, StopReason.NOT_IDEMPOTENT);
    }

    @ParameterizedTest
    @EnumSource(names = {"NETTY_HTTP1", "JETTY"})
    void aFullPoolQueueIsRetried(Transport over) {
        serve(over, silence());
        WebClient.Builder client = clientWithFullQueue();

        assertVerdictOnBothSurfaces(StopReason.ATTEMPTS_EXHAUSTED, client, server.url());
        assertThat(server.requests()).hasSize(1);
    }

    private WebClient.Builder clientWithFullQueue() {
        org.eclipse.jetty.client.HttpClient jetty = new org.eclipse.jetty.client.HttpClient();
        jetty.setMaxConnectionsPerDestination(1);
        jetty.setMaxRequestsQueuedPerDestination(1);
        closeLater(jetty::stop);
        ClientHttpConnector connector = transport.isNetty()
                ? new ReactorClientHttpConnector(netty(pool(settings -> settings.pendingAcquireMaxCount(1))))
                : new JettyClientHttpConnector(jetty);
        // From one thread, because Netty's pool does not enforce its limit on a request that races with another.
        WebClient.Builder client = clientOn((method, url, request) ->
                connector.connect(method, url, request).subscribeOn(Schedulers.single()));
        closeLater(text(client.build().get()).onErrorComplete().subscribe()::dispose);
        await(() -> server.requests().size() == 1);
        // One of these two fills the queue, which the other one's error shows.
        CompletableFuture<String> one = text(client.build().get()).toFuture();
        CompletableFuture<String> other = text(client.build().get()).toFuture();
        closeLater(() -> one.cancel(true));
        closeLater(() -> other.cancel(true));
        await(() -> one.isDone() || other.isDone());
        return client;
    }

    @Test
    void aFullPoolQueueCountsNeitherForNorAgainstTheService() {
        serve(Transport.NETTY_HTTP1, silence());
        Server down = closeLater(new Server(false, status(503)));
        CircuitBreakerGate breaker =
                CircuitBreakerGate.builder().windowSize(4).failureRatio(1).build();
        WebClient client = clientWithFullQueue()
                .filter(WebClientRetry.filter(
                        policy().maxAttempts(1).gate(breaker).build()))
                .build();

        for (int round = 0; round < 4; round++) {
            assertThat(failureOf(text(client.get()))).isInstanceOf(WebClientRequestException.class);
            assertFailsWithStatus(503, text(client.get().uri(down.url())));
        }

        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.OPEN);
    }
}
