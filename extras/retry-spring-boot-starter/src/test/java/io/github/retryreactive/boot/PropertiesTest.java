package io.github.retryreactive.boot;

import static io.github.retryreactive.boot.Source.environment;
import static io.github.retryreactive.boot.Source.properties;
import static io.github.retryreactive.boot.Source.read;
import static io.github.retryreactive.boot.Source.variables;
import static io.github.retryreactive.boot.Source.yaml;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.sun.management.ThreadMXBean;
import io.github.retryreactive.AdaptiveThrottleGate;
import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryAfterMode;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

class PropertiesTest {
    private static final Duration BASE = ofMillis(200);
    private static final Duration CAP = ofSeconds(5);

    static Stream<Arguments> settings() {
        return Stream.of(
                arguments("preset=interactive", RetryPolicy.interactive()),
                arguments(
                        "preset=BACKGROUND; max-attempts=2",
                        RetryPolicy.background().maxAttempts(2)),
                arguments("preset=reconnecting", RetryPolicy.reconnecting()),
                arguments("preset=transaction; backoff.floor=0", RetryPolicy.transaction()),
                arguments("preset=bulk; backoff.floor=0", RetryPolicy.bulk()),
                arguments(
                        "preset=bulk; pacer.type=none; pacer.max-rate=5",
                        RetryPolicy.bulk().noPacer()),
                arguments("pacer.type=adaptive", policy().pacer(Pacer.adaptive())),
                arguments(
                        "pacer.max-rate=5",
                        policy().pacer(Pacer.builder().maxRate(5, ofSeconds(1)).build())),
                arguments(
                        "pacer.max-rate=500; pacer.rate-period=1m; pacer.max-concurrency=32; pacer.max-waiting=0",
                        policy().pacer(Pacer.builder()
                                .maxRate(500, ofMinutes(1))
                                .maxConcurrency(32)
                                .maxWaiting(0)
                                .build())),
                arguments(
                        "pacer.max-cost=90000; pacer.cost-period=1m; pacer.adaptive=false",
                        policy().pacer(Pacer.builder()
                                .maxCost(90_000, ofMinutes(1))
                                .adaptive(false)
                                .build())),
                arguments(
                        "pacer.max-rate=5; pacer.also-max-rate[0].attempts=100; pacer.also-max-rate[0].period=1m",
                        policy().pacer(Pacer.builder()
                                .maxRate(5, ofSeconds(1))
                                .alsoMaxRate(100, ofMinutes(1))
                                .build())),
                arguments("pacer.name=; pacer.also-max-rate=; pacer.adaptive=", policy()),
                arguments("hedge.type=adaptive", policy().hedge(Hedge.adaptive())),
                arguments("hedge.share=0.1", policy().hedge(Hedge.adaptive(0.1))),
                arguments("hedge.type=fixed; hedge.delay=80ms", policy().hedge(Hedge.after(ofMillis(80)))),
                arguments(
                        "hedge.type=fixed; hedge.delay=1s; hedge.share=1",
                        policy().hedge(Hedge.after(ofSeconds(1), 1))),
                arguments("hedge.type=none; hedge.delay=1s", policy()),
                arguments("idle-timeout=30s", policy().idleTimeout(ofSeconds(30))),
                arguments("max-attempts=Unlimited", policy().unlimitedAttempts()),
                // Naming a part of a backoff or budget leaves the rest as the core has it.
                arguments("backoff.type=full-jitter", policy()),
                arguments(
                        "preset=interactive; backoff.type=FULL_JITTER; budget.type=window", RetryPolicy.interactive()),
                arguments("preset=background; backoff.multiplier=2; budget.ratio=0.1", RetryPolicy.background()),
                arguments("preset=reconnecting; backoff.type=fullJitter", RetryPolicy.reconnecting()),
                arguments(
                        "gate.type=circuit-breaker; gate.open-time.multiplier=2", policy().gate(Gate.circuitBreaker())),
                arguments(
                        "backoff.base=PT0.3S; backoff.cap=2s",
                        backoff(Backoff.fullJitter(ofMillis(300), ofSeconds(2)))),
                arguments(
                        "backoff.type=equal-jitter; backoff.multiplier=1.5; backoff.floor=50",
                        backoff(Backoff.equalJitter(BASE, CAP)
                                .withMultiplier(1.5)
                                .withFloor(ofMillis(50)))),
                arguments("backoff.type=decorrelated-jitter", backoff(Backoff.decorrelatedJitter(BASE, CAP))),
                arguments(
                        "backoff.type=proportional-jitter; backoff.spread=0.3",
                        backoff(Backoff.proportionalJitter(BASE, CAP, 0.3))),
                arguments("backoff.type=exponential", backoff(Backoff.exponential(BASE, CAP))),
                arguments("backoff.type=fixed; backoff.delay=70ms ", backoff(Backoff.fixed(ofMillis(70)))),
                arguments(
                        "max-elapsed=1s; attempt-timeout=2s; total-timeout=3s; max-retry-after=4s; reset-after=5m",
                        policy().maxElapsed(ofSeconds(1))
                                .attemptTimeout(ofSeconds(2))
                                .totalTimeout(ofSeconds(3))
                                .maxRetryAfter(ofSeconds(4))
                                .resetAfter(ofMinutes(5))),
                arguments(
                        "idempotency=never; retry-after-mode=at-least; after-item=reset; wrap-final-error=true",
                        policy().idempotency(Idempotency.NEVER)
                                .retryAfterMode(RetryAfterMode.AT_LEAST)
                                .afterItem(AfterItem.RESET)
                                .wrapFinalError()),
                arguments("outlast-inner-retries=true", policy().outlastInnerRetries(true)),
                arguments(
                        "preset=reconnecting; outlast-inner-retries=false",
                        RetryPolicy.reconnecting().outlastInnerRetries(false)),
                arguments("log-events=true", policy().listener(RetryListener.logging())),
                arguments(
                        "budget.ratio=0.2; budget.min-per-second=3; budget.window=1m",
                        policy().budget(RetryBudget.window(0.2, 3, ofMinutes(1)))),
                arguments("budget.type=refunding", policy().budget(RetryBudget.refunding(0.1, 0.1, ofMinutes(1)))),
                arguments(
                        "budget.type=refunding; budget.ratio=0.2; budget.min-per-second=3; budget.window=2m",
                        policy().budget(RetryBudget.refunding(0.2, 3, ofMinutes(2)))),
                arguments("budget.type=ratio; budget.burst=7", policy().budget(RetryBudget.ratio(0.1, 7))),
                arguments(
                        "budget.type=token-bucket; budget.max-tokens=20; budget.token-ratio=0.5",
                        policy().budget(RetryBudget.tokenBucket(20, 0.5))),
                arguments(
                        "preset=interactive; budget.type=none; budget.ratio=0.5; gate.type=none; gate.window-size=5",
                        RetryPolicy.interactive().noBudget()),
                arguments(
                        "gate.type=CIRCUIT_BREAKER; gate.window-size=50; gate.failure-ratio=0.2; gate.open-time.cap=1m; "
                                + "gate.probe-timeout=2s; gate.recovery-steps=3; gate.recovery-step-time=4s",
                        policy().gate(CircuitBreakerGate.builder()
                                .windowSize(50)
                                .failureRatio(0.2)
                                .openTime(Backoff.equalJitter(ofSeconds(1), ofMinutes(1)))
                                .probeTimeout(ofSeconds(2))
                                .recoverySteps(3)
                                .recoveryStepTime(ofSeconds(4))
                                .build())),
                arguments(
                        "gate.type=adaptive-throttle; gate.requests-per-accept=1.5; gate.window=1m; "
                                + "gate.max-refusal-probability=0.8; gate.min-requests=5",
                        policy().gate(AdaptiveThrottleGate.builder()
                                .requestsPerAccept(1.5)
                                .window(ofMinutes(1))
                                .maxRefusalProbability(0.8)
                                .minRequests(5)
                                .build())));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("settings")
    void everySourceGivesThePolicyThatCodeWould(String settings, RetryPolicy.Builder expected) {
        for (Source source : Source.values()) {
            assertSame(source.with(settings), expected);
        }
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            also-retry.statuses=500, 501,                           | 500 501 503 io
            also-retry.statuses[0]=500; also-retry.statuses[1]=501  | 500 501 503 io
            also-retry.exceptions=java.lang.IllegalStateException   | 503 io state
            retry-only.statuses=500                                 | 500
            retry-only.statuses=501; retry-only.exceptions[0]=java.lang.IllegalStateException | 501 state
            retry-only.statuses=                                    | 503 io
            never-retry.statuses=503                                | io
            never-retry.exceptions=java.lang.Error, java.io.IOException | 503
            """)
    void rulesChooseWhatIsRetried(String settings, String expected) {
        for (Source source : Source.values()) {
            assertThat(retriedUnder(source.with(settings))).as("%s", source).isEqualTo(expected);
        }
    }

    @Test
    void variablesOverrideAFileAndLeaveOnePolicyWithTheFilesName() {
        ConfigurableEnvironment environment = environment(
                variables(Map.of(
                        "RETRYREACTIVE_POLICIES_ORDERSERVICE_MAXATTEMPTS", "7",
                        "RETRYREACTIVE_POLICIES_ORDER_SERVICE_MAX_ELAPSED", "9s",
                        "RETRYREACTIVE_POLICIES_ORDERSERVICE_TOTALTIMEOUT", "",
                        "RETRY_REACTIVE_VERSION", "unrelated")),
                yaml("""
                        retryreactive:
                          policies:
                            order-service:
                              preset: interactive
                              max-attempts: 2
                              total-timeout: 1s
                        """));

        assertSame(environment, RetryPolicy.interactive().maxAttempts(7).maxElapsed(ofSeconds(9)));
    }

    @Test
    void aShorterListReplacesALongerOne() {
        ConfigurableEnvironment environment = environment(
                variables(Map.of("RETRYREACTIVE_POLICIES_ORDERSERVICE_RETRYONLY_STATUSES", "501")),
                yaml(Source.POLICY + ".retry-only.statuses: [500, 503]"));

        assertThat(retriedUnder(environment)).isEqualTo("501");
    }

    @Test
    void namesKeepTheirSpelling() {
        ConfigurableEnvironment environment = environment(
                variables(Map.of(
                        "RETRYREACTIVE_POLICIES_BILLING_MAX_ATTEMPTS", "2",
                        "RETRYREACTIVE_POLICIES_GEOCODER_MAXATTEMPTS", "2")),
                properties("""
                        retry-reactive.policies.geoCoder.maxAttempts=3
                        retryreactive.policies.user_store.max_attempts=3
                        retryreactive.policies[api.example.com].max-attempts=3
                        """));

        assertThat(read(environment)).containsOnlyKeys("billing", "geoCoder", "user_store", "api.example.com");
    }

    @Test
    void anotherFileMaySpellANameInAnotherStyle() {
        ConfigurableEnvironment environment = environment(
                properties("retryreactive.policies.orderService.max-attempts=7"),
                properties("retryreactive.policies.orderservice.max-elapsed=9s"),
                yaml(Source.POLICY + ".preset: interactive"));

        assertSame(environment, RetryPolicy.interactive().maxAttempts(7).maxElapsed(ofSeconds(9)));
    }

    @Test
    void theWorkOfReadingGrowsInProportionToThePolicies() {
        bytesAllocatedToRead(5);

        assertThat(bytesAllocatedToRead(200)).isLessThan(12 * bytesAllocatedToRead(20));
    }

    /** Allocation stands in for time, because it does not depend on how busy the machine is. */
    private static long bytesAllocatedToRead(int policies) {
        ConfigurableEnvironment environment = environment(properties(IntStream.range(0, policies)
                .mapToObj(index -> """
                        #.max-attempts=3
                        #.backoff.cap=1s
                        #.also-retry.statuses[0]=500
                        """.replace("#", "retryreactive.policies.db-" + index))
                .collect(joining())));
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        assertThat(read(environment)).hasSize(policies);
        return threads.getCurrentThreadAllocatedBytes() - before;
    }

    @Test
    void emptyHeadingsChangeNothing() {
        assertSame(environment(yaml(Source.POLICY + ":")), policy());
        assertSame(
                Source.YAML.with("preset=interactive; budget=; gate=; backoff=; also-retry="),
                RetryPolicy.interactive());
        assertSame(Source.YAML.with("budget="), policy());
        assertThat(read(environment(yaml("retryreactive:\n  policies:")))).isEmpty();
        assertThat(read(environment(yaml("retryreactive:")))).isEmpty();
    }

    @Test
    void anEmptyValueIsNotSet() {
        for (Source source : Source.values()) {
            assertSame(
                    source.with("max-attempts=; budget.ratio=; gate.type=; backoff.spread=; wrap-final-error="),
                    policy());
        }
    }

    @Test
    void aByteOrderMarkDoesNotHideTheFirstLine() {
        assertSame(environment(properties("\uFEFF" + Source.POLICY + ".max-attempts=9")), policy().maxAttempts(9));
    }

    @Test
    void placeholdersAreResolved() {
        assertSame(Source.PROPERTIES.with("max-attempts=${ATTEMPTS:9}"), policy().maxAttempts(9));
    }

    private static void assertSame(ConfigurableEnvironment environment, RetryPolicy.Builder expected) {
        Map<String, RetryPolicy.Builder> policies = read(environment);
        assertThat(policies).containsOnlyKeys("order-service");
        assertThat(policies.get("order-service"))
                .as("from %s", environment.getPropertySources())
                .usingRecursiveComparison()
                .withStrictTypeChecking()
                .ignoringFieldsMatchingRegexes("pacer\\.share.*") // Its running state.
                .ignoringFields("original") // The policy that it was copied from, which is no setting.
                .withEqualsForType((first, second) -> first.toString().equals(second.toString()), Hedge.class)
                .withEqualsForType((first, second) -> first.sum() == second.sum(), LongAdder.class)
                .isEqualTo(expected.name("order-service"));
        assertThat(shareAndAdaptive(policies.get("order-service"))).isEqualTo(shareAndAdaptive(expected));
    }

    /** A pacer keeps these two settings with its running state. */
    private static Optional<List<Object>> shareAndAdaptive(RetryPolicy.Builder policy) {
        return policy.build().pacer().map(pacer -> List.of(pacer.share(), pacer.isAdaptive()));
    }

    /** Returns which of a set of failures the policy retries. */
    private static String retriedUnder(ConfigurableEnvironment environment) {
        RetryPolicy policy = read(environment).get("order-service").build();
        Map<String, Throwable> failures = Map.of(
                "500", status(500),
                "501", status(501),
                "503", status(503),
                "io", new IOException(),
                "state", new IllegalStateException());
        List<String> retried = new ArrayList<>();
        failures.forEach((name, failure) -> {
            VirtualTimeScheduler time = VirtualTimeScheduler.create();
            AtomicLong attempts = new AtomicLong();
            Mono.error(failure)
                    .doOnError(error -> attempts.incrementAndGet())
                    .transform(ReactorRetry.transformer(policy, time))
                    .onErrorComplete()
                    .subscribe();
            time.advanceTimeBy(ofMinutes(1));
            if (attempts.get() > 1) {
                retried.add(name);
            }
        });
        retried.sort(null);
        return String.join(" ", retried);
    }

    private static Throwable status(int status) {
        return new WebClientResponseException(status, "", null, null, null);
    }

    private static RetryPolicy.Builder policy() {
        return RetryPolicy.builder();
    }

    private static RetryPolicy.Builder backoff(Backoff backoff) {
        return policy().backoff(backoff);
    }
}
