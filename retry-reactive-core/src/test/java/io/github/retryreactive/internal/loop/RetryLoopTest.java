package io.github.retryreactive.internal.loop;

import static io.github.retryreactive.internal.loop.FakeHost.policy;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Single values, cancellation and schedulers. Each race is played in the order that makes it hard. */
class RetryLoopTest {
    @Test
    void aValueOnTheLastAttemptReachesTheSubscriber() {
        FakeHost host = new FakeHost(policy().maxAttempts(2)).run();
        host.source().fail();
        assertThat(host.sources).hasSize(1);

        host.runTimer();
        assertThat(host.source().attempt.record.number()).isEqualTo(2);
        host.source().emit("value");
        host.source().complete();

        assertThat(host.nanoTime()).isEqualTo(ofSeconds(1).toNanos());
        assertThat(host.signals).containsExactly("subscribed", "value");
        assertThat(host.events()).containsExactly("RETRY", "SUCCESS");
        assertThat(host.isCancelled()).isFalse();
    }

    @Test
    void aFailureOnTheLastAttemptReachesTheSubscriberAndLeavesNoTimer() {
        FakeHost host = new FakeHost(policy().maxAttempts(2).attemptTimeout(ofSeconds(5))).run();

        host.failAndWait();
        host.source().fail();

        assertThat(host.signals).containsExactly("subscribed", "IOException");
        assertThat(host.timers).isEmpty();
    }

    @Test
    void anEmptySourceIsASuccess() {
        FakeHost host = new FakeHost(policy()).run();

        host.source().complete();

        assertThat(host.signals).containsExactly("subscribed", "complete");
        assertThat(host.events()).containsExactly("SUCCESS");
    }

    @Test
    void aRefusedCallGetsItsSubscriptionAndItsErrorAndNeverTouchesTheSource() {
        FakeHost host = new FakeHost(policy().gate(call -> Optional.empty())).run();
        host.addDemand(1);
        host.cancelCall();

        assertThat(host.signals).containsExactly("subscribed", "CallRejectedException");
        assertThat(host.events()).containsExactly("REJECTED");
        assertThat(host.sources).isEmpty();
    }

    @Test
    void aRetryRefusedAfterItsWaitEndsWithTheLastFailure() {
        FakeHost host = new FakeHost(policy().maxElapsed(ofSeconds(2))).run();
        host.source().fail();

        host.runTimerLateBy(ofSeconds(1));

        assertThat(host.signals).containsExactly("subscribed", "IOException");
        assertThat(host.sources).hasSize(1);
    }

    @Test
    void aSourceThatThrowsFromSubscribeHasFailed() {
        FakeHost host = new FakeHost(policy());
        host.onSubscribe = source -> {
            source.connect();
            throw new IllegalStateException();
        };

        host.run();

        assertThat(host.signals).containsExactly("subscribed", "IllegalStateException");
        assertThat(host.source().cancelled).isTrue();
    }

    @Test
    void cancellingAnAttemptCancelsItsSourceAndAbsorbsItsLateSignals() {
        FakeHost host = new FakeHost(policy().attemptTimeout(ofSeconds(5))).run();

        host.cancelCall();
        assertThat(host.source().cancelled).isTrue();
        host.cancelCall();
        host.source().emit("late");
        host.source().fail();
        host.source().complete();

        assertThat(host.isCancelled()).isTrue();
        assertThat(host.timers).isEmpty();
        assertThat(host.signals).containsExactly("subscribed", "discarded late");
        assertThat(host.events()).containsExactly("CANCEL");
    }

    @Test
    void cancellingAWaitLeavesNoTimerAndATimerThatRunsAnywayStartsNothing() {
        FakeHost host = new FakeHost(policy());
        host.onHook = hook -> hook.done().run();
        host.run().source().fail();
        Runnable timer = host.timers.get(0).work();

        host.cancelCall();
        assertThat(host.timers).isEmpty();
        timer.run();

        assertThat(host.sources).hasSize(1);
        assertThat(host.hooks).isEmpty();
        assertThat(host.events()).containsExactly("RETRY", "CANCEL");
    }

    @Test
    void cancellingInOnSubscribeSubscribesToNothing() {
        FakeHost host = new FakeHost(policy().attemptTimeout(ofSeconds(5))) {
            @Override
            protected void emitSubscription() {
                cancelCall();
            }
        }.run();

        assertThat(host.sources).isEmpty();
        assertThat(host.timers).isEmpty();
        assertThat(host.events()).containsExactly("CANCEL");
    }

    @Test
    void aSubscriptionThatArrivesAfterTheCancellationIsCancelled() {
        FakeHost host = new FakeHost(policy());
        host.onSubscribe = source -> {};
        host.run().cancelCall();

        host.source().connect();

        assertThat(host.source().cancelled).isTrue();
        assertThat(host.source().requests).isEmpty();
    }

    @Test
    void cancellingAfterTheValueStillReachesTheSourceButIsNoEvent() {
        FakeHost host = new FakeHost(policy()).run();
        host.source().emit("value");

        host.cancelCall();

        assertThat(host.source().cancelled).isTrue();
        assertThat(host.events()).containsExactly("SUCCESS");
    }

