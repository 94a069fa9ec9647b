package io.github.retryreactive.boot.internal;

import io.github.retryreactive.Targets;
import io.github.retryreactive.internal.client.BaseUris;
import io.github.retryreactive.internal.http.Destination;
import java.net.URI;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.web.reactive.function.client.WebClient;

/** Makes sure that an HTTP service group's calls reach its targets, because the filter leaves a request for another host alone. */
final class GroupTargets {
    private final String group;
    private final WebClient.Builder client;
    private final ConfiguredTargets configured;
    private final Targets<URI> targets;

    GroupTargets(String group, WebClient.Builder client, ConfiguredTargets configured, Targets<URI> targets) {
        this.group = group;
        this.client = client;
        this.configured = configured;
        this.targets = targets;
    }

    /** Spring Cloud gives its balancer to every group that has no base URL, and makes the group's name its host. */
    void replaceBalancer() {
        client.filters(filters -> {
            if (filters.removeIf(BalancerOrder::isBalancer)) {
                URI base = baseUrl();
                client.baseUrl(base == null ? "" : base.getRawPath());
            }
        });
    }

    /** Stops start-up if the group's base URL is for some other host. Call it after all configurers have run. */
    void checkBaseUrl() {
        URI base = baseUrl();
        if (base != null
                && base.getRawAuthority() != null
                && new BaseUris(targets).route(Destination.of(base).text(), base.getRawPath(), null) == null) {
            throw configured.section.invalid(
                    "http-services",
                    "The base URL of the group '" + group + "' is under none of these targets, so its calls would not"
                            + " go to them. Remove the base URL, or list it as a target");
        }
    }

    /** A builder does not show its base URL, so this begins a request and never sends it. Returns null for a template. */
    private @Nullable URI baseUrl() {
        AtomicReference<URI> base = new AtomicReference<>();
        try {
            client.build().get().uri(url -> base.updateAndGet(unset -> url.build()));
        } catch (IllegalArgumentException needsVariables) {
            return null;
        }
        return base.get();
    }
}
