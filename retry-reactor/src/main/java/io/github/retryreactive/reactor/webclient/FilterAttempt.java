package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.RetriesStoppedException;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.client.ClientCall;
import io.github.retryreactive.internal.log.Log;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.internal.loop.RequestProgress;
import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.reactor.internal.Scopes;
import io.github.retryreactive.reactor.internal.WebClientErrors;
import io.github.retryreactive.spi.Decision;
import io.github.retryreactive.spi.FailureReader;
import io.micrometer.observation.Observation;
import io.micrometer.observation.contextpropagation.ObservationThreadLocalAccessor;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.springframework.http.HttpRequest;
import org.springframework.web.reactive.function.client.ClientRequestObservationContext;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * One attempt of the filter. It subscribes to the exchange, and gives itself to the loop when the response has come. It
 * owns the connection, the response and the pacer's slot until it hands them to the caller or releases them.
 */
final class FilterAttempt implements CoreSubscriber<ClientResponse>, Subscription, FailureReader {
    /** Shows the policy an error status as an error, and releases an attempt whose response nobody will read. */
    static final ValueJudge<FilterAttempt> JUDGE = new ValueJudge<>() {
        @Override
        public @Nullable Throwable failureIn(FilterAttempt attempt) {
            ErrorResponse error = attempt.error;
            return error == null ? null : error.toException();
        }

        /** A pacer may refuse the retry long after the response. One that has been read whole holds no connection. */
        @Override
        public boolean keeps(FilterAttempt attempt) {
            ErrorResponse error = attempt.error;
            return error != null
                    && attempt.slot == null
                    && attempt.call.policy.pacer().isPresent();
        }

        @Override
        public FilterAttempt stoppedOn(FilterAttempt attempt, Decision.Stop stop) {
            attempt.stopped = stop.error() instanceof RetriesStoppedException reason ? reason : null;
            return attempt;
        }

        @Override
        public boolean release(FilterAttempt attempt) {
            attempt.release();
            return true;
        }
    };

    private static final String CANCELLED = "An exchange that was being cancelled";

    private final CoreSubscriber<? super FilterAttempt> loop;
    private final FilteredCall call;
    private final AttemptRecord record;
    private final Wire wire;
    private final RequestBody.@Nullable Sending body;

    private @Nullable Subscription exchange;
    private @Nullable RetriesStoppedException stopped;
    private volatile @Nullable ClientResponse response;
    private volatile @Nullable ErrorResponse error;
    private volatile @Nullable Runnable slot;
    private volatile @Nullable WatchedBody watchedBody;
    private volatile boolean released;
    private volatile boolean handedOver;

    private FilterAttempt(CoreSubscriber<? super FilterAttempt> loop, FilteredCall call, StreamLength streamLength) {
        this.loop = loop;
        this.call = call;
        this.record = Scopes.attemptIn(loop.currentContext());
        this.wire = new Wire(this::onSent, streamLength);
        this.body = call.bodyFor(wire);
    }

    /** Returns a Mono that makes one attempt each time the loop subscribes to it. */
    static Mono<FilterAttempt> source(FilteredCall call, ExchangeFunction next) {
        StreamLength streamLength = new StreamLength();
        return new Mono<>() {
            @Override
            public void subscribe(CoreSubscriber<? super FilterAttempt> loop) {
                new FilterAttempt(loop, call, streamLength).send(next);
            }
        };
    }

    private void send(ExchangeFunction next) {
        record.request().readFailureWith(this);
        if (record.number() > 1) {
            forgetObservedResponse(loop.currentContext());
        }
        Mono<ClientResponse> answer;
        try {
            AttemptRequest request = newRequest();
            wire.later.noteHandedOn(request.method().name(), request.url());
            answer = next.exchange(request);
        } catch (Throwable thrown) {
            Exceptions.throwIfJvmFatal(thrown);
            answer = Mono.error(thrown);
        }
        // A later filter may be holding the response when its attempt is cancelled.
        answer.doOnDiscard(ClientResponse.class, Buffers::close).subscribe(this);
    }

    private AttemptRequest newRequest() {
        return new AttemptRequest(call.requestFor(record), call, wire, body);
    }

    /** A response that a later filter built names no request, and {@code retryWhen} would take its error for a read's. */
    private HttpRequest requestOf(ClientResponse arrived) {
        return WebClientErrors.isReal(arrived.request()) ? arrived.request() : newRequest();
    }

    /** Or a call whose last attempt got no response would be recorded with the status of an earlier one. */
    @SuppressWarnings("NullAway") // The setter does not say so, but null is how the context starts.
    private static void forgetObservedResponse(ContextView context) {
        if (context.getOrDefault(ObservationThreadLocalAccessor.KEY, null) instanceof Observation observation
                && observation.getContext() instanceof ClientRequestObservationContext exchange) {
            exchange.setResponse(null);
        }
    }

