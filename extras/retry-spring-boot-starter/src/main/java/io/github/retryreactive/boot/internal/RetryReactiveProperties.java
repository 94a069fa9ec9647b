package io.github.retryreactive.boot.internal;

import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The root of the properties.
 *
 * @param policies Retry policies by name. Each becomes a RetryPolicy bean with its name as the qualifier.
 * @param pacers Pacers by name. The policies that give a name as their pacer.name share that pacer. One that is declared with no limits learns everything from the service's answers.
 * @param targets Base URIs of services, by name. Each list becomes a Targets bean with its name as the qualifier, for your own clients, serverSentEvents and across. Groups with different targets can share one policy.
 */
@ConfigurationProperties(Names.PREFIX)
public record RetryReactiveProperties(
        @DefaultValue Map<String, PolicyProperties> policies,
        @DefaultValue Map<String, PacerLimits> pacers,
        @DefaultValue Map<String, TargetsProperties> targets,
        @DefaultValue ServerFilter serverFilter,
        @DefaultValue Tracing tracing,
        @DefaultValue Endpoint endpoint) {

    /**
     * The WebFlux server filter.
     *
     * @param enabled Whether to obey the deadline and the retry mark of incoming requests, and to tell callers not to repeat what was already retried.
     */
    public record ServerFilter(@DefaultValue("false") Boolean enabled) {}

    /**
     * Events in the caller's trace.
     *
     * @param enabled Whether each retry, hedge and wait in line is added to the caller's observation.
     */
    public record Tracing(@DefaultValue("true") Boolean enabled) {}

    /**
     * Actuator's retries endpoint.
     *
     * @param writable Whether a POST may disable or enable retries, reset a policy, and open or reset its breaker. Boot's access settings can still forbid that. JMX only reads.
     */
    public record Endpoint(@DefaultValue("false") Boolean writable) {}
}
