package io.github.retryreactive.conformance.outages;

import static io.github.retryreactive.conformance.outages.Host.Reply.FAIL;
import static io.github.retryreactive.conformance.outages.Host.Reply.HANG;
import static io.github.retryreactive.conformance.outages.Host.Reply.SUCCEED;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.retryreactive.AdaptiveThrottleGate;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.CallRejectedException;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.CircuitBreakerGate.State;
import io.github.retryreactive.Gate;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.conformance.outages.Host.Reply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Gates as both transformers use them. */
@ParameterizedClass
@EnumSource(Host.Library.class)
class GatedCallsTest {
    private final Host host;
    private final CircuitBreakerGate breaker = Gate.circuitBreaker();
    private final List<StopReason> stops = new ArrayList<>();
    private int requests;

    GatedCallsTest(Host.Library library) {
        host = library.newHost();
    }

    private RetryPolicy.Builder behind(Gate gate) {
        return RetryPolicy.builder()
                .maxAttempts(1)
                .gate(gate)
                .random(new Random(7)::nextDouble)
                .listener(event -> event.stopReason().ifPresent(stops::add));
    }

    /** Starts some calls at once, lets time pass, and returns the last of them. */
    private CompletableFuture<?> calls(int count, RetryPolicy.Builder policy, Reply reply, Duration wait) {
        CompletableFuture<?> last = null;
        for (int i = 0; i < count; i++) {
            last = host.call(policy.build(), () -> {
                requests++;
                return reply;
            });
        }
        host.advance(wait);
        return last;
    }

    private void run(int count, RetryPolicy.Builder policy, Reply reply, Duration wait) {
        assertThat(calls(count, policy, reply, wait)).isDone();
    }

    private static Throwable errorOf(CompletableFuture<?> call) {
        return call.handle((value, error) -> error).getNow(null);
    }

    @Test
    void aRefusedFirstAttemptFailsAtOnceAndIsNotRetried() {
        run(10, behind(breaker), FAIL, Host.LATENCY);
        RetryPolicy.Builder eager = behind(breaker).maxAttempts(9).alsoRetry(RetryRule.when(error -> true));

        assertThat(errorOf(calls(1, eager, SUCCEED, ZERO))).isInstanceOf(CallRejectedException.class);
        assertThat(requests).isEqualTo(10);
        assertThat(stops).endsWith(StopReason.REJECTED);
    }

    @Test
    void aRetryThatIsSureToBeRefusedNeitherWaitsNorSpendsTheBudget() {
        run(9, behind(breaker), FAIL, Host.LATENCY);
        RetryBudget budget = RetryBudget.ratio(0.1, 10);
        RetryPolicy.Builder policy = behind(breaker)
                .maxAttempts(2)
                .backoff(Backoff.fixed(ofMillis(100)))
                .budget(budget);

        assertThat(errorOf(calls(1, policy, FAIL, Host.LATENCY))).isSameAs(host.down);
        assertThat(stops).endsWith(StopReason.REJECTED);
        assertThat(budget.balance()).hasValue(10);
    }

    @Test
    void aRetryThatIsRefusedAfterItsWaitEndsWithTheLastFailure() {
        RetryPolicy.Builder patient = behind(breaker).maxAttempts(2).backoff(Backoff.fixed(ofMillis(100)));
        CompletableFuture<?> waiting = calls(1, patient, FAIL, Host.LATENCY);

        run(9, behind(breaker), FAIL, ofMillis(100));

        assertThat(errorOf(waiting)).isSameAs(host.down);
        assertThat(stops).endsWith(StopReason.REJECTED);
        assertThat(requests).isEqualTo(10);
    }

    @Test
    void aHangingServiceOpensTheBreakerByEitherTimeout() {
        run(5, behind(breaker).attemptTimeout(ofSeconds(2)), HANG, ofSeconds(2));
        assertThat(breaker.state()).isEqualTo(State.CLOSED);

        run(5, behind(breaker).totalTimeout(ofSeconds(2)), HANG, ofSeconds(2));
        assertThat(breaker.state()).isEqualTo(State.OPEN);
    }

