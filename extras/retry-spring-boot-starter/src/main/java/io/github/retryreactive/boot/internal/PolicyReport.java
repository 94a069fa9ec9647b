package io.github.retryreactive.boot.internal;

import io.github.retryreactive.AdaptiveThrottleGate;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Describes a policy for Actuator, in maps of text and numbers, which need no JSON mapping or reflection. */
final class PolicyReport {
    private PolicyReport() {}

    static Map<String, Object> settings(RetryPolicy policy) {
        Map<String, Object> settings = new LinkedHashMap<>();
        OptionalInt attempts = policy.maxAttempts();
        settings.put("maxAttempts", attempts.isPresent() ? attempts.getAsInt() : "unlimited");
        put(settings, "backoff", Optional.of(policy.backoff()));
        put(settings, "maxElapsed", policy.maxElapsed());
        put(settings, "attemptTimeout", policy.attemptTimeout());
        put(settings, "totalTimeout", policy.totalTimeout());
        put(settings, "idleTimeout", policy.idleTimeout());
        put(settings, "budget", policy.budget());
        put(settings, "gate", policy.gate());
        policy.pacer().ifPresent(pacer -> settings.put("pacer", limitsOf(pacer)));
        put(settings, "hedge", policy.hedge());
        settings.put("retryRules", textOf(policy.retryRules()));
        settings.put("neverRetryRules", textOf(policy.neverRetryRules()));
        put(settings, "idempotency", Optional.of(policy.idempotency()));
        put(settings, "maxRetryAfter", Optional.of(policy.maxRetryAfter()));
        put(settings, "retryAfterMode", Optional.of(policy.retryAfterMode()));
        put(settings, "afterItem", policy.afterItem());
        put(settings, "resetAfter", policy.resetAfter());
        settings.put("outlastInnerRetries", policy.outlastsInnerRetries());
        settings.put("wrapFinalError", policy.wrapsFinalError());
        return settings;
    }

    private static List<String> textOf(List<RetryRule> rules) {
        return rules.stream().map(RetryRule::toString).toList();
    }

    private static Map<String, Object> limitsOf(Pacer pacer) {
        Map<String, Object> limits = new LinkedHashMap<>();
        pacer.maxRate().ifPresent(rate -> limits.put("maxRate", rate));
        put(limits, "ratePeriod", pacer.ratePeriod());
        Map<String, Object> rates = new LinkedHashMap<>();
        pacer.maxRates().forEach((period, attempts) -> rates.put(period.toString(), attempts));
        if (!rates.isEmpty()) {
            limits.put("maxRates", rates);
        }
        pacer.maxCost().ifPresent(cost -> limits.put("maxCost", cost));
        put(limits, "costPeriod", pacer.costPeriod());
        pacer.maxConcurrency().ifPresent(slots -> limits.put("maxConcurrency", slots));
        limits.put("maxWaiting", pacer.maxWaiting());
        limits.put("share", pacer.share());
        limits.put("adaptive", pacer.isAdaptive());
        return limits;
    }

    private static void put(Map<String, Object> map, String key, Optional<?> setting) {
        setting.ifPresent(value ->
                map.put(key, value instanceof Enum<?> choice ? Names.dashed(choice.name()) : value.toString()));
    }

    static Map<String, Object> state(RetryPolicy policy) {
        Map<String, Object> state = new LinkedHashMap<>();
        state.put("retriesEnabled", policy.retriesEnabled());
        policy.budget().ifPresent(budget -> budget.balance().ifPresent(left -> state.put("budgetBalance", left)));
        Gate gate = policy.gate().orElse(null);
        if (gate instanceof CircuitBreakerGate breaker) {
            state.put("circuitBreaker", Names.dashed(breaker.state().name()));
            state.put("forcedOpen", breaker.isForcedOpen());
        } else if (gate instanceof AdaptiveThrottleGate throttle) {
            state.put("refusalProbability", throttle.refusalProbability());
        }
        policy.pacer().map(Pacer::status).ifPresent(status -> {
            state.put("pacer", Names.dashed(status.state().name()));
            status.pace().ifPresent(pace -> state.put("pace", pace));
            status.concurrency().ifPresent(limit -> state.put("concurrency", limit));
            state.put("waiting", status.waiting());
        });
        put(state, "hedgeDelay", policy.hedge().flatMap(Hedge::delay));
        return state;
    }

    /** Returns true if the policy is refusing or delaying first attempts, or its retries are disabled. */
    static boolean isDegraded(RetryPolicy policy) {
        Gate gate = policy.gate().orElse(null);
        return !policy.retriesEnabled()
                || (gate instanceof CircuitBreakerGate breaker && breaker.state() != CircuitBreakerGate.State.CLOSED)
                || (gate instanceof AdaptiveThrottleGate throttle && throttle.refusalProbability() > 0)
                || policy.pacer()
                        .filter(pacer -> pacer.status().state() != Pacer.State.HEALTHY)
                        .isPresent();
    }
}
