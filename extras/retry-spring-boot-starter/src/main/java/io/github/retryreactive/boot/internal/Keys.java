package io.github.retryreactive.boot.internal;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
import org.springframework.boot.origin.Origin;
import org.springframework.core.convert.ConverterNotFoundException;
import org.springframework.util.ObjectUtils;

/**
 * Watches the binding, to learn which keys exist and which are set. Boot's own check for unknown keys will not do,
 * because it skips environment variables and system properties.
 */
final class Keys implements BindHandler {
    private static final String VARIABLE_HINT =
            ". Spell an environment variable with _ for each dot and no dashes, as in"
                    + " RETRYREACTIVE_POLICIES_ORDERSERVICE_MAXATTEMPTS";

    /** The groups that are declared by their heading alone. */
    private static final Set<Class<?>> DECLARED =
            Set.of(PolicyProperties.class, PacerLimits.class, TargetsProperties.class);

    /** By {@link Names#letters}. */
    private final Map<String, List<Key>> known = new HashMap<>();

    /** By the group that each key is in. */
    private final Map<ConfigurationPropertyName, Map<ConfigurationPropertyName, ConfigurationProperty>> set =
            new HashMap<>();

    /** The texts and lists that are set to nothing, which is how one source unsets what another has set. */
    private final Set<ConfigurationPropertyName> emptied = new HashSet<>();

    /**
     * YAML gives a heading with nothing under it an empty value, which Boot 3 refuses and Boot 4 takes for a group of
     * defaults. Here it sets nothing, and any other value on a heading is left for {@link #refuseUnknown}.
     */
    @Override
    public <T> @Nullable Bindable<T> onStart(ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
        Key key = new Key(name, target.getType().toClass());
        known.computeIfAbsent(Names.letters(name), letters -> new ArrayList<>()).add(key);
        if (key.type() == Map.class) {
            return null; // The policies, pacers and targets are bound one at a time.
        }
        return key.isGroup() && !DECLARED.contains(key.type())
                ? target.withBindRestrictions(BindRestriction.NO_DIRECT_PROPERTY)
                : target;
    }

    /** The heading of a policy, a pacer or targets, though, declares it even with nothing under it. */
    @Override
    public Object onFailure(ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error)
            throws Exception {
        Class<?> type = target.getType().toClass();
        if (error instanceof ConverterNotFoundException && DECLARED.contains(type)) {
            return defaultsOf(type);
        }
        throw error;
    }

    static <T> T defaultsOf(Class<T> group) {
        return new Binder(List.of()).bindOrCreate(Names.PREFIX, group);
    }

    @Override
    public Object onSuccess(ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
        ConfigurationProperty property = context.getConfigurationProperty();
        if (property == null || !property.getName().equals(name)) {
            property = new ConfigurationProperty(name, "(several entries)", null);
        }
        set.computeIfAbsent(name.getParent(), group -> new LinkedHashMap<>()).put(name, property);
        if (ObjectUtils.isEmpty(result)) {
            emptied.add(name);
        }
        return result;
    }

    /** Returns the keys that are set directly under a group. */
    Stream<ConfigurationPropertyName> setUnder(ConfigurationPropertyName group) {
        return set.getOrDefault(group, Map.of()).keySet().stream().filter(key -> !emptied.contains(key));
    }

    /** Returns the error that stops start-up for a known key. */
    RuntimeException invalid(ConfigurationPropertyName name, String reason) {
        return invalid(name, propertyOf(name), reason);
    }

    /** Returns the file, profile or environment that sets a key, or null. */
    @Nullable
    ConfigurationPropertySource sourceOf(ConfigurationPropertyName name) {
        ConfigurationProperty property = propertyOf(name);
        return property == null ? null : property.getSource();
    }

    /** A list that is written entry by entry has no line of its own, so its first entry stands for it. */
    private @Nullable ConfigurationProperty propertyOf(ConfigurationPropertyName name) {
        ConfigurationProperty first = set.getOrDefault(name, Map.of()).get(name.append("[0]"));
        return first != null
                ? first
                : set.getOrDefault(name.getParent(), Map.of()).get(name);
    }

