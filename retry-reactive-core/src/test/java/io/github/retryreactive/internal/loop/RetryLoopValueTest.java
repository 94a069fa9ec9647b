package io.github.retryreactive.internal.loop;

import static io.github.retryreactive.internal.loop.FakeHost.policy;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Gate;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Failures that arrive as values. Every value is delivered or discarded, once. */
class RetryLoopValueTest {
    private static final ValueJudge<String> PENDING =
            ValueJudge.retrying(value -> value.startsWith("pending"), value -> Optional.empty(), false);
    private static final ValueJudge<String> RESPONSES = value -> value.startsWith("503") ? new IOException() : null;

    private static FakeHost judging(ValueJudge<String> judge, RetryPolicy.Builder policy) {
        FakeHost host = new FakeHost(policy);
        host.judge = judge;
        return host.run();
    }

    @Test
    void anUnwantedValueIsKeptThroughTheWaitAndDiscardedForTheNextAttempt() {
        FakeHost host = judging(PENDING, policy());

        host.source().emit("pending");
        assertThat(host.signals).containsExactly("subscribed");
        host.runTimer();
        host.source().emit("done");

        assertThat(host.signals).containsExactly("subscribed", "discarded pending", "done");
        assertThat(host.events()).containsExactly("RETRY", "SUCCESS");
    }

    @Test
    void aFailedResponseIsDiscardedBeforeTheWaitAndTheLastReachesTheCallerUnwrapped() {
        FakeHost host = judging(RESPONSES, policy().maxAttempts(2).wrapFinalError());

        host.source().emit("503 first");
        assertThat(host.signals).containsExactly("subscribed", "discarded 503 first");
        host.runTimer();
        host.source().emit("503 last");

        assertThat(host.signals).containsExactly("subscribed", "discarded 503 first", "503 last");
        assertThat(host.events()).containsExactly("RETRY", "ATTEMPTS_EXHAUSTED");
    }

    @Test
    void aRefusedRetryEndsWithTheKeptValueOrElseWithTheGatesError() {
        FakeHost pending = judging(PENDING, policy().gate(openOnce()));
        FakeHost unavailable = judging(RESPONSES, policy().gate(openOnce()));

        pending.source().emit("pending");
        pending.runTimer();
        unavailable.source().emit("503");
        unavailable.runTimer();

        assertThat(pending.signals).containsExactly("subscribed", "pending");
        assertThat(unavailable.signals).containsExactly("subscribed", "discarded 503", "CallRejectedException");
    }

    private static Gate openOnce() {
        Gate open = Gate.circuitBreaker();
        AtomicBoolean used = new AtomicBoolean();
        return call -> used.getAndSet(true) ? Optional.empty() : open.tryAcquire(call);
    }

    @Test
    void aKeptValueIsDiscardedWhenTheCallIsCancelledOrItsHookFails() {
        FakeHost cancelled = judging(PENDING, policy());
        FakeHost broken = judging(PENDING, policy());
        broken.onHook = hook -> hook.failed().accept(new IllegalStateException());

        cancelled.source().emit("pending");
        cancelled.cancelCall();
        broken.source().emit("pending");
        broken.runTimer();

        assertThat(cancelled.signals).containsExactly("subscribed", "discarded pending");
        assertThat(broken.signals).containsExactly("subscribed", "discarded pending", "RetriesStoppedException");
        assertThat(broken.error).hasCauseInstanceOf(IllegalStateException.class);
    }

    @ParameterizedTest
    @CsvSource({"true,RETRY", "false,SUCCESS"})
    void anEmptyReplyIsRetriedOnlyOnRequest(boolean emptyToo, String event) {
        FakeHost host = judging(ValueJudge.retryingEmpty(emptyToo), policy());

        host.source().complete();

        assertThat(host.events()).containsExactly(event);
    }

    @Test
    void aJudgeOfResponsesLetsAnEmptyReplyPass() {
        FakeHost host = judging(RESPONSES, policy());

        host.source().complete();

        assertThat(host.signals).containsExactly("subscribed", "complete");
    }

    @Test
    void aJudgeOrRuleThatThrowsEndsTheCallAndTheValueIsDiscarded() {
        RetryRule brokenRule = RetryRule.when(error -> {
            throw new IllegalStateException();
        });
        ValueJudge<String> brokenJudge = value -> {
            throw new IllegalStateException();
        };
        for (FakeHost host :
                List.of(judging(brokenJudge, policy()), judging(RESPONSES, policy().alsoRetry(brokenRule)))) {
            host.source().emit("503");

            assertThat(host.signals).containsExactly("subscribed", "discarded 503", "RetriesStoppedException");
        }
    }

    @Test
    void aValueThatTheJudgeReleasesIsNotDiscardedAgain() {
        List<String> released = new ArrayList<>();
        FakeHost host = judging(
                new ValueJudge<>() {
                    @Override
                    public Throwable failureIn(String value) {
                        return new IOException();
                    }

                    @Override
                    public boolean release(String value) {
                        return released.add(value);
                    }
                },
                policy());

        host.source().emit("503");

        assertThat(released).containsExactly("503");
        assertThat(host.signals).containsExactly("subscribed");
    }
}
