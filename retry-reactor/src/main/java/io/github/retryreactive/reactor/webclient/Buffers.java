package io.github.retryreactive.reactor.webclient;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.web.reactive.function.BodyExtractors;
import org.springframework.web.reactive.function.client.ClientResponse;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;

/** The ways in which this package lets go of buffers and connections. */
final class Buffers {
    private Buffers() {}

    /** Copies a buffer's content and releases it. */
    static byte[] takeBytes(DataBuffer buffer) {
        try {
            byte[] bytes = new byte[buffer.readableByteCount()];
            buffer.read(bytes);
            return bytes;
        } finally {
            DataBufferUtils.release(buffer);
        }
    }

    /** Returns a response's body, such that cancelling it closes the connection. */
    static Flux<DataBuffer> bodyOf(ClientResponse response) {
        return closingOnCancel(Flux.defer(() -> response.body(BodyExtractors.toDataBuffers())));
    }

    /** Frees the connection and the buffers of a response that nobody will read. */
    static void close(ClientResponse response) {
        bodyOf(response).onErrorComplete().subscribe(DataBufferUtils::release).dispose();
    }

    /**
     * Makes cancelling a response's body close its connection. Spring's JDK connector passes the body through {@code
     * cache(0)}, which absorbs a cancellation, so each stage above is cancelled too.
     */
    private static Flux<DataBuffer> closingOnCancel(Flux<DataBuffer> body) {
        return Flux.defer(() -> {
            AtomicReference<@Nullable Subscription> reading = new AtomicReference<>();
            return body.doOnSubscribe(reading::set)
                    .doOnCancel(() -> Scannable.from(reading.get()).parents().forEach(stage -> {
                        if (stage instanceof Subscription subscription) {
                            subscription.cancel();
                        }
                    }));
        });
    }
}
