package io.github.retryreactive.reactor.webclient;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.retryreactive.RetryHint;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.failure.Causes;
import io.github.retryreactive.internal.loop.Calls;
import io.github.retryreactive.reactor.internal.Options;
import io.github.retryreactive.reactor.internal.RetryOperators;
import io.github.retryreactive.reactor.internal.WebClientErrors;
import io.github.retryreactive.spi.FailureReader;
import java.io.EOFException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferLimitException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.util.StringUtils;
import org.springframework.web.reactive.function.UnsupportedMediaTypeException;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** One subscription to a stream of server-sent events, over as many connections as it takes. */
final class EventStream<T> implements FailureReader {
    private static final String LAST_EVENT_ID = "Last-Event-ID";

    private final Supplier<? extends WebClient.RequestHeadersSpec<?>> request;
    private final ResolvableType dataType;
    private volatile @Nullable HttpFailure lastRequest;
    private volatile Wire lastWire = new Wire();
    private volatile @Nullable Throwable lasting;
    private volatile boolean declaredIdempotent;
    private volatile @Nullable String lastId;
    private volatile @Nullable Duration reconnectionTime;

    EventStream(Supplier<? extends WebClient.RequestHeadersSpec<?>> request, ResolvableType dataType) {
        this.request = request;
        this.dataType = dataType;
    }

    Flux<ServerSentEvent<T>> retriedBy(RetryPolicy policy, Options options) {
        Calls calls = Calls.of(policy.toBuilder()
                        .hintFrom(error -> Optional.ofNullable(reconnectionTime).map(RetryHint::after))
                        .neverRetry(RetryRule.when(error -> Causes.find(error, link -> link == lasting) != null))
                        .build())
                .forResuming();
        // The id is noted outside the loop, which drops an event that loses a race with a timeout.
        return RetryOperators.flux(
                        Flux.defer(() -> connect(options.scheduler())), calls, options.forRequest(this), null)
                .doOnNext(this::noteId);
    }

    /** An error that names no request, such as a timeout, is about the one that was sent. */
    @Override
    public @Nullable HttpFailure read(Throwable error) {
        HttpFailure sent = lastRequest;
        HttpFailure failure = sent == null ? new WebClientErrors().read(error) : lastWire.describe(sent, error);
        return failure != null && declaredIdempotent ? failure.with(HttpFailure.Fact.DECLARED_IDEMPOTENT) : failure;
    }

    private Flux<ServerSentEvent<T>> connect(Scheduler scheduler) {
        Wire wire = new Wire();
        lastWire = wire;
        return request.get()
                .headers(this::addHeaders)
                .attributes(RequestOption.RETRIED_ABOVE.setTo(true))
                .attributes(attributes -> declaredIdempotent = RequestOption.IDEMPOTENT.isSetIn(attributes))
                .httpRequest(sent -> {
                    wire.note(sent);
                    lastRequest = WebClientErrors.ofRequest(sent.getMethod(), sent.getHeaders());
                    requireIntactId(wire.connector());
                })
                .exchangeToFlux(response -> eventsOf(response, wire, scheduler));
    }

    private void addHeaders(HttpHeaders headers) {
        if (headers.getFirst(HttpHeaders.ACCEPT) == null) {
            headers.set(HttpHeaders.ACCEPT, MediaType.TEXT_EVENT_STREAM_VALUE);
        }
        String id = lastId;
        if (id != null) {
            if (id.chars().anyMatch(octet -> (octet < ' ' && octet != '\t') || octet == 0x7f)) {
                throw cannotResume("it has a control character, which no HTTP header can carry");
            }
            // An empty id clears the header.
            headers.put(LAST_EVENT_ID, id.isEmpty() ? List.of() : List.of(id));
        }
    }

    /** Resuming from a damaged id would repeat or skip events without anybody knowing. */
    private void requireIntactId(Connector connector) {
        String id = lastId;
        if (id != null && !id.chars().allMatch(connector::canSendInHeader)) {
            throw cannotResume("the " + connector + " connector would damage its non-ASCII characters in a header."
                    + " Use Reactor Netty or Jetty, or ASCII ids");
        }
    }

    private IllegalStateException cannotResume(String why) {
        return lasting(new IllegalStateException("The event stream cannot resume after its last event's id: " + why));
    }

    /** Marks an error that a new connection would only meet again, so that no rule retries it. */
    private <E extends Throwable> E lasting(E error) {
        lasting = error;
        return error;
    }

    private Flux<ServerSentEvent<T>> eventsOf(ClientResponse response, Wire wire, Scheduler scheduler) {
        if (response.statusCode().isSameCodeAs(HttpStatus.NO_CONTENT)) {
            return Flux.empty();
        }
        if (!response.statusCode().is2xxSuccessful()) {
            ErrorResponse refusal = new ErrorResponse(response, wire);
            return refusal.readAhead(Nanos.UNLIMITED, scheduler)
                    .doOnCancel(refusal::cancel)
                    .flatMapMany(read -> {
                        refusal.cancel();
                        return Flux.error(refusal.toException());
                    });
        }
        String type = response.headers().asHttpHeaders().getFirst(HttpHeaders.CONTENT_TYPE);
        if (type != null && !StringUtils.startsWithIgnoreCase(type, MediaType.TEXT_EVENT_STREAM_VALUE)) {
            Buffers.close(response);
            wire.close();
            return Flux.error(
                    lasting(new UnsupportedMediaTypeException("Expected text/event-stream, but got " + type)));
        }
        AtomicReference<@Nullable Throwable> cut = new AtomicReference<>();
        Flux<DataBuffer> body = Buffers.bodyOf(response).onErrorResume(error -> {
            // Held back, since it would overtake the events that wait for demand.
            cut.set(error);
            return Mono.empty();
        });
        return new EventDecoder<T>(response.strategies(), dataType)
                .decode(body, time -> reconnectionTime = time)
                .onErrorMap(
                        error -> lasting(error instanceof DataBufferLimitException ? ending(response, error) : error))
                .concatWith(Mono.error(() -> ending(response, cut.get())));
    }

    /** Shaped as WebClient's own error for a cut body, so that it names the request. */
    private static Throwable ending(ClientResponse response, @Nullable Throwable cut) {
        return ErrorResponse.describe(response, new byte[0])
                .initCause(cut != null ? cut : new EOFException("The server closed the event stream"));
    }

    /** Keeps the id as a header carries it: in UTF-8, with one character for each byte, and no space at either end. */
    private void noteId(ServerSentEvent<T> event) {
        String id = event.id();
        if (id != null) {
            lastId = new String(id.getBytes(UTF_8), ISO_8859_1).replaceAll("^[ \t]+|(?<![ \t])[ \t]+$", "");
        }
    }
}
