package io.github.retryreactive.simulator.output;

import java.util.Locale;

/** Formatting that is the same in every locale. */
public final class Text {
    private Text() {}

    /** As {@link String#format}, with a comma between thousands and a point before decimals. */
    @SuppressWarnings("AnnotateFormatMethod")
    public static String format(String format, Object... values) {
        return String.format(Locale.ROOT, format, values);
    }

    /** Keeps a user's text from breaking a line or steering the terminal. */
    public static String oneLine(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]+", " ");
    }
}
