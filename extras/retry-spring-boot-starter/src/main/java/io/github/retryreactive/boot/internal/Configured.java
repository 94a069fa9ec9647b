package io.github.retryreactive.boot.internal;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** The properties as they were read, so that the beans need not read them again. */
public final class Configured {
    private final Map<String, ConfiguredPolicy> policies;
    private final Map<String, ConfiguredTargets> targets;
    private final Map<String, ConfiguredTargets> targetsByGroup = new HashMap<>();

    /** Refuses targets for a group that has others already, or that has no policy whose filter could use them. */
    Configured(Map<String, ConfiguredPolicy> policies, Map<String, ConfiguredTargets> targets) {
        this.policies = policies;
        this.targets = targets;
        Set<String> withPolicy = new TreeSet<>();
        policies.values().forEach(policy -> withPolicy.addAll(policy.httpServices()));
        for (ConfiguredTargets list : targets.values()) {
            for (String group : list.httpServices) {
                ConfiguredTargets other = targetsByGroup.put(group, list);
                if (other != null) {
                    throw list.section.invalid(
                            "http-services", "The group '" + group + "' already has the targets '" + other.name + "'");
                }
                if (!withPolicy.contains(group)) {
                    throw list.section.invalid(
                            "http-services",
                            "The group '" + group + "' needs a policy too, so name it in a policy's http-services."
                                    + " The groups with a policy are " + withPolicy);
                }
            }
        }
    }

    /** Returns the policies, by name. */
    public Map<String, ConfiguredPolicy> policies() {
        return policies;
    }

    /** Returns the targets, by name. */
    public Map<String, ConfiguredTargets> targets() {
        return targets;
    }

    Map<String, ConfiguredTargets> targetsByGroup() {
        return targetsByGroup;
    }
}
