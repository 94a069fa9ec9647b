package io.github.retryreactive.conformance.outages;

import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.retryreactive.CallContext;
import io.github.retryreactive.Gate;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** The recipe of docs/outages.md. */
record Resilience4jGate(CircuitBreaker breaker) implements Gate {
    @Override
    public Optional<Permit> tryAcquire(CallContext call) {
        if (!breaker.tryAcquirePermission()) {
            return Optional.empty();
        }
        long start = call.nanoTime();
        return Optional.of(new Permit() {
            @Override
            public void onSuccess(CallContext ended) {
                breaker.onSuccess(ended.nanoTime() - start, TimeUnit.NANOSECONDS);
            }

            @Override
            public void onFailure(CallContext ended, Throwable failure) {
                breaker.onError(ended.nanoTime() - start, TimeUnit.NANOSECONDS, failure);
            }

            @Override
            public void onIgnored(CallContext ended) {
                breaker.releasePermission();
            }
        });
    }
}
