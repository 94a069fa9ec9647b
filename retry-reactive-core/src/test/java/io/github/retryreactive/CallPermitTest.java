package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.everySecond;
import static io.github.retryreactive.DrivenCall.start;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.spi.AttemptScope;
import io.github.retryreactive.spi.Decision;
import io.github.retryreactive.spi.RetryCall;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What a call tells its gate and its budget, alone and inside another layer's attempt. */
class CallPermitTest {
    private final SpyGate gate = new SpyGate();
    private final SpyBudget budget = new SpyBudget();
    private final RetryPolicy.Builder policy =
            everySecond().name("forecast").gate(gate).budget(budget);

    private static Arguments outcome(String name, String heard, Consumer<RetryCall> ending) {
        return arguments(name, heard, ending);
    }

    static Stream<Arguments> outcomes() {
        return Stream.of(
                outcome("a value", "success", RetryCall::onSuccess),
                outcome("a first item", "success", RetryCall::onFirstItem),
                outcome("a 404", "success", call -> call.onFailure(HttpError.get(404))),
                outcome("an unwanted value", "success", call -> call.onFailure(ValueJudge.UNWANTED)),
                outcome("a 503", "failure", call -> call.onFailure(HttpError.get(503))),
                outcome("a 503 that is not safe to repeat", "failure", call -> call.onFailure(HttpError.post(503))),
                outcome("a timeout that no rule retries", "failure", call -> call.onFailure(new TimeoutException())),
                outcome("the total timeout", "failure", RetryCall::onTimeout),
                outcome("a cancellation", "ignored", RetryCall::onCancel),
                outcome("an interruption", "ignored", call -> call.onFailure(new InterruptedException())),
                outcome("a failed scheduler", "ignored", call -> call.abort(new RejectedExecutionException())));
    }

    @ParameterizedTest(name = "{0}: {1}")
    @MethodSource("outcomes")
    void aPermitHearsExactlyOneOutcome(String name, String heard, Consumer<RetryCall> ending) {
        RetryCall call = start(policy.retryOnly(RetryRule.onStatus(503))).call;

        ending.accept(call);
        assertThat(gate.heard).as(name).containsExactly("acquired", heard);
        call.onCancel();
        assertThat(gate.heard).hasSize(2);
    }

    @Test
    void aRefusedFirstAttemptFailsAtOnceAndEarnsNothing() {
        gate.shut = true;
        DrivenCall call = DrivenCall.unstarted(policy);

        Decision.Stop stop = call.call.start(null);

        assertThat(stop.reason()).isEqualTo(StopReason.REJECTED);
        assertThat(stop.error()).isInstanceOf(CallRejectedException.class).hasMessageContaining("forecast");
        assertThat(call.lastEvent().attempt()).isZero();
        assertThat(budget.heard).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"false,java.io.IOException", "true,io.github.retryreactive.CallRejectedException"})
    void aRefusedRetryEndsWithTheLastFailureUnlessThatIsDiscarded(boolean discarded, Class<?> error) {
        DrivenCall call = start(policy);
        call.waitAfter(new IOException());
        gate.shut = true;

        Decision.Stop stop = call.call.resume(discarded);

        assertThat(stop.reason()).isEqualTo(StopReason.REJECTED);
        assertThat(stop.error()).isInstanceOf(error);
        assertThat(budget.heard).containsExactly("call", "failure", "retry");
    }

    @ParameterizedTest
    @CsvSource({"1000,RETRY", "1001,REJECTED"})
    void aCallWaitsOnlyForAGateThatMayOpenInTime(long shutForMillis, String verdict) {
        gate.shutFor = ofMillis(shutForMillis);

        assertThat(start(policy).verdictOn(new IOException())).isEqualTo(verdict);
    }

    @Test
    void aGateReadsTheCallsClockAndRandomSource() {
        List<Long> times = new ArrayList<>();
        List<Double> draws = new ArrayList<>();

        start(everySecond().random(() -> 0.25).gate(call -> {
                    times.add(call.nanoTime());
                    draws.add(call.random());
                    return Optional.of(gate);
                }))
                .retry();

        assertThat(ofNanos(times.get(1) - times.get(0))).isEqualTo(ofSeconds(1));
        assertThat(draws).containsExactly(0.25, 0.25);
    }

    @Test
    void aStreamEarnsOnceHoweverManyOfItsAttemptsDeliver() {
        DrivenCall stream = start(policy.afterItem(AfterItem.CONTINUE));

        stream.call.onFirstItem();
        stream.retry();
        stream.call.onFirstItem();
        stream.call.onSuccess();

        assertThat(budget.heard).containsExactly("call", "success", "failure", "retry");
    }

    @Test
    void anAttemptKnowsItsNumber() {
        DrivenCall call = start(policy);
        AttemptScope first = call.call.currentAttempt();
        call.retry();

        assertThat(first.number()).isOne();
        assertThat(call.call.currentAttempt().number()).isEqualTo(2);
    }

    private RetryCall inside(AttemptScope scope) {
        return DrivenCall.unstarted(policy).startIn(scope).call;
    }

    @Test
    void twoLayersOfOneCallEarnOnceAndUseOnePermit() {
        RetryCall outer = start(policy).call;

        inside(outer.currentAttempt()).onSuccess();
        outer.onSuccess();

        assertThat(budget.heard).containsExactly("call", "success");
        assertThat(gate.heard).containsExactly("acquired", "success");
    }

    @Test
    void furtherCallsInsideAnAttemptPayTheirOwnWay() {
        AttemptScope scope = start(policy).call.currentAttempt();

        inside(scope);
        inside(scope);

        assertThat(budget.heard).containsExactly("call", "call");
        assertThat(gate.heard).containsExactly("acquired", "acquired");
    }

    @Test
    void layersWithDifferentBudgetsAndGatesShareNothing() {
        inside(start(everySecond().gate(new SpyGate()).budget(new SpyBudget()))
                .call
                .currentAttempt());

        assertThat(budget.heard).containsExactly("call");
        assertThat(gate.heard).containsExactly("acquired");
    }

    @Test
    void aPermitThatHasHeardItsOutcomeIsNotLent() {
        RetryCall outer = start(policy).call;
        outer.onFirstItem();

        inside(outer.currentAttempt());

        assertThat(gate.heard).containsExactly("acquired", "success", "acquired");
    }

    @Test
    void anOuterTimeoutCountsAlthoughItCancelsTheInnerLayerFirst() {
        RetryCall outer = start(policy.attemptTimeout(ofSeconds(1))).call;

        inside(outer.currentAttempt()).onCancel();
        outer.onTimeout();

        assertThat(gate.heard).containsExactly("acquired", "failure");
    }
}
