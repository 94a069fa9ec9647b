package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.internal.client.IdempotencyKeys;
import io.github.retryreactive.internal.loop.Calls;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.internal.Options;
import io.github.retryreactive.reactor.internal.RetryOperators;
import io.micrometer.observation.Observation;
import io.micrometer.observation.contextpropagation.ObservationThreadLocalAccessor;
import java.net.URI;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientRequestObservationContext;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Runs the rest of the filter chain once per attempt, in the same loop as the transformer's. */
final class RetryFilter implements ExchangeFilterFunction {
    private final Function<URI, RetryPolicy> policies;
    private final Options options;
    private final @Nullable IdempotencyKeys keys;
    private final @Nullable String attemptHeader;

    RetryFilter(
            Function<URI, RetryPolicy> policies,
            Options options,
            @Nullable IdempotencyKeys keys,
            @Nullable String attemptHeader) {
        this.policies = policies;
        this.options = options;
        this.keys = keys;
        this.attemptHeader = attemptHeader;
    }

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        if (RequestOption.RETRIED_ABOVE.isSetOn(request)) {
            return next.exchange(request);
        }
        return Mono.defer(() -> {
            FilteredCall call = new FilteredCall(request, keys);
            Mono<FilterAttempt> attempt = Mono.deferContextual(context -> attempt(call, context, next))
                    // A later filter may be holding the response when its attempt is cancelled.
                    .doOnDiscard(ClientResponse.class, Buffers::close);
            return RetryOperators.mono(
                            attempt, Calls.of(policyFor(request)), options.forRequest(call), FilterAttempt.JUDGE)
                    .map(FilterAttempt::handOver)
                    .doOnError(call::onFinalError)
                    .doFinally(signal -> call.close());
        });
    }

    private RetryPolicy policyFor(ClientRequest request) {
        RetryPolicy policy = RequestOption.POLICY.valueIn(request) instanceof RetryPolicy chosen
                ? chosen
                : policies.apply(request.url());
        return RequestOption.NO_RETRIES.isSetOn(request)
                ? policy.toBuilder().maxAttempts(1).build()
                : policy;
    }

    private Mono<FilterAttempt> attempt(FilteredCall call, ContextView context, ExchangeFunction next) {
        int attempt = ReactorRetry.attempt(context);
        if (attempt > 1) {
            forgetObservedResponse(context);
        }
        Wire wire = new Wire();
        ClientRequest.Builder request = call.nextAttempt(wire).httpRequest(wire::note);
        RequestBody.Sending body = call.bodyFor(wire);
        if (body != null) {
            request.body(body);
        }
        if (attemptHeader != null) {
            request.headers(headers -> headers.set(attemptHeader, Integer.toString(attempt)));
        }
        return new FilterAttempt(wire, body, options.scheduler()).await(next.exchange(request.build()));
    }

    /** Or a call whose last attempt got no response would be recorded with the status of an earlier one. */
    @SuppressWarnings("NullAway") // The setter does not say so, but null is how the context starts.
    private static void forgetObservedResponse(ContextView context) {
        if (context.getOrDefault(ObservationThreadLocalAccessor.KEY, null) instanceof Observation observation
                && observation.getContext() instanceof ClientRequestObservationContext exchange) {
            exchange.setResponse(null);
        }
    }
}
