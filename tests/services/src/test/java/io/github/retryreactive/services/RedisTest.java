package io.github.retryreactive.services;

import static io.github.retryreactive.services.Outcome.PATIENCE;
import static io.github.retryreactive.services.Outcome.threeAttempts;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.core.NestedExceptionUtils.getMostSpecificCause;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.XGroupCreateArgs;
import io.lettuce.core.XReadArgs;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.reactive.RedisReactiveCommands;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.masterreplica.MasterReplica;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Delay;
import io.lettuce.core.support.AsyncConnectionPoolSupport;
import io.lettuce.core.support.AsyncPool;
import io.lettuce.core.support.BoundedPoolConfig;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@Tag("servers")
class RedisTest {
    private static final int COUNTERS = 200;

    private final ClientResources resources = ClientResources.builder()
            .reconnectDelay(Delay.constant(ofMillis(10)))
            .build();
    private final RedisClient client = RedisClient.create(resources);
    private Server server;

    @BeforeEach
    void start() throws Exception {
        server = Server.redis();
        client.setOptions(ClientOptions.builder().autoReconnect(false).build());
    }

    @AfterEach
    void stop() {
        client.shutdown();
        resources.shutdown(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
        if (server != null) {
            server.close();
        }
    }

    @SuppressWarnings("deprecation") // Applications on earlier versions of Lettuce have no other way.
    private RedisReactiveCommands<String, String> connect(int port) {
        return client.connect(RedisURI.create("127.0.0.1", port)).reactive();
    }

    /** The pool replaces a connection that has closed. One that was reset still looks open when its command fails. */
    @SuppressWarnings("deprecation")
    private Function<String, Mono<Long>> pooledIncrement(int port) {
        RedisURI uri = RedisURI.create("127.0.0.1", port);

        AsyncPool<StatefulRedisConnection<String, String>> pool = AsyncConnectionPoolSupport.createBoundedObjectPool(
                () -> client.connectAsync(StringCodec.UTF8, uri),
                BoundedPoolConfig.builder()
                        .maxTotal(100)
                        .maxIdle(100)
                        .testOnAcquire()
                        .build(),
                false);

        // The future is the resource, so that a connection that comes after a cancellation goes back too.
        Function<String, Mono<Long>> increment = key -> Mono.usingWhen(
                Mono.fromSupplier(pool::acquire),
                acquired -> Mono.fromFuture(acquired.copy())
                        .flatMap(connection -> connection.reactive().incr(key)),
                acquired -> Mono.fromFuture(acquired.thenCompose(pool::release)),
                (acquired, error) -> Mono.fromFuture(acquired.thenCompose(
                                connection -> connection.closeAsync().thenCompose(closed -> pool.release(connection))))
                        .onErrorComplete(),
                acquired -> Mono.fromFuture(acquired.thenCompose(pool::release)).onErrorComplete());

        return increment;
    }

    private RedisCommands<String, String> admin() {
        return client.connect(RedisURI.create("127.0.0.1", server.port)).sync();
    }

    /** Each call has a counter of its own, so a value of 2 is a repeat. */
    private static Flux<Outcome> incrementAll(
            Library library, RetryPolicy.Builder policy, Function<String, Mono<Long>> increment) {
        // Reconnecting may take any time on a busy machine.
        RetryPolicy patient = policy.unlimitedAttempts().noBudget().build();
        return Flux.range(0, COUNTERS).concatMap(id -> Outcome.of(library, patient, increment.apply("counter" + id)));
    }

    private List<Long> counters() {
        RedisCommands<String, String> redis = admin();
        return IntStream.range(0, COUNTERS)
                .mapToObj(id -> redis.incrby("counter" + id, 0))
                .toList();
    }

    @ParameterizedTest
    @CsvSource({
        "REACTOR,CLOSE,true",
        "RXJAVA,RESET,true",
        "REACTOR_RETRY_WHEN,CLOSE,false",
        "RXJAVA_RETRY_WHEN,CLOSE,false",
        "REACTOR,RESET,false"
    })
    void anIncrementWhoseAnswerIsLostIsNotRepeated(Library library, Relay.Cut cut, boolean preset) throws Exception {
        try (Relay relay = new Relay(server.port, "INCR", 20, cut)) {
            List<Outcome> outcomes = incrementAll(
                            library,
                            preset ? RetryPolicy.transaction() : threeAttempts(),
                            pooledIncrement(relay.port()))
                    .collectList()
                    .block(PATIENCE);

            assertThat(counters()).containsOnly(1L);
            assertThat(outcomes)
                    .filteredOn(outcome -> !outcome.succeeded())
                    .hasSize(10)
                    .allMatch(outcome -> outcome.reason() == StopReason.NOT_IDEMPOTENT);
        }
    }

    /** This is why the manual says to turn the replay off. It also shows that the test above can fail. */
    @Test
    void lettuceItselfRepeatsAnIncrementByDefault() throws Exception {
        client.setOptions(ClientOptions.create());
        try (Relay relay = new Relay(server.port, "INCR", 20, Relay.Cut.CLOSE)) {
            List<Outcome> outcomes = incrementAll(
                            Library.REACTOR, RetryPolicy.transaction(), connect(relay.port())::incr)
                    .collectList()
                    .block(PATIENCE);

            assertThat(outcomes).extracting(Outcome::summary).containsOnly("1 OK");
            assertThat(counters()).contains(2L);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"REACTOR", "RXJAVA"})
    void aCrashRepeatsNoIncrementAndFailsAtMostTheOneThatWasRunning(Library library) throws Exception {
        RedisCommands<String, String> admin = admin();
        // The server runs 20 increments and then holds the 21st, so the crash always comes in mid-run.
        CountDownLatch underWay = new CountDownLatch(1);
        Function<String, Mono<Long>> increment = pooledIncrement(server.port);
        Mono<Void> hold = JdbcClient.blocking(() -> {
            if (underWay.getCount() > 0) {
                admin.clientPause(PATIENCE.toMillis());
                underWay.countDown();
            }
        });
        CountDownLatch retried = new CountDownLatch(1);
        RetryPolicy.Builder policy = RetryPolicy.transaction().listener(event -> {
            if (event.type() == RetryEvent.Type.RETRY) {
                retried.countDown();
            }
        });
        CompletableFuture<List<Outcome>> running = incrementAll(
                        library,
                        policy,
                        key -> key.equals("counter20") ? hold.then(increment.apply(key)) : increment.apply(key))
                .collectList()
                .toFuture();

        assertThat(underWay.await(2, TimeUnit.MINUTES)).isTrue();
        server.kill();
        assertThat(retried.await(2, TimeUnit.MINUTES)).isTrue();
        server.start();
        List<Outcome> outcomes = running.get(2, TimeUnit.MINUTES);

        List<Long> counters = counters();
        assertThat(outcomes).anyMatch(outcome -> outcome.attempts() > 1);
        assertThat(outcomes).filteredOn(outcome -> !outcome.succeeded()).hasSizeLessThanOrEqualTo(1);
        for (int id = 0; id < COUNTERS; id++) {
            assertThat(counters.get(id)).isBetween(outcomes.get(id).succeeded() ? 1L : 0L, 1L);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "LOADING,3 ATTEMPTS_EXHAUSTED",
        "BUSY,3 ATTEMPTS_EXHAUSTED",
        "TRYAGAIN,3 ATTEMPTS_EXHAUSTED",
        "CLUSTERDOWN,3 ATTEMPTS_EXHAUSTED",
        "MASTERDOWN,3 ATTEMPTS_EXHAUSTED",
        "WRONGTYPE,1 NOT_RETRYABLE",
        "MISCONF,1 NOT_RETRYABLE"
    })
    void theFirstWordOfAnErrorReplyDecides(String word, String expected) {
        Mono<Void> call = connect(server.port)
                .eval("return redis.error_reply('" + word + " not now')", ScriptOutputType.STATUS)
                .then();

        assertThat(Outcome.await(Library.RXJAVA, threeAttempts().idempotency(Idempotency.NEVER), call)
                        .summary())
                .isEqualTo(expected);
    }

    @Test
    void aWriteToAReplicaSucceedsOnceItIsPromoted() throws Exception {
        RedisCommands<String, String> admin = admin();
        admin.replicaof("127.0.0.1", Server.freePort());
        RedisReactiveCommands<String, String> redis = connect(server.port);
        Mono<Long> increment = redis.incr("counter")
                .onErrorResume(error -> redis.replicaofNoOne().then(Mono.error(error)));

        assertThat(Outcome.await(Library.REACTOR, RetryPolicy.transaction(), increment)
                        .summary())
                .isEqualTo("2 OK");
        assertThat(admin.get("counter")).isEqualTo("1");
    }

    @Test
    void tooFewReplicasAndTooManyClientsAreRetriedEvenForAWrite() {
        RedisCommands<String, String> admin = admin();
        Mono<Long> increment = connect(server.port).incr("counter");
        RetryPolicy.Builder policy = threeAttempts().idempotency(Idempotency.NEVER);
        admin.configSet(Map.of("min-replicas-to-write", "1", "maxclients", "2"));

        assertThat(Witness.report(policy, increment)).isEqualTo("3 ATTEMPTS_EXHAUSTED failure");
        assertThat(Witness.report(policy, pooledIncrement(server.port).apply("counter")))
                .isEqualTo("3 ATTEMPTS_EXHAUSTED failure");
    }

    @Test
    @SuppressWarnings("deprecation")
    void aWriteIsRetriedWhileTheMasterIsUnknown() throws Exception {
        admin().replicaof("127.0.0.1", Server.freePort());
        List<RedisURI> replicaAlone = List.of(RedisURI.create("127.0.0.1", server.port));

        try (var connection = MasterReplica.connect(client, StringCodec.UTF8, replicaAlone)) {
            Outcome outcome = Outcome.await(
                    Library.REACTOR,
                    threeAttempts().idempotency(Idempotency.NEVER),
                    connection.reactive().incr("counter"));

            assertThat(outcome).asString().startsWith("3 ATTEMPTS_EXHAUSTED").contains("Master is currently unknown");
        }
    }

    /** The manual's shorter way, which lets the connection recover by itself. */
    @Test
    @DisabledIfSystemProperty(named = "lettuce.version", matches = "6\\.[0-6]\\..*")
    void fromLettuce67OnRejectingCommandsStopsTheReplay() throws Exception {
        client.setOptions(ClientOptions.builder()
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .build());
        try (Relay relay = new Relay(server.port, "INCR", 20, Relay.Cut.CLOSE)) {
            incrementAll(Library.REACTOR, RetryPolicy.transaction(), connect(relay.port())::incr)
                    .blockLast(PATIENCE);

            assertThat(relay.cuts()).isEqualTo(10);
            assertThat(counters()).containsOnly(1L);
        }
    }

    @Test
    void aGroupThatExistsIsNotABusyServer() {
        Mono<String> create = connect(server.port)
                .xgroupCreate(XReadArgs.StreamOffset.latest("orders"), "billing", XGroupCreateArgs.Builder.mkstream());

        assertThat(Outcome.await(Library.REACTOR, threeAttempts(), create).summary())
                .isEqualTo("1 OK");
        assertThat(Outcome.await(Library.REACTOR, threeAttempts(), create).summary())
                .isEqualTo("1 NOT_RETRYABLE");
    }

    @Test
    void aCommandTimeoutIsRetriedOnlyForACallThatIsSafeToRepeat() {
        client.setOptions(client.getOptions()
                .mutate()
                .timeoutOptions(TimeoutOptions.enabled(ofMillis(50)))
                .build());
        Mono<?> stalls = connect(server.port).blpop(0, "empty");

        assertThat(Outcome.await(Library.REACTOR, threeAttempts(), stalls).summary())
                .isEqualTo("1 NOT_IDEMPOTENT");
        assertThat(Outcome.await(Library.REACTOR, threeAttempts().idempotency(Idempotency.ALWAYS), stalls)
                        .summary())
                .isEqualTo("3 ATTEMPTS_EXHAUSTED");
    }

    /** Ordinary load fills a pool, also between two writes of one attempt. A retry would repeat the first. */
    @Test
    void aFullPoolIsNotRetried() {
        RedisURI uri = RedisURI.create("127.0.0.1", server.port);
        var pool = AsyncConnectionPoolSupport.createBoundedObjectPool(
                () -> client.connectAsync(StringCodec.UTF8, uri),
                BoundedPoolConfig.builder().maxTotal(1).build());
        pool.acquire().join();

        assertThat(Witness.report(RetryPolicy.transaction(), Mono.fromFuture(pool::acquire)))
                .startsWith("1 NOT_RETRYABLE");
    }

    @Test
    void theManualsPoolServesManyCallsAtOnce() {
        Function<String, Mono<Long>> increment = pooledIncrement(server.port);

        Flux.range(0, COUNTERS)
                .flatMap(id -> increment.apply("counter" + id), 64)
                .blockLast(PATIENCE);

        assertThat(counters()).containsOnly(1L);
    }

    @Test
    void aFullRequestQueueIsRetriedEvenForAWrite() {
        client.setOptions(client.getOptions().mutate().requestQueueSize(2).build());
        RedisReactiveCommands<String, String> redis = connect(server.port);
        Flux.range(0, 2).flatMap(i -> redis.blpop(0, "empty")).onErrorComplete().subscribe();

        Outcome outcome =
                Outcome.await(Library.REACTOR, threeAttempts().idempotency(Idempotency.NEVER), redis.incr("counter"));

        assertThat(outcome.summary()).as("%s", outcome).isEqualTo("3 ATTEMPTS_EXHAUSTED");
    }

    @Test
    void aRefusedConnectionIsRetried() throws Exception {
        assertThat(Outcome.await(Library.REACTOR, threeAttempts(), connecting(Server.freePort()))
                        .summary())
                .isEqualTo("3 ATTEMPTS_EXHAUSTED");
    }

    /** Lettuce loses the reply if the handshake ends before it starts to listen, so the replies count, not the attempts. */
    @Test
    void theFirstReplyThatThePasswordIsWrongEndsTheCall() {
        admin().configSet("requirepass", "secret");
        List<Throwable> errors = new CopyOnWriteArrayList<>();

        Outcome outcome = Outcome.await(
                Library.REACTOR,
                threeAttempts().maxAttempts(100).noBudget(),
                connecting(server.port).doOnError(errors::add));

        assertThat(outcome.reason()).as("%s", outcome).isEqualTo(StopReason.NOT_RETRYABLE);
        assertThat(errors)
                .filteredOn(error -> getMostSpecificCause(error).toString().contains("WRONGPASS"))
                .containsExactly(outcome.error());
    }

    private Mono<?> connecting(int port) {
        RedisURI uri = RedisURI.Builder.redis("127.0.0.1", port)
                .withPassword("wrong".toCharArray())
                .build();
        return Mono.fromCompletionStage(() -> client.connectAsync(StringCodec.UTF8, uri));
    }
}
