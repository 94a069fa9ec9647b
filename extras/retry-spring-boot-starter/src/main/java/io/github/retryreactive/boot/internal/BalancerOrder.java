package io.github.retryreactive.boot.internal;

import io.github.retryreactive.reactor.internal.PolicyFilter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;

/**
 * Runs Spring Cloud's load balancer after the filters that retry, so that each attempt chooses an instance. It stays
 * before a later filter of one attempt, which is there to keep a gate for each instance.
 *
 * <p>The application may add its retry filter at any time until it builds the client, and again after {@code mutate()}.
 * So this stands first in the list of filters. WebClient joins the list with {@code andThen}, which hands it all the
 * others. If it is not first it does nothing, and the retry filter warns. Immutable.
 */
final class BalancerOrder implements ExchangeFilterFunction {
    private static final String SPRING_CLOUD = "org.springframework.cloud.client.loadbalancer.reactive";

    private final List<ExchangeFilterFunction> filters;
    private final Runnable onRetryFilter;
    private final ExchangeFilterFunction chain;

    /** Is told when a load-balanced client turns out to have a retry filter. */
    BalancerOrder(Runnable onRetryFilter) {
        this(List.of(), onRetryFilter);
    }

    private BalancerOrder(List<ExchangeFilterFunction> filters, Runnable onRetryFilter) {
        this.filters = filters;
        this.onRetryFilter = onRetryFilter;
        this.chain = repaired(filters, onRetryFilter).stream()
                .reduce(ExchangeFilterFunction::andThen)
                .orElse((request, next) -> next.exchange(request));
    }

    /** Puts this first among a builder's filters, if they include the load balancer. */
    void addTo(List<ExchangeFilterFunction> builders) {
        if (builders.stream().anyMatch(BalancerOrder::isBalancer) && !builders.contains(this)) {
            builders.add(0, this);
        }
    }

    @Override
    public ExchangeFilterFunction andThen(ExchangeFilterFunction next) {
        List<ExchangeFilterFunction> all = new ArrayList<>(filters);
        all.add(next);
        return new BalancerOrder(all, onRetryFilter);
    }

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        return chain.filter(request, next);
    }

    /** Moves the balancer no further than it must, so that other filters see the address that they would without us. */
    private static List<ExchangeFilterFunction> repaired(List<ExchangeFilterFunction> filters, Runnable onRetryFilter) {
        int balancer = matches(filters, BalancerOrder::isBalancer).indexOf(true);
        if (balancer < 0 || filters.stream().noneMatch(BalancerOrder::repeats)) {
            return filters;
        }
        onRetryFilter.run();
        List<ExchangeFilterFunction> all = new ArrayList<>(filters);
        ExchangeFilterFunction moved = keepingCallback(all.remove(balancer));
        int place = matches(all, BalancerOrder::repeats).lastIndexOf(true) + 1;
        while (place < balancer && !(all.get(place) instanceof PolicyFilter)) {
            place++;
        }
        all.add(place, moved);
        return all;
    }

    /** The balancer's copy of a request lacks the callback by which an attempt finds its connection, to close it. */
    private static ExchangeFilterFunction keepingCallback(ExchangeFilterFunction balancer) {
        return (request, next) -> balancer.filter(request, chosen -> {
            Consumer<ClientHttpRequest> callback = request.httpRequest();
            return next.exchange(
                    callback == null || chosen.httpRequest() != null
                            ? chosen
                            : ClientRequest.from(chosen).httpRequest(callback).build());
        });
    }

    private static List<Boolean> matches(List<ExchangeFilterFunction> filters, Predicate<ExchangeFilterFunction> test) {
        return filters.stream().map(test::test).toList();
    }

    /** Goes by name, because Spring Cloud may be absent. */
    static boolean isBalancer(ExchangeFilterFunction filter) {
        return filter.getClass().getPackageName().equals(SPRING_CLOUD);
    }

    private static boolean repeats(ExchangeFilterFunction filter) {
        return filter instanceof PolicyFilter retry && retry.repeats();
    }
}
