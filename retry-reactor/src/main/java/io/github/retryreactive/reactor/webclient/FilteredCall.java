package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.client.IdempotencyKeys;
import io.github.retryreactive.internal.loop.Deed;
import io.github.retryreactive.internal.loop.Marks;
import io.github.retryreactive.reactor.internal.WebClientErrors;
import io.github.retryreactive.spi.FailureReader;
import java.util.EnumSet;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpRequest;
import org.springframework.web.reactive.function.BodyInserters;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/**
 * What the filter knows about one call, which it tells both its own policy and any operator above.
 *
 * <p>The two differ in one thing. An operator above would run the filter anew, and so get a new key: to that operator,
 * a key that the filter made is no key. For the same reason, a key that a later filter adds counts for neither.
 */
final class FilteredCall implements FailureReader {
    private final ClientRequest request;
    private final @Nullable String madeKey;
    private volatile @Nullable RequestBody body;
    private volatile Wire lastWire = new Wire();
    private volatile boolean givenUp;

    FilteredCall(ClientRequest request, @Nullable IdempotencyKeys keys) {
        this.request = request;
        this.body = request.body() == BodyInserters.empty() ? null : new RequestBody(request.body());
        this.madeKey = keys == null || asWritten().isSafeToRepeat(Idempotency.BY_METHOD) ? null : keys.next();
    }

    ClientRequest.Builder nextAttempt(Wire wire) {
        lastWire = wire;
        ClientRequest.Builder attempt = ClientRequest.from(request).attribute(WebClientErrors.FILTER_ATTRIBUTE, this);
        return madeKey == null
                ? attempt
                : attempt.headers(headers -> headers.set(HttpFailure.IDEMPOTENCY_KEY, madeKey));
    }

    RequestBody.@Nullable Sending bodyFor(Wire wire) {
        RequestBody current = body;
        if (current != null && current.isSpent() && RequestOption.REPLAYABLE_BODY.isSetOn(request)) {
            current = new RequestBody(request.body());
            body = current;
        }
        return current == null ? null : current.forAttempt(wire);
    }

    void close() {
        RequestBody current = body;
        if (current != null) {
            current.close();
        }
    }

    private boolean isBodySpent() {
        RequestBody current = body;
        return current != null && current.isSpent() && !RequestOption.REPLAYABLE_BODY.isSetOn(request);
    }

    @Override
    public HttpFailure read(Throwable error) {
        HttpFailure failure = withFacts(
                madeKey == null
                        ? asWritten()
                        : HttpFailure.ofRequest(request.method().name(), madeKey));
        boolean retriedBelow = WebClientErrors.exchangeIn(error) instanceof WebClientResponseException response
                && wasGivenUpOnByAnotherFilter(response.getRequest());
        return lastWire.describe(retriedBelow ? failure.with(Fact.GIVEN_UP_ON) : failure, error);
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
        if (givenUp || madeKey != null || isBodySpent() || RequestOption.NO_RETRIES.isSetOn(request)) {
            Marks.leave(error, EnumSet.of(Deed.GAVE_UP));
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
        return isBodySpent() ? failure.with(Fact.BODY_SPENT) : failure;
    }
}
