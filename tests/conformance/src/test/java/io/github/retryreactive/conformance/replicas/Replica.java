package io.github.retryreactive.conformance.replicas;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelOption;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/** A server on loopback that answers with its name unless it is told otherwise, and that can restart on the same port. */
final class Replica implements AutoCloseable {
    record Received(String method, String uri, HttpHeaders headers, String body) {}

    interface Reply extends Function<HttpServerResponse, Publisher<Void>> {}

    static final Reply SILENCE = response -> Mono.never();

    @SuppressWarnings("FutureReturnValueIgnored") // The client sees the outcome.
    static final Reply RESET = response -> {
        response.withConnection(connection -> {
            connection.channel().config().setOption(ChannelOption.SO_LINGER, 0);
            connection.channel().close();
        });
        return Mono.never();
    };

    /** Writes past the HTTP codec, so that the connection closes only when the start of the response has left. */
    @SuppressWarnings("FutureReturnValueIgnored") // The client sees the outcome.
    static final Reply CUT_BODY = response -> {
        response.withConnection(connection -> connection
                .channel()
                .pipeline()
                .firstContext()
                .writeAndFlush(Unpooled.copiedBuffer("HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nhalf", UTF_8))
                .addListener(ChannelFutureListener.CLOSE));
        return Mono.never();
    };

    /** Is bound but never listens, so that the port refuses connections while the replica is stopped, and stays ours. */
    private final Socket placeholder = new Socket();

    private final Queue<Received> received = new ConcurrentLinkedQueue<>();
    private final ChannelGroup connections = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE);
    private volatile Reply reply;
    private DisposableServer server;

    Replica(String name) {
        reply = status(200, name);
        try {
            placeholder.setReuseAddress(true);
            placeholder.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        start();
    }

    /** Takes the headers as names and values in turn. */
    static Reply status(int status, String body, String... headers) {
        return response -> {
            for (int i = 0; i < headers.length; i += 2) {
                response.header(headers[i], headers[i + 1]);
            }
            return response.status(status).sendString(Mono.just(body));
        };
    }

    void answer(Reply next) {
        reply = next;
    }

    void start() {
        server = HttpServer.create()
                .host("127.0.0.1")
                .port(port())
                .doOnChannelInit((observer, channel, address) -> connections.add(channel))
                .handle(this::handle)
                .bindNow();
    }

    /** Stops as a killed process does, in the middle of its requests. */
    void stop() {
        server.channel().close().awaitUninterruptibly();
        connections.close().awaitUninterruptibly();
    }

    private Publisher<Void> handle(HttpServerRequest in, HttpServerResponse out) {
        return in.receive().aggregate().asString(UTF_8).defaultIfEmpty("").flatMapMany(body -> {
            received.add(new Received(
                    in.method().name(), in.uri(), in.requestHeaders().copy(), body));
            return reply.apply(out);
        });
    }

    int port() {
        return placeholder.getLocalPort();
    }

    String url(String path) {
        return "http://127.0.0.1:" + port() + path;
    }

    URI base() {
        return URI.create(url(""));
    }

    List<Received> requests() {
        return List.copyOf(received);
    }

    List<String> uris() {
        return received.stream().map(Received::uri).toList();
    }

    List<String> bodies() {
        return received.stream().map(Received::body).toList();
    }

    List<String> header(String name) {
        return received.stream().map(request -> request.headers().get(name)).toList();
    }

    @Override
    public void close() throws IOException {
        stop();
        placeholder.close();
    }
}
