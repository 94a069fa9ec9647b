package io.github.retryreactive.boot.internal;

import java.util.Locale;

/** The spellings of property and policy names. */
public final class Names {
    static final String PREFIX = "retryreactive";

    /** The property that holds all policies. */
    public static final String POLICIES = PREFIX + ".policies";

    private Names() {}

    /** Returns what is left of a name without the differences that Boot ignores. */
    public static String relaxed(String name) {
        return name.replaceAll("[-_]", "").toLowerCase(Locale.ROOT);
    }

    /** Turns {@code maxAttempts} or {@code FULL_JITTER} into the form that users write. */
    static String dashed(String name) {
        return name.replaceAll("(?<=[a-z])(?=[A-Z])|_", "-").toLowerCase(Locale.ROOT);
    }
}