    /** A listener runs while the loop is between two steps, where a cancellation finds nothing to close. */
    private static FakeHost cancellingOnEveryEvent(RetryPolicy.Builder policy) {
        List<FakeHost> host = new ArrayList<>();
        host.add(new FakeHost(policy.listener(event -> host.get(0).cancelCall())));
        return host.get(0).run();
    }

    @Test
    void aCancellationDuringTheDecisionIsNoticedBeforeTheWait() {
        FakeHost host = cancellingOnEveryEvent(policy());

        host.source().fail();

        assertThat(host.timersEverSet).isZero();
        assertThat(host.events()).containsExactly("RETRY", "CANCEL");
    }

    @Test
    void anOutcomeThatACancellationOvertakesIsNotDelivered() {
        FakeHost succeeding = cancellingOnEveryEvent(policy());
        FakeHost failing = cancellingOnEveryEvent(policy().maxAttempts(1));

        succeeding.source().emit("value");
        failing.source().fail();

        assertThat(succeeding.signals).containsExactly("subscribed", "discarded value");
        assertThat(failing.signals).containsExactly("subscribed");
        assertThat(failing.events()).containsExactly("ATTEMPTS_EXHAUSTED");
    }

    @Test
    void aCancellationBeforeTheSchedulerHasAnsweredStillCancelsTheTimer() {
        FakeHost host = new FakeHost(policy()) {
            @Override
            public Runnable schedule(Timer work, long delayNanos) {
                cancelCall();
                return super.schedule(work, delayNanos);
            }
        }.run();

        host.source().fail();

        assertThat(host.timers).isEmpty();
    }

    @Test
    void aZeroDelayWaitsOnTheSchedulerToo() {
        FakeHost host = new FakeHost(policy().backoff(Backoff.fixed(Duration.ZERO))).run();

        host.source().fail();

        assertThat(host.sources).hasSize(1);
        assertThat(host.timers).hasSize(1);
    }

    /** Runs each task before it returns, over a source that fails as it is subscribed to. */
    private static class Inline extends FakeHost {
        Inline(int attempts) {
            super(policy().maxAttempts(attempts));
            onSubscribe = Source::fail;
        }

        @Override
        public Runnable schedule(Timer work, long delayNanos) {
            work.run();
            return null;
        }
    }

    @Test
    void theStackStaysFlatOnASchedulerThatRunsTasksInline() {
        FakeHost host = new Inline(50);
        List<Integer> depths = new ArrayList<>();
        host.onSubscribe = source -> {
            depths.add(new Throwable().getStackTrace().length);
            source.fail();
        };

        host.run();

        assertThat(depths.subList(1, depths.size())).hasSize(49).containsOnly(depths.get(1));
        assertThat(host.signals).containsExactly("subscribed", "IOException");
    }

    @Test
    void aCancellationStopsAnInlineRunOfRetries() {
        FakeHost host = new Inline(50);
        host.judge = ValueJudge.retrying(value -> true, value -> Optional.empty(), false);
        host.onSubscribe = source -> {
            source.emit("pending");
            if (host.sources.size() == 2) {
                host.cancelCall();
            }
        };

        host.run();

        assertThat(host.sources).hasSize(2);
        assertThat(host.signals).containsExactly("subscribed", "discarded pending", "discarded pending");
        assertThat(host.events()).containsExactly("RETRY", "RETRY", "CANCEL");
    }

    @Test
    void aRetryOnAnotherThreadDoesNotWaitForASourceThatBlocks() {
        FakeHost host = new FakeHost(policy()).run();
        List<Integer> attemptsWhileBlocked = new ArrayList<>();
        host.onSubscribe = source -> {
            host.onSubscribe = FakeHost.Source::connect;
            CompletableFuture.runAsync(host::failAndWait, work -> new Thread(work).start())
                    .join();
            attemptsWhileBlocked.add(host.sources.size());
        };

        host.failAndWait();

        assertThat(attemptsWhileBlocked).containsExactly(3);
    }

    @Test
    void whatTheSubscriberThrowsIsNotMistakenForAFailureOfSchedulerHookOrSource() {
        IllegalStateException bug = new IllegalStateException();
        FakeHost host = new Inline(2) {
            @Override
            protected void emitError(Throwable error) {
                throw bug;
            }
        };
        host.onHook = hook -> hook.done().run();

        assertThatThrownBy(host::run).isSameAs(bug);
        assertThat(host.events()).containsExactly("RETRY", "ATTEMPTS_EXHAUSTED");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSchedulerThatRejectsOrDropsTheWaitEndsTheCallWithTheFailureInReach(boolean rejects) {
        FakeHost host = new FakeHost(policy()) {
            @Override
            public Runnable schedule(Timer work, long delayNanos) {
                if (rejects) {
                    throw new RejectedExecutionException();
                }
                return null;
            }
        }.run();

        host.source().fail();

        assertThat(host.error).hasCauseInstanceOf(IOException.class);
        assertThat(host.error.getSuppressed()).singleElement().isInstanceOf(RejectedExecutionException.class);
        assertThat(host.events()).containsExactly("RETRY", "CALLBACK_FAILED");
    }

    @Test
    void aCompanionTriggersEveryAttemptButTheFirst() {
        FakeHost host = new FakeHost(policy());
        AtomicInteger triggers = new AtomicInteger();

        new CompanionAttempt<>(host, null, null).subscribe();
        new CompanionAttempt<>(host, null, triggers::incrementAndGet).subscribe();

        assertThat(triggers).hasValue(1);
    }
}
