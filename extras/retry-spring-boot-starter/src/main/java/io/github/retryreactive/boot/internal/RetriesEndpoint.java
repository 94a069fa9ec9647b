package io.github.retryreactive.boot.internal;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.RetryPolicies;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;

/** The Actuator endpoint that shows each configured policy's settings and live state. */
@Endpoint(id = "retries")
public final class RetriesEndpoint {
    private final RetryPolicies policies;

    /** Shows the given policies. */
    public RetriesEndpoint(RetryPolicies policies) {
        this.policies = policies;
    }

    /** Returns all policies, by name. */
    @ReadOperation
    public Map<String, Object> policies() {
        Map<String, Object> reports = new LinkedHashMap<>();
        policies.names().forEach(name -> reports.put(name, report(policies.get(name))));
        return Map.of("policies", reports);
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
