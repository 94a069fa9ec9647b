package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.everySecond;
import static io.github.retryreactive.DrivenCall.start;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.spi.Decision;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CallEndingTest {
    private final IOException failure = new IOException();
    private final IllegalStateException bug = new IllegalStateException("bug");

    @SuppressWarnings("TypeParameterUnusedInFormals") // It never returns, so it fits any callback.
    private <T> T throwBug() {
        throw bug;
    }

    @Test
    void aBudgetDecidesOnTheCallsClockAndThePolicysRandomness() {
        long fifthSecond = DrivenCall.START.plusSeconds(5).toNanos();
        RetryPolicy.Builder policy = everySecond()
                .random(() -> 0.25)
                .budget(context -> context.nanoTime() == fifthSecond && context.random() == 0.25);

        assertThat(start(policy).after(ofSeconds(5)).verdictOn(failure)).isEqualTo("RETRY");
        assertThat(start(policy).verdictOn(failure)).isEqualTo("BUDGET_EXHAUSTED");
    }

    @Test
    void theWrapperTellsThePolicyTheReasonAndTheAttempts() {
        DrivenCall call = start(everySecond().name("forecast").maxAttempts(2).wrapFinalError());
        call.retry();

        assertThat(call.stop(failure).error())
                .hasMessage("Retry policy 'forecast' stopped after 2 attempts: ATTEMPTS_EXHAUSTED")
                .isInstanceOfSatisfying(RetriesStoppedException.class, stopped -> {
                    assertThat(stopped.attempts()).isEqualTo(2);
                    assertThat(stopped.reason()).isEqualTo(StopReason.ATTEMPTS_EXHAUSTED);
                    assertThat(stopped.getCause()).isSameAs(failure);
                });
    }

    @ParameterizedTest
    @CsvSource({"3,4,false,64", "5,3,false,243", "3,4,true,4", "5,3,true,3"})
    void layersMultiplyUnlessEachWrapsItsFinalError(int layers, int attempts, boolean wrap, int requests) {
        RetryPolicy.Builder policy = everySecond().maxAttempts(attempts);
        AtomicInteger sent = new AtomicInteger();

        failThrough(layers, wrap ? policy.wrapFinalError() : policy, sent);

        assertThat(sent).hasValue(requests);
    }

    private Throwable failThrough(int layers, RetryPolicy.Builder policy, AtomicInteger sent) {
        if (layers == 0) {
            sent.incrementAndGet();
            return failure;
        }
        DrivenCall layer = start(policy);
        while (true) {
            Decision decision = layer.call.onFailure(failThrough(layers - 1, policy, sent));
            if (decision instanceof Decision.Stop stop) {
                return stop.error();
            }
            layer.follow(decision);
        }
    }

    @Test
    void aReasonCanBeReadAtAnyDepthOfAnError() {
        Throwable broke = new Exception(start(everySecond().budget(any -> false).wrapFinalError())
                .stop(failure)
                .error());

        assertThat(StopReason.of(broke)).contains(StopReason.BUDGET_EXHAUSTED);
        assertThat(StopReason.of(new CallRejectedException("forecast", StopReason.REJECTED)))
                .contains(StopReason.REJECTED);
        assertThat(StopReason.of(failure)).isEmpty();
        assertThat(StopReason.BUDGET_EXHAUSTED.matches(broke)).isTrue();
        assertThat(StopReason.REJECTED.matches(broke)).isFalse();
        assertThat(StopReason.anyOf(StopReason.REJECTED, StopReason.BUDGET_EXHAUSTED))
                .accepts(broke)
                .rejects(failure);
        assertThat(StopReason.anyOf(StopReason.REJECTED)).rejects(broke);
    }

    @Test
    void aCallbackThatThrowsEndsTheCallWithOneErrorThatHoldsBoth() {
        for (RetryPolicy.Builder policy : List.of(
                everySecond().alsoRetry(RetryRule.when(error -> throwBug())),
                everySecond().neverRetry(RetryRule.when(error -> throwBug())),
                everySecond().backoff(step -> throwBug()),
                everySecond().hintFrom(error -> throwBug()),
                everySecond().budget(any -> throwBug()),
                RetryPolicy.builder().random(this::throwBug))) {
            DrivenCall call = start(policy);

            assertHoldsBoth(call.stop(failure));
            assertThat(call.events)
                    .singleElement()
                    .extracting(RetryEvent::stopReason)
                    .isEqualTo(Optional.of(StopReason.CALLBACK_FAILED));
        }
    }

    @Test
    void aGateThatThrowsBeforeARetryEndsTheCallWithOneErrorThatHoldsBoth() {
        AtomicInteger asked = new AtomicInteger();
        DrivenCall call = start(
                everySecond().gate(any -> asked.getAndIncrement() == 0 ? Optional.of(new SpyGate()) : throwBug()));
        call.waitAfter(failure);

        assertHoldsBoth(call.call.resume(false));
    }

    private void assertHoldsBoth(Decision.Stop stop) {
        assertThat(stop.reason()).isEqualTo(StopReason.CALLBACK_FAILED);
        assertThat(stop.error().getCause()).isSameAs(failure);
        assertThat(stop.error().getSuppressed()).containsExactly(bug);
        assertThat(failure).hasNoSuppressedExceptions();
    }

    @Test
    void aCallbackThatThrowsBeforeAnyFailureIsTheCause() {
        Decision.Stop stop =
                DrivenCall.unstarted(everySecond().gate(any -> throwBug())).call.start(null);

        assertThat(stop.error()).hasNoSuppressedExceptions().cause().isSameAs(bug);
    }

    @Test
    void aNegativeDelayFromYourOwnBackoffIsNamed() {
        Throwable error = start(everySecond().backoff(step -> ofSeconds(-1)))
                .stop(failure)
                .error();

        assertThat(error.getSuppressed()[0]).hasMessageContainingAll("backoff", "PT-1S");
    }

    @Test
    void anAdapterThatResumesWithoutARetryIsTold() {
        assertThatIllegalStateException()
                .isThrownBy(() -> start(everySecond()).call.resume(false))
                .withMessageContaining("No retry");
    }

    @Test
    void anUnwantedValueIsRetriedWhateverTheRulesAndIsNeverShownAsAnError() {
        DrivenCall call = start(everySecond()
                .retryOnly(RetryRule.when(error -> throwBug()))
                .hintFrom(error -> throwBug())
                .wrapFinalError());

        assertThat(call.failAlways(ValueJudge.UNWANTED)).hasSize(3);
        assertThat(call.events).allSatisfy(event -> assertThat(event.failure()).isEmpty());
        assertThat(call.givenUpOn).isEmpty();
    }
}
