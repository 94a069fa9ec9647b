package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.partly;
import static io.github.retryreactive.reactor.webclient.Reply.silence;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Hedge;
import io.github.retryreactive.RetryPolicy;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.nio.channels.NotYetConnectedException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.LoopResources;

/** On Reactor Netty, ending an attempt fails no other request and leaves no connection acquired. */
class AbandonedConnectionTest extends LeakTest {
    private static final Duration DELAY = Duration.ofSeconds(1);
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final String EVENT = "data: event\n\n";
    private static final String HEAD =
            "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: " + EVENT.length() + "\r\n\r\n";

    enum Surface {
        FILTER,
        EVENT_STREAM
    }

    enum Ending {
        CANCELLATION,
        TIMEOUT
    }

    private final List<Channel> serverSide = new CopyOnWriteArrayList<>();
    private final List<Channel> clientSide = new CopyOnWriteArrayList<>();

    /** Leaves the reply to the test, which writes it to the socket when it chooses. */
    private final Reply byHand = (request, response) -> {
        response.withConnection(connection -> serverSide.add(connection.channel()));
        return Mono.never();
    };

    @ParameterizedTest
    @EnumSource
    void aHedgeThatLosesDoesNotFailTheNextConnection(Surface surface) {
        serve(Transport.NETTY_HTTP1, byHand, byHand, ok("next"));
        WebClient client = clientWith(50, ChannelInboundHandlerAdapter::new);
        Mono<String> hedged = call(surface, client, policy().hedge(Hedge.after(DELAY, 1)));

        CompletableFuture<List<String>> next =
                hedged.then(newConnections(client)).toFuture();
        await(() -> serverSide.size() == 1);
        time.advanceTimeBy(DELAY);
        await(() -> serverSide.size() == 2);
        inOneBatchOfEvents(() -> serverSide.forEach(channel -> write(channel, HEAD + EVENT)));

        assertThat(next).succeedsWithin(PATIENCE);
    }

    @Test
    void aLoserWhoseErrorBodyIsBeingReadDoesNotFailTheNextConnection() {
        serve(Transport.NETTY_HTTP1, byHand, byHand, ok("next"));
        AtomicInteger reads = new AtomicInteger();
        WebClient client = clientWith(50, () -> beforeEachRead(reads::incrementAndGet));
        Mono<String> hedged = call(Surface.FILTER, client, policy().hedge(Hedge.after(DELAY, 1)));

        CompletableFuture<List<String>> next =
                hedged.then(newConnections(client)).toFuture();
        await(() -> serverSide.size() == 1);
        time.advanceTimeBy(DELAY);
        await(() -> serverSide.size() == 2);
        write(
                serverSide.get(1),
                "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: 100\r\n\r\n");
        await(() -> reads.get() > 0);
        inOneBatchOfEvents(() -> {
            write(serverSide.get(0), HEAD + EVENT);
            write(serverSide.get(1), "busy");
        });

        assertThat(next).succeedsWithin(PATIENCE);
    }

    @ParameterizedTest
    @EnumSource
    void aCancellationDuringTheResponseDoesNotFailTheConnectionsNextRequest(Surface surface) {
        endDuringTheResponse(surface, Ending.CANCELLATION);
    }

    @ParameterizedTest
    @EnumSource
    void aTimeoutDuringTheResponseDoesNotFailTheConnectionsNextRequest(Surface surface) {
        endDuringTheResponse(surface, Ending.TIMEOUT);
    }

    /** Ends the attempt from another thread while the event loop reads the whole response, and a request is waiting. */
    private void endDuringTheResponse(Surface surface, Ending ending) {
        Sinks.Empty<Void> answer = Sinks.empty();
        Reply late = (request, response) -> answer.asMono().thenEmpty(ok(EVENT).to(request, response));
        serve(Transport.NETTY_HTTP1, late, ok("next"));
        CompletableFuture<Runnable> end = new CompletableFuture<>();
        AtomicBoolean first = new AtomicBoolean(true);
        WebClient client = clientWith(
                1,
                () -> beforeEachRead(() -> {
                    if (first.getAndSet(false)) {
                        CompletableFuture.runAsync(end.join()).join();
                    }
                }));

        CompletableFuture<String> call = call(
                        surface, client, policy().maxAttempts(1).attemptTimeout(DELAY))
                .toFuture();
        end.complete(ending == Ending.TIMEOUT ? () -> time.advanceTimeBy(DELAY) : () -> call.cancel(true));
        await(() -> server.requests().size() == 1);
        CompletableFuture<String> next = text(client.post()).toFuture();
        answer.tryEmitEmpty().orThrow();

        assertThat(next).succeedsWithin(PATIENCE).isEqualTo("next");
        assertThat(call).isCompletedExceptionally();
    }

