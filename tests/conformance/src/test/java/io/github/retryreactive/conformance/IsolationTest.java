package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.REACTOR;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryAfterMode;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/** A call behaves the same alone as beside unrelated calls, for seeded random calls on every surface. */
class IsolationTest {
    private static final int SEEDS = 150;
    private static final ThreadLocal<String> USER = new ThreadLocal<>();
    private static final List<String> ANSWERS = List.of(
            "+10 !io",
            "+20 !io",
            "+10 !503",
            "+20 !429,Retry-After=1",
            "+10 !bug",
            "+700 !io",
            "+10 a .",
            "+20 a .",
            "+300 a .");

    @ParameterizedTest
    @EnumSource
    void besideCallsThatShareItsThreadItsSchedulerItsExceptionsAndACachedSource(Surface surface) {
        Set<String> seen = new HashSet<>();
        for (int seed = 0; seed < SEEDS; seed++) {
            List<String> alone = observe(surface, seed, 0);

            assertThat(observe(surface, seed, 8)).as("seed %d", seed).isEqualTo(alone);
            assertThat(alone)
                    .as("seed %d", seed)
                    .filteredOn(line -> line.contains(" as "))
                    .allMatch(line -> line.endsWith(" as subject"));
            alone.forEach(line -> seen.addAll(List.of(line.split(" ", -1))));
        }
        assertThat(seen).contains("RETRY", "ATTEMPTS_EXHAUSTED", "NOT_IDEMPOTENT", "TIME_EXHAUSTED", "NOT_RETRYABLE");
    }

    /** Returns all that one call's user can see of it. */
    private static List<String> observe(Surface surface, int seed, int neighbours) {
        try (Rig rig = new Rig(surface)) {
            rig.subscribe(Flux.empty(), 1);
            Schedulers.onScheduleHook("user", IsolationTest::carryingTheUser);
            RxJavaPlugins.setScheduleHandler(IsolationTest::carryingTheUser);
            RxRetry.trackSchedulers();
            UnaryOperator<Publisher<String>> afterToken = cachedToken(rig);
            List<String> log = new ArrayList<>();
            Random others = new Random(~seed);

            // The first neighbours start before the call, and one of them fetches the token.
            for (int i = 0; i < neighbours / 2; i++) {
                start(rig, "neighbour", others, afterToken, new ArrayList<>());
            }
            Probe call = start(rig, "subject", new Random(seed), afterToken, log);
            for (int i = 0; i < neighbours / 2; i++) {
                start(rig, "neighbour", others, afterToken, new ArrayList<>());
                rig.advance(10);
            }
            rig.runOut();

            log.addAll(call.signals());
            return log;
        } finally {
            Schedulers.resetOnScheduleHook("user");
            USER.remove();
        }
    }

    /** The token comes after a retry, through a layer that runs inside whichever call asks first. */
    private static UnaryOperator<Publisher<String>> cachedToken(Rig rig) {
        RetryPolicy policy =
                RetryPolicy.builder().backoff(Backoff.fixed(ofMillis(5))).build();
        Script service = rig.script("+5 !io9", "token .");
        if (rig.surface.is(REACTOR)) {
            Mono<String> token = Mono.from(service)
                    .transform(ReactorRetry.transformer(policy))
                    .contextWrite(context -> Context.empty())
                    .cache();
            return call -> token.flatMapMany(value -> call);
        }
        Single<String> token = Single.fromPublisher(service)
                .compose(RxRetry.transformer(policy))
                .cache();
        return call -> token.flatMapPublisher(value -> call);
    }

    private static Probe start(
            Rig rig, String user, Random random, UnaryOperator<Publisher<String>> afterToken, List<String> log) {
        USER.set(user);
        Script script = rig.script(Stream.generate(() -> ANSWERS.get(random.nextInt(ANSWERS.size())))
                .limit(6)
                .toArray(String[]::new));
        Publisher<String> work = Flux.from(script).doOnSubscribe(subscription -> log.add(rig.now() + " request"));
        if (random.nextBoolean()) {
            work = rig.surface.retry(work, policy(rig, random, event -> log.add(rig.now() + " inner " + event.type())));
        }
        Publisher<String> attempt = afterToken.apply(work);
        Publisher<String> call = rig.surface.retry(
                Flux.from(attempt).doOnSubscribe(subscription -> log.add(rig.now() + " attempt as " + USER.get())),
                policy(
                        rig,
                        random,
                        event -> log.add(rig.now() + " " + event.type() + " "
                                + event.stopReason().map(Enum::name).orElse("") + " as " + USER.get())));
        Probe probe = rig.subscribe(
                random.nextInt(3) == 0 ? rig.withDeadline(50 + random.nextInt(500), call) : call, Long.MAX_VALUE);
        USER.set("nobody");
        return probe;
    }

    private static RetryPolicy policy(Rig rig, Random random, RetryListener listener) {
        RetryPolicy.Builder policy = RetryPolicy.builder()
                .maxAttempts(1 + random.nextInt(4))
                .backoff(Backoff.fixed(ofMillis(10L * random.nextInt(4))))
                .retryAfterMode(RetryAfterMode.AT_LEAST)
                .idempotency(random.nextInt(3) == 0 ? Idempotency.NEVER : Idempotency.BY_METHOD)
                .outlastInnerRetries(random.nextInt(4) == 0)
                .listener(listener);
        return (random.nextBoolean() && rig.surface.is(TRANSFORMER) ? policy.attemptTimeout(ofMillis(205)) : policy)
                .build();
    }

    private static Runnable carryingTheUser(Runnable task) {
        String user = USER.get();
        return () -> {
            String before = USER.get();
            USER.set(user);
            try {
                task.run();
            } finally {
                USER.set(before);
            }
        };
    }
}
