package io.github.retryreactive.simulator.input;

import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** A value such as {@code full:200ms:5s}: a kind, then arguments that may be left out from the right. */
record Form(String kind, List<String> arguments) {

    static Form of(String text) {
        List<String> parts = List.of(text.split(":", -1));
        // Also takes the names of the Java API: fullJitter, tokenBucket, circuitBreaker.
        String kind = parts.get(0).toLowerCase(Locale.ROOT).replaceAll("[-_()]|(?<=.)jitter$", "");
        return new Form(kind, parts.subList(1, parts.size()));
    }

    Form takingAtMost(int count) {
        if (arguments.size() > count) {
            throw new IllegalArgumentException("too many values for '" + kind + "', which takes " + count);
        }
        return this;
    }

    Duration duration(int index, Duration fallback) {
        return index < arguments.size() ? Values.duration(arguments.get(index)) : fallback;
    }

    double number(int index, double fallback) {
        return index < arguments.size() ? Values.number(arguments.get(index)) : fallback;
    }

    int count(int index, int fallback) {
        return index < arguments.size() ? Values.count(arguments.get(index)) : fallback;
    }

    IllegalArgumentException notOneOf(String kinds) {
        return new IllegalArgumentException("'" + kind + "' is not one of " + kinds);
    }
}
