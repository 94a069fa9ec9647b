package io.github.retryreactive.boot.internal;

import io.github.retryreactive.boot.internal.Entries.Entry;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;

/** Finds the names of policies, pacers or targets. Boot ignores case and dashes in a name, so each may have several spellings. */
final class Headings {
    /** The name's place in a key, after {@code retryreactive} and {@code policies}, {@code pacers} or {@code targets}. */
    private static final int ELEMENT = 2;

    private static final Pattern DASH_IN_NUMBER = Pattern.compile("\\d-\\d");

    private Headings() {}

    /** Returns each heading under a parent, such as {@code retryreactive.policies.forecast}, by its name. */
    static Map<String, ConfigurationPropertyName> under(String parent, Entries entries) {
        ConfigurationPropertyName ancestor = ConfigurationPropertyName.of(parent);
        Map<String, List<Entry>> spellings = new LinkedHashMap<>();
        for (Entry entry : entries.all()) {
            if (ancestor.isAncestorOf(entry.name())) {
                List<Entry> alike = spellings.computeIfAbsent(Names.relaxed(nameIn(entry)), key -> new ArrayList<>());
                alike.forEach(earlier -> refuseIfDifferent(earlier, entry));
                alike.add(entry);
            }
        }
        Map<String, ConfigurationPropertyName> headings = new LinkedHashMap<>();
        for (List<Entry> alike : spellings.values()) {
            // Files come last, so of two spellings as long, the later one has the case that the user wrote.
            Entry fullest = alike.stream()
                    .reduce((first, later) ->
                            nameIn(later).length() >= nameIn(first).length() ? later : first)
                    .orElseThrow();
            headings.put(nameIn(fullest), fullest.name().chop(ELEMENT + 1));
        }
        return headings;
    }

    private static String nameIn(Entry entry) {
        return entry.name().getElement(ELEMENT, Form.ORIGINAL);
    }

    private static void refuseIfDifferent(Entry first, Entry second) {
        String one = nameIn(first);
        String other = nameIn(second);
        if (!one.equals(other)
                && !Names.dashed(one).equals(Names.dashed(other))
                && !isShortFor(first, second)
                && !isShortFor(second, first)) {
            throw Keys.invalid(
                    second.name(),
                    second.source().getConfigurationProperty(second.name()),
                    "Spring Boot ignores dashes, underscores and case in a name, so it cannot tell '" + one + "' and '"
                            + other + "' apart. Rename one, or spell both alike if they mean the same");
        }
    }

    /** Another source may write {@code orderservice} for {@code order-service}, as an environment variable must. */
    private static boolean isShortFor(Entry entry, Entry full) {
        String name = nameIn(entry);
        return !entry.source().equals(full.source())
                && Names.dashed(name).equals(Names.relaxed(name))
                && (entry.system()
                        || !DASH_IN_NUMBER.matcher(Names.dashed(nameIn(full))).find());
    }
}
