package io.github.retryreactive.boot;

import static io.github.retryreactive.boot.Source.properties;
import static io.github.retryreactive.boot.Source.variables;
import static io.github.retryreactive.boot.Source.yaml;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.PropertySource;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class SharedPacerTest {
    private static final PropertySource<?> FILE = yaml("""
            retryreactive:
              pacers:
                language-model:
                  max-rate: 500
                  rate-period: 1m
                  also-max-rate:
                    - attempts: 10000
                      period: 1d
                    - attempts: 20
                      period: 1s
                  max-cost: 90000
                  cost-period: 1m
              policies:
                chat:
                  preset: interactive
                  pacer:
                    name: language-model
                summaries:
                  preset: bulk
                  pacer:
                    name: language-model
                    up-to: 0.8
            """);

    private final Disposable.Composite running = Disposables.composite();

    @AfterEach
    void cancelCalls() {
        running.dispose();
    }

    public static class Chat {
        @Retried("chat")
        public Mono<String> ask() {
            return Mono.never();
        }
    }

    @Test
    void policiesThatNameAPacerGetTheSameOneHoweverTheySpellIt() {
        application(properties("retryreactive.policies.search.pacer.name=languageModel"))
                .run(context -> {
                    Pacer shared = pacerOf(context, "chat");

                    assertThat(pacerOf(context, "search")).isSameAs(shared);
                    assertThat(shared.maxRates())
                            .isEqualTo(Map.of(ofMinutes(1), 500, ofDays(1), 10_000, ofSeconds(1), 20));
                    assertThat(shared.maxCost()).hasValue(90_000);
                    assertThat(shared.costPeriod()).hasValue(ofMinutes(1));
                    assertThat(shared.share()).isEqualTo(1);
                    assertThat(pacerOf(context, "summaries").share()).isEqualTo(0.8);
                });
    }

    @Test
    void eachPolicyWithUpToHasAShareOfItsOwnInsideTheWhole() {
        application(properties("""
                retryreactive.pacers.language-model.max-concurrency=10
                retryreactive.policies.summaries.pacer.up-to=0.4
                retryreactive.policies.index.pacer.name=language-model
                retryreactive.policies.index.pacer.up-to=0.4
                """)).run(context -> {
            assertThat(startedOfTen(context, "summaries")).isEqualTo(4);
            assertThat(startedOfTen(context, "index")).isEqualTo(4);
            assertThat(startedOfTen(context, "chat")).isEqualTo(2);
        });
    }

    @Test
    void aRetriedMethodUsesThePacerOfThePolicyBeans() {
        application(properties("retryreactive.pacers.language-model.max-concurrency=1"))
                .withBean(Chat.class)
                .run(context -> {
                    running.add(context.getBean(Chat.class).ask().subscribe());

                    assertThat(startedOfTen(context, "summaries")).isZero();
                });
    }

    @Test
    void theTypeNoneInAProfileTakesOnlyThatPolicyOffThePacer() {
        application(properties("retryreactive.policies.summaries.pacer.type=none"))
                .run(context -> {
                    assertThat(policy(context, "summaries").pacer()).isEmpty();
                    assertThat(policy(context, "chat").pacer()).isPresent();
                });
    }

    @Test
    void emptyValuesSwitchAPolicyBetweenANamedPacerAndItsOwn() {
        application(properties("""
                retryreactive.policies.chat.pacer.name=
                retryreactive.policies.chat.pacer.max-rate=3
                retryreactive.policies.search.pacer.name=language-model
                retryreactive.policies.search.pacer.also-max-rate=
                """), properties("""
                retryreactive.policies.search.pacer.also-max-rate[0].attempts=1
                retryreactive.policies.search.pacer.also-max-rate[0].period=1s
                """)).run(context -> {
            assertThat(pacerOf(context, "chat").maxRates()).isEqualTo(Map.of(ofSeconds(1), 3));
            assertThat(pacerOf(context, "search").maxRate()).hasValue(500);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain:", "plain.max-rate:", "plain.max-rate: ${RATE:}"})
    void aPacerWithNoLimitsIsSimplyAdaptive(String heading) {
        application(yaml("retryreactive.pacers." + heading), properties("retryreactive.policies.chat.pacer.name=plain"))
                .run(context -> {
                    assertThat(pacerOf(context, "chat").isAdaptive()).isTrue();
                    assertThat(pacerOf(context, "chat").maxRates()).isEmpty();
                });
    }

    @Test
    void variablesChangeAFilesPacerAndReplaceItsWholeList() {
        application(variables(Map.of(
                        "RETRYREACTIVE_PACERS_LANGUAGEMODEL_MAXRATE", "100",
                        "RETRYREACTIVE_PACERS_LANGUAGE_MODEL_MAX_COST", "5000000000",
                        "RETRYREACTIVE_PACERS_LANGUAGEMODEL_ALSOMAXRATE_0_ATTEMPTS", "900",
                        "RETRYREACTIVE_PACERS_LANGUAGEMODEL_ALSOMAXRATE_0_PERIOD", "1h")))
                .run(context -> {
                    Pacer pacer = pacerOf(context, "chat");

                    assertThat(pacer.maxRates()).isEqualTo(Map.of(ofMinutes(1), 100, ofHours(1), 900));
                    assertThat(pacer.maxCost()).hasValue(5_000_000_000L);
                });
    }

    @Test
    void variablesAloneCanDeclareAPacer() {
        application(variables(Map.of(
                        "RETRYREACTIVE_PACERS_GEOCODER_ADAPTIVE", "false",
                        "RETRYREACTIVE_POLICIES_CHAT_PACER_NAME", "geo-coder")))
                .run(context ->
                        assertThat(pacerOf(context, "chat").isAdaptive()).isFalse());
    }

    @ParameterizedTest(name = "{0}={1}")
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            policies.chat.pacer.name              | model | No pacer is named 'model': retryreactive.pacers has [language-model]
            policies.chat.pacer.max-rate          | 5     | It cannot stand beside pacer.name
            policies.chat.pacer.adaptive          | true  | It cannot stand beside pacer.name
            policies.chat.pacer.up-to             | 0     | above 0 and at most 1
            policies.chat.pacer.up-to             | 80    | above 0 and at most 1
            policies.chat.pacer.up-to             | NaN   | above 0 and at most 1
            policies.search.pacer.up-to           | 0.5   | it needs pacer.name
            policies.chat.pacer                   | model | are type, name, up-to, max-rate
            pacers.unused.max-concurrency         | 0     | 1 or more
            pacers.language-model.cost-period     | 0s    | It must be positive
            pacers.language-model.up-to           | 0.5   | are max-rate, rate-period, also-max-rate, max-cost
            pacers.language-model.max-costs       | 5     | No such setting
            pacers.unused.also-max-rate.attempts  | 5     | also-max-rate is a list
            pacers.unused                         | 5     | No such setting
            pacers.max-rate                       | 5     | No such setting
            pacer.language-model.max-rate         | 5     | are policies, pacers
            """)
    void aMistakeStopsStartUpWithItsKeyAndItsCause(String key, String value, String cause) {
        application(properties("retryreactive." + key + "=" + value))
                .run(context ->
                        assertThat(context).getFailure().hasMessageContainingAll("retryreactive." + key + " ", cause));
    }

    @Test
    void aMisspeltVariableStopsStartUp() {
        application(variables(Map.of("RETRYREACTIVE_PACERS_LANGUAGEMODEL_MAXRAT", "5")))
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll("RETRYREACTIVE_PACERS_LANGUAGEMODEL_MAXRAT", "No such setting"));
    }

    @Test
    void namesThatBootCannotTellApartStopStartUp() {
        application(properties("retryreactive.pacers.db-1-1.max-rate=1\nretryreactive.pacers.db-11.max-rate=2"))
                .run(context -> assertThat(context).getFailure().hasMessageContainingAll("'db-1-1'", "'db-11'"));
    }

    /** The first source wins, and all of them win over {@link #FILE}. */
    private static ApplicationContextRunner application(PropertySource<?>... overrides) {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(RetryReactiveAutoConfiguration.class))
                .withInitializer(context -> {
                    Arrays.stream(overrides).forEach(context.getEnvironment().getPropertySources()::addLast);
                    context.getEnvironment().getPropertySources().addLast(FILE);
                });
    }

    /** Makes ten calls that never end, and returns how many of them the pacer lets start. */
    private int startedOfTen(ApplicationContext context, String policy) {
        AtomicInteger started = new AtomicInteger();
        Mono<Object> call = Mono.never()
                .doOnSubscribe(subscription -> started.incrementAndGet())
                .transform(ReactorRetry.transformer(policy(context, policy)));
        running.add(Flux.range(0, 10).flatMap(index -> call).subscribe());
        return started.get();
    }

    private static RetryPolicy policy(ApplicationContext context, String name) {
        return context.getBean("retryreactive.policies." + name, RetryPolicy.class);
    }

    private static Pacer pacerOf(ApplicationContext context, String policy) {
        return policy(context, policy).pacer().orElseThrow();
    }
}
