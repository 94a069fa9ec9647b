package io.github.retryreactive.reactor.webclient;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.codec.CodecException;
import org.springframework.core.codec.Decoder;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.MediaType;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.http.codec.ServerSentEventHttpMessageReader;
import org.springframework.web.reactive.function.client.ExchangeStrategies;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Turns a body into server-sent events, with the decoder and the size limit that the client has for them. */
final class EventDecoder<T> {
    private final ServerSentEventHttpMessageReader codec;
    private final ResolvableType dataType;

    EventDecoder(ExchangeStrategies strategies, ResolvableType dataType) {
        this.codec = strategies.messageReaders().stream()
                .filter(ServerSentEventHttpMessageReader.class::isInstance)
                .map(ServerSentEventHttpMessageReader.class::cast)
                .findFirst()
                .orElseGet(ServerSentEventHttpMessageReader::new);
        this.dataType = dataType;
    }

    /** Asks for a chunk only when the last one's events are out, so that nothing overtakes them. */
    Flux<ServerSentEvent<T>> decode(Flux<DataBuffer> body, Consumer<Duration> onRetryField) {
        EventParser parser = new EventParser(codec.getMaxInMemorySize(), onRetryField);
        return body.map(Buffers::takeBytes)
                .concatMap(
                        chunk -> {
                            Flux<EventParser.Fields> events = Flux.fromIterable(parser.parse(chunk));
                            Throwable tooLarge = parser.limitError();
                            return tooLarge == null ? events : events.concatWith(Mono.error(tooLarge));
                        },
                        0)
                .map(this::toEvent);
    }

    private ServerSentEvent<T> toEvent(EventParser.Fields fields) {
        ServerSentEvent.Builder<T> event = ServerSentEvent.builder();
        if (fields.id != null) {
            event.id(fields.id);
        }
        if (fields.name != null) {
            event.event(fields.name);
        }
        if (fields.retry != null) {
            event.retry(fields.retry);
        }
        if (!fields.comments.isEmpty()) {
            event.comment(String.join("\n", fields.comments));
        }
        return event.data(fields.data.isEmpty() ? null : decodeData(String.join("\n", fields.data)))
                .build();
    }

    @SuppressWarnings("unchecked") // The data type stands for T.
    private @Nullable T decodeData(String data) {
        if (dataType.resolve() == String.class) {
            return (T) data;
        }
        Decoder<?> decoder = codec.getDecoder();
        if (decoder == null) {
            throw new CodecException("The client has no decoder for server-sent events, so it cannot read " + dataType);
        }
        DataBuffer bytes = DefaultDataBufferFactory.sharedInstance.wrap(data.getBytes(UTF_8));
        return (T) decoder.decode(bytes, dataType, MediaType.TEXT_EVENT_STREAM, Map.of());
    }
}
