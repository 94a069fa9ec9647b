package io.github.retryreactive.boot.internal;

import io.github.retryreactive.reactor.internal.PolicyFilter;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import java.util.function.Supplier;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;

/** A retry filter that gains its refresh once that bean exists. It is a {@link PolicyFilter}, so that {@link BalancerOrder} finds it. */
final class RefreshingFilter implements ExchangeFilterFunction, PolicyFilter {
    private final Supplier<ExchangeFilterFunction> current;
    private final boolean repeats;

    RefreshingFilter(WebClientRetry options, ConfiguredRefresh refresh, ConfigurableListableBeanFactory beans) {
        ExchangeFilterFunction plain = options.filter();
        repeats = plain instanceof PolicyFilter retry && retry.repeats();
        current = refresh.onceBeanExists(
                beans,
                plain,
                (rule, publisher) -> options.refreshOn(rule, publisher).filter());
    }

    @Override
    public boolean repeats() {
        return repeats;
    }

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        return current.get().filter(request, next);
    }
}
