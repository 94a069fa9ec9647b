package io.github.retryreactive.manual;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.sql.Statement;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

class RecipesTest {
    static final RetryPolicy TRANSFERS =
            RetryPolicy.transaction().name("transfers").build();

    private final String url = "jdbc:h2:mem:" + UUID.randomUUID() + ";LOCK_TIMEOUT=20000";
    private final AtomicInteger transactions = new AtomicInteger();
    private final CountDownLatch bothHoldALock = new CountDownLatch(2);

    @Test
    void aDeadlockedTransactionRunsAgainWhole() throws Exception {
        try (Connection connection = DriverManager.getConnection(url);
                Statement sql = connection.createStatement()) {
            createAccounts(sql);

            Mono.when(transfer(1, 2, 10), transfer(2, 1, 30)).block(ofMinutes(1));

            assertThat(transactions).hasValueGreaterThan(2);
            try (ResultSet balances =
                    sql.executeQuery("select listagg(balance) within group (order by id) from account")) {
                balances.next();
                assertThat(balances.getString(1)).isEqualTo("120,80");
            }
        }
    }

    @Test
    void anotherDatabaseErrorIsNotRetried() throws Exception {
        try (Connection connection = DriverManager.getConnection(url);
                Statement sql = connection.createStatement()) {
            createAccounts(sql);

            assertThatThrownBy(() -> transfer(1, 2, 500).block(ofMinutes(1)))
                    .hasCauseInstanceOf(SQLIntegrityConstraintViolationException.class);
            assertThat(transactions).hasValue(1);
        }
    }

    private Mono<Integer> transfer(int from, int to, int amount) {
        return Mono.fromCallable(() -> transferInOneTransaction(from, to, amount))
                .subscribeOn(Schedulers.boundedElastic())
                .transform(ReactorRetry.transformer(TRANSFERS));
    }

    private static void createAccounts(Statement sql) throws SQLException {
        sql.execute("create table account(id int primary key, balance int check (balance >= 0))");
        sql.execute("insert into account values (1, 100), (2, 100)");
    }

    private int transferInOneTransaction(int from, int to, int amount) throws Exception {
        transactions.incrementAndGet();
        try (Connection connection = DriverManager.getConnection(url);
                Statement sql = connection.createStatement()) {
            connection.setAutoCommit(false);
            sql.execute("update account set balance = balance - " + amount + " where id = " + from);
            bothHoldALock.countDown();
            assertThat(bothHoldALock.await(1, TimeUnit.MINUTES)).isTrue();
            sql.execute("update account set balance = balance + " + amount + " where id = " + to);
            connection.commit();
            return amount;
        }
    }

    static final RetryPolicy FOR_EVER = RetryPolicy.reconnecting().name("feed").build();

    @Test
    void aConsumerOutlastsAnOutageAndMissesNothing() {
        AtomicInteger connections = new AtomicInteger();
        // Each connection gives two messages and breaks; the 2nd to the 100th are refused.
        Feed feed = offset -> Flux.defer(() -> {
            int connection = connections.incrementAndGet();
            Flux<Message> some = Flux.range(offset, connection > 1 && connection <= 100 ? 0 : 2)
                    .map(Message::new);
            return some.concatWith(Mono.error(new IOException("connection lost")));
        });

        Flux<Message> messages = feed.from(0)
                .transform(ReactorRetry.of(FOR_EVER).transformerResuming(last -> feed.from(last.offset() + 1)));

        StepVerifier.withVirtualTime(() -> messages.map(Message::offset).take(6))
                .thenAwait(ofHours(1))
                .expectNext(0, 1, 2, 3, 4, 5)
                .verifyComplete();
    }

    private static Mono<Job> poll(Mono<Job> status) {
        RetryPolicy polling = RetryPolicy.builder()
                .unlimitedAttempts()
                .backoff(Backoff.equalJitter(ofSeconds(1), ofSeconds(10)))
                .totalTimeout(ofMinutes(5))
                .build();
        Mono<Job> finished = status.transform(
                        ReactorRetry.of(polling).retryOnEmpty().transformerRetryingOn(Job::pending))
                .filter(job -> !job.pending())
                .switchIfEmpty(Mono.error(JobNotDoneException::new));
        return finished;
    }

    @Test
    void aJobIsPolledThroughPendingEmptyAndFailedAnswersUntilItIsDone() {
        Iterator<Mono<Job>> answers = List.<Mono<Job>>of(
                        Mono.empty(),
                        Mono.just(new Job(true)),
                        Mono.error(new IOException()),
                        Mono.just(new Job(false)))
                .iterator();

        StepVerifier.withVirtualTime(() -> poll(Mono.defer(answers::next)))
                .thenAwait(ofMinutes(1))
                .expectNext(new Job(false))
                .expectComplete()
                .verify(ofMinutes(1));
    }

    static Stream<Arguments> unfinishedJobs() {
        return Stream.of(
                argumentSet("pending", Mono.just(new Job(true)), JobNotDoneException.class),
                argumentSet("empty", Mono.empty(), JobNotDoneException.class),
                argumentSet("silent", Mono.never(), TimeoutException.class));
    }

    @ParameterizedTest
    @MethodSource("unfinishedJobs")
    void pollingFailsWithinOneWaitOfItsTimeLimit(Mono<Job> status, Class<? extends Throwable> error) {
        StepVerifier.withVirtualTime(() -> poll(status))
                .expectSubscription()
                .expectNoEvent(ofSeconds(289))
                .thenAwait(ofSeconds(11))
                .expectError(error)
                .verify(ofSeconds(10));
    }

    @ParameterizedTest
    @MethodSource("unfinishedJobs")
    void anOuterRetryDoesNotStartThePollingAgain(Mono<Job> status, Class<? extends Throwable> error) {
        StepVerifier.withVirtualTime(() -> poll(status)
                        .transform(
                                ReactorRetry.transformer(RetryPolicy.builder().build())))
                .thenAwait(ofMinutes(5))
                .expectError(error)
                .verify(ofSeconds(10));
    }

    /** Not a {@code TimeoutException}, which an outer layer would retry. */
    static final class JobNotDoneException extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    interface Feed {
        Flux<Message> from(int offset);
    }

    record Message(int offset) {}

    record Job(boolean pending) {}
}
