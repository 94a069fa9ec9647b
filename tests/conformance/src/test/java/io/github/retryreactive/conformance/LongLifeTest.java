package io.github.retryreactive.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.conformance.Client.Kind;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Flowable;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The manual's consumer handles every message, while its broker drops, its database restarts and its calls give up. */
class LongLifeTest {
    private static final int MESSAGES = 100;

    @ParameterizedTest
    @EnumSource
    void everyMessageIsHandledOnceOrSetAside(Client client) {
        Set<String> troubles = new HashSet<>();
        for (int seed = 0; seed < 20; seed++) {
            World world = run(client, seed, true);
            troubles.addAll(world.troubles);
        }
        assertThat(troubles).containsExactlyInAnyOrder("drop", "restart", "conflict", "lost commit", "give-up");
    }

    @ParameterizedTest
    @EnumSource
    void withoutAlwaysTooAsLongAsEveryWritesOutcomeIsKnown(Client client) {
        for (int seed = 0; seed < 20; seed++) {
            assertThat(run(client, seed, false).troubles).contains("drop");
        }
    }

    private static World run(Client client, int seed, boolean always) {
        try (Rig rig = client.rig()) {
            rig.trackSchedulers(seed % 2 == 0);
            World world = new World(rig, client, new Random(seed), always);

            Probe consumer =
                    rig.subscribe(client == Client.FILTER ? world.onReactor() : world.onRxJava(), Long.MAX_VALUE);
            rig.runOut();

            assertThat(consumer.signals())
                    .as("seed %d", seed)
                    .singleElement()
                    .asString()
                    .endsWith(" .");
            List<Integer> good = IntStream.range(0, MESSAGES)
                    .filter(id -> !World.isInvalid(id))
                    .boxed()
                    .toList();
            assertThat(world.stored).containsExactlyElementsOf(good);
            assertThat(world.shipped).containsExactlyElementsOf(good);
            assertThat(world.setAside).hasSize(MESSAGES - good.size());
            return world;
        }
    }

    private static final class InvalidMessageException extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    /** A broker that delivers again what was not acknowledged, a database and a service, all of which drop duplicates. */
    private static final class World {
        final Set<Integer> stored = new LinkedHashSet<>();
        final Set<Integer> shipped = new LinkedHashSet<>();
        final Set<Integer> setAside = new LinkedHashSet<>();
        final Set<String> troubles = new HashSet<>();
        private final Rig rig;
        private final Client client;
        private final Random random;
        private final boolean losesCommits;
        private final RetryPolicy transactions;
        private final RetryPolicy consuming;
        private final Setup shipping;
        private int acknowledged;
        private long databaseBackAt;
        private long serviceBackAt;

        World(Rig rig, Client client, Random random, boolean always) {
            this.rig = rig;
            this.client = client;
            this.random = random;
            this.losesCommits = always;
            RetryPolicy consuming = RetryPolicy.reconnecting()
                    .name("orders")
                    .idempotency(Idempotency.ALWAYS)
                    .build();
            this.consuming = consuming.toBuilder()
                    .idempotency(always ? Idempotency.ALWAYS : Idempotency.BY_METHOD)
                    .random(random::nextDouble)
                    .build();
            transactions = RetryPolicy.transaction().random(random::nextDouble).build();
            shipping = new Setup(
                    RetryPolicy.interactive().random(random::nextDouble).build());
        }

        static boolean isInvalid(int id) {
            return id % 17 == 5;
        }

        Publisher<String> onReactor() {
            Flux<Void> consumer = receive()
                    .concatMap(message -> store(message)
                            .transform(ReactorRetry.transformer(transactions))
                            .then(ship(message))
                            .onErrorResume(InvalidMessageException.class, error -> deadLetter(message))
                            .then(acknowledge(message)))
                    .transform(ReactorRetry.transformer(consuming));
            return consumer.cast(String.class);
        }

        Publisher<String> onRxJava() {
            return Flowable.fromPublisher(receive())
                    .concatMapCompletable(
                            message -> Completable.fromPublisher(store(message))
                                    .compose(RxRetry.transformer(transactions))
                                    .andThen(Completable.fromPublisher(ship(message)))
                                    .onErrorResumeNext(error -> error instanceof InvalidMessageException
                                            ? Completable.fromPublisher(deadLetter(message))
                                            : Completable.error(error))
                                    .andThen(Completable.fromPublisher(acknowledge(message))),
                            1)
                    .compose(RxRetry.transformer(consuming))
                    .toFlowable();
        }

        /** A connection delivers a few messages, up to an hour apart, and then drops, perhaps in the middle of one. */
        private Flux<Integer> receive() {
            return Flux.defer(() -> {
                int end = Math.min(MESSAGES, acknowledged + random.nextInt(15));
                StringBuilder line = new StringBuilder();
                for (int id = acknowledged; id < end; id++) {
                    line.append('+')
                            .append(1 + random.nextInt(random.nextBoolean() ? 100 : 3_600_000))
                            .append(' ')
                            .append(id)
                            .append(' ');
                }
                line.append(end == MESSAGES ? "." : "+" + (1 + random.nextInt(50)) + " !io");
                return Flux.from(rig.script(line.toString()))
                        .map(Integer::valueOf)
                        .doOnError(error -> troubles.add("drop"));
            });
        }

        private Mono<Void> store(int id) {
            return Mono.from(rig.script("+5 .")).then(Mono.defer(() -> {
                int luck = random.nextInt(30);
                databaseBackAt = luck == 0 ? rig.now() + 60_000 : databaseBackAt;
                if (rig.now() < databaseBackAt || luck < 4) {
                    return rig.now() < databaseBackAt ? trouble("restart", "57P03") : trouble("conflict", "40001");
                }
                if (isInvalid(id)) {
                    return Mono.error(new InvalidMessageException());
                }
                stored.add(id);
                return losesCommits && luck == 4 ? trouble("lost commit", "08006") : Mono.empty();
            }));
        }

        private Mono<Void> trouble(String name, String sqlState) {
            troubles.add(name);
            return Mono.error(new SQLException(name, sqlState));
        }

        private Mono<Void> ship(int id) {
            return Mono.defer(() -> {
                serviceBackAt = random.nextInt(20) == 0 ? rig.now() + 10_000 : serviceBackAt;
                Script network = rig.script(rig.now() < serviceBackAt ? "+5 !503" : "+5 ok .");
                return Mono.from(client.call(Kind.KEYED_POST, network, shipping, rig.failures))
                        .doOnNext(answer -> shipped.add(id))
                        .doOnError(error -> troubles.add("give-up"))
                        .then();
            });
        }

        private Mono<Void> deadLetter(int id) {
            return Mono.fromRunnable(() -> setAside.add(id));
        }

        private Mono<Void> acknowledge(int id) {
            return Mono.fromRunnable(() -> acknowledged = id + 1);
        }
    }
}
