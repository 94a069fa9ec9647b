package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.RetriesStoppedException;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import org.springframework.web.reactive.function.client.support.ClientResponseWrapper;
import reactor.core.publisher.Mono;

/** The last response under {@code wrapFinalError()}. The error that WebClient makes of it has the reason as its cause. */
final class StoppedResponse extends ClientResponseWrapper {
    private final RetriesStoppedException reason;
    private final WatchedBody body;

    StoppedResponse(ClientResponse response, RetriesStoppedException reason, WatchedBody body) {
        super(response);
        this.reason = reason;
        this.body = body;
    }

    @Override
    public Mono<WebClientResponseException> createException() {
        // After a body has failed, WebClient asks for this error in order to give it a cause of its own.
        return Mono.defer(() -> body.hasFailed()
                ? super.createException()
                : super.createException().doOnNext(error -> error.initCause(reason)));
    }

    @Override
    public <T> Mono<T> createError() {
        return createException().flatMap(Mono::error);
    }

    /** Spring's builder would forget the request of a response that is not its own. */
    @Override
    public Builder mutate() {
        return response().mutate();
    }
}
