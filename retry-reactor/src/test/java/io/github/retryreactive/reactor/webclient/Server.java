package io.github.retryreactive.reactor.webclient;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.netty.DisposableServer;
import reactor.netty.http.Http2SslContextSpec;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;
import reactor.netty.tcp.SslProvider;

/** A server on loopback that follows a script, whose last reply repeats, and keeps the requests that it gets. */
final class Server implements AutoCloseable {
    /** A request as it arrived. */
    record Request(
            String method, String uri, String protocol, HttpHeaders headers, String body, SocketAddress connection) {
        String header(String name) {
            return headers.get(name);
        }
    }

    private final List<Request> requests = new ArrayList<>();
    private final ChannelGroup connections = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE);
    private final AtomicInteger abandoned = new AtomicInteger();
    private final List<Reply> script;
    private final boolean secure;
    private final DisposableServer server;

    Server(boolean secure, Reply... script) {
        this.script = List.of(script);
        this.secure = secure;
        HttpServer plain = HttpServer.create()
                .host("127.0.0.1")
                .port(0)
                .channelGroup(connections)
                .handle(this::handle);
        SslProvider.GenericSslContextSpec<?> tls = secure ? Http2SslContextSpec.forServer(Tls.KEYS) : null;
        server = (secure
                        ? plain.protocol(HttpProtocol.H2, HttpProtocol.HTTP11).secure(spec -> spec.sslContext(tls))
                        : plain)
                .bindNow();
    }

    private Publisher<Void> handle(HttpServerRequest in, HttpServerResponse out) {
        return in.receive().aggregate().asString(UTF_8).defaultIfEmpty("").flatMapMany(body -> {
            Request request = new Request(
                    in.method().name(),
                    in.uri(),
                    in.protocol(),
                    in.requestHeaders().copy(),
                    body,
                    in.remoteAddress());
            return Flux.from(replyTo(request).to(request, out)).doOnCancel(abandoned::incrementAndGet);
        });
    }

    private synchronized Reply replyTo(Request request) {
        requests.add(request);
        return script.get(Math.min(requests.size(), script.size()) - 1);
    }

    String url() {
        return (secure ? "https" : "http") + "://127.0.0.1:" + server.port();
    }

    synchronized List<Request> requests() {
        return List.copyOf(requests);
    }

    List<String> uris() {
        return requests().stream().map(Request::uri).toList();
    }

    List<String> bodies() {
        return requests().stream().map(Request::body).toList();
    }

    /** The header's value in each request, or null where it was absent. */
    List<String> header(String name) {
        return requests().stream().map(request -> request.header(name)).toList();
    }

    /** How many replies were still under way when their connection or stream was closed. */
    int abandonedReplies() {
        return abandoned.get();
    }

    @Override
    public void close() {
        server.channel().close().awaitUninterruptibly();
        connections.close().awaitUninterruptibly();
    }
}
