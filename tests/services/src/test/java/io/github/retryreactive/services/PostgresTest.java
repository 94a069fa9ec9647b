package io.github.retryreactive.services;

import static io.github.retryreactive.services.Bank.TRANSFERS;
import static io.github.retryreactive.services.Outcome.PATIENCE;
import static io.github.retryreactive.services.Outcome.threeAttempts;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.ReactorRetry;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

@Tag("servers")
class PostgresTest {
    private static Server postgres;
    private Bank bank;

    @BeforeAll
    static void start() throws Exception {
        postgres = Server.postgres();
    }

    @AfterAll
    static void stop() {
        if (postgres != null) {
            postgres.close();
        }
    }

    @BeforeEach
    void openAccounts() {
        bank = new Bank(postgres.port);
        bank.openAccounts();
    }

    @AfterEach
    void disconnect() {
        bank.close();
    }

    @Test
    void theManualsTransferIsAppliedOnce() {
        TransactionalOperator transactions = bank.serializable;
        Mono<Void> debit = bank.sql("update account set balance = balance - 1 where id = 0");
        Mono<Void> credit =
                bank.sql("insert into ledger values (7, 0, 1); update account set balance = balance + 1 where id = 1");

        RetryPolicy policy = RetryPolicy.transaction().name("transfers").build();

        Mono<Void> transfer =
                debit.then(credit).as(transactions::transactional).transform(ReactorRetry.transformer(policy));

        Mono.when(transfer, transfer, transfer).block(PATIENCE);
        assertThat(bank.applied()).containsExactly(7, 7, 7);
    }

