package io.github.retryreactive.boot;

import io.github.retryreactive.Resettable;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.internal.Names;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * The policies under {@code retryreactive.policies}, for code that picks one at run time. Each is built once, so all
 * who ask for it, here or by its qualifier, share its budget and gate.
 */
public final class RetryPolicies {
    private final Set<String> names;
    private final Map<String, RetryPolicy> byRelaxedName = new HashMap<>();
    private final ConfigurableListableBeanFactory beans;

    RetryPolicies(Map<String, RetryPolicy> policies, ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        names = Collections.unmodifiableSet(new TreeSet<>(policies.keySet()));
        policies.forEach((name, policy) -> byRelaxedName.put(Names.relaxed(name), policy));
    }

    /**
     * Returns a policy. As in Boot's property names, case, dashes and underscores make no difference.
     *
     * @throws IllegalArgumentException if none has this name
     */
    public RetryPolicy get(String name) {
        RetryPolicy policy = byRelaxedName.get(Names.relaxed(Objects.requireNonNull(name, "name")));
        if (policy == null) {
            throw new IllegalArgumentException(
                    "No retry policy is named '" + name + "': " + Names.POLICIES + " has " + names);
        }
        return policy;
    }

    /** Returns the policies' names, in alphabetical order. */
    public Set<String> names() {
        return names;
    }

    /**
     * Calls {@link RetryPolicy#reset()} on every policy. Call it before each test, because Spring's tests share one application,
     * and a spent budget or an open breaker would carry over to the next test.
     *
     * <p>It also resets the {@code RetryPolicy} beans that you declare yourself, and any other singleton that is {@link
     * Resettable}, such as {@code Targets}. It does not create a lazy bean. Retries that were disabled stay disabled.
     */
    public void reset() {
        byRelaxedName.values().forEach(RetryPolicy::reset);
        for (String name : beans.getBeanNamesForType(Resettable.class, false, false)) {
            if (beans.containsSingleton(name)) {
                beans.getBean(name, Resettable.class).reset();
            }
        }
    }
}
