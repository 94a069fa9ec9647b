package io.github.retryreactive.reactor.webclient;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.channel.ChannelOption;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.http.server.HttpServerResponse;

/** What the test's server does about a request that it has read whole. */
interface Reply {
    Publisher<Void> to(Server.Request request, HttpServerResponse response);

    static Reply ok(String body) {
        return status(200, body);
    }

    static Reply status(int status) {
        return status(status, "status " + status);
    }

    static Reply status(int status, String body) {
        return (request, response) -> response.status(status).sendByteArray(Mono.just(body.getBytes(UTF_8)));
    }

    /** Sends no response. */
    static Reply silence() {
        return (request, response) -> Mono.never();
    }

    /** Closes the connection, or over HTTP/2 the stream. */
    static Reply close() {
        return (request, response) -> Mono.defer(() -> {
            response.withConnection(Reply::hangUp);
            return Mono.never();
        });
    }

    /** Ends the connection with a TCP reset. */
    static Reply reset() {
        return (request, response) -> close().to(
                        request,
                        response.withConnection(
                                connection -> connection.channel().config().setOption(ChannelOption.SO_LINGER, 0)));
    }

    /** Sends the start of a body, and no more. */
    static Reply stalled(int status) {
        return partly(status, "half", silence());
    }

    /** Sends the start of a body, and closes. */
    static Reply cut(int status) {
        return partly(status, "half", close());
    }

    static Reply partly(int status, String start, Reply rest) {
        return partly(status, start.getBytes(UTF_8), rest);
    }

    static Reply partly(int status, byte[] start, Reply rest) {
        return (request, response) -> response.status(status)
                .sendByteArray(Flux.just(start).hide()) // Or it would be sent as a whole body.
                .then()
                .thenEmpty(Flux.defer(() -> rest.to(request, response)));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The client sees the outcome.
    static void hangUp(Connection connection) {
        connection.channel().close();
    }

    default Reply with(String header, String value) {
        return (request, response) -> to(request, response.addHeader(header, value));
    }
}
