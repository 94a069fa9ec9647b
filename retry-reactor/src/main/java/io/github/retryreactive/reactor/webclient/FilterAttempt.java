package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.loop.ValueJudge;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.web.reactive.function.client.ClientResponse;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;
import reactor.core.scheduler.Scheduler;

/** One attempt of the filter. It owns the connection and the response until it hands them over or releases them. */
final class FilterAttempt {
    /** Shows the policy an error status as an error, and releases an attempt whose response nobody will read. */
    static final ValueJudge<FilterAttempt> JUDGE = new ValueJudge<>() {
        @Override
        public @Nullable Throwable failureIn(FilterAttempt attempt) {
            ErrorResponse error = attempt.error;
            return error == null ? null : error.toException();
        }

        @Override
        public boolean release(FilterAttempt attempt) {
            attempt.release();
            return true;
        }
    };

    private final Wire wire;
    private final RequestBody.@Nullable Sending body;
    private final Scheduler scheduler;
    private volatile @Nullable ClientResponse response;
    private volatile @Nullable ErrorResponse error;
    private volatile boolean released;
    private volatile boolean handedOver;

    FilterAttempt(Wire wire, RequestBody.@Nullable Sending body, Scheduler scheduler) {
        this.wire = wire;
        this.body = body;
        this.scheduler = scheduler;
    }

    Mono<FilterAttempt> await(Mono<ClientResponse> exchange) {
        return exchange.flatMap(this::onResponse).doFinally(signal -> {
            // A caller that has the response may cancel this Mono and still read the body.
            if (signal == SignalType.CANCEL && !handedOver) {
                release();
                wire.close();
            }
        });
    }

    private Mono<FilterAttempt> onResponse(ClientResponse arrived) {
        Mono<FilterAttempt> ready = Mono.just(this);
        if (arrived.statusCode().value() >= 400) {
            ErrorResponse failed = new ErrorResponse(arrived, wire);
            ready = failed.readAhead(Nanos.UNLIMITED, scheduler).then(ready);
            error = failed;
        }
        response = arrived;
        if (released) {
            release();
        }
        return ready;
    }

    ClientResponse handOver() {
        handedOver = true;
        ClientResponse arrived = Objects.requireNonNull(response);
        ErrorResponse failed = error;
        if (failed == null && wire.connector() != Connector.JDK) {
            return arrived;
        }
        Flux<DataBuffer> content = failed == null ? Buffers.bodyOf(arrived) : failed.body();
        return arrived.mutate()
                .request(arrived.request())
                .body(unread -> content)
                .build();
    }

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
            Buffers.close(arrived);
            wire.close();
        }
    }
}
