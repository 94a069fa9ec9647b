package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.ONE_VALUE;
import static io.github.retryreactive.conformance.Trait.REACTOR;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.CallContext;
import io.github.retryreactive.RetryBudget;
import io.reactivex.rxjava3.core.Flowable;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.reactivestreams.Publisher;

/** A cancellation, wherever it lands, leaves no work behind; and signals that come too late go nowhere wrong. */
class CancellationTest {

    @OnSurfaces
    void cancellingAWaitLeavesNoAttemptNoTimerAndNoSuccess(Rig rig) {
        Script source = rig.script("!io", "ok .");
        Probe probe = rig.start(source, rig.policy().backoff(Backoff.fixed(ofSeconds(10))));

        rig.advance(1000);
        probe.cancel();
        probe.cancel();
        rig.runOut();

        assertThat(source.attempts).containsExactly(0L);
        assertThat(rig.lastTimerAt()).isZero();
        assertThat(probe.signals()).isEmpty();
        assertThat(rig.events).isEqualTo(rig.audible(List.of("0 RETRY#1 io 10000", "1000 CANCEL#1")));
    }

    @OnSurfaces(TRANSFORMER)
    void cancellingAnAttemptCancelsItsSourceAndItsTimeout(Rig rig) {
        Script source = rig.script("!io", "");
        Probe probe = rig.start(source, rig.policy().attemptTimeout(ofSeconds(10)));

        rig.advance(1000);
        probe.cancel();
        rig.runOut();

        assertThat(source.cancellations).containsExactly(1000L);
        assertThat(rig.lastTimerAt()).isEqualTo(100);
        assertThat(rig.events).containsExactly("0 RETRY#1 io 100", "1000 CANCEL#2");
    }

    @OnSurfaces
    void cancellingBeforeRetryCancelsItsWork(Rig rig) {
        Script source = rig.script("!io");
        Script hook = rig.script("+5000 .");
        Probe probe = rig.start(source, new Setup(rig.policy().build()).beforeRetry(event -> hook));

        rig.advance(1000);
        probe.cancel();
        rig.runOut();

        assertThat(hook.cancellations).containsExactly(1000L);
        assertThat(source.attempts).containsExactly(0L);
    }

    /** A scheduler interrupts a task that is cancelled as it runs, and a wait's task goes on to run the user's code. */
    @OnSurfaces
    void aWaitThatIsOverIsNeverCancelled(Rig rig) {
        List<Runnable> waits = new ArrayList<>();
        List<Runnable> cancelled = new ArrayList<>();
        Script hook = rig.script("");
        Setup setup = new Setup(rig.policy().build()).beforeRetry(event -> hook).scheduler((task, nanos) -> {
            waits.add(task);
            return () -> cancelled.add(task);
        });
        Probe probe = rig.start(rig.script("!io"), setup);

        waits.get(0).run();
        probe.cancel();

        assertThat(hook.cancellations).hasSize(1);
        assertThat(cancelled).isEmpty();
    }

    @OnSurfaces
    void aListenerMayCancelTheCall(Rig rig) {
        AtomicReference<Probe> probe = new AtomicReference<>();
        Script source = rig.script("+10 !io");

        probe.set(rig.start(source, rig.policy().listener(event -> probe.get().cancel())));
        rig.runOut();

        assertThat(source.attempts).containsExactly(0L);
        assertThat(rig.lastTimerAt()).isEqualTo(10);
        assertThat(rig.events).isEqualTo(rig.audible(List.of("10 RETRY#1 io 100", "10 CANCEL#1")));
    }

    @OnSurfaces(TRANSFORMER)
    void aCallCancelledAsItIsSubscribedToNeverReachesTheSource(Rig rig) {
        Script source = rig.script("ok .");

        Flowable.fromPublisher(rig.surface.retry(source, rig.policy().build()))
                .test(1, true)
                .assertEmpty();

        assertThat(source.attempts).isEmpty();
        assertThat(rig.events).containsExactly("0 CANCEL#1");
    }

    @OnSurfaces(TRANSFORMER)
    void aSourceThatCallsOnSubscribeOnlyAfterATimeoutOrACancellationIsCancelled(Rig rig) {
        Remote source = new Remote();
        Publisher<String> slow = subscriber -> rig.after(1000, () -> source.subscribe(subscriber));
        Probe probe = rig.start(slow, rig.policy().attemptTimeout(ofMillis(200)));

        rig.advance(350);
        probe.cancel();
        rig.runOut();

        assertThat(source.lines).hasSize(2).noneMatch(Remote.Line::isLive);
    }

