package io.github.retryreactive.boot.internal;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Bindable.BindRestriction;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.boot.origin.Origin;
import org.springframework.core.convert.ConverterNotFoundException;

/**
 * Watches one binding, to learn which keys exist and which are set. Boot's own check for unknown keys will not do,
 * because it skips environment variables and system properties.
 */
final class Keys implements BindHandler {
    private static final String VARIABLE_HINT =
            ". Spell an environment variable with _ for each dot and no dashes, as in"
                    + " RETRYREACTIVE_POLICIES_ORDERSERVICE_MAXATTEMPTS";

    private final Iterable<ConfigurationPropertySource> sources;
    private final List<Key> known = new ArrayList<>();
    private final Map<ConfigurationPropertyName, ConfigurationProperty> set = new LinkedHashMap<>();

    Keys(Iterable<ConfigurationPropertySource> sources) {
        this.sources = sources;
    }

    /**
     * YAML gives a heading with nothing under it an empty value, which Boot 3 refuses and Boot 4 takes for a group of
     * defaults. Here it sets nothing, and any other value on a heading is left for {@link #refuseUnknown}.
     */
    @Override
    public <T> Bindable<T> onStart(ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
        Key key = new Key(name, target.getType().toClass());
        known.add(key);
        return key.isGroup() && key.type() != PolicyProperties.class
                ? target.withBindRestrictions(BindRestriction.NO_DIRECT_PROPERTY)
                : target;
    }

    /** A policy's own heading, though, declares a policy even with nothing under it. */
    @Override
    public Object onFailure(ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error)
            throws Exception {
        if (error instanceof ConverterNotFoundException && target.getType().toClass() == PolicyProperties.class) {
            return new Binder(List.of()).bindOrCreate(Names.PREFIX, PolicyProperties.class);
        }
        throw error;
    }

    @Override
    public Object onSuccess(ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
        ConfigurationProperty property = context.getConfigurationProperty();
        if (property == null || !property.getName().equals(name)) {
            property = new ConfigurationProperty(name, "(several entries)", null);
        }
        set.put(name, property);
        return result;
    }

    /** Returns the keys that are set directly under a group. */
    Stream<ConfigurationPropertyName> setUnder(ConfigurationPropertyName group) {
        return set.keySet().stream().filter(group::isParentOf);
    }

    /** Returns the error that stops start-up for a known key. */
    RuntimeException invalid(ConfigurationPropertyName name, String reason) {
        return invalid(name, set.get(name), reason);
    }

    private static RuntimeException invalid(
            ConfigurationPropertyName name, @Nullable ConfigurationProperty property, String reason) {
        Object value = property == null ? "(not set)" : property.getValue();
        Origin origin = property == null ? null : property.getOrigin();
        return new InvalidConfigurationPropertyValueException(
                name.toString(), value, origin == null ? reason : reason + " (" + origin + ")");
    }

    /** Stops start-up if any source has a key of ours that binding did not read. */
    void refuseUnknown() {
        for (ConfigurationPropertySource source : sources) {
            if (source instanceof IterableConfigurationPropertySource names) {
                boolean system = !new UnboundElementsSourceFilter().apply(source);
                for (ConfigurationPropertyName name : names) {
                    if (isOurs(name, system) && known.stream().noneMatch(key -> key.reads(name, source))) {
                        throw invalid(
                                name,
                                source.getConfigurationProperty(name),
                                whatIsExpectedNear(name) + (system ? VARIABLE_HINT : ""));
                    }
                }
            }
        }
    }

    /** The system's names are shared with build tools, which may have a {@code RETRY_REACTIVE_VERSION}. */
    private static boolean isOurs(ConfigurationPropertyName name, boolean system) {
        return letters(name).startsWith(system ? Names.PREFIX + "pol" : Names.PREFIX);
    }

    private String whatIsExpectedNear(ConfigurationPropertyName name) {
        return known.stream()
                .filter(key -> key.type().isRecord()
                        && (key.name().isAncestorOf(name) || key.name().equals(name)))
                .max(Comparator.comparingInt(key -> key.name().getNumberOfElements()))
                .map(group -> "No such setting. The keys under " + group.name() + " are " + group.members())
                .orElse("No such setting. Policies go under " + Names.POLICIES);
    }

    /** A name without separators, since an environment variable may use {@code _} for dashes as well as dots. */
    private static String letters(ConfigurationPropertyName name) {
        return IntStream.range(0, name.getNumberOfElements())
                .mapToObj(index -> name.getElement(index, Form.UNIFORM))
                .collect(joining());
    }

    private record Key(ConfigurationPropertyName name, Class<?> type) {

        /** Returns whether a source's entry is this key, or would be if no other source overrode it. */
        boolean reads(ConfigurationPropertyName entry, ConfigurationPropertySource source) {
            int last = entry.getNumberOfElements() - 1;
            ConfigurationPropertyName expected = type == List.class && entry.isNumericIndex(last)
                    ? name.append("[" + entry.getElement(last, Form.UNIFORM) + "]")
                    : name;
            ConfigurationProperty property =
                    letters(expected).equals(letters(entry)) ? source.getConfigurationProperty(expected) : null;
            return property != null
                    && (!isGroup() || property.getValue().toString().isBlank());
        }

        boolean isGroup() {
            return type.isRecord() || type == Map.class;
        }

        String members() {
            return Arrays.stream(type.getRecordComponents())
                    .map(member -> Names.dashed(member.getName()))
                    .collect(joining(", "));
        }
    }
}
