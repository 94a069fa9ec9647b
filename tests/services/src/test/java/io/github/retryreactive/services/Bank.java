package io.github.retryreactive.services;

import io.github.retryreactive.RetryPolicy;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.postgresql.PostgresqlConnectionConfiguration;
import io.r2dbc.postgresql.PostgresqlConnectionFactory;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Ten accounts in PostgreSQL, through Spring and a pool. The ledger has no unique key, so it shows every repeat. */
final class Bank implements AutoCloseable {
    static final int TRANSFERS = 200;

    final ConnectionPool pool;
    final DatabaseClient database;
    final TransactionalOperator serializable;

    Bank(int port, int connections, Duration acquireTimeout) {
        pool = new ConnectionPool(ConnectionPoolConfiguration.builder(
                        new PostgresqlConnectionFactory(PostgresqlConnectionConfiguration.builder()
                                .host("127.0.0.1")
                                .port(port)
                                .username("postgres")
                                .build()))
                .initialSize(0)
                .maxSize(connections)
                .maxAcquireTime(acquireTimeout)
                .build());
        database = DatabaseClient.create(pool);
        DefaultTransactionDefinition definition = new DefaultTransactionDefinition();
        definition.setIsolationLevel(TransactionDefinition.ISOLATION_SERIALIZABLE);
        serializable = TransactionalOperator.create(new R2dbcTransactionManager(pool), definition);
    }

    Bank(int port) {
        this(port, 10, Outcome.PATIENCE);
    }

    void openAccounts() {
        sql("""
                drop table if exists account, ledger;
                create table account(id int primary key, balance int not null);
                create table ledger(transfer int, source int, target int);
                insert into account select id, 0 from generate_series(0, 9) id
                """).block(Outcome.PATIENCE);
    }

    Mono<Void> sql(String statement) {
        return database.sql(statement).then();
    }

    /** Returns one transaction. Transfers lock their two accounts in any order, so they deadlock as well as conflict. */
    Mono<Void> transfer(int id) {
        Random random = new Random(id * 7919L);
        int from = random.nextInt(10);
        int to = (from + 1 + random.nextInt(9)) % 10;
        return sql("update account set balance = balance - 1 where id = " + from)
                .then(sql("update account set balance = balance + 1 where id = " + to))
                .then(sql("insert into ledger values (%d, %d, %d)".formatted(id, from, to)))
                .as(serializable::transactional);
    }

    /** Emits the outcomes in the order of the transfers' ids. */
    Flux<Outcome> transferAll(Library library, RetryPolicy policy, int concurrency) {
        return Flux.range(0, TRANSFERS).flatMapSequential(id -> Outcome.of(library, policy, transfer(id)), concurrency);
    }

    /** Returns the id of each transfer, as often as it was applied. */
    List<Integer> applied() {
        return numbers("select transfer from ledger order by 1");
    }

    List<Integer> accountsThatDisagreeWithTheLedger() {
        return numbers("""
                select id from account where balance <>
                (select count(*) from ledger where target = id) - (select count(*) from ledger where source = id)
                """);
    }

    private List<Integer> numbers(String query) {
        return database.sql(query)
                .map(row -> row.get(0, Integer.class))
                .all()
                .collectList()
                .block(Outcome.PATIENCE);
    }

    @Override
    public void close() {
        pool.disposeLater().onErrorComplete().block(Outcome.PATIENCE);
    }
}