    /** The call is busy with its first item just then, so it must notice the cancellation afterwards. */
    @OnSurfaces({TRANSFORMER, STREAM})
    void aCancellationWhileTheFirstItemIsCountedEndsTheCall(Rig rig) {
        AtomicReference<Probe> probe = new AtomicReference<>();
        RetryBudget cancelling = new RetryBudget() {
            @Override
            public boolean tryRetry(CallContext call) {
                return true;
            }

            @Override
            public void onSuccess(CallContext call) {
                probe.get().cancel();
            }
        };

        probe.set(rig.start(rig.script("+10 a b ."), rig.policy().budget(cancelling)));
        rig.runOut();

        assertThat(rig.events).containsExactly("10 CANCEL#1");
        assertThat(probe.get().signals()).isEmpty();
        assertDiscarded(rig, probe.get(), "a");
    }

    @OnSurfaces(TRANSFORMER)
    void aValueAfterATimeoutIsDiscardedAndTheRetryAnswers(Rig rig) {
        Remote source = new Remote();
        Probe probe = rig.start(source, rig.policy().attemptTimeout(ofMillis(200)));

        rig.advance(300);
        source.lines.get(0).answer("late");
        source.lines.get(1).answer("ok");

        assertThat(probe.signals()).isEqualTo(rig.success(300, "ok"));
        assertDiscarded(rig, probe, "late");
    }

    @OnSurfaces(TRANSFORMER)
    void anErrorAfterATimeoutIsNotTakenForTheRetrys(Rig rig) {
        Remote source = new Remote();
        Probe probe = rig.start(source, rig.policy().attemptTimeout(ofMillis(200)));

        rig.advance(300);
        source.lines.get(0).fail(rig.failures.get("bug"));
        source.lines.get(1).answer("ok");

        assertThat(probe.signals()).isEqualTo(rig.success(300, "ok"));
    }

    @OnSurfaces(TRANSFORMER)
    void aValueAfterACancellationIsDiscarded(Rig rig) {
        Remote source = new Remote();
        Probe probe = rig.start(source, rig.policy());

        probe.cancel();
        source.latest().answer("late");

        assertThat(probe.signals()).isEmpty();
        assertThat(rig.events).containsExactly("0 CANCEL#1");
        assertDiscarded(rig, probe, "late");
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void anItemAfterAFlowingStreamIsCancelledIsDiscarded(Rig rig) {
        Remote source = new Remote();
        Probe probe = rig.start(source, rig.policy());

        source.latest().send("a");
        probe.cancel();
        source.latest().send("late");

        assertThat(probe.signals()).containsExactly("0 a");
        assertDiscarded(rig, probe, "late");
    }

    @OnSurfaces
    void anErrorAfterACancellationGoesNowhere(Rig rig) {
        Remote source = new Remote();
        Remote hook = new Remote();
        Setup setup = new Setup(rig.policy().build()).beforeRetry(event -> hook);
        Probe inAttempt = rig.start(source, setup);
        Probe inHook = rig.start(rig.script("!io"), setup);
        rig.advance(100);

        inAttempt.cancel();
        inHook.cancel();
        source.latest().fail(rig.failures.get("io"));
        hook.latest().fail(rig.failures.get("bug"));
        rig.runOut();

        assertThat(source.lines).hasSize(1);
        assertThat(inAttempt.signals()).isEmpty();
        assertThat(inHook.signals()).isEmpty();
    }

    @OnSurfaces({TRANSFORMER, ONE_VALUE})
    void unwantedValuesAreDiscardedWhenRetriedOrCancelled(Rig rig) {
        Setup setup = new Setup(rig.policy().build()).retryingOn(value -> true);
        Probe probe = rig.start(rig.script("first .", "second ."), setup);

        rig.advance(150);
        probe.cancel();

        assertThat(probe.signals()).isEmpty();
        assertDiscarded(rig, probe, "first", "second");
    }

    /** RxJava has no discard hook. */
    private static void assertDiscarded(Rig rig, Probe probe, String... values) {
        assertThat(probe.discarded()).isEqualTo(rig.surface.is(REACTOR) ? List.of(values) : List.of());
    }
}
