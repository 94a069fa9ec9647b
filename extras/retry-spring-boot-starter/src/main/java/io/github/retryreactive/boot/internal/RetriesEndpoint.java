package io.github.retryreactive.boot.internal;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.RetryPolicies;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;

/** The Actuator endpoint that shows each configured policy's settings and live state, and how each target is doing. */
@Endpoint(id = "retries")
public final class RetriesEndpoint {
    private final RetryPolicies policies;
    private final NamedTargets targets;

    /** Shows the given policies and targets. */
    public RetriesEndpoint(RetryPolicies policies, NamedTargets targets) {
        this.policies = policies;
        this.targets = targets;
    }

    /** Returns all policies and any targets, by name. */
    @ReadOperation
    public Map<String, Object> policies() {
        Map<String, Object> reports = new LinkedHashMap<>();
        policies.names().forEach(name -> reports.put(name, report(policies.get(name))));
        Map<String, Object> lists = new LinkedHashMap<>();
        targets.all().forEach((name, list) -> lists.put(name, new TargetsReport(list).each()));
        Map<String, Object> all = new LinkedHashMap<>();
        all.put("policies", reports);
        if (!lists.isEmpty()) {
            all.put("targets", lists);
        }
        return all;
    }

    /** Returns one policy, or null, which Actuator turns into a 404. */
    @ReadOperation
    public @Nullable Map<String, Object> policy(@Selector String name) {
        boolean exists = policies.names().stream().map(Names::relaxed).anyMatch(Names.relaxed(name)::equals);
        return exists ? report(policies.get(name)) : null;
    }

    private static Map<String, Object> report(RetryPolicy policy) {
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("settings", PolicyReport.settings(policy));
        report.put("state", PolicyReport.state(policy));
        return report;
    }
}
