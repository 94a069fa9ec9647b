package io.github.retryreactive.manual;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.FailureClassifier;
import io.github.retryreactive.FailureClassifier.Verdict;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryHint;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.ReactorRetry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

class ClassifierTest {
    static final FailureClassifier BROKER = error -> {
        if (!(error instanceof BrokerException broker)) {
            return Optional.empty();
        }
        return Optional.of(
                switch (broker.code()) {
                    case "THROTTLED" ->
                        Verdict.transientFailure().hadNoEffect().withHint(RetryHint.after(broker.delay()));
                    case "ACK_LOST" -> Verdict.transientFailure();
                    default -> Verdict.permanentFailure();
                });
    };

    private final List<RetryEvent> events = new ArrayList<>();

    private StopReason reasonAfter(String code, Idempotency idempotency) {
        RetryPolicy policy = RetryPolicy.background().classifier(BROKER).build();

        RetryPolicy observed = policy.toBuilder()
                .idempotency(idempotency)
                .listener(events::add)
                .build();
        Mono<Void> publish = Mono.error(new IllegalStateException(new BrokerException(code)));
        StepVerifier.withVirtualTime(() -> publish.transform(ReactorRetry.transformer(observed)))
                .thenAwait(ofMinutes(15))
                .verifyError(IllegalStateException.class);
        return events.get(events.size() - 1).stopReason().orElseThrow();
    }

    @Test
    void aThrottledWriteIsRetriedAfterTheBrokersDelay() {
        assertThat(reasonAfter("THROTTLED", Idempotency.NEVER)).isEqualTo(StopReason.ATTEMPTS_EXHAUSTED);
        assertThat(events.get(0).delay()).isGreaterThanOrEqualTo(ofSeconds(40));
    }

    @Test
    void aLostAcknowledgementIsRetriedOnlyForReads() {
        assertThat(reasonAfter("ACK_LOST", Idempotency.BY_METHOD)).isEqualTo(StopReason.NOT_IDEMPOTENT);
        assertThat(reasonAfter("ACK_LOST", Idempotency.ALWAYS)).isEqualTo(StopReason.ATTEMPTS_EXHAUSTED);
    }

    @Test
    void anyOtherCodeIsFinal() {
        assertThat(reasonAfter("TOO_LARGE", Idempotency.ALWAYS)).isEqualTo(StopReason.NOT_RETRYABLE);
    }

    static final class BrokerException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        BrokerException(String code) {
            super(code);
        }

        String code() {
            return getMessage();
        }

        Duration delay() {
            return ofSeconds(40);
        }
    }
}