    @Test
    void aHangingServiceIsThrottled() {
        AdaptiveThrottleGate throttle = Gate.adaptiveThrottle();

        run(50, behind(throttle).attemptTimeout(ofSeconds(2)), HANG, ofSeconds(2));

        assertThat(throttle.refusalProbability()).isEqualTo(0.9);
    }

    @Test
    void aCancelledProbeLetsTheNextCallProbe() {
        run(10, behind(breaker), FAIL, ofSeconds(2));
        CompletableFuture<?> probe = calls(1, behind(breaker), HANG, ZERO);
        assertThat(errorOf(calls(1, behind(breaker), SUCCEED, ZERO))).isInstanceOf(CallRejectedException.class);

        probe.cancel(true);

        assertThat(calls(1, behind(breaker), SUCCEED, Host.LATENCY)).isCompleted();
        assertThat(breaker.state()).isEqualTo(State.RECOVERING);
    }

    @Test
    void aProbeThatNeverEndsDoesNotLeaveTheBreakerStuck() {
        run(10, behind(breaker), FAIL, ofSeconds(2));
        assertThat(calls(1, behind(breaker), HANG, ofSeconds(30))).isNotDone();

        assertThat(calls(1, behind(breaker), SUCCEED, Host.LATENCY)).isCompleted();
    }

    @Test
    void timeoutsOfAttemptsFromBeforeTheOutageDoNotReopenTheBreaker() {
        CompletableFuture<?> old = calls(50, behind(breaker).attemptTimeout(ofSeconds(10)), HANG, ZERO);
        run(10, behind(breaker), FAIL, ofSeconds(2));

        run(1, behind(breaker), SUCCEED, ofSeconds(10));

        assertThat(old).isCompletedExceptionally();
        assertThat(breaker.state()).isEqualTo(State.CLOSED);
    }

    @Test
    void aBurstAtAHealthyServiceIsNotRefused() {
        for (Gate gate : List.of(breaker, Gate.adaptiveThrottle())) {
            run(1000, behind(gate), SUCCEED, Host.LATENCY);
        }

        assertThat(requests).isEqualTo(2000);
    }

    @Test
    void aClientThatCallsOnceAMinuteSucceedsAsSoonAsTheServiceIsBack() {
        for (Gate gate : List.of(breaker, Gate.adaptiveThrottle())) {
            RetryPolicy.Builder policy = behind(gate).maxAttempts(4);
            for (int minute = 0; minute < 30; minute++) {
                run(1, policy, FAIL, ofMinutes(1));
            }
            for (int minute = 0; minute < 5; minute++) {
                assertThat(calls(1, policy, SUCCEED, ofMinutes(1))).isCompleted();
            }
        }

        assertThat(breaker.state()).isEqualTo(State.CLOSED);
    }

    @Test
    void resilience4jsBreakerWorksBehindAGate() {
        CircuitBreaker theirs = CircuitBreaker.of(
                "forecast",
                CircuitBreakerConfig.custom()
                        .slidingWindowSize(4)
                        .permittedNumberOfCallsInHalfOpenState(1)
                        .waitDurationInOpenState(Duration.ofDays(1))
                        .slowCallDurationThreshold(ofSeconds(1))
                        .build());
        RetryPolicy.Builder policy = behind(new Resilience4jGate(theirs)).attemptTimeout(ofSeconds(2));

        run(2, policy, SUCCEED, Host.LATENCY);
        run(1, policy, FAIL, Host.LATENCY);
        run(1, policy, HANG, ofSeconds(2));
        assertThat(theirs.getState()).isEqualTo(CircuitBreaker.State.OPEN);
        assertThat(theirs.getMetrics().getNumberOfSlowCalls()).isEqualTo(1);
        assertThat(errorOf(calls(1, policy, SUCCEED, ZERO))).isInstanceOf(CallRejectedException.class);

        theirs.transitionToHalfOpenState();
        calls(1, policy, HANG, ZERO).cancel(true);
        assertThat(calls(1, policy, SUCCEED, Host.LATENCY)).isCompleted();
        assertThat(theirs.getState()).isEqualTo(CircuitBreaker.State.CLOSED);
    }
}
