package io.github.retryreactive.boot.internal;

import io.github.retryreactive.RetryRule;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.StringUtils;

/**
 * A refresh of credentials, and the failures that call for it.
 *
 * @param bean Name of a singleton Publisher bean that stores a new credential at each subscription, and then completes. It serves the policy's http-services and Retried methods. A call that is made during start-up, before this bean exists, gets no refresh.
 * @param statuses HTTP statuses after which to refresh and repeat the call, even if it is a write. Defaults to 401, unless exceptions is set.
 * @param exceptions Exception classes to match in place of statuses, with their subclasses anywhere in the cause chain.
 */
public record RefreshProperties(
        @Nullable String bean,
        @DefaultValue List<Integer> statuses,
        @DefaultValue List<Class<? extends Throwable>> exceptions) {

    /** A trailing comma binds as a null. */
    public RefreshProperties {
        statuses = statuses.stream().filter(Objects::nonNull).toList();
        exceptions = exceptions.stream().filter(Objects::nonNull).toList();
    }

    /** Returns null if no key is set. */
    @Nullable
    ConfiguredRefresh toRefresh(Section section) {
        if (bean == null || !StringUtils.hasText(bean)) {
            if (statuses.isEmpty() && exceptions.isEmpty()) {
                return null;
            }
            throw section.invalid("bean", "It must name the Publisher bean that does the refresh");
        }
        return new ConfiguredRefresh(toRule(section), bean, section);
    }

    private RetryRule toRule(Section section) {
        if (exceptions.isEmpty()) {
            return RuleProperties.onStatuses(statuses.isEmpty() ? List.of(401) : statuses, section);
        }
        if (!statuses.isEmpty()) {
            throw section.invalid("exceptions", "A refresh has one rule, so set either statuses or exceptions");
        }
        return RuleProperties.onExceptions(exceptions, section);
    }
}
