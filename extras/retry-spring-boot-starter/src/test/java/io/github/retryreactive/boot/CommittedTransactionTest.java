package io.github.retryreactive.boot;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.reactor.ReactorRetry;
import io.r2dbc.spi.R2dbcNonTransientResourceException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import javax.security.auth.login.CredentialExpiredException;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.util.SerializationUtils;
import reactor.core.publisher.Mono;

/** A transaction that Spring has committed is never repeated, and one that it has rolled back still is. */
class CommittedTransactionTest extends TransactionalApplication {
    @Test
    void aMethodThatSpringCommitsAfterACheckedExceptionIsNotRepeatedWhateverItsType() {
        Mono<Void> work = insert().then(Mono.error(new ConnectException()));
        for (Supplier<Publisher<?>> method : everyType(work)) {
            reset();
            assertWrittenOnceAndStopped(method.get());
        }
    }

    @Test
    void aMethodThatSpringRollsBackIsRepeatedWhateverItsType() {
        for (Supplier<Publisher<?>> method : everyType(insert().then(Mono.error(conflict())))) {
            reset();
            assertAttempts(3, method.get());
        }
    }

    @Test
    void aRefreshRepeatsOnlyATransactionThatWasRolledBack() {
        assertWrittenOnceAndStopped(orders.refreshing(insert().then(Mono.error(new CredentialExpiredException()))));

        reset();
        assertAttempts(
                2,
                orders.refreshing(
                        insert().then(Mono.error(new IllegalStateException(new CredentialExpiredException())))));
        assertThat(rows()).isZero();
    }

    private List<Supplier<Publisher<?>>> everyType(Mono<Void> work) {
        return List.of(
                () -> orders.mono(work),
                () -> orders.flux(work),
                () -> orders.publisher(work),
                () -> orders.single(work).toFlowable(),
                () -> orders.maybe(work).toFlowable(),
                () -> orders.completable(work).toFlowable(),
                () -> orders.observable(work).ignoreElements().toFlowable(),
                () -> orders.flowable(work),
                () -> orders.jakarta(work),
                () -> orders.reconnecting(work),
                () -> context.getBean(Invoices.class).mono(work));
    }

    @Test
    void theMethodsOwnRulesForRollbackDecide() {
        assertWrittenOnceAndStopped(
                orders.withRules(insert().then(Mono.error(new IllegalStateException(new ConnectException())))));

        reset();
        assertAttempts(3, orders.withRules(insert().then(Mono.error(new ConnectException()))));
        assertThat(rows()).isZero();
    }

    @Test
    void aReadOnlyOrIdempotentMethodIsRepeatedAfterItsCommit() {
        Mono<Void> work = Mono.fromRunnable(inserts::incrementAndGet).then(Mono.error(new ConnectException()));
        assertAttempts(3, orders.readOnly(work));

        reset();
        assertAttempts(3, orders.idempotent(work));
    }

    @Test
    void aHookThatFailsAfterTheCommitDoesNotRepeatIt() throws Exception {
        assertWrittenOnceAndStopped(orders.blocking(() -> {
            org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization(
                    new org.springframework.transaction.support.TransactionSynchronization() {
                        @Override
                        public void afterCommit() {
                            throw conflict();
                        }
                    });
            return insertNow();
        }));

        // A reactive manager replaces the hook's error with one that only a policy for every error would retry.
        reset();
        assertWrittenOnceAndStopped(orders.reconnecting(insert().then(register(new TransactionSynchronization() {
            @Override
            public Mono<Void> afterCommit() {
                return Mono.error(conflict());
            }
        }))));
    }

    @Test
    void aHookThatFailsBeforeTheCommitIsRetried() {
        assertAttempts(3, orders.mono(insert().then(register(new TransactionSynchronization() {
            @Override
            public Mono<Void> beforeCommit(boolean readOnly) {
                return Mono.error(new IllegalStateException(new ConnectException()));
            }
        }))));
        assertThat(rows()).isZero();
    }

    @Test
    void aConflictAtTheCommitIsRetried() {
        manager.commit = commit -> inserts.get() < 3 ? Mono.error(conflict()) : commit;

        orders.mono(insert()).block();

        assertThat(inserts).hasValue(3);
        assertThat(rows()).isOne();
    }

    @Test
    void aCommitWhoseAnswerIsLostIsNotRepeatedAlthoughSpringThenRollsBack() {
        manager.commit = commit -> commit.then(Mono.error(new R2dbcNonTransientResourceException("Gone", "08001")));

        assertWrittenOnceAndStopped(orders.mono(insert()));
    }

    @Test
    void aTimeoutDuringTheCommitIsNotRetried() {
        manager.commit = commit -> commit.then(Mono.never());

        assertWrittenOnceAndStopped(inVirtualTime(orders.timed(insert())));
    }

