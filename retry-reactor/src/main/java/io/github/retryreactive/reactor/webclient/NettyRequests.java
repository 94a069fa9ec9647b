package io.github.retryreactive.reactor.webclient;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2GoAwayFrame;
import io.netty.handler.codec.http2.Http2ResetFrame;
import io.netty.handler.codec.http2.Http2StreamChannel;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import reactor.netty.Connection;
import reactor.netty.http.client.HttpClientRequest;

/** Asks Reactor Netty what its errors do not say. Loaded only when a request is seen to use that client. */
final class NettyRequests {
    private NettyRequests() {}

    static boolean followsRedirect(Object nativeRequest) {
        return nativeRequest instanceof HttpClientRequest request && request.redirectedFrom().length > 0;
    }

    /** Returns null if the request has already ended, because Reactor Netty then takes its channel away. */
    static @Nullable Executor eventLoopOf(Object nativeRequest) {
        Channel channel = nativeRequest instanceof Connection connection ? connection.channel() : null;
        return channel != null && channel.isRegistered() ? channel.eventLoop() : null;
    }

    /**
     * Runs a callback if an HTTP/2 server says that it did not process the request. Reactor Netty raises the same error
     * for that as for any other closed stream.
     */
    static void onUnprocessed(Object nativeRequest, Runnable callback) {
        Channel channel = nativeRequest instanceof Connection connection ? connection.channel() : null;
        if (channel instanceof Http2StreamChannel stream) {
            stream.pipeline().addFirst(new RefusalListener(stream, callback));
        }
    }

    private static final class RefusalListener extends ChannelInboundHandlerAdapter {
        private final Http2StreamChannel channel;
        private final Runnable callback;

        RefusalListener(Http2StreamChannel channel, Runnable callback) {
            this.channel = channel;
            this.callback = callback;
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            boolean refused =
                    event instanceof Http2ResetFrame reset && reset.errorCode() == Http2Error.REFUSED_STREAM.code();
            boolean passedOver = event instanceof Http2GoAwayFrame goAway
                    && goAway.lastStreamId() < channel.stream().id();
            if (refused || passedOver) {
                callback.run();
            }
            context.fireUserEventTriggered(event);
        }
    }
}
