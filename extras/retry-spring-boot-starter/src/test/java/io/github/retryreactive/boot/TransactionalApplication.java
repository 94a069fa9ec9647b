package io.github.retryreactive.boot;

import static io.github.retryreactive.StopReason.NOT_IDEMPOTENT;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.r2dbc.h2.H2ConnectionConfiguration;
import io.r2dbc.h2.H2ConnectionFactory;
import io.r2dbc.spi.R2dbcRollbackException;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import javax.security.auth.login.CredentialExpiredException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.reactivestreams.Publisher;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/** An application with a reactive and a blocking transaction manager on one H2 database. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class TransactionalApplication {
    static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final String url = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
    private final JdbcTemplate jdbc = new JdbcTemplate(new DriverManagerDataSource(url, "sa", ""));
    private final H2ConnectionFactory h2 = new H2ConnectionFactory(H2ConnectionConfiguration.builder()
            .url(url.substring("jdbc:h2:".length()))
            .username("sa")
            .password("")
            .build());
    final Manager manager = new Manager(h2);
    final DataSourceTransactionManager blockingManager = new DataSourceTransactionManager(jdbc.getDataSource());
    final List<RetryEvent> stops = new CopyOnWriteArrayList<>();
    final AtomicInteger inserts = new AtomicInteger();
    final AnnotationConfigApplicationContext context = application();
    final Orders orders = context.getBean(Orders.class);
    final RetryPolicy outer =
            RetryPolicy.builder().backoff(Backoff.fixed(Duration.ofMillis(1))).build();
    VirtualTimeScheduler time;

    @EnableTransactionManagement
    static class Transactions {}

    /** H2 cannot fail a commit, so this stands in for the network and for a database that checks conflicts late. */
    @SuppressWarnings("serial")
    static class Manager extends R2dbcTransactionManager {
        UnaryOperator<Mono<Void>> begin = UnaryOperator.identity();
        UnaryOperator<Mono<Void>> commit = UnaryOperator.identity();
        UnaryOperator<Mono<Void>> rollback = UnaryOperator.identity();

        Manager(H2ConnectionFactory h2) {
            super(h2);
        }

        @Override
        protected Mono<Void> doBegin(
                TransactionSynchronizationManager manager, Object transaction, TransactionDefinition definition) {
            return begin.apply(super.doBegin(manager, transaction, definition));
        }

        @Override
        protected Mono<Void> doRollback(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return rollback.apply(Mono.defer(() -> super.doRollback(manager, status)));
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return commit.apply(Mono.defer(() -> super.doCommit(manager, status)));
        }
    }

    static class Orders {
        @Retried("refreshing")
        @Transactional
        public Mono<Void> refreshing(Mono<Void> work) {
            return work;
        }

        @Retried("database")
        @Transactional
        public Mono<Void> mono(Mono<Void> work) {
            return work;
        }

        @Retried("database")
        @Transactional
        public Flux<Void> flux(Mono<Void> work) {
            return work.flux();
        }

        @Retried("database")
        @Transactional
        public Publisher<Void> publisher(Mono<Void> work) {
            return work;
        }

        @Retried("database")
        @Transactional
        public Single<Void> single(Mono<Void> work) {
            return Single.fromPublisher(work);
        }

        @Retried("database")
        @Transactional
        public Maybe<Void> maybe(Mono<Void> work) {
            return Maybe.fromPublisher(work);
        }

        @Retried("database")
        @Transactional
        public Completable completable(Mono<Void> work) {
            return Completable.fromPublisher(work);
        }

        @Retried("database")
        @Transactional
        public Observable<Void> observable(Mono<Void> work) {
            return Observable.fromPublisher(work);
        }

        @Retried("database")
        @Transactional
        public Flowable<Void> flowable(Mono<Void> work) {
            return Flowable.fromPublisher(work);
        }

        @Retried("database")
        @jakarta.transaction.Transactional
        public Mono<Void> jakarta(Mono<Void> work) {
            return work;
        }

        @Retried("database")
        @Transactional(rollbackFor = IOException.class, noRollbackFor = IllegalStateException.class)
        public Mono<Void> withRules(Mono<Void> work) {
            return work;
        }

        @Retried("database")
        @Transactional(readOnly = true)
        public Mono<Void> readOnly(Mono<Void> work) {
            return work;
        }

        @Idempotent
        @Retried("database")
        @Transactional
        public Mono<Void> idempotent(Mono<Void> work) {
            return work;
        }

        @Retried("timed")
        @Transactional
        public Mono<Void> timed(Mono<Void> work) {
            return work;
        }

        @Retried("timed")
        @Transactional(readOnly = true)
        public Mono<Void> timedRead(Mono<Void> work) {
            return work;
        }

        @Retried("timed-database")
        @Transactional
        public Mono<Void> timedUnderPreset(Mono<Void> work) {
            return work;
        }

        @Retried("timed")
        public Mono<Void> client(Mono<Void> work) {
            return work;
        }

        @Retried("write")
        public Mono<Void> writeElsewhere(Mono<Void> work) {
            return work;
        }

        @Retried("database")
        @Transactional
        public Mono<Void> save(Object entities, Mono<Void> work) {
            return work;
        }

        @Retried("consumer")
        @Transactional
        public Flux<Void> reconnecting(Mono<Void> work) {
            return work.flux();
        }

        @Retried("consumer")
        public Flux<Void> consume(Mono<Void> work) {
            return work.flux();
        }

        @Retried("database")
        public Mono<Void> onlyRetried(Mono<Void> work) {
            return work;
        }

        @Transactional
        public Mono<Void> onlyTransactional(Mono<Void> work) {
            return work;
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public Mono<Void> apart(Mono<Void> work) {
            return work;
        }

        @Retried("timed")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public Mono<Void> timedApart(Mono<Void> work) {
            return work;
        }

        @Transactional(propagation = Propagation.NESTED)
        public Mono<Void> nested(Mono<Void> work) {
            return work;
        }

        @Retried("timed")
        public Mono<Void> calling(Callable<Mono<Void>> work) throws Exception {
            return work.call();
        }

        @Retried("timed")
        public Completable callingRx(Callable<Mono<Void>> work) throws Exception {
            return Completable.fromPublisher(work.call());
        }

        @Retried("timed")
        public Mono<Void> saveAlone(Object entities, Mono<Void> work) {
            return work;
        }

        @Idempotent
        @Retried("timed")
        @Transactional("blocking")
        public Mono<Void> blockingIdempotent(Callable<Mono<Void>> work) throws Exception {
            return work.call();
        }

        @Transactional(transactionManager = "blocking", propagation = Propagation.REQUIRES_NEW)
        public void blockingApart(Callable<?> work) throws Exception {
            work.call();
        }

        @Retried("timed")
        @Transactional("blocking")
        public Mono<Void> blocking(Callable<Mono<Void>> work) throws Exception {
            return work.call();
        }

        @Retried("timed")
        @Transactional("blocking")
        public Completable blockingRx(Callable<Mono<Void>> work) throws Exception {
            return Completable.fromPublisher(work.call());
        }

        @Transactional("blocking")
        public void onlyBlocking(Callable<?> work) throws Exception {
            work.call();
        }
    }

    @Transactional
    static class Invoices {
        @Retried("database")
        public Mono<Void> mono(Mono<Void> work) {
            return work;
        }
    }

    static class SelfInjected {
        @Autowired
        SelfInjected self;

        @Retried("database")
        @Transactional
        public Mono<Void> mono(Mono<Void> work) {
            return work;
        }

        public SelfInjected injected() {
            return self;
        }
    }

    static class InCycle {
        @Autowired
        RestOfCycle rest;

        @Transactional
        public Mono<Void> mono(Mono<Void> work) {
            return work;
        }
    }

    static class RestOfCycle {
        @Autowired
        InCycle start;
    }

    @SuppressWarnings("serial")
    static class Cart implements Serializable {
        @Transactional
        public void checkOut() {}
    }

    private AnnotationConfigApplicationContext application() {
        jdbc.execute("CREATE TABLE orders (id INT)");
        AnnotationConfigApplicationContext application = new AnnotationConfigApplicationContext();
        String policies = "retryreactive.policies.";
        TestPropertyValues.of(
                        policies + "database.preset=transaction",
                        policies + "database.max-attempts=3",
                        policies + "database.budget.type=none",
                        policies + "database.backoff.base=1ms",
                        policies + "timed-database.preset=transaction",
                        policies + "timed-database.attempt-timeout=" + TIMEOUT,
                        policies + "write.idempotency=never",
                        policies + "refreshing.refresh-on.bean=refreshToken",
                        policies + "refreshing.refresh-on.exceptions=" + CredentialExpiredException.class.getName(),
                        policies + "timed.max-attempts=3",
                        policies + "timed.attempt-timeout=" + TIMEOUT,
                        policies + "timed.backoff.base=1ms",
                        policies + "consumer.preset=reconnecting",
                        policies + "consumer.max-attempts=3",
                        policies + "consumer.backoff.base=1ms")
                .applyTo(application);
        application.register(RetryReactiveAutoConfiguration.class, Transactions.class, Orders.class, Invoices.class);
        application.register(SelfInjected.class, InCycle.class, RestOfCycle.class, Cart.class);
        application.getDefaultListableBeanFactory().setSerializationId(url);
        application.registerBean(Manager.class, () -> manager, bean -> bean.setPrimary(true));
        application.registerBean("refreshToken", Mono.class, Mono::empty);
        application.registerBean("blocking", DataSourceTransactionManager.class, () -> blockingManager);
        application.registerBean(
                RetryPolicyCustomizer.class,
                () -> (name, policy) ->
                        policy.listener(event -> event.stopReason().ifPresent(reason -> stops.add(event))));
        application.refresh();
        return application;
    }

    @BeforeEach
    void reset() {
        jdbc.update("DELETE FROM orders");
        inserts.set(0);
        stops.clear();
        manager.begin = UnaryOperator.identity();
        manager.commit = UnaryOperator.identity();
        manager.rollback = UnaryOperator.identity();
        blockingManager.setTransactionSynchronization(AbstractPlatformTransactionManager.SYNCHRONIZATION_ALWAYS);
    }

    @AfterEach
    void useRealTime() {
        VirtualTimeScheduler.reset();
    }

    @AfterAll
    void close() {
        context.close();
        jdbc.execute("SHUTDOWN");
    }

    void assertWrittenOnceAndStopped(Publisher<?> call) {
        assertAttempts(1, call);
        assertThat(rows()).isOne();
        assertStopped("was committed");
    }

    void assertStopped(String explanation) {
        assertThat(stops).singleElement().satisfies(stop -> {
            assertThat(stop.stopReason()).contains(NOT_IDEMPOTENT);
            assertThat(stop.explanation().orElseThrow()).contains(explanation);
        });
    }

    void assertAttempts(int attempts, Publisher<?> call) {
        assertThat(Flux.from(call).then().materialize().block().isOnError()).isTrue();
        assertThat(inserts).hasValue(attempts);
    }

    Mono<Void> inVirtualTime(Mono<Void> call) {
        time = VirtualTimeScheduler.getOrSet();
        Mono<Void> result = call.cache();
        result.onErrorComplete().subscribe();
        time.advanceTimeBy(Duration.ofHours(1));
        return result;
    }

    Mono<Void> insert() {
        return DatabaseClient.create(h2)
                .sql("INSERT INTO orders VALUES (1)")
                .then()
                .doOnSuccess(done -> inserts.incrementAndGet());
    }

    Mono<Void> insertNow() {
        inserts.addAndGet(jdbc.update("INSERT INTO orders VALUES (1)"));
        return Mono.empty();
    }

    Mono<Void> failingOnce() {
        return Mono.defer(() -> inserts.get() == 1 ? Mono.error(conflict()) : Mono.empty());
    }

    int rows() {
        return jdbc.queryForObject("SELECT COUNT(*) FROM orders", Integer.class);
    }

    static RuntimeException conflict() {
        return new R2dbcRollbackException("Could not serialize", "40001");
    }

    static Mono<Void> register(TransactionSynchronization hook) {
        return TransactionSynchronizationManager.forCurrentTransaction()
                .doOnNext(transaction -> transaction.registerSynchronization(hook))
                .then();
    }
}
