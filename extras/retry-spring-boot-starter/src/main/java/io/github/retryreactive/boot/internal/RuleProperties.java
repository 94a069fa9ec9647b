package io.github.retryreactive.boot.internal;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryRule;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * A rule for the failures that match any of its first three keys, and the rules that follow it.
 *
 * @param statuses HTTP statuses.
 * @param exceptions Exception classes, matched with their subclasses anywhere in the cause chain.
 * @param transientFailures Whether to match the failures that a policy retries by default.
 * @param atMost Most retries that the rule grants one call. Statuses, exceptions and transient-failures each count apart. Not for never-retry.
 * @param hadNoEffect Whether these failures prove that nothing was done, so that even a write is safe to repeat. Not for never-retry.
 * @param notServiceFault Whether these failures cost no budget, and no gate counts them. Not for never-retry.
 * @param backoff Waits after these failures, with the keys and defaults of a policy's backoff. Not for never-retry.
 * @param rules Further rules with these same keys. The first rule that matches applies.
 */
public record RuleProperties(
        @DefaultValue List<Integer> statuses,
        @DefaultValue List<Class<? extends Throwable>> exceptions,
        @DefaultValue("false") Boolean transientFailures,
        @Nullable Integer atMost,
        @DefaultValue("false") Boolean hadNoEffect,
        @DefaultValue("false") Boolean notServiceFault,
        @NestedConfigurationProperty @Nullable BackoffProperties backoff,
        @DefaultValue List<RuleProperties> rules) {

    /** A trailing comma binds as a null. */
    public RuleProperties {
        statuses = statuses.stream().filter(Objects::nonNull).toList();
        exceptions = exceptions.stream().filter(Objects::nonNull).toList();
    }

    /** A rule that matches something, with the place where it is written. */
    record Located(RuleProperties rule, Section section) {}

    /** Returns this rule and those under it, in order. */
    List<Located> inOrder(Section section) {
        List<Located> all = new ArrayList<>();
        String adjustment = firstAdjustment();
        if (!statuses.isEmpty() || !exceptions.isEmpty() || transientFailures) {
            all.add(new Located(this, section));
        } else if (adjustment != null) {
            throw section.invalid(
                    adjustment, "The rule matches nothing. Add statuses, exceptions or transient-failures beside it");
        }
        for (int index = 0; index < rules.size(); index++) {
            all.addAll(rules.get(index).inOrder(section.child("rules[" + index + "]")));
        }
        return all;
    }

    /** Returns the first key that does more than match, if one is set. */
    @Nullable
    String firstAdjustment() {
        if (atMost != null) {
            return "at-most";
        }
        if (hadNoEffect) {
            return "had-no-effect";
        }
        if (notServiceFault) {
            return "not-service-fault";
        }
        return backoff != null ? "backoff" : null;
    }

    /** Returns the core's rules for this one, without those under it: one for each way of matching. */
    List<RetryRule> toRules(Section section, Backoff defaults) {
        List<RetryRule> matchers = new ArrayList<>();
        if (!statuses.isEmpty()) {
            matchers.add(onStatuses(statuses, section));
        }
        if (!exceptions.isEmpty()) {
            matchers.add(onExceptions(exceptions, section));
        }
        if (transientFailures) {
            matchers.add(RetryRule.transientFailures());
        }
        return matchers.stream().map(rule -> adjusted(rule, section, defaults)).toList();
    }

    @SuppressWarnings("unchecked") // An array cannot be generic.
    static RetryRule onExceptions(List<Class<? extends Throwable>> exceptions, Section section) {
        for (Class<?> type : exceptions) {
            // Binding does not check the bound.
            if (!Throwable.class.isAssignableFrom(type)) {
                throw section.invalid("exceptions", type.getName() + " is not an exception");
            }
        }
        return RetryRule.on((Class<? extends Throwable>[]) exceptions.toArray(new Class<?>[0]));
    }

    static RetryRule onStatuses(List<Integer> statuses, Section section) {
        try {
            return RetryRule.onStatus(
                    statuses.stream().mapToInt(Integer::intValue).toArray());
        } catch (IllegalArgumentException refusal) {
            throw section.invalid("statuses", String.valueOf(refusal.getMessage()));
        }
    }

    private RetryRule adjusted(RetryRule matcher, Section section, Backoff defaults) {
        Integer limit = atMost;
        RetryRule rule = limit == null ? matcher : section.checked(() -> matcher.atMost(limit));
        rule = hadNoEffect ? rule.hadNoEffect() : rule;
        rule = notServiceFault ? rule.notServiceFault() : rule;
        return backoff == null ? rule : rule.withBackoff(backoff.toBackoff(section.child("backoff"), defaults));
    }
}
