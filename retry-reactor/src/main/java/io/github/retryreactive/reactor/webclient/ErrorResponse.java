package io.github.retryreactive.reactor.webclient;

import java.io.ByteArrayOutputStream;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.springframework.core.ResolvableType;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.HttpRequest;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.codec.DecoderHttpMessageReader;
import org.springframework.http.codec.HttpMessageReader;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;

/**
 * A response with an error status, with the start of its body read ahead. Rules can then look at the body, and the
 * caller can still get all of it. Reading a short body to its end also frees its connection for the next attempt.
 */
final class ErrorResponse extends BaseSubscriber<DataBuffer> {
    private static final int READ_AHEAD_BYTES = 64 * 1024;
    private static final long READ_AHEAD_NANOS = Duration.ofSeconds(1).toNanos();

    private final ClientResponse response;
    private final HttpRequest request;
    private final Wire wire;
    private final ByteArrayOutputStream start = new ByteArrayOutputStream();
    private final Sinks.Many<byte[]> chunks = Sinks.many().unicast().onBackpressureBuffer();
    private final Sinks.Empty<Void> enoughRead = Sinks.empty();
    private volatile boolean readingAhead = true;

    ErrorResponse(ClientResponse response, HttpRequest request, Wire wire) {
        this.response = response;
        this.request = request;
        this.wire = wire;
    }

    /**
     * Reads until the body ends, or 64 KiB have come, or a second has passed. It takes at most half of the attempt's
     * remaining time, so that a stalled body does not turn a known status and its hint into a bare timeout.
     */
    Mono<ErrorResponse> readAhead(long nanosLeft, Scheduler scheduler) {
        wire.cancellingSafely(Buffers.bodyOf(response)).subscribe(this);
        Mono<Void> wait = readingAhead
                ? enoughRead.asMono().take(Duration.ofNanos(Math.min(READ_AHEAD_NANOS, nanosLeft / 2)), scheduler)
                : Mono.empty();
        return wait.then(Mono.fromSupplier(() -> {
            readingAhead = false;
            return this;
        }));
    }

    @Override
    protected void hookOnSubscribe(Subscription subscription) {
        request(1);
    }

    @Override
    protected void hookOnNext(DataBuffer buffer) {
        byte[] bytes = Buffers.takeBytes(buffer);
        Sinks.EmitResult unused = chunks.tryEmitNext(bytes);
        if (readingAhead) {
            start.write(bytes, 0, Math.min(bytes.length, READ_AHEAD_BYTES + 1));
            if (start.size() > READ_AHEAD_BYTES) {
                stopReadingAhead();
            } else {
                request(1);
            }
        }
    }

    @Override
    protected void hookOnComplete() {
        Sinks.EmitResult unused = chunks.tryEmitComplete();
        stopReadingAhead();
    }

    @Override
    protected void hookOnError(Throwable error) {
        Sinks.EmitResult unused = chunks.tryEmitError(error);
        stopReadingAhead();
    }

    @Override
    protected void hookFinally(SignalType signal) {
        if (signal == SignalType.CANCEL) {
            wire.close();
            Sinks.EmitResult unused =
                    chunks.tryEmitError(new IllegalStateException("The response's body was closed by a cancellation"));
        }
    }

    private void stopReadingAhead() {
        readingAhead = false;
        Sinks.EmitResult unused = enoughRead.tryEmitEmpty();
    }

    /** Returns true if the body has been read to its end, or has failed, and so holds no connection. */
    boolean hasEnded() {
        return isDisposed();
    }

    /** The whole body: what was read ahead, and then the rest. Cancelling it closes the connection. */
    Flux<DataBuffer> body() {
        return chunks.asFlux()
                .doOnRequest(this::request)
                .doOnCancel(this::cancel)
                .map(DefaultDataBufferFactory.sharedInstance::wrap);
    }

    /** The error that rules and listeners see. */
    WebClientResponseException toException() {
        byte[] read = start.toByteArray();
        return describe(response, request, Arrays.copyOf(read, Math.min(read.length, READ_AHEAD_BYTES)));
    }

    /** Unlike {@link ClientResponse#createException()}, does not read the body or fail on a malformed header. */
    static WebClientResponseException describe(ClientResponse response, HttpRequest request, byte[] body) {
        HttpStatus known = HttpStatus.resolve(response.statusCode().value());
        MediaType type = contentTypeOf(response);
        Charset charset = type == null ? null : type.getCharset();
        WebClientResponseException error = WebClientResponseException.create(
                response.statusCode(),
                known == null ? "" : known.getReasonPhrase(),
                response.headers().asHttpHeaders(),
                body,
                charset,
                request);
        error.setBodyDecodeFunction(target -> body.length == 0 ? null : decode(body, target, type, response));
        return error;
    }

    private static @Nullable MediaType contentTypeOf(ClientResponse response) {
        try {
            return response.headers().contentType().orElse(null);
        } catch (IllegalArgumentException malformed) {
            return null;
        }
    }

    private static @Nullable Object decode(
            byte[] body, ResolvableType target, @Nullable MediaType type, ClientResponse response) {
        for (HttpMessageReader<?> reader : response.strategies().messageReaders()) {
            if (reader instanceof DecoderHttpMessageReader<?> decoding && reader.canRead(target, type)) {
                return decoding.getDecoder()
                        .decode(DefaultDataBufferFactory.sharedInstance.wrap(body), target, type, Map.of());
            }
        }
        throw new IllegalStateException("No decoder can read " + target + " from a body of type " + type);
    }
}
