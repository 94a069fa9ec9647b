package io.github.retryreactive.boot.internal;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.util.StringUtils;

/** The spellings of property and policy names. */
public final class Names {
    static final String PREFIX = "retryreactive";

    /** The property that holds all policies. */
    public static final String POLICIES = PREFIX + ".policies";

    static final String PACERS = PREFIX + ".pacers";

    static final String TARGETS = PREFIX + ".targets";

    private Names() {}

    /** Returns what is left of a name without the differences that Boot ignores. */
    public static String relaxed(String name) {
        return name.replaceAll("[-_]", "").toLowerCase(Locale.ROOT);
    }

    /** Returns a key without separators, since an environment variable may use {@code _} for dashes as well as dots. */
    static String letters(ConfigurationPropertyName name) {
        return IntStream.range(0, name.getNumberOfElements())
                .mapToObj(index -> name.getElement(index, Form.UNIFORM))
                .collect(joining());
    }

    /** Returns the groups that an {@code http-services} list names, each once. */
    static List<String> groups(List<String> entries) {
        return entries.stream()
                .filter(StringUtils::hasText)
                .map(String::strip)
                .distinct()
                .toList();
    }

    /** Turns {@code maxAttempts} or {@code FULL_JITTER} into the form that users write. */
    static String dashed(String name) {
        return name.replaceAll("(?<=[a-z])(?=[A-Z])|_", "-").toLowerCase(Locale.ROOT);
    }
}
