package io.github.retryreactive.internal;

import java.time.Duration;
import java.util.Objects;

/** Argument checks whose messages name the setting and the value. */
public final class Require {
    private Require() {}

    public static void that(boolean holds, String setting, String expectation, Object value) {
        if (!holds) {
            throw new IllegalArgumentException(setting + " must be " + expectation + ", but was " + value);
        }
    }

    public static <T> T nonNull(T value, String setting) {
        return Objects.requireNonNull(value, () -> setting + " must not be null");
    }

    public static Duration notNegative(Duration value, String setting) {
        that(!nonNull(value, setting).isNegative(), setting, "zero or more", value);
        return value;
    }

    public static Duration positive(Duration value, String setting) {
        that(!nonNull(value, setting).isNegative() && !value.isZero(), setting, "positive", value);
        return value;
    }
}
