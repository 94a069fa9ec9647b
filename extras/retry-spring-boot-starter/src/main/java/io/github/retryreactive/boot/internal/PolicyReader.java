package io.github.retryreactive.boot.internal;

import io.github.retryreactive.Pacer;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindResult;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PlaceholdersResolver;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationPropertyCaching;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.Environment;

/** Reads the configured policies and targets, and refuses whatever it cannot honour. */
public final class PolicyReader {
    private final Iterable<ConfigurationPropertySource> sources;
    private final PlaceholdersResolver placeholders;

    /** Reads from an application's environment. */
    public PolicyReader(Environment environment) {
        sources = ConfigurationPropertySources.get(environment);
        placeholders = new PropertySourcesPlaceholdersResolver(environment);
    }

    /** Returns the exception classes that the policies' rules name. */
    Stream<Class<?>> exceptionsNamed() {
        return read().policies().values().stream()
                .map(policy -> policy.properties)
                .flatMap(policy -> Stream.concat(
                        Stream.of(policy.alsoRetry(), policy.retryOnly(), policy.neverRetry())
                                .flatMap(PolicyReader::exceptionsIn),
                        policy.refreshOn().exceptions().stream()));
    }

    private static Stream<Class<?>> exceptionsIn(RuleProperties rule) {
        return Stream.concat(rule.exceptions().stream(), rule.rules().stream().flatMap(PolicyReader::exceptionsIn));
    }

    /** Returns the checked settings. Only the policies of one reading share their pacers. */
    @SuppressWarnings("try") // Without the override, Boot lists a mutable source's keys again for each look-up.
    public Configured read() {
        try (ConfigurationPropertyCaching.CacheOverride cached =
                ConfigurationPropertyCaching.get(sources).override()) {
            Entries entries = new Entries(sources);
            Keys keys = new Keys();
            // This only makes the keys beside the policies known, and checks their values.
            new Binder(sources, this::resolve).bind(Names.PREFIX, Bindable.of(RetryReactiveProperties.class), keys);
            Map<String, ConfigurationPropertyName> headings = Headings.under(Names.POLICIES, entries);
            Map<String, PolicyProperties> bound = new TreeMap<>();
            headings.forEach((name, heading) ->
                    bind(heading, PolicyProperties.class, entries, keys).ifBound(policy -> bound.put(name, policy)));
            Map<String, ConfigurationPropertyName> pacerHeadings = Headings.under(Names.PACERS, entries);
            Map<String, PacerLimits> limits = new TreeMap<>();
            pacerHeadings.forEach((name, heading) -> {
                BindResult<PacerLimits> result = bind(heading, PacerLimits.class, entries, keys);
                // A file's pacer remains when a profile or a variable unsets its only limit.
                if (result.isBound() || entries.isInAFile(heading)) {
                    limits.put(name, result.orElseGet(() -> Keys.defaultsOf(PacerLimits.class)));
                }
            });
            Map<String, ConfigurationPropertyName> targetHeadings = Headings.under(Names.TARGETS, entries);
            Map<String, TargetsProperties> lists = bindTargets(targetHeadings, entries, keys);
            keys.refuseUnknown(entries);

            Map<String, Pacer> pacers = new TreeMap<>();
            limits.forEach((name, pacer) -> pacers.put(
                    name, pacer.toPacer(new Section(Objects.requireNonNull(pacerHeadings.get(name)), keys))));
            Map<String, ConfiguredPolicy> policies = new TreeMap<>();
            bound.forEach((name, policy) -> policies.put(
                    name,
                    policy.toPolicy(name, new Section(Objects.requireNonNull(headings.get(name)), keys), pacers)));
            Map<String, ConfiguredTargets> targets = new TreeMap<>();
            lists.forEach((name, list) -> targets.put(
                    name, list.toTargets(name, new Section(Objects.requireNonNull(targetHeadings.get(name)), keys))));
            return new Configured(policies, targets);
        }
    }

    private Map<String, TargetsProperties> bindTargets(
            Map<String, ConfigurationPropertyName> headings, Entries entries, Keys keys) {
        Map<String, TargetsProperties> bound = new TreeMap<>();
        headings.forEach((name, heading) -> {
            try {
                bind(heading, TargetsProperties.class, entries, keys).ifBound(list -> bound.put(name, list));
            } catch (BindException failure) {
                // The cause is left out, because Boot's report of it would show the URIs with any password.
                throw Keys.invalid(
                        failure.getName(),
                        failure.getProperty(),
                        "It must be a list of texts, with indexes that count from 0 and skip none");
            }
        });
        return bound;
    }

    private <T> BindResult<T> bind(ConfigurationPropertyName heading, Class<T> type, Entries entries, Keys keys) {
        return new Binder(entries.sourcesFor(heading), this::resolve).bind(heading, Bindable.of(type), keys);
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
}
