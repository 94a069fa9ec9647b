package io.github.retryreactive.boot.internal;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.RetryPolicies;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;

/** The Actuator endpoint that shows each configured policy's settings, live state and recent stops, and how each target is doing. */
@Endpoint(id = "retries")
public final class RetriesEndpoint {
    private final RetryPolicies policies;
    private final Configured configured;
    private final NamedTargets targets;
    private final StopCounters stops;

    /** Shows the given policies and targets. */
    public RetriesEndpoint(RetryPolicies policies, Configured configured, NamedTargets targets, StopCounters stops) {
        this.policies = policies;
        this.configured = configured;
        this.targets = targets;
        this.stops = stops;
    }

    /** Returns all policies and any targets, by name. */
    @ReadOperation
    public Map<String, Object> policies() {
        Map<String, Object> reports = new LinkedHashMap<>();
        policies.names().forEach(name -> reports.put(name, report(name)));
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
        return declaredName(name).map(this::report).orElse(null);
    }

    /** Returns a policy's name as the properties spell it. */
    Optional<String> declaredName(String name) {
        return policies.names().stream()
                .filter(known -> Names.relaxed(known).equals(Names.relaxed(name)))
                .findFirst();
    }

    Map<String, Object> report(String name) {
        RetryPolicy policy = policies.get(name);
        Map<String, Object> settings = PolicyReport.settings(policy);
        Optional.ofNullable(configured.policies().get(name))
                .map(properties -> properties.refresh)
                .ifPresent(refresh -> settings.put("refreshOn", refresh.report()));
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("settings", settings);
        report.put("state", PolicyReport.state(policy));
        report.put("recentStops", stops.report(name));
        return report;
    }
}
