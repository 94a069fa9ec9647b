package io.github.retryreactive.boot.internal;

import static io.github.retryreactive.boot.internal.Section.ifSet;
import static java.time.Duration.ofSeconds;

import io.github.retryreactive.AdaptiveThrottleGate;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Gate;
import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.NestedConfigurationProperty;

/**
 * A gate. What is not set stays as in its builder.
 *
 * @param type Kind of gate. The other keys need it. The type none removes the gate and ignores them.
 * @param windowSize Number of recent attempts that are judged, for circuit-breaker.
 * @param failureRatio Share of failures at which it opens, for circuit-breaker.
 * @param openTime Time for which it stays open, for circuit-breaker.
 * @param probeTimeout Time after which a silent probe is replaced, for circuit-breaker.
 * @param recoverySteps Number of steps in which traffic returns, for circuit-breaker.
 * @param recoveryStepTime Length of each of those steps, for circuit-breaker.
 * @param requestsPerAccept Requests that the service gets for each that it accepts, for adaptive-throttle.
 * @param window Time for which outcomes are remembered, for adaptive-throttle.
 * @param maxRefusalProbability Largest share of attempts that is refused, for adaptive-throttle.
 * @param minRequests Requests that the window must hold before any is refused, for adaptive-throttle.
 */
public record GateProperties(
        @Nullable Type type,
        @Nullable Integer windowSize,
        @Nullable Double failureRatio,
        @NestedConfigurationProperty @Nullable BackoffProperties openTime,
        @Nullable Duration probeTimeout,
        @Nullable Integer recoverySteps,
        @Nullable Duration recoveryStepTime,
        @Nullable Double requestsPerAccept,
        @Nullable Duration window,
        @Nullable Double maxRefusalProbability,
        @Nullable Integer minRequests) {

    /** The factories of {@link Gate}. */
    public enum Type {
        /** Stops all attempts while the service is down. */
        CIRCUIT_BREAKER,
        /** Refuses a share of attempts that grows with the failures. */
        ADAPTIVE_THROTTLE,
        /** No gate, whatever the other keys say. */
        NONE
    }

    void applyTo(RetryPolicy.Builder policy, Section section) {
        if (type == null) {
            throw section.invalid("type", "A gate needs it: circuit-breaker, adaptive-throttle or none");
        }
        switch (type) {
            case CIRCUIT_BREAKER -> policy.gate(breaker(section));
            case ADAPTIVE_THROTTLE -> policy.gate(throttle(section));
            case NONE -> {}
        }
    }

    private Gate breaker(Section section) {
        section.allowOnly(
                Type.CIRCUIT_BREAKER,
                List.of(
                        "window-size",
                        "failure-ratio",
                        "open-time",
                        "probe-timeout",
                        "recovery-steps",
                        "recovery-step-time"));
        CircuitBreakerGate.Builder breaker = CircuitBreakerGate.builder();
        ifSet(windowSize, breaker::windowSize);
        ifSet(failureRatio, breaker::failureRatio);
        if (openTime != null) {
            breaker.openTime(
                    openTime.toBackoff(section.child("open-time"), Backoff.equalJitter(ofSeconds(1), ofSeconds(30))));
        }
        ifSet(probeTimeout, breaker::probeTimeout);
        ifSet(recoverySteps, breaker::recoverySteps);
        ifSet(recoveryStepTime, breaker::recoveryStepTime);
        return section.checked(breaker::build);
    }

    private Gate throttle(Section section) {
        section.allowOnly(
                Type.ADAPTIVE_THROTTLE,
                List.of("requests-per-accept", "window", "max-refusal-probability", "min-requests"));
        AdaptiveThrottleGate.Builder throttle = AdaptiveThrottleGate.builder();
        ifSet(requestsPerAccept, throttle::requestsPerAccept);
        ifSet(window, throttle::window);
        ifSet(maxRefusalProbability, throttle::maxRefusalProbability);
        ifSet(minRequests, throttle::minRequests);
        return section.checked(throttle::build);
    }
}
