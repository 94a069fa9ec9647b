package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.CallRejectedException;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.client.ClientCall;
import io.github.retryreactive.internal.client.ClientOptions;
import io.github.retryreactive.internal.client.KeyedPolicies;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.reactor.internal.WebClientErrors;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.web.reactive.function.BodyInserters;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.scheduler.Scheduler;

/** What all attempts of one call through the filter share: the request, its key and its body. */
final class FilteredCall extends ClientCall implements WebClientErrors.Filter {
    final RetryPolicy policy;
    final Scheduler scheduler;

    /** Whether any call of the filter has been seen to use Reactor Netty. */
    final AtomicBoolean usesNetty;

    private final ClientRequest request;
    private final boolean addsHeaders;
    private final @Nullable String madeKey;
    private volatile @Nullable RequestBody body;
    private volatile boolean sawNoRedirect;

    FilteredCall(
            ClientRequest request,
            ClientOptions<?> options,
            KeyedPolicies.@Nullable Lease lease,
            RetryPolicy policy,
            Scheduler scheduler,
            AtomicBoolean usesNetty) {
        super(
                options,
                lease,
                RetryFilter.routeOf(request, options),
                request.method().name(),
                request.headers().getFirst(HttpFailure.IDEMPOTENCY_KEY),
                RequestOption.IDEMPOTENT.isSetOn(request),
                !RequestOption.NO_RETRIES.isSetOn(request));
        this.policy = policy;
        this.scheduler = scheduler;
        this.usesNetty = usesNetty;
        this.request = request;
        this.addsHeaders = options.addsHeaders();
        this.madeKey = addsHeaders ? options.newKeyFor(asWritten()) : null;
    }

    boolean hasBody() {
        return request.body() != BodyInserters.empty();
    }

    /** Returns the body for a new attempt, or null if the request has none. */
    RequestBody.@Nullable Sending bodyFor(Wire wire) {
        if (!hasBody()) {
            return null;
        }
        RequestBody current = body;
        if (current == null || (current.isSpent() && RequestOption.REPLAYABLE_BODY.isSetOn(request))) {
            current = new RequestBody(request.body());
            body = current;
        }
        return current.forAttempt(wire);
    }

    void closeBody() {
        RequestBody current = body;
        if (current != null) {
            current.close();
        }
    }

    /** Returns the user's request with its target's URL and the headers that the options add, and copies it only if need be. */
    ClientRequest requestFor(AttemptRecord attempt) {
        Map<String, String> added = addsHeaders ? new LinkedHashMap<>() : Map.of();
        if (addsHeaders) {
            addHeaders(attempt, added::put);
        }
        String url = urlFor(attempt);
        return added.isEmpty() && url == null
                ? request
                : ClientRequest.from(request)
                        .url(url == null ? request.url() : URI.create(url))
                        .headers(headers -> added.forEach(headers::set))
                        .build();
    }

    /** Tells the attempt's target and its pacer what the response's rate-limit headers say. */
    static void noteQuota(AttemptRecord attempt, ClientResponse response) {
        reportQuota(attempt, name -> response.headers().header(name));
    }

    /** Returns false for a response that ends with its headers, which nobody has to read or release. */
    boolean mayHaveBody(ClientResponse response) {
        int status = response.statusCode().value();
        return status != 204
                && status != 304
                && !request.method().equals(HttpMethod.HEAD)
                && !response.headers().header(HttpHeaders.CONTENT_LENGTH).contains("0");
    }

    HttpFailure describe(Wire wire, Throwable error) {
        HttpFailure failure = wire.describe(asSent(), error);
        sawNoRedirect =
                !failure.has(Fact.ANSWERED_BEFORE) && !failure.has(Fact.MAYBE_REDIRECTED) && failure.status() != 0;
        return wire.connector() == Connector.OTHER && wasRefusedByLaterFilter(error)
                ? failure.with(Fact.NEVER_SENT)
                : failure;
    }

    @Override
    public boolean sawNoRedirect() {
        return sawNoRedirect;
    }

    /** The gate or pacer of another retry filter can refuse a request, and so can Spring Cloud's load balancer. */
    private static boolean wasRefusedByLaterFilter(Throwable error) {
        return error instanceof CallRejectedException
                || (error instanceof WebClientResponseException.ServiceUnavailable response
                        && response.getRequest() instanceof AttemptRequest
                        && response.getResponseBodyAsString().startsWith("LoadBalancer does not contain an instance"));
    }

    /** Only for a failure that comes before an attempt has its own reader. */
    @Override
    public HttpFailure read(Throwable error) {
        return asSent();
    }

    @Override
    public OptionalLong cost() {
        return RequestOption.COST.valueIn(request) instanceof OptionalLong cost ? cost : OptionalLong.empty();
    }

    @Override
    protected @Nullable String madeKey() {
        return madeKey;
    }

    @Override
    protected boolean isBodySpent() {
        RequestBody current = body;
        return current != null && current.isSpent() && !RequestOption.REPLAYABLE_BODY.isSetOn(request);
    }

    /** Only sending a body shows its kind. The loop asks before the first attempt, and again when a hedge is due. */
    @Override
    protected boolean hasStreamedBody() {
        RequestBody current = body;
        return current != null && !current.isCopied();
    }
}
