package io.github.retryreactive.services;

import static io.github.retryreactive.services.Outcome.PATIENCE;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Restarts PostgreSQL while 100 transactions arrive each second. The outage lasts for 300 arrivals and not for 3 s, so
 * that a slow machine sees as many calls in it as a fast one.
 */
@Tag("servers")
class PostgresRestartTest {
    private static final int TRANSACTIONS = 1000;
    private static final int ARRIVALS_BEFORE_OUTAGE = 200;
    private static final int ARRIVALS_IN_OUTAGE = 300;

    private static Server postgres;

    private record Restart(List<Outcome> lost, int attemptsInOutage) {}

    @BeforeAll
    static void start() throws Exception {
        postgres = Server.postgres();
    }

    @AfterAll
    static void stop() {
        Server.closeAll(postgres);
    }

    @ParameterizedTest
    @EnumSource(names = {"R2DBC_POSTGRESQL", "JDBC_POSTGRESQL"})
    void aPacerLosesOnlyTheTransactionsThatHeldAConnection(Driver driver) throws Exception {
        RetryPolicy policy = RetryPolicy.transaction().pacer(Pacer.adaptive()).build();

        Restart restart = restartUnderLoad("with a pacer", driver, policy);

        // The shutdown can cut one transaction on each of the pool's ten connections, which is 1% of them all.
        assertThat(restart.lost())
                .allMatch(outcome -> outcome.reason() == StopReason.NOT_IDEMPOTENT)
                .hasSizeLessThanOrEqualTo(10);
        assertThat(restart.attemptsInOutage()).isLessThan(ARRIVALS_IN_OUTAGE * 2 / 3);
    }

    @Test
    void thePresetAloneRunsOutOfBudget() throws Exception {
        Restart restart = restartUnderLoad(
                "alone", Driver.R2DBC_POSTGRESQL, RetryPolicy.transaction().build());

        assertThat(restart.lost())
                .filteredOn(outcome -> outcome.reason() == StopReason.BUDGET_EXHAUSTED)
                .hasSizeGreaterThan(ARRIVALS_IN_OUTAGE / 2);
    }

    @Test
    void thePresetWithoutItsBudgetStormsTheServer() throws Exception {
        Restart restart = restartUnderLoad(
                "without a budget",
                Driver.R2DBC_POSTGRESQL,
                RetryPolicy.transaction().noBudget().build());

        assertThat(restart.attemptsInOutage()).isGreaterThan(ARRIVALS_IN_OUTAGE * 2);
    }

    /** Also checks that no transaction was applied twice, and that every one that succeeded was applied. */
    private static Restart restartUnderLoad(String name, Driver driver, RetryPolicy policy) throws Exception {
        try (Bank bank = new Bank(driver.connect(postgres.port))) {
            bank.openAccounts();
            Semaphore arrivals = new Semaphore(0);
            AtomicInteger attempts = new AtomicInteger();
            CompletableFuture<Void> stopped = new CompletableFuture<>();
            CompletableFuture<List<Outcome>> running = Flux.range(0, TRANSACTIONS)
                    // The second half waits for the shutdown, however long that takes.
                    .delayUntil(id -> id < TRANSACTIONS / 2 ? Mono.empty() : Mono.fromFuture(stopped))
                    .delayElements(ofMillis(10))
                    .doOnNext(id -> arrivals.release())
                    .map(id -> writeToLedger(bank, id).doFirst(attempts::incrementAndGet))
                    .flatMapSequential(write -> Outcome.of(Library.REACTOR, policy, write), TRANSACTIONS)
                    .collectList()
                    .toFuture();

            await(arrivals, ARRIVALS_BEFORE_OUTAGE);
            postgres.stopPostgres();
            arrivals.drainPermits();
            attempts.set(0);
            stopped.complete(null);
            await(arrivals, ARRIVALS_IN_OUTAGE);
            int attemptsInOutage = attempts.get();
            postgres.start();
            List<Outcome> outcomes = running.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);

            List<Outcome> lost =
                    outcomes.stream().filter(outcome -> !outcome.succeeded()).toList();
            System.out.printf(
                    "transaction() %s, %s: %d of %d lost; %d attempts while the server was away%n",
                    name, driver, lost.size(), TRANSACTIONS, attemptsInOutage);
            assertEachSuccessWasAppliedOnce(driver, outcomes);
            return new Restart(lost, attemptsInOutage);
        }
    }

    /** The pause keeps a few transactions open at any moment, so the shutdown has some to cut. */
    private static Mono<Void> writeToLedger(Bank bank, int id) {
        return bank.client().transaction("insert into ledger values (" + id + ", 0, 0)", "select pg_sleep(0.02)");
    }

    private static void await(Semaphore arrivals, int count) throws InterruptedException {
        assertThat(arrivals.tryAcquire(count, PATIENCE.toSeconds(), TimeUnit.SECONDS))
                .as("%d arrivals", count)
                .isTrue();
    }

    /** A transaction that failed may be in the ledger too, if only the answer to its commit was lost. */
    private static void assertEachSuccessWasAppliedOnce(Driver driver, List<Outcome> outcomes) {
        try (Bank auditor = new Bank(driver.connect(postgres.port, 1, PATIENCE))) {
            assertThat(auditor.applied())
                    .doesNotHaveDuplicates()
                    .containsAll(IntStream.range(0, TRANSACTIONS)
                            .filter(id -> outcomes.get(id).succeeded())
                            .boxed()
                            .toList());
        }
    }
}
