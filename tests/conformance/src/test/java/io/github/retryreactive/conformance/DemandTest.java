package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.DEMAND;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.RetryPolicy;

/** Back-pressure across attempts, and timeouts that wait for it. */
class DemandTest {

    @OnSurfaces({STREAM, DEMAND})
    void aNewAttemptIsAskedForExactlyWhatIsStillOwed(Rig rig) {
        Script source = rig.script("a b c !io", "d e f .");
        Probe probe = subscribe(rig, source, rig.policy().afterItem(AfterItem.CONTINUE), 5);

        rig.runOut();

        assertThat(source.demand).containsExactly(5L, 2L);
        assertThat(probe.signals()).containsExactly("0 a", "0 b", "0 c", "100 d", "100 e");
    }

    @OnSurfaces({STREAM, DEMAND})
    void demandThatArrivesDuringTheWaitReachesTheNextAttempt(Rig rig) {
        Script source = rig.script("a !io", "b c d e .");
        Probe probe = subscribe(rig, source, rig.policy().afterItem(AfterItem.CONTINUE), 1);

        rig.advance(50);
        probe.request(3);
        rig.runOut();

        assertThat(source.demand).containsExactly(1L, 3L);
    }

    @OnSurfaces({STREAM, DEMAND})
    void demandThatOverflowsStaysUnbounded(Rig rig) {
        Script source = rig.script("a b !io", "c .");
        Probe probe = subscribe(rig, source, rig.policy().afterItem(AfterItem.CONTINUE), Long.MAX_VALUE - 1);

        probe.request(Long.MAX_VALUE - 1);
        rig.runOut();

        assertThat(source.demand.get(1)).isEqualTo(Long.MAX_VALUE);
        assertThat(probe.signals()).containsExactly("0 a", "0 b", "100 c", "100 .");
    }

    @OnSurfaces(DEMAND)
    void failuresAreRetriedWithoutDemandButNothingIsDelivered(Rig rig) {
        Script source = rig.script("!io", "ok .");
        Probe probe = subscribe(rig, source, rig.policy(), 0);

        rig.advance(500);
        probe.request(1);

        assertThat(source.attempts).containsExactly(0L, 100L);
        assertThat(probe.signals()).isEqualTo(rig.success(500, "ok"));
    }

    @OnSurfaces({TRANSFORMER, DEMAND})
    void anAttemptsTimeoutRunsFromTheFirstRequest(Rig rig) {
        Probe probe = subscribe(rig, rig.script(""), rig.policy().maxAttempts(1).attemptTimeout(ofMillis(200)), 0);

        rig.advance(5000);
        probe.request(1);
        rig.advance(100);
        probe.request(1);
        rig.runOut();

        assertThat(probe.signals()).containsExactly("5200 !TimeoutException");
    }

    @OnSurfaces({TRANSFORMER, DEMAND})
    void theTotalTimeoutRunsFromTheFirstRequest(Rig rig) {
        Probe probe = subscribe(rig, rig.script("!io", ""), rig.policy().totalTimeout(ofSeconds(2)), 0);

        rig.advance(5000);
        probe.request(1);
        rig.runOut();

        assertThat(probe.signals()).containsExactly("7000 !TimeoutException<io");
    }

    @OnSurfaces({TRANSFORMER, DEMAND})
    void theTotalTimeoutRunsFromAFirstRequestThatComesDuringAWait(Rig rig) {
        Probe probe = subscribe(rig, rig.script("!io", ""), rig.policy().totalTimeout(ofSeconds(2)), 0);

        rig.advance(10);
        probe.request(1);
        rig.runOut();

        assertThat(probe.signals()).containsExactly("2010 !TimeoutException<io");
    }

    @OnSurfaces({TRANSFORMER, STREAM, DEMAND})
    void aSlowConsumerDoesNotTimeOutAReconnectedStream(Rig rig) {
        Script source = rig.script("a !io", "b .");
        Probe probe =
                subscribe(rig, source, rig.policy().afterItem(AfterItem.RESET).attemptTimeout(ofMillis(200)), 1);

        rig.advance(5000);
        probe.request(1);

        assertThat(source.attempts).containsExactly(0L, 100L);
        assertThat(probe.signals()).containsExactly("0 a", "5000 b", "5000 .");
    }

    private static Probe subscribe(Rig rig, Script source, RetryPolicy.Builder policy, long firstRequest) {
        return rig.subscribe(rig.surface.retry(source, policy.build()), firstRequest);
    }
}