    static RuntimeException invalid(
            ConfigurationPropertyName name, @Nullable ConfigurationProperty property, String reason) {
        Object value = property == null ? "(not set)" : property.getValue();
        Origin origin = property == null ? null : property.getOrigin();
        String located = origin == null ? reason : reason + " (" + origin + ")";
        // Boot reports its own exception with the value, which it looks up again in every source.
        return mayHoldPassword(name, value)
                ? new IllegalStateException("Property " + name + " is invalid: " + located)
                : new InvalidConfigurationPropertyValueException(name.toString(), value, located);
    }

    /** A URI may also be under a key that is misspelt or in the wrong place. */
    private static boolean mayHoldPassword(ConfigurationPropertyName name, Object value) {
        return Names.letters(name).startsWith(Names.PREFIX + "target")
                || Stream.of("://", "@").anyMatch(value.toString()::contains);
    }

    /** Stops start-up if any source has a key of ours that binding did not read. */
    void refuseUnknown(Entries entries) {
        for (Entries.Entry entry : entries.all()) {
            ConfigurationPropertyName name = entry.name();
            // An entry of a list has the list's key as its parent.
            boolean read = Stream.of(name, name.getParent())
                    .flatMap(key -> known.getOrDefault(Names.letters(key), List.of()).stream())
                    .anyMatch(key -> key.reads(name, entry.source()));
            if (!read && !isInReplacedList(entry, entries)) {
                throw invalid(
                        name,
                        entry.source().getConfigurationProperty(name),
                        whatIsExpectedNear(name) + hintAboutTargets(name) + (entry.system() ? VARIABLE_HINT : ""));
            }
        }
    }

    private static String hintAboutTargets(ConfigurationPropertyName name) {
        boolean isMisplaced =
                name.toString().contains(".target") && !name.toString().startsWith(Names.TARGETS + ".");
        return isMisplaced ? ". Targets go under " + Names.TARGETS + ".<name>" : "";
    }

    /** Boot takes a list whole from the first source that has it, so it never asks for the keys of the others' entries. */
    private boolean isInReplacedList(Entries.Entry entry, Entries entries) {
        String letters = Names.letters(entry.name());
        return known.entrySet().stream()
                .filter(list -> list.getKey().endsWith("rules") || list.getKey().endsWith("alsomaxrate"))
                .filter(list -> letters.startsWith(list.getKey()))
                .filter(list -> list.getValue().stream().anyMatch(key -> key.type() == List.class))
                .flatMap(list -> entries.all().stream()
                        .filter(other -> Names.letters(other.name()).startsWith(list.getKey()))
                        .limit(1))
                .anyMatch(winner -> !winner.source().equals(entry.source()));
    }

    private String whatIsExpectedNear(ConfigurationPropertyName name) {
        return known.values().stream()
                .flatMap(List::stream)
                .filter(key -> (key.type().isRecord() || key.type() == List.class)
                        && (key.name().isAncestorOf(name) || key.name().equals(name)))
                .max(Comparator.comparingInt(key -> key.name().getNumberOfElements()))
                .map(key -> "No such setting. " + key.expected())
                .orElse("No such setting. Policies go under " + Names.POLICIES);
    }

    private record Key(ConfigurationPropertyName name, Class<?> type) {

        /** Returns whether a source's entry is this key, or would be if no other source overrode it. */
        boolean reads(ConfigurationPropertyName entry, ConfigurationPropertySource source) {
            int last = entry.getNumberOfElements() - 1;
            ConfigurationPropertyName expected = type == List.class && entry.isNumericIndex(last)
                    ? name.append("[" + entry.getElement(last, Form.UNIFORM) + "]")
                    : name;
            ConfigurationProperty property = Names.letters(expected).equals(Names.letters(entry))
                    ? source.getConfigurationProperty(expected)
                    : null;
            return property != null
                    && (!isGroup() || property.getValue().toString().isBlank());
        }

        boolean isGroup() {
            return type.isRecord() || type == Map.class;
        }

        String expected() {
            return type == List.class
                    ? name + " is a list, so begin each entry with a dash in YAML, or give it an index"
                    : "The keys under " + name + " are " + members();
        }

        private String members() {
            return Arrays.stream(type.getRecordComponents())
                    .map(member -> Names.dashed(member.getName()))
                    .collect(joining(", "));
        }
    }
}
