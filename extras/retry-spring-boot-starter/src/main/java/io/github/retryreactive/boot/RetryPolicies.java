package io.github.retryreactive.boot;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.internal.Names;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/**
 * The policies under {@code retryreactive.policies}, for code that picks one at run time. Each is built once, so all
 * who ask for it, here or by its qualifier, share its budget and gate.
 */
public final class RetryPolicies {
    private final Set<String> names;
    private final Map<String, RetryPolicy> byRelaxedName = new HashMap<>();

    RetryPolicies(Map<String, RetryPolicy> policies) {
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
}
