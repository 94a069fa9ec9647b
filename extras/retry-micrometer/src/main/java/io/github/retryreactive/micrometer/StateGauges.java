package io.github.retryreactive.micrometer;

import io.github.retryreactive.AdaptiveThrottleGate;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Gate;
import io.github.retryreactive.RetryBudget;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.Locale;

/** Gauges for the parts of a policy that have state. One that cannot tell its state gets none. */
final class StateGauges {
    private StateGauges() {}

    static void registerBudget(MeterRegistry registry, Tags tags, RetryBudget budget) {
        if (budget.balance().isPresent()) {
            Gauge.builder(
                            "retryreactive.budget.balance",
                            budget,
                            it -> it.balance().orElse(Double.NaN))
                    .description("Retries that the budget could pay for, as of the latest call")
                    .tags(tags)
                    .register(registry);
        }
    }

    static void registerGate(MeterRegistry registry, Tags tags, Gate gate) {
        if (gate instanceof CircuitBreakerGate breaker) {
            for (CircuitBreakerGate.State state : CircuitBreakerGate.State.values()) {
                Gauge.builder("retryreactive.gate.state", breaker, it -> it.state() == state ? 1 : 0)
                        .description("1 for the state of the circuit breaker as of the latest call, otherwise 0")
                        .tags(tags.and("state", state.name().toLowerCase(Locale.ROOT)))
                        .register(registry);
            }
        } else if (gate instanceof AdaptiveThrottleGate throttle) {
            Gauge.builder("retryreactive.gate.refusal.probability", throttle, AdaptiveThrottleGate::refusalProbability)
                    .description("Probability that the adaptive throttle refuses an attempt, as of the latest call")
                    .tags(tags)
                    .register(registry);
        }
    }
}
