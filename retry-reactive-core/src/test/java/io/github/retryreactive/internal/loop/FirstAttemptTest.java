package io.github.retryreactive.internal.loop;

import static io.github.retryreactive.RetryEvent.Type.CANCEL;
import static io.github.retryreactive.RetryEvent.Type.RETRY;
import static io.github.retryreactive.RetryEvent.Type.SUCCESS;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.github.retryreactive.Gate;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FirstAttemptTest {
    private final List<RetryEvent> events = new ArrayList<>();
    private final RetryPolicy.Builder policy = FakeHost.policy().listener(events::add);

    @Test
    void itSuitsOnlyCallsThatNothingCanRefuseOrInterrupt() {
        assertThat(List.of(
                        RetryPolicy.interactive(),
                        RetryPolicy.builder().noBudget(),
                        RetryPolicy.builder().budget(RetryBudget.ratio(0.1, 10))))
                .allMatch(builder -> FirstAttempt.suits(builder.build().calls(), null));
        assertThat(List.of(
                        RetryPolicy.builder().gate(Gate.circuitBreaker()),
                        RetryPolicy.builder().attemptTimeout(ofSeconds(1)),
                        RetryPolicy.builder().totalTimeout(ofSeconds(1)),
                        RetryPolicy.builder().budget(RetryBudget.tokenBucket(10, 0.1)),
                        RetryPolicy.builder().budget(call -> true)))
                .noneMatch(builder -> FirstAttempt.suits(builder.build().calls(), null));
        assertThat(FirstAttempt.suits(policy.build().calls(), value -> null)).isFalse();
    }

    @Test
    void anEndingThatNobodyHearsMakesNoLoop() {
        StandIn succeeds = new StandIn(FakeHost.policy()).run();
        StandIn cancelled = new StandIn(FakeHost.policy()).run();

        assertThat(succeeds.succeed()).isTrue();
        cancelled.cancelCall();

        assertThat(succeeds.loops).isEmpty();
        assertThat(cancelled.loops).isEmpty();
        assertThat(cancelled.signals).containsExactly("subscribed", "attempt", "cancel source");
    }

    @Test
    void theFirstOutcomeIsTheOnlyOne() {
        StandIn call = new StandIn(policy).run();

        assertThat(call.succeed()).isTrue();
        assertThat(call.succeed()).isFalse();
        call.onError(new IOException());
        call.cancelCall();

        assertThat(events).extracting(RetryEvent::type).containsExactly(SUCCESS);
        assertThat(call.signals).endsWith("cancel source");
    }

    @Test
    void aValueAfterACancellationIsNotDelivered() {
        StandIn call = new StandIn(policy).run();
        assertThat(call.isCancelled()).isFalse();

        call.cancelCall();
        call.cancelCall();

        assertThat(call.succeed()).isFalse();
        assertThat(call.isCancelled()).isTrue();
        assertThat(events).extracting(RetryEvent::type).containsExactly(CANCEL);
        assertThat(call.signals).containsOnlyOnce("cancel source");
    }

    @Test
    void aValueIsNotDeliveredIfAListenerCancels() {
        List<StandIn> calls = new ArrayList<>();
        calls.add(new StandIn(policy.listener(event -> calls.get(0).cancelCall())).run());

        assertThat(calls.get(0).succeed()).isFalse();
    }

    @Test
    void aCancellationInOnSubscribeMakesNoAttempt() {
        StandIn call = new StandIn(policy);
        call.onSubscribe = call::cancelCall;

        assertThat(call.run().signals).containsExactly("subscribed");
    }

    @Test
    void aSubscriptionThatComesAfterACancellationIsCancelled() {
        StandIn call = new StandIn(policy);
        call.source = call::cancelCall;
        call.run().ask();

        call.subscribed("source");

        assertThat(call.signals).containsExactly("subscribed", "attempt", "cancel source");
    }

    @Test
    void demandReachesTheSourceWhicheverComesFirst() {
        StandIn early = new StandIn(policy);
        early.onSubscribe = early::ask;
        StandIn late = new StandIn(policy).run();
        assertThat(late.signals).containsExactly("subscribed", "attempt");

        late.ask();

        assertThat(early.run().signals).isEqualTo(late.signals).endsWith("request source");
    }

    @Test
    void aFailureIsRetriedByALoopThatKnowsWhenTheCallBegan() {
        StandIn call = new StandIn(policy);
        call.now = -ofSeconds(5).toNanos();
        call.run().ask();

        call.onError(new IOException());
        FakeHost loop = call.onlyLoop();
        loop.runTimer();
        loop.source().emit("value");

        assertThat(loop.source().requests).isNotEmpty();
        assertThat(loop.signals).containsExactly("value");
        assertThat(events)
                .extracting(RetryEvent::type, RetryEvent::attempt, RetryEvent::elapsed)
                .containsExactly(tuple(RETRY, 1, ofSeconds(5)), tuple(SUCCESS, 2, ofSeconds(6)));
    }

    @Test
    void laterDemandAndCancellationGoToTheLoop() {
        StandIn call = new StandIn(policy).run();
        call.onError(new IOException());
        FakeHost loop = call.onlyLoop();
        loop.runTimer();
        assertThat(loop.source().requests).isEmpty();

        call.ask();
        call.cancelCall();

        assertThat(loop.source().requests).isNotEmpty();
        assertThat(loop.source().cancelled).isTrue();
        assertThat(events).extracting(RetryEvent::type).containsExactly(RETRY, CANCEL);
    }

    @Test
    void aCancellationDuringTheHandOverStopsTheLoop() {
        StandIn call = new StandIn(policy).run();
        call.onNewLoop = call::cancelCall;

        call.onError(new IOException());

        assertThat(call.onlyLoop().timers).isEmpty();
        assertThat(events).extracting(RetryEvent::type).containsExactly(RETRY, CANCEL);
    }

    @Test
    void aLoopThatWasMadeEarlyIsTheOneThatRetries() {
        StandIn call = new StandIn(policy).run();
        assertThat(call.loop().currentAttempt().number()).isEqualTo(1);

        call.onError(new IOException());

        assertThat(call.onlyLoop().timers).hasSize(1);
    }

    @Test
    void whatSubscribingThrowsIsAFailureUnlessTheAttemptIsOver() {
        UncheckedIOException thrown = new UncheckedIOException(new IOException());
        StandIn failing = new StandIn(policy);
        failing.source = () -> {
            failing.subscribed("source");
            throw thrown;
        };
        StandIn over = new StandIn(policy);
        over.source = () -> {
            over.succeed();
            throw thrown;
        };

        assertThat(failing.run().signals).endsWith("cancel source");
        assertThat(failing.onlyLoop().timers).hasSize(1);
        assertThatThrownBy(over::start).isSameAs(thrown);
    }

    @Test
    void aCallEarnsBudgetOnceWhetherOrNotItMakesALoop() {
        RetryBudget budget = RetryBudget.window(0.5, 0, ofSeconds(10));
        policy.budget(budget);

        new StandIn(policy).run().onError(new IOException());
        new StandIn(policy).run().onError(new IOException());

        assertThat(events).extracting(RetryEvent::type).containsExactly(RetryEvent.Type.STOP, RETRY);
    }

    private static final class StandIn extends FirstAttempt<String> {
        final List<String> signals = new ArrayList<>();
        final List<FakeHost> loops = new ArrayList<>();
        private final DeferrableCalls calls;
        Runnable onSubscribe = () -> {};
        Runnable onNewLoop = () -> {};
        Runnable source = () -> subscribed("source");
        long now;
        private boolean requested;

        StandIn(RetryPolicy.Builder policy) {
            calls = (DeferrableCalls) policy.build().calls();
        }

        StandIn run() {
            start();
            return this;
        }

        void ask() {
            requested = true;
            forwardDemand();
        }

        FakeHost onlyLoop() {
            assertThat(loops).hasSize(1);
            return loops.get(0);
        }

        @Override
        public long getAsLong() {
            return now;
        }

        @Override
        protected DeferrableCalls calls() {
            return calls;
        }

        @Override
        protected FakeHost newLoop() {
            FakeHost loop = new FakeHost(calls, true, List.of());
            loops.add(loop);
            onNewLoop.run();
            return loop;
        }

        @Override
        protected void emitSubscription() {
            signals.add("subscribed");
            onSubscribe.run();
        }

        @Override
        protected void subscribe() {
            signals.add("attempt");
            source.run();
        }

        @Override
        protected void cancel(String subscription) {
            signals.add("cancel " + subscription);
        }

        @Override
        protected boolean isRequested() {
            return requested;
        }

        @Override
        protected void request(String subscription) {
            signals.add("request " + subscription);
        }
    }
}
