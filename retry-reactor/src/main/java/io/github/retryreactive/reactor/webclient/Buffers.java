package io.github.retryreactive.reactor.webclient;

import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.web.reactive.function.BodyExtractors;
import org.springframework.web.reactive.function.client.ClientResponse;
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
        return new ClosingBody(Flux.defer(() -> response.body(BodyExtractors.toDataBuffers())));
    }

    /** Frees the connection and the buffers of a response that nobody will read. */
    static void close(ClientResponse response) {
        bodyOf(response).onErrorComplete().subscribe(DataBufferUtils::release).dispose();
    }
}
