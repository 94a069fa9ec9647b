package io.github.retryreactive.reactor.webclient;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.ChannelOption;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpClient.Redirect;
import java.net.http.HttpClient.Version;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.apache.hc.client5.http.impl.async.CloseableHttpAsyncClient;
import org.apache.hc.client5.http.impl.async.HttpAsyncClientBuilder;
import org.apache.hc.client5.http.impl.async.HttpAsyncClients;
import org.apache.hc.core5.io.CloseMode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.reactivestreams.Publisher;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.http.client.reactive.HttpComponentsClientHttpConnector;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.http.client.reactive.JettyClientHttpConnector;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Signal;
import reactor.netty.http.Http2SslContextSpec;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.tcp.SslProvider;

/** Gives each test a server on loopback, clients for it with a pool of one connection, and the policy's events. */
@Timeout(value = 40, threadMode = Timeout.ThreadMode.SEPARATE_THREAD) // join() ignores interrupts.
abstract class SocketTest {
    /** For a timeout that is meant to fire. Tests that need an attempt to beat it allow several. */
    static final Duration SHORT = Duration.ofMillis(200);

    final List<RetryEvent> events = new CopyOnWriteArrayList<>();
    final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(false);
    Transport transport;
    Server server;

    private final Deque<AutoCloseable> resources = new ArrayDeque<>();

    @AfterEach
    void closeResources() throws Exception {
        while (!resources.isEmpty()) {
            resources.pop().close();
        }
    }

    <T extends AutoCloseable> T closeLater(T resource) {
        resources.push(resource);
        return resource;
    }

    void serve(Transport over, Reply... script) {
        transport = over;
        server = closeLater(new Server(over.isHttp2(), script));
    }

    /** The URL of a port that refuses connections: bound, so that nothing else takes it, but not listening. */
    String closedPort() throws IOException {
        Socket holder = closeLater(new Socket());
        holder.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        return "http://127.0.0.1:" + holder.getLocalPort();
    }

    /** Three attempts, a millisecond apart. */
    RetryPolicy.Builder policy() {
        return RetryPolicy.builder()
                .maxAttempts(3)
                .backoff(Backoff.fixed(Duration.ofMillis(1)))
                .listener(events::add);
    }

    ConnectionProvider pool(UnaryOperator<ConnectionProvider.Builder> settings) {
        ConnectionProvider pool = settings.apply(
                        ConnectionProvider.builder("test").maxConnections(1).pendingAcquireMaxCount(-1))
                .build();
        closeLater(() -> pool.disposeLater().block());
        return pool;
    }

    HttpClient netty(ConnectionProvider pool) {
        HttpClient client = HttpClient.create(pool).option(ChannelOption.ALLOCATOR, allocator);
        if (!transport.isHttp2()) {
            return client;
        }
        SslProvider.GenericSslContextSpec<?> tls =
                Http2SslContextSpec.forClient().configure(builder -> builder.trustManager(Tls.TRUST));
        return client.protocol(HttpProtocol.H2).secure(spec -> spec.sslContext(tls));
    }

    HttpClient netty() {
        return netty(pool(settings -> settings));
    }

    java.net.http.HttpClient.Builder jdk() {
        return java.net.http.HttpClient.newBuilder()
                .proxy(java.net.http.HttpClient.Builder.NO_PROXY)
                .version(transport.isHttp2() ? Version.HTTP_2 : Version.HTTP_1_1)
                .sslContext(Tls.CONTEXT);
    }

    WebClient.Builder clientOn(HttpClient netty, java.net.http.HttpClient.Builder jdk) {
        return clientOn(
                transport.isNetty() ? new ReactorClientHttpConnector(netty) : new JdkClientHttpConnector(jdk.build()));
    }

    WebClient.Builder clientOn(ClientHttpConnector connector) {
        return WebClient.builder().baseUrl(server.url()).clientConnector(connector);
    }

    WebClient.Builder client() {
        return switch (transport) {
            case JETTY -> clientOn(jetty(false));
            case APACHE -> clientOn(apache(apache().disableRedirectHandling()));
            default -> clientOn(netty(), jdk());
        };
    }

    ClientHttpConnector jetty(boolean followsRedirects) {
        org.eclipse.jetty.client.HttpClient client = new org.eclipse.jetty.client.HttpClient();
        client.setFollowRedirects(followsRedirects);
        client.setMaxConnectionsPerDestination(1);
        closeLater(client::stop);
        return new JettyClientHttpConnector(client);
    }

    HttpAsyncClientBuilder apache() {
        return HttpAsyncClients.custom().disableAutomaticRetries();
    }

    ClientHttpConnector apache(HttpAsyncClientBuilder builder) {
        CloseableHttpAsyncClient client = builder.build();
        closeLater(() -> client.close(CloseMode.IMMEDIATE));
        return new HttpComponentsClientHttpConnector(client);
    }

    WebClient.Builder clientFollowingRedirects() {
        return switch (transport) {
            case JETTY -> clientOn(jetty(true));
            case APACHE -> clientOn(apache(apache()));
            default -> clientOn(netty().followRedirect(true), jdk().followRedirects(Redirect.ALWAYS));
        };
    }

    WebClient filtered(RetryPolicy.Builder policy) {
        return filtered(WebClientRetry.of(policy.build()));
    }

    WebClient filtered(WebClientRetry retry) {
        return client().filter(retry.filter()).build();
    }

    static Mono<String> text(WebClient.RequestHeadersSpec<?> request) {
        return request.retrieve().bodyToMono(String.class);
    }

    static Throwable failureOf(Publisher<?> call) {
        Signal<?> end = Flux.from(call).then().materialize().block();
        assertThat(end.getThrowable()).as("the call's failure").isNotNull();
        return end.getThrowable();
    }

    static void assertFailsWithStatus(int status, Publisher<?> call) {
        assertThat(failureOf(call))
                .isInstanceOfSatisfying(
                        WebClientResponseException.class,
                        error -> assertThat(error.getStatusCode().value()).isEqualTo(status));
    }

    List<RetryEvent> retries() {
        return events.stream()
                .filter(event -> event.type() == RetryEvent.Type.RETRY)
                .toList();
    }

    List<StopReason> stops() {
        return events.stream().flatMap(event -> event.stopReason().stream()).toList();
    }

    static void await(BooleanSupplier condition) {
        Mono.fromSupplier(condition::getAsBoolean)
                .filter(met -> met)
                .repeatWhenEmpty(polls -> polls.delayElements(Duration.ofMillis(5)))
                .block(Duration.ofSeconds(30));
    }
}