    @ParameterizedTest
    @EnumSource(names = {"REACTOR", "RXJAVA"})
    void concurrentSerializableTransfersAllSucceedWithoutBudgetAndLeaveTheBreakerClosed(Library library) {
        CircuitBreakerGate breaker = CircuitBreakerGate.builder().build();
        RetryPolicy policy = RetryPolicy.transaction().gate(breaker).build();

        List<Outcome> outcomes =
                bank.transferAll(library, policy, TRANSFERS).collectList().block(PATIENCE);

        assertThat(outcomes).allMatch(Outcome::succeeded);
        assertThat(outcomes.stream().mapToInt(Outcome::attempts).sum())
                .as("attempts")
                .isGreaterThan(TRANSFERS + 50);
        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.CLOSED);
        assertNothingWasAppliedTwiceOrLost(outcomes);
    }

    @ParameterizedTest
    @CsvSource({
        "REACTOR,CLOSE,true",
        "RXJAVA,RESET,true",
        "REACTOR_RETRY_WHEN,RESET,false",
        "RXJAVA_RETRY_WHEN,CLOSE,false"
    })
    void aTransferWhoseCommitGoesUnansweredIsNotRepeated(Library library, Relay.Cut cut, boolean preset)
            throws Exception {
        RetryPolicy policy = (preset ? RetryPolicy.transaction() : RetryPolicy.interactive()).build();

        List<Outcome> outcomes = transferWithEveryTenthCommitCut(library, cut, policy);

        assertThat(outcomes)
                .filteredOn(outcome -> !outcome.succeeded())
                .hasSize(20)
                .allMatch(outcome -> outcome.reason() == StopReason.NOT_IDEMPOTENT);
        assertThat(bank.applied()).hasSize(TRANSFERS);
        assertNothingWasAppliedTwiceOrLost(outcomes);
    }

    /** Shows that the test above can fail. */
    @Test
    void aTransferThatIsWronglyDeclaredIdempotentIsAppliedTwice() throws Exception {
        transferWithEveryTenthCommitCut(
                Library.REACTOR,
                Relay.Cut.CLOSE,
                threeAttempts().idempotency(Idempotency.ALWAYS).build());

        assertThat(bank.applied()).hasSizeGreaterThanOrEqualTo(TRANSFERS + 20);
    }

    private List<Outcome> transferWithEveryTenthCommitCut(Library library, Relay.Cut cut, RetryPolicy policy)
            throws Exception {
        try (Relay relay = new Relay(postgres.port, "COMMIT\0", 10, cut);
                Bank remote = new Bank(relay.port())) {
            return remote.transferAll(library, policy, 1).collectList().block(PATIENCE);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"REACTOR", "RXJAVA"})
    void aCrashAppliesNothingTwiceAndFailsOnlyTheTransfersThatWereRunning(Library library) throws Exception {
        int concurrency = 10;
        // The restart may take any time on a busy machine.
        RetryPolicy policy =
                RetryPolicy.transaction().unlimitedAttempts().noBudget().build();
        CountDownLatch underWay = new CountDownLatch(30);
        CompletableFuture<List<Outcome>> running = bank.transferAll(library, policy, concurrency)
                .doOnNext(outcome -> underWay.countDown())
                .collectList()
                .toFuture();

        assertThat(underWay.await(2, TimeUnit.MINUTES)).isTrue();
        postgres.kill();
        boolean crashedInTime = !running.isDone();
        postgres.start();
        List<Outcome> outcomes = running.get(2, TimeUnit.MINUTES);

        assertThat(crashedInTime).isTrue();
        assertThat(outcomes)
                .filteredOn(outcome -> !outcome.succeeded())
                .allMatch(outcome -> outcome.reason() == StopReason.NOT_IDEMPOTENT)
                .hasSizeLessThanOrEqualTo(concurrency);
        assertNothingWasAppliedTwiceOrLost(outcomes);
    }

    @Test
    void aRefusedConnectionIsRetriedAndPaidForFromTheBudget() throws Exception {
        try (Bank down = new Bank(Server.freePort())) {
            RetryPolicy.Builder policy = RetryPolicy.transaction().maxAttempts(3);

            assertThat(Outcome.await(Library.REACTOR, policy, down.transfer(0)).summary())
                    .isEqualTo("3 ATTEMPTS_EXHAUSTED");
            assertThat(Outcome.await(Library.RXJAVA, policy, down.sql("select 1"))
                            .summary())
                    .isEqualTo("3 ATTEMPTS_EXHAUSTED");
            policy.budget(RetryBudget.window(0, 0, PATIENCE.dividedBy(2)));
            assertThat(Outcome.await(Library.REACTOR, policy, down.transfer(0)).summary())
                    .isEqualTo("1 BUDGET_EXHAUSTED");
        }
    }

    @Test
    void aPoolsTimeoutIsRetriedEvenForAWrite() {
        try (Bank small = new Bank(postgres.port, 1, ofMillis(200))) {
            var taken = small.pool.create().retry().block(PATIENCE);

            Outcome outcome =
                    Outcome.await(Library.REACTOR, RetryPolicy.transaction().maxAttempts(2), small.sql("select 1"));

            Mono.from(taken.close()).block(PATIENCE);
            assertThat(outcome.summary()).isEqualTo("2 ATTEMPTS_EXHAUSTED");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            insert into account values (1, 0)                                   | 1 NOT_RETRYABLE
            selec 1                                                             | 1 NOT_RETRYABLE
            set local statement_timeout = 10; select pg_sleep(60)               | 1 NOT_RETRYABLE
            select pg_terminate_backend(pg_backend_pid()), pg_sleep(60)         | 1 NOT_IDEMPOTENT
            select * from account where id = 9 for update nowait                | 3 ATTEMPTS_EXHAUSTED
            """)
    void r2dbcAndJdbcAreReadAlike(String statement, String expected) throws Exception {
        try (HikariDataSource pool = jdbc(postgres.port);
                Connection holder = pool.getConnection();
                Statement lock = holder.createStatement()) {
            lock.execute("select * from account where id = 9 for update");

            assertThat(Outcome.await(
                                    Library.REACTOR,
                                    threeAttempts(),
                                    bank.sql(statement).as(bank.serializable::transactional))
                            .summary())
                    .isEqualTo(expected);
            assertThat(Outcome.await(Library.RXJAVA, threeAttempts(), commit(pool, statement))
                            .summary())
                    .isEqualTo(expected);
        }
    }

    @Test
    void jdbcDoesNotRepeatAnUnansweredCommit() throws Exception {
        try (Relay relay = new Relay(postgres.port, "COMMIT\0", 1, Relay.Cut.CLOSE);
                HikariDataSource pool = jdbc(relay.port())) {
            Outcome outcome = Outcome.await(
                    Library.REACTOR, threeAttempts(), commit(pool, "insert into ledger values (1, 0, 0)"));

            assertThat(outcome.summary()).isEqualTo("1 NOT_IDEMPOTENT");
        }
    }

    @Test
    void jdbcRetriesHikarisTimeout() throws Exception {
        try (HikariDataSource pool = jdbc(postgres.port)) {
            pool.setMaximumPoolSize(1);
            pool.setConnectionTimeout(250);
            Connection taken = Mono.fromCallable(pool::getConnection).retry().block(PATIENCE);

            Outcome outcome =
                    Outcome.await(Library.REACTOR, RetryPolicy.transaction().maxAttempts(2), commit(pool, "select 1"));

            taken.close();
            assertThat(outcome.summary()).isEqualTo("2 ATTEMPTS_EXHAUSTED");
        }
    }

    private static HikariDataSource jdbc(int port) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl("jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=postgres");
        pool.setMinimumIdle(0);
        pool.setAutoCommit(false);
        return pool;
    }

    private static Mono<String> commit(HikariDataSource pool, String statement) {
        return Mono.fromCallable(() -> {
                    try (Connection connection = pool.getConnection();
                            Statement sql = connection.createStatement()) {
                        sql.execute(statement);
                        connection.commit();
                        return statement;
                    }
                })
                .subscribeOn(Schedulers.boundedElastic());
    }

    private void assertNothingWasAppliedTwiceOrLost(List<Outcome> outcomes) {
        try (Bank auditor = new Bank(postgres.port)) {
            assertThat(auditor.applied())
                    .doesNotHaveDuplicates()
                    .containsAll(IntStream.range(0, TRANSFERS)
                            .filter(id -> outcomes.get(id).succeeded())
                            .boxed()
                            .toList());
            assertThat(auditor.accountsThatDisagreeWithTheLedger()).isEmpty();
        }
    }
}