    private void onSent() {
        record.request().onSent();
        if (!call.usesNetty.get() && wire.connector() == Connector.NETTY) {
            call.usesNetty.set(true);
        }
    }

    @Override
    public HttpFailure read(Throwable failure) {
        if (wire.streamLength.wasShortened()) {
            ClientCall.excuseTarget(record);
        }
        return call.describe(wire, failure);
    }

    @Override
    public Context currentContext() {
        return loop.currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        exchange = subscription;
        loop.onSubscribe(this);
    }

    @Override
    public void request(long count) {
        Objects.requireNonNull(exchange).request(count);
    }

    @Override
    public void onNext(ClientResponse arrived) {
        if (record.admission != null) {
            FilteredCall.noteQuota(record, arrived);
        }
        if (arrived.statusCode().value() < 400) {
            response = arrived;
            offer(record.admission != null && call.mayHaveBody(arrived));
            return;
        }
        ErrorResponse failed = new ErrorResponse(arrived, requestOf(arrived), wire);
        error = failed;
        response = arrived;
        failed.readAhead(record.timeLeft(), call.scheduler).subscribe(read -> offer(!read.hasEnded()), noTimer -> {
            failed.cancel();
            loop.onError(noTimer);
        });
        if (released) {
            failed.cancel();
        }
    }

    /** If the attempt has been abandoned, the loop gives it straight back to {@link #release}. */
    private void offer(boolean bodyIsOpen) {
        if (bodyIsOpen) {
            slot = call.holdForBody(record);
        }
        loop.onNext(this);
    }

    @Override
    public void onError(Throwable failure) {
        if (body != null) {
            body.abandon();
        }
        wire.noteError(failure);
        loop.onError(failure);
    }

    @Override
    public void onComplete() {
        if (response == null) {
            loop.onComplete();
        }
    }

    @Override
    public void cancel() {
        Subscription upstream = Objects.requireNonNull(exchange);
        if (!handedOver) {
            // Netty prepares a request only once it has a connection.
            if (wire.connector() == Connector.OTHER && call.usesNetty.get()) {
                record.request().onHeldUp(RequestProgress.HoldUp.LIKELY);
            }
            wire.cancel(() -> Log.guarded(CANCELLED, upstream::cancel));
            release();
            wire.close();
            return;
        }
        Log.guarded(CANCELLED, upstream::cancel);
        WatchedBody watched = watchedBody;
        if (watched == null || !watched.hasReader()) {
            // The caller may never read the body. A successful one is still the connector's to free, or to deliver.
            ErrorResponse failed = error;
            if (failed != null) {
                failed.cancel();
            }
            releaseSlot();
        }
    }

    /** Returns the response for the caller. Most need no change at all. */
    ClientResponse handOver() {
        handedOver = true;
        ClientResponse arrived = Objects.requireNonNull(response);
        ErrorResponse failed = error;
        Optional<Duration> idleTimeout = call.policy.idleTimeout();
        Decider write = failed == null || call.stoppedOnWrite() ? record.write() : null;
        Consumer<Throwable> onBroken = failed == null ? ClientCall.blameForBody(record) : null;
        // The JDK's connector absorbs the cancellation of a body, which leaves the connection open.
        if (failed == null
                && slot == null
                && onBroken == null
                && write == null
                && idleTimeout.isEmpty()
                && wire.connector() != Connector.JDK) {
            return arrived;
        }
        // WebClient reads an error's body before it tells the caller, so the attempt's limits still apply.
        WatchedBody watched = new WatchedBody(
                failed == null ? Buffers.bodyOf(arrived) : failed.body(),
                wire,
                call.scheduler,
                idleTimeout.map(Nanos::of).orElse(Nanos.UNLIMITED),
                failed == null || failed.hasEnded() ? Nanos.UNLIMITED : record.timeLeft(),
                slot,
                onBroken,
                write);
        watchedBody = watched;
        ClientResponse whole = arrived.mutate()
                .request(requestOf(arrived))
                .body(unread -> watched)
                .build();
        Consumer<Throwable> link = call.linkToStop(record);
        return stopped == null && link == null ? whole : new StoppedResponse(whole, stopped, link, watched);
    }

    /** May run more than once, and at the same time as the response arrives. */
    private void release() {
        released = true;
        if (body != null) {
            body.abandon();
        }
        ClientResponse arrived = response;
        ErrorResponse failed = error;
        if (failed != null) {
            failed.cancel();
        } else if (arrived != null) {
            wire.cancel(() -> Buffers.close(arrived));
            wire.close();
        }
        releaseSlot();
    }

    private void releaseSlot() {
        Runnable held = slot;
        if (held != null) {
            held.run();
        }
    }
}
