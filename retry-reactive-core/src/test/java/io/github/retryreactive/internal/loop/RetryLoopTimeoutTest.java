package io.github.retryreactive.internal.loop;

import static io.github.retryreactive.internal.loop.FakeHost.policy;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryPolicy;
import java.io.IOException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Timeouts, and the hook that runs before a retry. */
class RetryLoopTimeoutTest {
    private static FakeHost waitingForItsHook(RetryPolicy.Builder policy) {
        FakeHost host = new FakeHost(policy);
        host.onHook = hook -> {};
        host.run().failAndWait();
        return host;
    }

    @Test
    void anAttemptThatHangsIsCancelledAndTheNextOneAnswers() {
        FakeHost host = new FakeHost(policy().attemptTimeout(ofMillis(200))).run();
        FakeHost.Source hung = host.source();

        host.runTimer();
        assertThat(hung.cancelled).isTrue();
        host.runTimer();
        hung.emit("late");
        hung.fail();
        host.source().emit("value");

        assertThat(host.signals).containsExactly("subscribed", "discarded late", "value");
        assertThat(host.events()).containsExactly("RETRY", "SUCCESS");
        assertThat(host.timers).isEmpty();
    }

    @Test
    void theTotalTimeoutCancelsASourceThatNeverAnswers() {
        FakeHost host = new FakeHost(policy().totalTimeout(ofSeconds(2))).run();

        host.runTimer();

        assertThat(host.nanoTime()).isEqualTo(ofSeconds(2).toNanos());
        assertThat(host.source().cancelled).isTrue();
        assertThat(host.signals).containsExactly("subscribed", "TimeoutException");
    }

    @Test
    void aTimeoutThatLosesToTheValueDoesNothing() {
        FakeHost host = new FakeHost(policy().attemptTimeout(ofSeconds(2))).run();
        Runnable timeout = host.timers.get(0).work();

        host.source().emit("value");
        timeout.run();

        assertThat(host.events()).containsExactly("SUCCESS");
        assertThat(host.source().cancelled).isFalse();
    }

    @Test
    void aTimeoutStartsOnceAndOnlyWhenTheSubscriberHasAsked() {
        FakeHost host = new FakeHost(policy().attemptTimeout(ofSeconds(2)), true).run();
        assertThat(host.timers).isEmpty();
        assertThat(host.source().requests).isEmpty();

        host.addDemand(1);
        assertThat(host.source().requests).containsExactly(1L);
        host.addDemand(1);

        assertThat(host.timers).hasSize(1);
    }

    @Test
    void theTimeoutAlsoCoversASourceThatBlocksWhileItIsSubscribedTo() {
        FakeHost host = new FakeHost(policy().totalTimeout(ofSeconds(2)));
        host.onSubscribe = source -> host.runTimer();

        host.run();

        assertThat(host.signals).containsExactly("subscribed", "TimeoutException");
    }

    @Test
    void theNextAttemptWaitsForTheHookWhichSeesTheRetry() {
        FakeHost host = waitingForItsHook(policy().attemptTimeout(ofSeconds(2)));
        FakeHost.Hook hook = host.hooks.get(0);
        assertThat(hook.event().delay()).isEqualTo(ofSeconds(1));
        assertThat(host.sources).hasSize(1);
        assertThat(host.timers).isEmpty();

        hook.done().run();
        hook.done().run();

        assertThat(host.sources).hasSize(2);
    }

    @Test
    void cancellingTheCallCancelsItsHookWithoutInterruptingTheTaskThatStartedIt() {
        FakeHost host = waitingForItsHook(policy());

        host.cancelCall();
        host.hooks.get(0).done().run();
        host.hooks.get(0).failed().accept(new IllegalStateException());

        assertThat(host.hooks.get(0).cancelled()).isTrue();
        assertThat(host.sources).hasSize(1);
        assertThat(host.signals).containsExactly("subscribed");
        assertThat(host.events()).containsExactly("RETRY", "CANCEL");
    }

    @Test
    void theTotalTimeoutCancelsAHookThatHangs() {
        FakeHost host = waitingForItsHook(policy().totalTimeout(ofSeconds(5)));

        host.runTimer();

        assertThat(host.nanoTime()).isEqualTo(ofSeconds(5).toNanos());
        assertThat(host.hooks.get(0).cancelled()).isTrue();
        assertThat(host.error).isInstanceOf(TimeoutException.class).hasCauseInstanceOf(IOException.class);
    }

    @Test
    void aHookIsTimedOnlyOnceTheSubscriberHasAsked() {
        FakeHost host = new FakeHost(policy().totalTimeout(ofSeconds(5)), true);
        host.onHook = hook -> {};
        host.run().failAndWait();
        assertThat(host.timers).isEmpty();

        host.addDemand(1);

        assertThat(host.timers).hasSize(1);
    }

    static Stream<Consumer<FakeHost.Hook>> failingHooks() {
        return Stream.of(hook -> hook.failed().accept(new IllegalStateException()), hook -> {
            throw new IllegalStateException();
        });
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("failingHooks")
    void aHookThatFailsOrThrowsEndsTheCallWithBothErrorsAndNoTimer(Consumer<FakeHost.Hook> hook) {
        FakeHost host = new FakeHost(policy().totalTimeout(ofSeconds(5)));
        host.onHook = hook;

        host.run().failAndWait();

        assertThat(host.error).hasCauseInstanceOf(IOException.class);
        assertThat(host.error.getSuppressed()).singleElement().isInstanceOf(IllegalStateException.class);
        assertThat(host.sources).hasSize(1);
        assertThat(host.timers).isEmpty();
    }
}
