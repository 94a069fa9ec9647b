package io.github.retryreactive.boot.internal;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;

/**
 * The starter's entries in the application's property sources. Boot scans a whole source for every list that it binds,
 * which is quadratic in the number of policies, so each policy is bound against only the entries near its name.
 */
final class Entries {
    private final List<ConfigurationPropertySource> sources = new ArrayList<>();
    private final List<Entry> all = new ArrayList<>();
    private final NavigableMap<String, List<Entry>> byLetters = new TreeMap<>();

    /** One line of a file, or one variable. {@code system} means an environment variable or a system property. */
    record Entry(ConfigurationPropertyName name, ConfigurationPropertySource source, boolean system) {}

    Entries(Iterable<ConfigurationPropertySource> sources) {
        for (ConfigurationPropertySource source : sources) {
            this.sources.add(source);
            if (source instanceof IterableConfigurationPropertySource names) {
                boolean system = !new UnboundElementsSourceFilter().apply(source);
                names.forEach(name -> addIfOurs(new Entry(name, source, system)));
            }
        }
    }

    /** The system's names are shared with build tools, which may have a {@code RETRY_REACTIVE_VERSION}. */
    private void addIfOurs(Entry entry) {
        String letters = Names.letters(entry.name());
        boolean ours = entry.system()
                ? Stream.of("pol", "pacer", "targets", "tracing", "serverfilter")
                        .anyMatch(key -> letters.startsWith(Names.PREFIX + key))
                : letters.startsWith(Names.PREFIX);
        if (ours) {
            all.add(entry);
            byLetters.computeIfAbsent(letters, key -> new ArrayList<>()).add(entry);
        }
    }

    /** Returns every entry, starting with those of the source that wins. */
    List<Entry> all() {
        return all;
    }

    /** Returns true if a file has a key under the heading. A variable's {@code _} may be a dash, so it proves no heading. */
    boolean isInAFile(ConfigurationPropertyName heading) {
        return all.stream().anyMatch(entry -> !entry.system() && heading.isAncestorOf(entry.name()));
    }

    /** Returns the sources, narrowed to the entries that can be under a name. */
    List<ConfigurationPropertySource> sourcesFor(ConfigurationPropertyName name) {
        String letters = Names.letters(name);
        List<Entry> near = byLetters.subMap(letters, letters + Character.MAX_VALUE).values().stream()
                .flatMap(Collection::stream)
                .toList();
        List<ConfigurationPropertySource> narrowed = new ArrayList<>();
        for (ConfigurationPropertySource source : sources) {
            List<ConfigurationPropertyName> names = near.stream()
                    .filter(entry -> entry.source().equals(source))
                    .map(Entry::name)
                    .toList();
            if (!names.isEmpty()) {
                narrowed.add(new Narrowed(source, names));
            } else if (!(source instanceof IterableConfigurationPropertySource)) {
                narrowed.add(source);
            }
        }
        return narrowed;
    }

    private record Narrowed(ConfigurationPropertySource source, List<ConfigurationPropertyName> names)
            implements IterableConfigurationPropertySource {

        @Override
        public Stream<ConfigurationPropertyName> stream() {
            return names.stream();
        }

        @Override
        public @Nullable ConfigurationProperty getConfigurationProperty(ConfigurationPropertyName name) {
            return source.getConfigurationProperty(name);
        }

        @Override
        public ConfigurationPropertyState containsDescendantOf(ConfigurationPropertyName name) {
            return source.containsDescendantOf(name);
        }
    }
}