    @ParameterizedTest
    @EnumSource
    void anAttemptThatFailsWhileItConnectsSendsNothingAndFreesItsConnection(Surface surface) {
        serve(
                Transport.NETTY_HTTP1,
                (request, response) -> (request.method().equals("GET") ? partly(200, EVENT, silence()) : ok("next"))
                        .to(request, response));
        AtomicBoolean first = new AtomicBoolean(true);
        WebClient client = clientWith(1, () -> new ChannelInboundHandlerAdapter() {
            @Override
            public void channelActive(ChannelHandlerContext context) {
                if (first.getAndSet(false)) {
                    context.fireExceptionCaught(new NotYetConnectedException());
                }
                context.fireChannelActive();
            }
        });

        assertThat(failureOf(call(surface, client, policy().maxAttempts(1))))
                .hasRootCauseInstanceOf(NotYetConnectedException.class);

        assertThat(text(client.post()).toFuture()).succeedsWithin(PATIENCE).isEqualTo("next");
        assertThat(server.requests()).extracting(Server.Request::method).containsExactly("POST");
    }

    @Test
    void aStreamThatEndsJustAfterItIsCancelledDropsNoError() {
        serve(Transport.NETTY_HTTP1, byHand);
        List<Throwable> dropped = new CopyOnWriteArrayList<>();
        Hooks.onErrorDropped(dropped::add);
        closeLater(Hooks::resetOnErrorDropped);
        WebClient client = clientWith(1, ChannelInboundHandlerAdapter::new);

        CompletableFuture<String> event =
                call(Surface.EVENT_STREAM, client, policy().idleTimeout(DELAY)).toFuture();
        await(() -> serverSide.size() == 1);
        write(serverSide.get(0), HEAD + EVENT);

        assertThat(event).succeedsWithin(PATIENCE).isEqualTo("event");
        inOneBatchOfEvents(() -> {}); // Waits until the client has handled the end of the stream.
        assertThat(dropped).isEmpty();
    }

    private Mono<String> call(Surface surface, WebClient client, RetryPolicy.Builder policy) {
        WebClientRetry retry = WebClientRetry.of(policy.build()).scheduler(time);
        return surface == Surface.FILTER
                ? text(client.mutate().filter(retry.filter()).build().get())
                : retry.serverSentEvents(client::get, String.class).next().mapNotNull(ServerSentEvent::data);
    }

    /** Opens enough sockets at once that one of them gets the file descriptor that was closed last. */
    private static Mono<List<String>> newConnections(WebClient client) {
        return Flux.range(0, 20).flatMap(call -> text(client.get())).collectList();
    }

    /** Returns a client whose connections all share one event loop, and each have a handler at the front. */
    private WebClient clientWith(int connections, Supplier<ChannelHandler> handler) {
        LoopResources loop = LoopResources.create("client", 1, true);
        closeLater(() -> loop.disposeLater(Duration.ZERO, PATIENCE).block());
        HttpClient netty = netty(pool(settings -> settings.maxConnections(connections)))
                .runOn(loop)
                .doOnChannelInit((observer, channel, address) -> {
                    clientSide.add(channel);
                    channel.pipeline().addFirst(handler.get());
                });
        return clientOn(new ReactorClientHttpConnector(netty)).build();
    }

    /**
     * Holds the client's event loop during the writes, so that one poll finds them all. The delay lets the loop poll once
     * before that, because a socket that has just been read would otherwise be reported first.
     */
    private void inOneBatchOfEvents(Runnable writes) {
        clientSide
                .get(0)
                .eventLoop()
                .schedule(() -> CompletableFuture.runAsync(writes).join(), 20, TimeUnit.MILLISECONDS)
                .syncUninterruptibly();
    }

    private static void write(Channel channel, String text) {
        ByteBuf bytes = Unpooled.wrappedBuffer(text.getBytes(UTF_8));
        channel.pipeline().firstContext().writeAndFlush(bytes).syncUninterruptibly();
    }

    private static ChannelHandler beforeEachRead(Runnable action) {
        return new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object message) {
                action.run();
                context.fireChannelRead(message);
            }
        };
    }
}
