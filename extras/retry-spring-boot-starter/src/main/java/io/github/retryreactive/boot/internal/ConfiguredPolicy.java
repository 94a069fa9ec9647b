package io.github.retryreactive.boot.internal;

import io.github.retryreactive.RetryPolicy;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the properties say about one policy. */
public final class ConfiguredPolicy {
    private final RetryPolicy.Builder builder;
    private final List<String> httpServices;
    final String name;
    final PolicyProperties properties;
    final Section section;
    final @Nullable ConfiguredRefresh refresh;

    ConfiguredPolicy(
            String name,
            RetryPolicy.Builder builder,
            List<String> httpServices,
            PolicyProperties properties,
            Section section) {
        this.name = name;
        this.builder = builder;
        this.httpServices = httpServices;
        this.properties = properties;
        this.section = section;
        this.refresh = properties.refreshOn().toRefresh(section.child("refresh-on"));
    }

    /** Returns the policy's settings, which have been checked. */
    public RetryPolicy.Builder builder() {
        return builder;
    }

    /** Returns the HTTP service groups to attach the policy to. */
    public List<String> httpServices() {
        return httpServices;
    }

    /** Returns the error that stops start-up and names the key {@code http-services}. */
    public RuntimeException invalidHttpServices(String reason) {
        return section.invalid("http-services", reason);
    }
}
