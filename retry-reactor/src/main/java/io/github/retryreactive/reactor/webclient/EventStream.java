package io.github.retryreactive.reactor.webclient;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.retryreactive.RetryHint;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.Targets;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.client.BaseUris;
import io.github.retryreactive.internal.client.ClientOptions;
import io.github.retryreactive.internal.client.LaterRequests;
import io.github.retryreactive.internal.client.Propagation;
import io.github.retryreactive.internal.failure.Causes;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.internal.loop.Refresh;
import io.github.retryreactive.internal.loop.Surface;
import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.reactor.internal.Options;
import io.github.retryreactive.reactor.internal.Scopes;
import io.github.retryreactive.reactor.internal.SourceLoop;
import io.github.retryreactive.reactor.internal.WebClientErrors;
import io.github.retryreactive.spi.FailureReader;
import java.io.EOFException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferLimitException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.util.StringUtils;
import org.springframework.web.reactive.function.UnsupportedMediaTypeException;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;
import reactor.core.scheduler.Scheduler;

/** One subscription to a stream of server-sent events, over as many connections as it takes. */
final class EventStream<T> implements Surface {
    private static final String LAST_EVENT_ID = "Last-Event-ID";
    private static final Pattern OUTER_SPACE = Pattern.compile("^[ \\t]+|(?<![ \\t])[ \\t]+$");

    private final Supplier<? extends WebClient.RequestHeadersSpec<?>> request;
    private final ResolvableType dataType;
    private final ClientOptions<?> client;
    private final Scheduler scheduler;
    private final long idleTimeout;

    /** Spring shows a request's method only when a connector sends it. Until then, this is null. */
    private volatile @Nullable HttpFailure sent;

    private volatile @Nullable StreamRouting latestRouting;
    private volatile @Nullable Refresh filtersRefresh;
    private volatile boolean started;
    private volatile boolean sentAsGet;
    private volatile @Nullable Throwable lasting;
    private volatile @Nullable String lastId;
    private volatile @Nullable Duration reconnectionTime;

    EventStream(
            Supplier<? extends WebClient.RequestHeadersSpec<?>> request,
            ResolvableType dataType,
            ClientOptions<?> client,
            Scheduler scheduler) {
        this.request = request;
        this.dataType = dataType;
        this.client = client;
        this.scheduler = scheduler;
        this.idleTimeout = client.policy().idleTimeout().map(Nanos::of).orElse(Nanos.UNLIMITED);
    }

    Flux<ServerSentEvent<T>> events(Options options) {
        RetryPolicy policy = client.policy().toBuilder()
                .hintFrom(error -> Optional.ofNullable(reconnectionTime).map(RetryHint::after))
                .neverRetry(RetryRule.when(error -> Causes.find(error, link -> link == lasting) != null))
                .build();
        Flux<ServerSentEvent<T>> connection =
                Flux.deferContextual(context -> new Connection(Scopes.attemptIn(context)).open());
        // The loop would time the gaps between events, but a heartbeat is a sign of life too.
        DeciderFactory deciders = DeciderFactory.of(policy).forEventStream();
        // The id is noted outside the loop, which drops an event that loses a race with a timeout or a hedge.
        return SourceLoop.flux(connection, deciders, options.forRequest(this), ValueJudge.none())
                .doOnNext(this::noteId);
    }

    private void noteId(ServerSentEvent<T> event) {
        String id = event.id();
        if (id != null) {
            lastId = id;
        }
    }

    @Override
    public @Nullable HttpFailure read(Throwable error) {
        return sent;
    }

    @Override
    public @Nullable HttpFailure seenFromAbove() {
        return sent;
    }

    @Override
    public boolean isRequest() {
        return true;
    }

    @Override
    public @Nullable Refresh clientsRefresh() {
        return filtersRefresh;
    }

    /** Only the first connection shows whether the stream is for the targets at all. */
    @Override
    public @Nullable Targets<?> targets() {
        BaseUris bases = client.bases();
        StreamRouting latest = latestRouting;
        return bases == null || (latest != null && latest.isElsewhere()) ? null : bases.targets();
    }

    /** Any other request may have a streamed body. The loop asks before the first attempt, and again when a hedge is due. */
    @Override
    public boolean mayHedge() {
        return sentAsGet || !started;
    }

    /** Marks an error that a new connection would only meet again, so that no rule retries it. */
    private <E extends Throwable> E lasting(E error) {
        lasting = error;
        return error;
    }

    /** One attempt. */
    private final class Connection implements FailureReader {
        private final AttemptRecord record;
        private final StreamRouting routing;
        private final Wire wire = new Wire(() -> {}, new StreamLength());
        private final @Nullable String id = asHeader(lastId);
        private volatile boolean declaredIdempotent;
        private volatile @Nullable ClientRequest callers;
        private volatile boolean sentCallers;

        Connection(AttemptRecord record) {
            this.record = record;
            this.routing =
                    new StreamRouting(client, record, EventStream.this::lasting, refresh -> filtersRefresh = refresh);
        }

        Flux<ServerSentEvent<T>> open() {
            started = true;
            if (record.visit() != null) {
                latestRouting = routing;
            }
            record.request().readFailureWith(this);
            return request.get()
                    .headers(this::addHeaders)
                    .attributes(RequestOption.RETRIED_ABOVE.setTo(routing))
                    .attributes(this::readOptions)
                    .httpRequest(this::onSending)
                    .exchangeToFlux(this::eventsOf)
                    .as(wire::cancellingSafely)
                    .doOnError(wire::noteError)
                    .doFinally(signal -> {
                        if (signal == SignalType.CANCEL) {
                            wire.close();
                        }
                    });
        }

