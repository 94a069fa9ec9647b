package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.ACROSS;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.conformance.Client.Kind;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An operator can stop retries, or all attempts, without a restart. */
class IncidentTest {

    @OnSurfaces
    void firstAttemptsGoOnAndPayNothingWhileRetriesAreDisabled(Rig rig) {
        RetryBudget budget = RetryBudget.ratio(0, 5);
        RetryPolicy policy = rig.policy().budget(budget).build();
        policy.disableRetries();

        assertThat(rig.start(rig.script("ok ."), new Setup(policy)).signals()).isEqualTo(rig.success(0, "ok"));
        rig.start(rig.script("!io"), new Setup(policy));
        rig.start(rig.script("!404"), new Setup(policy));

        assertThat(rig.events).endsWith("0 STOP#1 io RETRIES_DISABLED", "0 STOP#1 404 NOT_RETRYABLE");
        assertThat(budget.balance()).hasValue(5);

        policy.enableRetries();
        assertThat(rig.run(rig.script("!io", "ok ."), new Setup(policy))).isEqualTo(rig.success(100, "ok"));
    }

    @OnSurfaces
    void aCallThatIsWaitingToRetryStopsAtOnce(Rig rig) {
        RetryPolicy policy = rig.policy().build();
        Script source = rig.script("!503,Retry-After=50");
        Probe call = rig.start(source, new Setup(policy));
        rig.advance(1000);

        policy.disableRetries();
        policy.enableRetries(); // Its retry must not now come before the server's time.
        rig.runOut();

        assertThat(call.signals()).containsExactly("1000 !503,Retry-After=50");
        assertThat(rig.events).last().asString().endsWith("RETRIES_DISABLED");
        assertThat(source.attempts).hasSize(1);
        assertThat(rig.lastTimerAt()).isLessThanOrEqualTo(1000);
    }

    @ParameterizedTest
    @EnumSource
    void aWaitingRequestEndsWithItsLastResponse(Client client) {
        try (Rig rig = client.rig()) {
            RetryPolicy policy = rig.policy().build();
            Probe call = rig.subscribe(client.call(Kind.GET, rig.script("!503"), new Setup(policy), rig.failures), 1);
            rig.advance(10);

            policy.disableRetries();
            rig.runOut();

            assertThat(call.signals()).containsExactly("10 !503");
        }
    }

    @OnSurfaces
    void aHookThatIsRunningIsCancelled(Rig rig) {
        RetryPolicy policy = rig.policy().build();
        Script hook = rig.script("");
        Probe call = rig.start(rig.script("!io"), new Setup(policy).beforeRetry(event -> hook));
        rig.advance(500);

        policy.disableRetries();
        rig.runOut();

        assertThat(call.signals()).containsExactly("500 !io");
        assertThat(hook.cancellations).containsExactly(500L);
    }

    @OnSurfaces(TRANSFORMER)
    void aRetryLeavesThePacersLineAndAFirstAttemptStays(Rig rig) {
        Pacer pacer = Pacer.builder().maxRate(1, ofMinutes(1)).build();
        RetryPolicy policy = rig.policy().pacer(pacer).build();
        Probe retry = rig.start(rig.script("!io"), new Setup(policy));
        Probe first = rig.start(rig.script("ok ."), new Setup(policy));
        rig.advance(500);

        policy.disableRetries();
        rig.advance(0);
        assertThat(pacer.status().waiting()).isOne();
        rig.runOut();

        assertThat(retry.signals()).containsExactly("500 !io");
        assertThat(first.signals()).isEqualTo(rig.success(60_000, "ok"));
    }

    @OnSurfaces(TRANSFORMER)
    void aHedgeThatIsNotYetDueIsNotSent(Rig rig) {
        RetryPolicy policy = rig.policy()
                .idempotency(Idempotency.ALWAYS)
                .hedge(Hedge.after(ofMillis(50)))
                .build();
        Script source = rig.script("+200 ok .");
        Probe call = rig.start(source, new Setup(policy));
        rig.advance(10);

        policy.disableRetries();
        rig.runOut();

        assertThat(source.attempts).hasSize(1);
        assertThat(call.signals()).isEqualTo(rig.success(200, "ok"));
    }

    @OnSurfaces(ACROSS)
    void aFailoverIsARetry(Rig rig) {
        Replicas replicas = Replicas.inOrder(rig, "a", "b").set("a", "!io");
        RetryPolicy policy = rig.policy().build();
        policy.disableRetries();

        replicas.start(policy);
        rig.runOut();

        assertThat(replicas.attempts).containsExactly("0 a");
    }

