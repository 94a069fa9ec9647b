package io.github.retryreactive.reactor.webclient;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.retryreactive.RetryHint;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.reactor.internal.Options;
import io.github.retryreactive.reactor.internal.RetryOperators;
import io.github.retryreactive.reactor.internal.WebClientErrors;
import io.github.retryreactive.spi.CallFactory;
import io.github.retryreactive.spi.FailureReader;
import java.io.EOFException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.http.codec.ServerSentEventHttpMessageReader;
import org.springframework.util.StringUtils;
import org.springframework.web.reactive.function.UnsupportedMediaTypeException;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One subscription to a stream of server-sent events, over as many connections as it takes. */
final class EventStream<T> implements FailureReader {
    private static final String LAST_EVENT_ID = "Last-Event-ID";
    private static final FailureReader ERRORS = new WebClientErrors();

    private final Supplier<? extends WebClient.RequestHeadersSpec<?>> request;
    private final ParameterizedTypeReference<ServerSentEvent<T>> eventType;
    private volatile @Nullable HttpFailure lastRequest;
    private volatile boolean declaredIdempotent;
    private volatile @Nullable String lastId;
    private volatile @Nullable Duration reconnectionTime;

    EventStream(
            Supplier<? extends WebClient.RequestHeadersSpec<?>> request,
            ParameterizedTypeReference<ServerSentEvent<T>> eventType) {
        this.request = request;
        this.eventType = eventType;
    }

    Flux<ServerSentEvent<T>> retriedBy(RetryPolicy policy, Options options) {
        CallFactory calls = policy.toBuilder()
                .hintFrom(error -> Optional.ofNullable(reconnectionTime).map(RetryHint::after))
                .build()
                .calls()
                .forResuming();
        // The id is noted outside the loop, which drops an event that loses a race with a timeout.
        return RetryOperators.flux(Flux.defer(this::connect), calls, options.forRequest(this), null)
                .doOnNext(this::noteId);
    }

    /** An error that names no request, such as a timeout, is about the one that was sent. */
    @Override
    public @Nullable HttpFailure read(Throwable error) {
        HttpFailure named = ERRORS.read(error);
        HttpFailure failure = named != null ? named : lastRequest;
        return failure != null && declaredIdempotent ? failure.with(HttpFailure.Fact.DECLARED_IDEMPOTENT) : failure;
    }

    private Flux<ServerSentEvent<T>> connect() {
        return request.get()
                .headers(this::addHeaders)
                .attributes(RequestOption.RETRIED_ABOVE.setTo(true))
                .attributes(attributes -> declaredIdempotent = RequestOption.IDEMPOTENT.isSetIn(attributes))
                .httpRequest(sent -> lastRequest = WebClientErrors.ofRequest(sent.getMethod(), sent.getHeaders()))
                .exchangeToFlux(this::eventsOf)
                .doOnNext(this::noteReconnectionTime)
                .filter(event -> event.data() != null || event.event() != null || event.id() != null);
    }

    private void addHeaders(HttpHeaders headers) {
        if (headers.getFirst(HttpHeaders.ACCEPT) == null) {
            headers.set(HttpHeaders.ACCEPT, MediaType.TEXT_EVENT_STREAM_VALUE);
        }
        String id = lastId;
        if (id != null) {
            // The header is UTF-8, and connectors write a byte for each character. An empty id clears it.
            headers.put(LAST_EVENT_ID, id.isEmpty() ? List.of() : List.of(new String(id.getBytes(UTF_8), ISO_8859_1)));
        }
    }

    private Flux<ServerSentEvent<T>> eventsOf(ClientResponse response) {
        if (response.statusCode().isSameCodeAs(HttpStatus.NO_CONTENT)) {
            return Flux.empty();
        }
        if (!response.statusCode().is2xxSuccessful()) {
            return response.<ServerSentEvent<T>>createError().flux();
        }
        String type = response.headers().asHttpHeaders().getFirst(HttpHeaders.CONTENT_TYPE);
        if (type != null && !StringUtils.startsWithIgnoreCase(type, MediaType.TEXT_EVENT_STREAM_VALUE)) {
            return Flux.error(new UnsupportedMediaTypeException("Expected text/event-stream, but got " + type));
        }
        // The body's error is held back until its events are out, since it would overtake those that wait for demand.
        AtomicReference<@Nullable Throwable> cut = new AtomicReference<>();
        return response.mutate()
                .body(body -> wholeEventsOf(body, response).onErrorResume(error -> {
                    cut.set(error);
                    return Mono.empty();
                }))
                .build()
                .bodyToFlux(eventType)
                .concatWith(Mono.error(() -> ending(response, cut.get())));
    }

    private static Flux<DataBuffer> wholeEventsOf(Flux<DataBuffer> body, ClientResponse response) {
        int limit = response.strategies().messageReaders().stream()
                .filter(ServerSentEventHttpMessageReader.class::isInstance)
                .mapToInt(reader -> ((ServerSentEventHttpMessageReader) reader).getMaxInMemorySize())
                .findFirst()
                .orElse(-1);
        return Buffers.closingOnCancel(body).map(Buffers::takeBytes).map(new WholeEvents(limit)::completedBy);
    }

    /** Shaped as WebClient's own error for a cut body, so that it names the request. */
    private static Throwable ending(ClientResponse response, @Nullable Throwable cut) {
        return ResponseJudge.describe(response)
                .initCause(cut != null ? cut : new EOFException("The server closed the event stream"));
    }

    private void noteReconnectionTime(ServerSentEvent<T> event) {
        Duration time = event.retry();
        if (time != null && !time.isNegative()) {
            reconnectionTime = time;
        }
    }

    /** An id that a header cannot carry is passed over. */
    private void noteId(ServerSentEvent<T> event) {
        String id = event.id();
        if (id != null && id.chars().noneMatch(Character::isISOControl)) {
            lastId = id;
        }
    }
}