    @Test
    void aTransactionWhoseHookOutlastsTheTimeoutIsRolledBackForItsRetry() {
        inVirtualTime(orders.timed(insert().then(register(new TransactionSynchronization() {
                    @Override
                    public Mono<Void> beforeCommit(boolean readOnly) {
                        return inserts.get() == 1
                                ? Mono.delay(TIMEOUT.multipliedBy(2)).then()
                                : Mono.empty();
                    }
                }))))
                .block();

        assertThat(inserts).hasValue(2);
        assertThat(rows()).isOne();
    }

    @Test
    void aWritingTransactionThatIsCancelledWhileItRunsIsInDoubt() {
        Mono<Void> work = insert().then(Mono.never());
        for (Mono<Void> call : List.of(orders.timed(work), orders.client(orders.onlyTransactional(work)))) {
            reset();
            assertAttempts(1, inVirtualTime(call));
            assertStopped("cancelled while it ran");
        }

        reset();
        assertAttempts(3, inVirtualTime(orders.timedRead(work)));
    }

    @Test
    void aTransactionThatIsCancelledWhileItBeginsIsRolledBackAndRepeated() {
        AtomicInteger begins = new AtomicInteger();
        AtomicInteger rollbacks = new AtomicInteger();
        manager.begin = begin -> begins.incrementAndGet() == 1
                ? begin.then(Mono.delay(TIMEOUT.multipliedBy(2))).then()
                : begin;
        manager.rollback = rollback -> rollback.doOnSuccess(done -> rollbacks.incrementAndGet());

        inVirtualTime(orders.timedUnderPreset(insert())).block();

        assertThat(begins).hasValue(2);
        assertThat(rollbacks).hasValue(1);
        assertThat(inserts).hasValue(1);
    }

    @Test
    void onlyTheLossOfTheTransactionsOwnConnectionIsRetried() {
        RuntimeException lost = new R2dbcNonTransientResourceException("Gone", "08006");
        assertAttempts(1, orders.mono(insert().then(Mono.error(lost))));

        reset();
        manager.rollback =
                rollback -> rollback.then(Mono.error(new R2dbcNonTransientResourceException("Closed", "08003")));
        assertAttempts(3, orders.mono(insert().then(Mono.error(lost))));

        inserts.set(0);
        assertAttempts(
                1,
                orders.mono(insert().then(Mono.error(new UncheckedIOException(new IOException("Another client's"))))));

        inserts.set(0);
        assertAttempts(1, orders.onlyRetried(orders.onlyTransactional(insert().then(Mono.error(lost)))));
    }

    @Test
    void aBeanInADependencyCycleIsWatchedToo() {
        Mono<Void> work = insert().then(Mono.error(new ConnectException()));
        SelfInjected bean = context.getBean(SelfInjected.class);
        assertThat(bean.injected()).isSameAs(bean);
        assertWrittenOnceAndStopped(bean.mono(work));

        reset();
        assertAttempts(3, bean.mono(insert().then(Mono.error(conflict()))));
        assertThat(rows()).isZero();

        reset();
        assertWrittenOnceAndStopped(
                orders.onlyRetried(context.getBean(InCycle.class).mono(work)));
    }

    @Test
    void aTransactionalProxyCanStillBeSerialized() {
        assertThat(SerializationUtils.serialize(context.getBean(Cart.class))).isNotEmpty();
    }

    @Test
    void anOuterLayerDoesNotRepeatACommit() {
        assertAttempts(
                1,
                orders.timed(insert()).then(Mono.error(new IOException())).transform(ReactorRetry.transformer(outer)));

        reset();
        assertAttempts(
                1,
                orders.onlyTransactional(insert().then(Mono.error(new TimeoutException())))
                        .transform(ReactorRetry.transformer(outer)));
    }

    @Test
    void aTransactionOfAnotherBeanCountsToo() {
        assertWrittenOnceAndStopped(
                orders.onlyRetried(orders.onlyTransactional(insert()).then(Mono.error(new ConnectException()))));

        reset();
        assertWrittenOnceAndStopped(orders.mono(orders.apart(insert()).then(Mono.error(conflict()))));

        reset();
        assertAttempts(3, orders.mono(orders.onlyTransactional(insert()).then(Mono.error(conflict()))));
        assertThat(rows()).isZero();
    }

    @Test
    void aConsumerReconnectsAfterItsMessagesCommitsButNotAfterTheirErrors() {
        Mono<Long> message = Mono.delay(Duration.ofMillis(1));
        assertAttempts(
                3,
                orders.consume(message.then(orders.onlyTransactional(insert())).then(Mono.error(new IOException()))));

        reset();
        assertWrittenOnceAndStopped(
                orders.consume(message.then(orders.onlyTransactional(insert().then(Mono.error(new IOException()))))));
    }
}
