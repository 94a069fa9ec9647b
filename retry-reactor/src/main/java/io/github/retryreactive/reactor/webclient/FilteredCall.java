package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.client.IdempotencyKeys;
import io.github.retryreactive.internal.failure.GivenUp;
import io.github.retryreactive.reactor.internal.WebClientErrors;
import io.github.retryreactive.spi.FailureReader;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpRequest;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/**
 * What the filter knows about one call, which it tells both its own policy and any operator above.
 *
 * <p>The two differ in one thing. An operator above would run the filter anew, and so get a new key: to that operator,
 * a key that the filter made is no key. For the same reason, a key that a later filter adds counts for neither.
 */
final class FilteredCall implements FailureReader {
    private final ClientRequest request;
    private final RequestBody body;
    private final @Nullable String madeKey;
    private volatile boolean givenUp;

    FilteredCall(ClientRequest request, @Nullable IdempotencyKeys keys) {
        this.request = request;
        this.body = new RequestBody(request.body(), RequestOption.REPLAYABLE_BODY.isSetOn(request));
        this.madeKey = keys == null || asWritten().isSafeToRepeat(Idempotency.BY_METHOD) ? null : keys.next();
    }

    ClientRequest.Builder nextAttempt() {
        ClientRequest.Builder attempt = ClientRequest.from(request)
                .attribute(WebClientErrors.FILTER_ATTRIBUTE, this)
                .body(body.nextAttempt());
        return madeKey == null
                ? attempt
                : attempt.headers(headers -> headers.set(HttpFailure.IDEMPOTENCY_KEY, madeKey));
    }

    @Override
    public HttpFailure read(Throwable error) {
        HttpFailure failure = withFacts(
                madeKey == null
                        ? asWritten()
                        : HttpFailure.ofRequest(request.method().name(), madeKey));
        Throwable exchange = WebClientErrors.exchangeIn(error);
        if (exchange instanceof WebClientResponseException response) {
            boolean retriedBelow = wasGivenUpOnByAnotherFilter(response.getRequest());
            return WebClientErrors.withResponse(retriedBelow ? failure.with(Fact.GIVEN_UP_ON) : failure, response);
        }
        // If the connector took the body, it had a connection: the one that failed was for a redirect.
        boolean neverSent = exchange instanceof WebClientRequestException unanswered
                && WebClientErrors.failedToConnect(unanswered)
                && !body.wasTakenInLastAttempt();
        return neverSent ? failure.with(Fact.NEVER_SENT) : failure;
    }

    private boolean wasGivenUpOnByAnotherFilter(@Nullable HttpRequest sent) {
        return sent != null
                && sent.getAttributes().get(WebClientErrors.FILTER_ATTRIBUTE) instanceof FilteredCall innermost
                && innermost != this
                && innermost.givenUp;
    }

    @Override
    public void onGiveUp(Throwable error) {
        givenUp = true;
    }

    /** An error has no attributes to tell an operator above what it must not repeat, so it is marked instead. */
    void onFinalError(Throwable error) {
        if (givenUp || madeKey != null || body.isSpent() || RequestOption.NO_RETRIES.isSetOn(request)) {
            GivenUp.add(error);
        }
    }

    @Override
    public HttpFailure seenFromAbove() {
        HttpFailure failure = withFacts(asWritten());
        return givenUp || RequestOption.NO_RETRIES.isSetOn(request) ? failure.with(Fact.GIVEN_UP_ON) : failure;
    }

    private HttpFailure asWritten() {
        return WebClientErrors.ofRequest(request.method(), request.headers());
    }

    private HttpFailure withFacts(HttpFailure bare) {
        HttpFailure failure = RequestOption.IDEMPOTENT.isSetOn(request) ? bare.with(Fact.DECLARED_IDEMPOTENT) : bare;
        return body.isSpent() ? failure.with(Fact.BODY_SPENT) : failure;
    }
}
