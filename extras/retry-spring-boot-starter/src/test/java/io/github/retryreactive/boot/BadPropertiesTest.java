package io.github.retryreactive.boot;

import static io.github.retryreactive.boot.Source.environment;
import static io.github.retryreactive.boot.Source.properties;
import static io.github.retryreactive.boot.Source.read;
import static io.github.retryreactive.boot.Source.variables;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BadPropertiesTest {

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            preset=eager                                        | preset
            max-attempts=0                                      | max-attempts
            max-attempts=2.5                                    | max-attempts
            max-attempts=99999999999                            | max-attempts
            max-elapsed=soon                                    | max-elapsed
            max-elapsed=0s                                      | max-elapsed
            attempt-timeout=-1s                                 | attempt-timeout
            total-timeout=0                                     | total-timeout
            max-retry-after=-1s                                 | max-retry-after
            reset-after=0s                                      | reset-after
            wrap-final-error=perhaps                            | wrap-final-error
            backoff.type=random                                 | backoff.type
            backoff.base=-1s                                    | backoff.base
            backoff.base=2s; backoff.cap=1s                     | backoff.cap
            backoff.base=1m                                     | backoff.cap
            backoff.multiplier=0.5                              | backoff.multiplier
            backoff.floor=1h                                    | backoff.floor
            backoff.spread=0.1                                  | backoff.spread
            backoff.type=proportional-jitter; backoff.spread=2  | backoff.spread
            backoff.type=fixed                                  | backoff.delay
            backoff.type=fixed; backoff.delay=-1s               | backoff.delay
            backoff.type=fixed; backoff.delay=1s; backoff.floor=1s | backoff.floor
            budget.ratio=NaN                                    | budget.ratio
            budget.ratio=10%                                    | budget.ratio
            budget.min-per-second=-1                            | budget.min-per-second
            budget.window=0s                                    | budget.window
            budget.burst=5                                      | budget.burst
            budget.type=refunding; budget.window=0s             | budget.window
            budget.type=refunding; budget.burst=5               | budget.burst
            budget.type=ratio; budget.burst=0                   | budget.burst
            budget.type=ratio; budget.burst=2.5                 | budget.burst
            budget.type=token-bucket; budget.max-tokens=0       | budget.max-tokens
            budget.type=token-bucket; budget.token-ratio=0      | budget.token-ratio
            gate.window-size=5                                  | gate.type
            gate.type=circuit-breaker; gate.window-size=0       | gate.window-size
            gate.type=circuit-breaker; gate.failure-ratio=50    | gate.failure-ratio
            gate.type=circuit-breaker; gate.open-time.cap=1ms   | gate.open-time.cap
            gate.type=circuit-breaker; gate.probe-timeout=0s    | gate.probe-timeout
            gate.type=circuit-breaker; gate.recovery-steps=0    | gate.recovery-steps
            gate.type=circuit-breaker; gate.recovery-step-time=0s | gate.recovery-step-time
            gate.type=circuit-breaker; gate.window=1s           | gate.window
            gate.type=adaptive-throttle; gate.window=0s         | gate.window
            gate.type=adaptive-throttle; gate.min-requests=-1   | gate.min-requests
            gate.type=adaptive-throttle; gate.requests-per-accept=0 | gate.requests-per-accept
            gate.type=adaptive-throttle; gate.max-refusal-probability=1 | gate.max-refusal-probability
            gate.type=adaptive-throttle; gate.open-time.cap=1m  | gate.open-time
            idle-timeout=0s                                     | idle-timeout
            pacer.max-rate=0                                    | pacer.max-rate
            pacer.max-rate=5/s                                  | pacer.max-rate
            pacer.max-rate=5; pacer.rate-period=0s              | pacer.rate-period
            pacer.rate-period=1m                                | pacer.rate-period
            pacer.max-concurrency=0                             | pacer.max-concurrency
            pacer.max-waiting=-1                                | pacer.max-waiting
            pacer.max-cost=90000                                | pacer.cost-period
            pacer.max-cost=0; pacer.cost-period=1m              | pacer.max-cost
            pacer.cost-period=1m                                | pacer.cost-period
            pacer.also-max-rate=5                               | pacer.also-max-rate
            pacer.also-max-rate[0].attempts=5                   | pacer.also-max-rate.0..period
            pacer.also-max-rate[0].period=1d                    | pacer.also-max-rate.0..attempts
            pacer.also-max-rate[0].attempts=0; pacer.also-max-rate[0].period=1d | pacer.also-max-rate.0..attempts
            pacer.adaptive=perhaps                              | pacer.adaptive
            pacer.name=missing                                  | pacer.name
            pacer.up-to=0.5                                     | pacer.up-to
            hedge.share=5                                       | hedge.share
            hedge.delay=1s                                      | hedge.delay
            hedge.type=fixed                                    | hedge.delay
            hedge.type=fixed; hedge.delay=0s                    | hedge.delay
            propagate=true                                      | propagate
            attempt-header=X-Attempt                            | attempt-header
            idempotency-keys=quoted                             | idempotency-keys
            http-services=catalog; idempotency-keys=true        | idempotency-keys
            also-retry.statuses=500,5                           | also-retry.statuses
            retry-only.statuses=5xx                             | retry-only.statuses
            never-retry.exceptions=java.lang.String             | never-retry.exceptions
            never-retry.exceptions=IOException                  | never-retry.exceptions
            refresh-on.statuses=403                             | refresh-on.bean
            refresh-on.bean=token; refresh-on.statuses=4        | refresh-on.statuses
            refresh-on.bean=token; refresh-on.exceptions=java.lang.String | refresh-on.exceptions
            refresh-on.bean=token; refresh-on.statuses=401; refresh-on.exceptions=java.io.IOException | refresh-on.exceptions
            """)
    void anImpossibleValueIsRefusedByItsKey(String settings, String key) {
        for (Source source : Source.values()) {
            assertThatThrownBy(() -> read(source.with(settings)), "%s", source)
                    .hasMessageMatching("(?s).*retryreactive.policies.order-?service." + key + "[ '].*");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "max-atempts",
                "backof.base",
                "backoff.bass",
                "backoff.max-attempts",
                "gate.open-time.limit",
                "also-retry.status[0]",
                "max-attempts[0]",
                "preset.name",
                "refresh-on.at-most",
                "refresh-on",
                "backoff",
                "budget"
            })
    void aMisspeltKeyIsRefusedByName(String key) {
        for (Source source : Source.values()) {
            Throwable refusal = catchThrowable(() -> read(source.with(key + "=1")));

            assertThat(refusal).as("%s", source).hasMessageContaining("No such setting");
            assertThat(letters(refusal.getMessage())).contains(letters("Property " + Source.POLICY + key + " with"));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "retryreactive.policy.forecast.preset",
                "retry.reactive.policies.forecast.preset",
                "retryreactive.policies.preset",
                "retryreactive.policies.forecast.max.attempts",
                "retryreactive.policies.api.example.com.preset"
            })
    void aKeyAtTheWrongDepthIsRefusedByName(String key) {
        assertThatThrownBy(() -> read(environment(properties(key + "=1")))).hasMessageContaining(key);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "RETRYREACTIVE_POLICIES_FORECAST_MAXATEMPTS",
                "RETRYREACTIVE_POLICY_FORECAST_MAXATTEMPTS",
                "RETRY_REACTIVE_POLICIES_FORECAST_MAXATTEMPTS",
                "RETRYREACTIVE_POLICIES_ORDER_SERVICE_MAXATTEMPTS"
            })
    void aVariableThatBootWouldIgnoreIsRefusedWithHowToSpellIt(String variable) {
        assertThatThrownBy(() -> read(environment(variables(Map.of(variable, "1")))))
                .hasMessageContainingAll(variable, "with _ for each dot and no dashes");
    }

    @Test
    void aRefusalSaysWhereTheKeyIsAndWhatIsAllowedThere() {
        assertThatThrownBy(() -> read(environment(properties("\n\n" + Source.POLICY + ".backoff.max=1s"))))
                .hasMessageContainingAll("type, base, cap, multiplier, floor, spread, delay", " - 3:");
    }

    @ParameterizedTest
    @CsvSource({"db-1-1, db-11", "db-11, db-1-1", "a-bc, ab-c", "db_1_1, db-11", "shard1-1, shard11", "aBc, abC"})
    void namesThatBootCannotTellApartAreRefused(String one, String other) {
        String first = "retryreactive.policies." + one + ".max-attempts=2\n";
        String second = "retryreactive.policies." + other + ".max-attempts=3\n";

        assertThatThrownBy(() -> read(environment(properties(first + second))))
                .hasMessageContainingAll("'" + one + "'", "'" + other + "'", "Rename one");
        assertThatThrownBy(() -> read(environment(properties(first), properties(second))))
                .hasMessageContainingAll("'" + one + "'", "'" + other + "'", "Rename one");
    }

    private static String letters(String text) {
        return text.replaceAll("\\W", "");
    }
}