        private void readOptions(Map<String, Object> attributes) {
            declaredIdempotent = RequestOption.IDEMPOTENT.isSetIn(attributes);
            if (RequestOption.COST.isSetIn(attributes)) {
                throw lasting(
                        new IllegalArgumentException("serverSentEvents cannot honour a cost, because it builds the"
                                + " request after its turn has come: use the filter with bodyToFlux instead"));
            }
        }

        /** An error that names no request, such as a timeout, is about the one that was sent. */
        @Override
        public @Nullable HttpFailure read(Throwable error) {
            HttpFailure known = sent;
            if (known != null) {
                return wire.describe(known, error);
            }
            HttpFailure named = new WebClientErrors().read(error);
            return named == null ? null : withDeclaration(named);
        }

        private HttpFailure withDeclaration(HttpFailure failure) {
            return declaredIdempotent ? failure.with(HttpFailure.Fact.DECLARED_IDEMPOTENT) : failure;
        }

        private void addHeaders(HttpHeaders headers) {
            if (headers.getFirst(HttpHeaders.ACCEPT) == null) {
                headers.set(HttpHeaders.ACCEPT, MediaType.TEXT_EVENT_STREAM_VALUE);
            }
            if (client.propagates()) {
                Propagation.write(record, headers::set);
            }
            if (id != null) {
                if (id.chars().anyMatch(octet -> (octet < ' ' && octet != '\t') || octet == 0x7f)) {
                    throw cannotResume("it has a control character, which no HTTP header can carry");
                }
                // An empty id clears the header.
                headers.put(LAST_EVENT_ID, id.isEmpty() ? List.of() : List.of(id));
            }
        }

        private void onSending(ClientHttpRequest message) {
            routing.onSending();
            noteSent(message);
            // Resuming from a damaged id would repeat or skip events without anybody knowing.
            Connector connector = wire.connector();
            if (id != null && !id.chars().allMatch(connector::canSendInHeader)) {
                throw cannotResume("the " + connector + " connector would damage its non-ASCII characters in a header."
                        + " Use Reactor Netty or Jetty, or ASCII ids");
            }
        }

        private void noteSent(ClientHttpRequest message) {
            ClientRequest own = routing.callersRequest(message);
            if (own != callers) {
                callers = own;
                wire.later.forgetSent();
                wire.later.noteHandedOn(own.method().name(), own.url());
            }
            wire.note(message);
            // A filter may answer a POST with the stream of a GET, and each connection would repeat the POST.
            boolean isOtherRead = LaterRequests.wentOnToRead(
                    own.method().name(), message.getMethod().name());
            if (!isOtherRead || !sentCallers) {
                sentCallers = !isOtherRead;
                sent = withDeclaration(WebClientErrors.ofRequest(message.getMethod(), message.getHeaders()));
                sentAsGet = !isOtherRead && message.getMethod().equals(HttpMethod.GET);
            }
        }

        private IllegalStateException cannotResume(String why) {
            return lasting(
                    new IllegalStateException("The event stream cannot resume after its last event's id: " + why));
        }

        private Flux<ServerSentEvent<T>> eventsOf(ClientResponse response) {
            record.request().onAnswered();
            FilteredCall.noteQuota(record, response);
            if (response.statusCode().isSameCodeAs(HttpStatus.NO_CONTENT)) {
                return Flux.empty();
            }
            if (!response.statusCode().is2xxSuccessful()) {
                ErrorResponse refusal = new ErrorResponse(response, response.request(), wire);
                return refusal.readAhead(Math.min(idleTimeout, record.timeLeft()), scheduler)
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
            return decode(response);
        }

        private Flux<ServerSentEvent<T>> decode(ClientResponse response) {
            // The body's error is held back, since it would overtake the events that wait for demand.
            AtomicReference<@Nullable Throwable> cut = new AtomicReference<>();
            Flux<DataBuffer> body = new WatchedBody(
                            Buffers.bodyOf(response), wire, scheduler, idleTimeout, Nanos.UNLIMITED, null, null, null)
                    .doOnError(cut::set)
                    .onErrorComplete();
            return new EventDecoder<T>(response.strategies(), dataType)
                    .decode(body, time -> reconnectionTime = time)
                    .onErrorMap(error -> {
                        wire.close();
                        return lasting(error instanceof DataBufferLimitException ? ending(response, error) : error);
                    })
                    .concatWith(Mono.error(() -> ending(response, cut.get())));
        }
    }

    /** Returns an id as a header carries it: in UTF-8, with one character for each byte, and no space at either end. */
    private static @Nullable String asHeader(@Nullable String id) {
        return id == null
                ? null
                : OUTER_SPACE
                        .matcher(new String(id.getBytes(UTF_8), ISO_8859_1))
                        .replaceAll("");
    }

    /** Shaped as WebClient's own error for a cut body, so that it names the request. */
    private static Throwable ending(ClientResponse response, @Nullable Throwable cut) {
        return ErrorResponse.describe(response, response.request(), new byte[0])
                .initCause(cut != null ? cut : new EOFException("The server closed the event stream"));
    }
}
