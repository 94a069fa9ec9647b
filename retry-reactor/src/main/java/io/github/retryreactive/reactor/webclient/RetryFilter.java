package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.internal.client.BaseUris;
import io.github.retryreactive.internal.client.ClientOptions;
import io.github.retryreactive.internal.client.KeyedPolicies;
import io.github.retryreactive.internal.http.Destination;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.reactor.internal.Options;
import io.github.retryreactive.reactor.internal.PolicyFilter;
import io.github.retryreactive.reactor.internal.SourceLoop;
import java.net.URI;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;

/** Runs the rest of the filter chain once per attempt, in the same loop as the transformer's. */
final class RetryFilter implements ExchangeFilterFunction, PolicyFilter {
    private final ClientOptions<ClientRequest> client;
    private final Options options;
    private final boolean repeats;
    private final AtomicBoolean usesNetty = new AtomicBoolean();
    private final BalancerWarning balancer = new BalancerWarning();

    RetryFilter(ClientOptions<ClientRequest> client, Options options) {
        this.client = client;
        this.options = options;
        this.repeats = client.policy().maxAttempts().orElse(Integer.MAX_VALUE) > 1;
    }

    @Override
    public boolean repeats() {
        return repeats;
    }

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        if (RequestOption.RETRIED_ABOVE.valueIn(request) instanceof StreamRouting stream) {
            if (options.refresh != null) {
                stream.onFiltersRefresh.accept(options.refresh);
            }
            return Mono.defer(() -> next.exchange(stream.route(request, client)));
        }
        if (repeats) {
            balancer.check(request, client.policy());
        }
        return Mono.defer(() -> {
            if (RequestOption.POLICY.valueIn(request) instanceof RetryPolicy chosen) {
                return exchange(request, next, chosen, null);
            }
            KeyedPolicies.Lease lease = client.leaseFor(request);
            return lease == null
                    ? exchange(request, next, client.policy(), null)
                    : Mono.defer(() -> exchange(request, next, lease.policy(), lease))
                            .doFinally(signal -> lease.release());
        });
    }

    private Mono<ClientResponse> exchange(
            ClientRequest request, ExchangeFunction next, RetryPolicy policy, KeyedPolicies.@Nullable Lease lease) {
        FilteredCall call = new FilteredCall(request, client, lease, policy, options.scheduler(), usesNetty);
        Mono<ClientResponse> response = SourceLoop.mono(
                        FilterAttempt.source(call, next),
                        DeciderFactory.of(policy),
                        options.forRequest(call),
                        FilterAttempt.JUDGE)
                .map(FilterAttempt::handOver);
        return call.hasBody() ? response.doFinally(signal -> call.closeBody()) : response;
    }

    /** Returns null for a relative URL. */
    static @Nullable String destinationOf(ClientRequest request) {
        return request.url().getRawAuthority() == null
                ? null
                : Destination.of(request.url()).text();
    }

    /** Returns null unless the request is for the client's targets. */
    static BaseUris.@Nullable Routed routeOf(ClientRequest request, ClientOptions<?> client) {
        BaseUris bases = client.bases();
        URI url = request.url();
        // A URL such as https:/example.com was meant for some host, although it names none.
        return bases == null || (url.isAbsolute() && url.getRawAuthority() == null)
                ? null
                : bases.route(destinationOf(request), url.getRawPath(), url.getRawQuery());
    }
}
