package io.github.retryreactive.boot.internal;

import io.github.retryreactive.RetryRule;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Failures that match any of these.
 *
 * @param statuses HTTP statuses.
 * @param exceptions Exception classes, matched with their subclasses anywhere in the cause chain.
 */
public record RuleProperties(
        @DefaultValue List<Integer> statuses, @DefaultValue List<Class<? extends Throwable>> exceptions) {

    List<RetryRule> toRules(Section section) {
        // A trailing comma binds as a null.
        return Stream.concat(
                        statuses.stream().filter(Objects::nonNull).map(status -> onStatus(status, section)),
                        exceptions.stream().filter(Objects::nonNull).map(type -> on(type, section)))
                .toList();
    }

    private static RetryRule onStatus(int status, Section section) {
        try {
            return RetryRule.onStatus(status);
        } catch (IllegalArgumentException refusal) {
            throw section.invalid("statuses", String.valueOf(refusal.getMessage()));
        }
    }

    private static RetryRule on(Class<? extends Throwable> type, Section section) {
        // Binding does not check the bound.
        if (!Throwable.class.isAssignableFrom(type)) {
            throw section.invalid("exceptions", type.getName() + " is not an exception");
        }
        return RetryRule.on(type);
    }
}
