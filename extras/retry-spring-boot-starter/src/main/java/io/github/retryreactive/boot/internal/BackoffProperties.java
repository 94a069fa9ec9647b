package io.github.retryreactive.boot.internal;

import static java.util.Objects.requireNonNullElse;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.internal.backoff.ExponentialBackoff;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * A backoff.
 *
 * @param type Form of the backoff. The keys that are left out keep the preset's type and values, and with no preset the type is full-jitter. A gate's open-time is equal-jitter by default.
 * @param base Ceiling of the first wait.
 * @param cap Highest ceiling.
 * @param multiplier Growth from one wait to the next. Defaults to the preset's, or to 3 for decorrelated-jitter.
 * @param floor Shortest wait.
 * @param spread Share by which a wait may differ from its ceiling, for proportional-jitter.
 * @param delay The wait. Required for fixed.
 */
public record BackoffProperties(
        @Nullable Type type,
        @Nullable Duration base,
        @Nullable Duration cap,
        @Nullable Double multiplier,
        @Nullable Duration floor,
        @DefaultValue("0.2") Double spread,
        @Nullable Duration delay) {

    /** The factories of {@link Backoff}. */
    public enum Type {
        /** Uniform from zero to the ceiling. */
        FULL_JITTER,
        /** Uniform from half the ceiling to the ceiling. */
        EQUAL_JITTER,
        /** Uniform from the base to a multiple of the previous wait. */
        DECORRELATED_JITTER,
        /** Uniform within the spread around the ceiling. */
        PROPORTIONAL_JITTER,
        /** The ceiling, with no jitter. */
        EXPONENTIAL,
        /** The same delay each time. */
        FIXED
    }

    /** Returns a backoff that is like {@code defaults} in whatever the keys leave out. */
    Backoff toBackoff(Section section, Backoff defaults) {
        ExponentialBackoff preset = (ExponentialBackoff) defaults;
        Type form = type != null
                ? type
                : Type.valueOf(Names.dashed(preset.form()).replace('-', '_').toUpperCase(Locale.ROOT));
        section.allowOnly(form, keysOf(form));
        Duration from = requireNonNullElse(base, preset.base());
        Duration to = requireNonNullElse(cap, preset.cap());
        double growth = preset.multiplier();
        return section.checked(() -> adjusted(
                switch (form) {
                    case FULL_JITTER -> Backoff.fullJitter(from, to).withMultiplier(growth);
                    case EQUAL_JITTER -> Backoff.equalJitter(from, to).withMultiplier(growth);
                    case DECORRELATED_JITTER -> Backoff.decorrelatedJitter(from, to);
                    case PROPORTIONAL_JITTER ->
                        Backoff.proportionalJitter(from, to, spread).withMultiplier(growth);
                    case EXPONENTIAL -> Backoff.exponential(from, to).withMultiplier(growth);
                    case FIXED -> fixed(section);
                }));
    }

    private static List<String> keysOf(Type form) {
        return switch (form) {
            case FIXED -> List.of("delay");
            case PROPORTIONAL_JITTER -> List.of("base", "cap", "multiplier", "floor", "spread");
            default -> List.of("base", "cap", "multiplier", "floor");
        };
    }

    private Backoff fixed(Section section) {
        if (delay == null) {
            throw section.invalid("delay", "The type fixed needs it");
        }
        return Backoff.fixed(delay);
    }

    private Backoff adjusted(Backoff backoff) {
        Backoff grown = multiplier == null ? backoff : backoff.withMultiplier(multiplier);
        return floor == null ? grown : grown.withFloor(floor);
    }
}
