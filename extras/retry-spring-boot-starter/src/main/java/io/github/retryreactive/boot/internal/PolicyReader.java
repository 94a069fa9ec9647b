package io.github.retryreactive.boot.internal;

import static java.util.stream.Collectors.toMap;

import io.github.retryreactive.RetryPolicy;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PlaceholdersResolver;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.Environment;

/** Reads the configured policies, and refuses whatever it cannot honour. */
public final class PolicyReader {
    private final Iterable<ConfigurationPropertySource> sources;
    private final PlaceholdersResolver placeholders;

    /** Reads from an application's environment. */
    public PolicyReader(Environment environment) {
        sources = ConfigurationPropertySources.get(environment);
        placeholders = new PropertySourcesPlaceholdersResolver(environment);
    }

    /** Returns a checked builder for each policy, by name. */
    public Map<String, RetryPolicy.Builder> read() {
        Keys keys = new Keys(sources);
        Map<String, PolicyProperties> policies = new Binder(sources, this::resolve)
                .bindOrCreate(Names.PREFIX, Bindable.of(RetryReactiveProperties.class), keys)
                .policies();
        keys.refuseUnknown();

        Map<String, RetryPolicy.Builder> builders = new TreeMap<>();
        for (String name : oneSpellingEach(policies.keySet())) {
            PolicyProperties policy = Objects.requireNonNull(policies.get(name));
            builders.put(name, policy.toBuilder(Section.ofPolicy(name, keys)).name(name));
        }
        return builders;
    }

    /**
     * Takes every value as trimmed text, so that all sources read alike: a properties file keeps trailing spaces, and
     * YAML's number 2.5 would be cut to the integer 2.
     */
    private @Nullable Object resolve(@Nullable Object value) {
        Object resolved = placeholders.resolvePlaceholders(value);
        return resolved instanceof CharSequence || resolved instanceof Number
                ? resolved.toString().strip()
                : resolved;
    }

    /** Boot binds a file's {@code order-service} and a variable's {@code ORDERSERVICE} as two entries that are alike. */
    private static Collection<String> oneSpellingEach(Collection<String> names) {
        // Files come last, so of two spellings as long, the later one has the case that the user wrote.
        return names.stream()
                .collect(toMap(
                        Names::relaxed,
                        name -> name,
                        (first, later) -> later.length() >= first.length() ? later : first))
                .values();
    }
}
