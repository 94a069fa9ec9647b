package io.github.retryreactive.boot.internal;

import io.github.retryreactive.AdaptiveThrottleGate;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Gate;
import io.github.retryreactive.RetryPolicy;
import java.util.LinkedHashMap;
import java.util.Map;

/** Describes a policy for Actuator, in maps of text and numbers, which need no JSON mapping or reflection. */
final class PolicyReport {
    private PolicyReport() {}

    static Map<String, Object> settings(RetryPolicy policy) {
        Map<String, Object> settings = new LinkedHashMap<>();
        policy.budget().ifPresent(budget -> settings.put("budget", budget.toString()));
        return settings;
    }

    static Map<String, Object> state(RetryPolicy policy) {
        Map<String, Object> state = new LinkedHashMap<>();
        policy.budget().ifPresent(budget -> budget.balance().ifPresent(left -> state.put("budgetBalance", left)));
        Gate gate = policy.gate().orElse(null);
        if (gate instanceof CircuitBreakerGate breaker) {
            state.put("circuitBreaker", Names.dashed(breaker.state().name()));
        } else if (gate instanceof AdaptiveThrottleGate throttle) {
            state.put("refusalProbability", throttle.refusalProbability());
        }
        return state;
    }

    /** Returns true if the policy is refusing or delaying first attempts because of its service. */
    static boolean isHoldingCallsBack(RetryPolicy policy) {
        Gate gate = policy.gate().orElse(null);
        return (gate instanceof CircuitBreakerGate breaker && breaker.state() != CircuitBreakerGate.State.CLOSED)
                || (gate instanceof AdaptiveThrottleGate throttle && throttle.refusalProbability() > 0);
    }
}
