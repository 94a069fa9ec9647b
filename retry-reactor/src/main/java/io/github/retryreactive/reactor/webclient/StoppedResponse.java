package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.RetriesStoppedException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import org.springframework.web.reactive.function.client.support.ClientResponseWrapper;
import reactor.core.publisher.Mono;

/**
 * The response on which a call stopped. Outer layers can trace the error that WebClient makes of it to that stop, on any thread. Under
 * {@code wrapFinalError()}, the error also has the reason as its cause.
 */
final class StoppedResponse extends ClientResponseWrapper {
    private final @Nullable RetriesStoppedException reason;
    private final @Nullable Consumer<Throwable> linkToStop;
    private final WatchedBody body;

    StoppedResponse(
            ClientResponse response,
            @Nullable RetriesStoppedException reason,
            @Nullable Consumer<Throwable> linkToStop,
            WatchedBody body) {
        super(response);
        this.reason = reason;
        this.linkToStop = linkToStop;
        this.body = body;
    }

    @Override
    public Mono<WebClientResponseException> createException() {
        // After a body has failed, WebClient asks for this error in order to give it a cause of its own.
        return Mono.defer(() -> body.hasFailed()
                ? super.createException()
                : super.createException().doOnNext(this::explain));
    }

    private void explain(WebClientResponseException error) {
        if (reason != null) {
            error.initCause(reason);
        }
        if (linkToStop != null) {
            linkToStop.accept(error);
        }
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
