package io.github.retryreactive.boot;

import static org.assertj.core.api.Assertions.assertThat;

import io.r2dbc.h2.CloseableConnectionFactory;
import io.r2dbc.h2.H2ConnectionFactory;
import io.r2dbc.h2.H2ConnectionOption;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.Ordered;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

class RetriedTransactionTest {

    /** Even the highest precedence does not put the transaction outside the retry. */
    @EnableTransactionManagement(order = Ordered.HIGHEST_PRECEDENCE)
    static class Transactions {}

    static class Accounts {
        private final DatabaseClient database;
        private final AtomicInteger reads = new AtomicInteger();

        Accounts(DatabaseClient database) {
            this.database = database;
        }

        @Retried("database")
        @Transactional(isolation = Isolation.SERIALIZABLE)
        public Mono<Void> deposit(int amount) {
            return record(amount).then(balance()).flatMap(balance -> setBalance(balance + amount));
        }

        private Mono<Void> record(int amount) {
            return database.sql("INSERT INTO ledger VALUES ($1)")
                    .bind(0, amount)
                    .then();
        }

        /** Right after the first read, another connection commits a change to the same row. */
        private Mono<Integer> balance() {
            Mono<Void> rival = database.sql("UPDATE account SET balance = balance + 100")
                    .then()
                    .contextWrite(inTransaction -> Context.empty());
            return number(database, "SELECT balance FROM account")
                    .delayUntil(balance -> reads.incrementAndGet() == 1 ? rival : Mono.empty());
        }

        private Mono<Void> setBalance(int balance) {
            return database.sql("UPDATE account SET balance = $1")
                    .bind(0, balance)
                    .then();
        }
    }

    @Test
    void aConflictIsRetriedInANewTransaction() {
        // The driver does not pass a transaction's isolation level on to H2, so every session starts with it.
        CloseableConnectionFactory h2 = H2ConnectionFactory.inMemory(
                UUID.randomUUID().toString(),
                "sa",
                "",
                Map.of(
                        H2ConnectionOption.INIT,
                        "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL SERIALIZABLE"));
        DatabaseClient database = DatabaseClient.create(h2);
        database.sql(
                        "CREATE TABLE ledger (amount INT); CREATE TABLE account (balance INT); INSERT INTO account VALUES (0)")
                .then()
                .block();

        List<String> endings = new CopyOnWriteArrayList<>();
        R2dbcTransactionManager transactions = new R2dbcTransactionManager(h2);
        transactions.addListener(new TransactionExecutionListener() {
            @Override
            public void beforeRollback(TransactionExecution transaction) {
                endings.add("rollback");
            }

            @Override
            public void beforeCommit(TransactionExecution transaction) {
                endings.add("commit");
            }
        });

        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(RetryReactiveAutoConfiguration.class))
                .withPropertyValues("retryreactive.policies.database.preset=transaction")
                .withUserConfiguration(Transactions.class)
                .withBean(R2dbcTransactionManager.class, () -> transactions)
                .withBean(Accounts.class, () -> new Accounts(database))
                .run(context -> {
                    Accounts accounts = context.getBean(Accounts.class);
                    accounts.deposit(5).block();

                    assertThat(endings).containsExactly("rollback", "commit");
                    assertThat(number(database, "SELECT balance FROM account").block())
                            .isEqualTo(105);
                    assertThat(number(database, "SELECT amount FROM ledger").block())
                            .as("the only entry")
                            .isEqualTo(5);
                });
        h2.close().block();
    }

    private static Mono<Integer> number(DatabaseClient database, String query) {
        return database.sql(query).map(row -> row.get(0, Integer.class)).one();
    }
}