    @OnSurfaces(STREAM)
    void aReconnectingStreamWaitsAndThenGoesOn(Rig rig) {
        RetryPolicy policy =
                RetryPolicy.reconnecting().backoff(Backoff.fixed(ofSeconds(1))).build();
        Script waiting = rig.script("!io", "a .");
        Script connected = rig.script("+5000 !io", "b .");
        List<Probe> streams = List.of(rig.start(waiting, new Setup(policy)), rig.start(connected, new Setup(policy)));

        policy.disableRetries();
        rig.advance(3_600_500);
        policy.enableRetries();
        rig.runOut();

        assertThat(waiting.attempts).containsExactly(0L, 3_601_000L);
        assertThat(connected.attempts).containsExactly(0L, 3_601_000L);
        assertThat(streams).allSatisfy(stream -> assertThat(stream.signals()).endsWith("3601000 ."));
    }

    @OnSurfaces(STREAM)
    void aReconnectingStreamWithATimeLimitWaitsUntilThen(Rig rig) {
        RetryPolicy policy = RetryPolicy.reconnecting()
                .backoff(Backoff.fixed(ofSeconds(1)))
                .maxElapsed(ofSeconds(10))
                .wrapFinalError()
                .build();
        policy.disableRetries();

        assertThat(rig.run(rig.script("!io"), new Setup(policy))).containsExactly("9000 !RETRIES_DISABLED(1)<io");
    }

    @OnSurfaces
    void theSwitchReachesCopiesButNotTheOriginalOrItsOtherCopies(Rig rig) {
        RetryPolicy original = rig.policy().build();
        RetryPolicy copy = original.toBuilder().build();
        RetryPolicy other = original.toBuilder().build();
        Probe call = rig.start(rig.script("!io"), new Setup(other.toBuilder().build()));

        copy.disableRetries();
        rig.advance(10);
        assertThat(List.of(original, copy, other))
                .map(RetryPolicy::retriesEnabled)
                .containsExactly(true, false, true);
        assertThat(call.signals()).isEmpty();

        original.disableRetries();
        copy.enableRetries();
        rig.advance(0);
        assertThat(List.of(original, copy, other)).noneMatch(RetryPolicy::retriesEnabled);
        assertThat(call.signals()).containsExactly("10 !io");
    }

    @Test
    void eachChangeIsLoggedOnce() {
        List<String> lines = new ArrayList<>();
        RetryPolicy policy = RetryPolicy.builder()
                .name("orders")
                .listener(RetryListener.logging(lines::add))
                .build();

        policy.enableRetries();
        policy.disableRetries();
        policy.disableRetries();
        policy.enableRetries();

        assertThat(lines).containsExactly("[orders] retries were disabled", "[orders] retries were enabled");
    }

    @OnSurfaces(TRANSFORMER)
    void aBreakerThatIsForcedOpenSendsNoProbeUntilItIsReset(Rig rig) {
        List<String> changes = new ArrayList<>();
        CircuitBreakerGate breaker = CircuitBreakerGate.builder()
                .onStateChange((from, to) -> changes.add(from + ">" + to))
                .build();
        Setup setup = new Setup(rig.policy().gate(breaker).build());
        Probe running = rig.start(rig.script("+10 ok ."), setup);
        Script refused = rig.script("ok .");

        breaker.forceOpen();
        rig.runOut();
        rig.run(refused, setup);
        rig.run(refused, setup);

        assertThat(running.signals()).isEqualTo(rig.success(10, "ok"));
        assertThat(refused.attempts).isEmpty();
        assertThat(breaker.isForcedOpen()).isTrue();

        breaker.reset();
        rig.run(refused, setup);

        assertThat(refused.attempts).hasSize(1);
        assertThat(breaker.isForcedOpen()).isFalse();
        assertThat(changes).containsExactly("CLOSED>OPEN", "OPEN>CLOSED");
    }

    @OnSurfaces(TRANSFORMER)
    void aFailureFromBeforeAResetDoesNotOpenTheBreakerAgain(Rig rig) {
        CircuitBreakerGate breaker = CircuitBreakerGate.builder().windowSize(1).build();
        rig.start(rig.script("+10 !io"), rig.policy().maxAttempts(1).gate(breaker));

        breaker.reset();
        rig.runOut();

        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.CLOSED);
    }

    @OnSurfaces({STREAM, TRANSFORMER})
    void aReconnectingStreamWaitsForABreakerThatIsForcedOpen(Rig rig) {
        CircuitBreakerGate breaker = Gate.circuitBreaker();
        breaker.forceOpen();
        Probe stream = rig.start(
                rig.script("a ."),
                RetryPolicy.reconnecting().backoff(Backoff.fixed(ofSeconds(1))).gate(breaker));

        rig.advance(600_500);
        breaker.reset();
        rig.runOut();

        assertThat(stream.signals()).containsExactly("601000 a", "601000 .");
    }
}
