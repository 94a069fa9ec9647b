package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.internal.loop.ValueJudge;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.function.BodyExtractors;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Scheduler;

/** Shows the policy an error response as an error, and frees the connection of a response that nobody will read. */
final class ResponseJudge implements ValueJudge<ClientResponse> {
    private static final int DRAIN_BYTES = 64 * 1024;
    private static final Duration DRAIN_TIME = Duration.ofSeconds(1);

    private final Scheduler scheduler;

    ResponseJudge(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** Unlike {@link ClientResponse#createException()}, leaves the body for the caller. */
    static WebClientResponseException describe(ClientResponse response) {
        HttpStatus known = HttpStatus.resolve(response.statusCode().value());
        return WebClientResponseException.create(
                response.statusCode(),
                known == null ? "" : known.getReasonPhrase(),
                response.headers().asHttpHeaders(),
                new byte[0],
                null,
                response.request());
    }

    @Override
    public @Nullable Throwable failureIn(ClientResponse response) {
        return response.statusCode().value() < 400 ? null : describe(response);
    }

    /** Reading a short body to its end saves the connection. Past the limits, a new connection is cheaper. */
    @Override
    public boolean release(ClientResponse response) {
        Flux.defer(() -> response.body(BodyExtractors.toDataBuffers()))
                .transform(Buffers::closingOnCancel)
                .map(ResponseJudge::releaseAndMeasure)
                .scan(0L, Long::sum)
                .takeUntil(total -> total > DRAIN_BYTES)
                .take(DRAIN_TIME, scheduler)
                .onErrorComplete()
                .subscribe();
        return true;
    }

    private static long releaseAndMeasure(DataBuffer buffer) {
        int size = buffer.readableByteCount();
        DataBufferUtils.release(buffer);
        return size;
    }
}
