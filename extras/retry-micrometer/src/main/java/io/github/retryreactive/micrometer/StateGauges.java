package io.github.retryreactive.micrometer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.retryreactive.AdaptiveThrottleGate;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import java.util.Locale;
import java.util.OptionalInt;

/** Gauges for the parts of a policy that have state. One that cannot tell its state gets none. */
final class StateGauges {
    private StateGauges() {}

    static void registerSwitch(MeterRegistry registry, Tags tags, RetryPolicy policy) {
        Gauge.builder("retryreactive.retries.disabled", policy, it -> it.retriesEnabled() ? 0 : 1)
                .description("1 while the policy's retries are disabled, otherwise 0")
                .strongReference(true) // An operator does not keep its policy.
                .tags(tags)
                .register(registry);
    }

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

    static void registerHedge(MeterRegistry registry, Tags tags, Hedge hedge) {
        TimeGauge.builder(
                        "retryreactive.hedge.delay",
                        hedge,
                        NANOSECONDS,
                        it -> it.delay().map(delay -> (double) delay.toNanos()).orElse(Double.NaN))
                .description("Time after which an attempt is hedged, or NaN until that has been learned")
                .tags(tags)
                .register(registry);
    }

    static void registerPacer(MeterRegistry registry, Tags tags, Pacer pacer) {
        for (Pacer.State state : Pacer.State.values()) {
            Gauge.builder("retryreactive.pacer.state", pacer, it -> it.status().state() == state ? 1 : 0)
                    .description("1 for the state of the pacer as of the latest call, otherwise 0")
                    .tags(tags.and("state", state.name().toLowerCase(Locale.ROOT)))
                    .register(registry);
        }
        Gauge.builder(
                        "retryreactive.pacer.pace",
                        pacer,
                        it -> it.status().pace().orElse(Double.NaN))
                .description("Attempts a second that the pacer has learned to allow, or NaN if it sets no pace")
                .tags(tags)
                .register(registry);
        Gauge.builder("retryreactive.pacer.concurrency", pacer, StateGauges::learnedConcurrency)
                .description("Attempts in flight that the pacer has learned to allow, or NaN if it sets no such limit")
                .tags(tags)
                .register(registry);
        Gauge.builder("retryreactive.pacer.waiting", pacer, it -> it.status().waiting())
                .description("Calls in the pacer's line")
                .tags(tags)
                .register(registry);
    }

    private static double learnedConcurrency(Pacer pacer) {
        OptionalInt limit = pacer.status().concurrency();
        return limit.isPresent() ? limit.getAsInt() : Double.NaN;
    }
}
