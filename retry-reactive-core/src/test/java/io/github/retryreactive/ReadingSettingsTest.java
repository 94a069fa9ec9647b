package io.github.retryreactive;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** What users can read from a policy, and make for their own tests. */
class ReadingSettingsTest {
    @Test
    void aPolicyAndItsCopyGiveBackEverySetting() {
        Backoff backoff = Backoff.fixed(ofSeconds(1));
        Pacer pacer = Pacer.adaptive();
        Hedge hedge = Hedge.adaptive();
        RetryPolicy policy = RetryPolicy.builder()
                .maxAttempts(7)
                .backoff(backoff)
                .maxElapsed(ofSeconds(2))
                .attemptTimeout(ofSeconds(3))
                .totalTimeout(ofSeconds(4))
                .idleTimeout(ofSeconds(5))
                .resetAfter(ofSeconds(6))
                .maxRetryAfter(ofSeconds(7))
                .afterItem(AfterItem.RESET)
                .idempotency(Idempotency.NEVER)
                .retryAfterMode(RetryAfterMode.AT_LEAST)
                .wrapFinalError()
                .pacer(pacer)
                .hedge(hedge)
                .build()
                .toBuilder()
                .build();

        assertThat(policy.maxAttempts()).hasValue(7);
        assertThat(policy.backoff()).isSameAs(backoff);
        assertThat(policy.maxElapsed()).contains(ofSeconds(2));
        assertThat(policy.attemptTimeout()).contains(ofSeconds(3));
        assertThat(policy.totalTimeout()).contains(ofSeconds(4));
        assertThat(policy.idleTimeout()).contains(ofSeconds(5));
        assertThat(policy.resetAfter()).contains(ofSeconds(6));
        assertThat(policy.maxRetryAfter()).isEqualTo(ofSeconds(7));
        assertThat(policy.afterItem()).contains(AfterItem.RESET);
        assertThat(policy.idempotency()).isEqualTo(Idempotency.NEVER);
        assertThat(policy.retryAfterMode()).isEqualTo(RetryAfterMode.AT_LEAST);
        assertThat(policy.wrapsFinalError()).isTrue();
        assertThat(policy.pacer()).containsSame(pacer);
        assertThat(policy.hedge()).containsSame(hedge);
    }

    @Test
    void aCopyCanDropWhatItWouldShare() {
        RetryPolicy copy =
                RetryPolicy.bulk()
                        .unlimitedAttempts()
                        .gate(Gate.circuitBreaker())
                        .hedge(Hedge.adaptive())
                        .build()
                        .toBuilder()
                        .noGate()
                        .noPacer()
                        .noHedge()
                        .build();

        assertThat(List.of(copy.gate(), copy.pacer(), copy.hedge())).allMatch(Optional::isEmpty);
        assertThat(copy.maxAttempts()).isEmpty();
    }

    @Test
    void aUserCanMakeAnEvent() {
        IOException failure = new IOException();
        RetryEvent event = RetryEvent.builder(RetryEvent.Type.STOP)
                .policyName("forecast")
                .attempt(3)
                .elapsed(ofSeconds(4))
                .waited(ofSeconds(2))
                .delay(ofSeconds(1))
                .failure(failure)
                .status(503)
                .stopReason(StopReason.BUDGET_EXHAUSTED)
                .build();

        assertThat(event.failure()).containsSame(failure);
        assertThat(event.delay()).isEqualTo(ofSeconds(1));
        assertThat(event)
                .hasToString("[forecast] stopped at attempt 3, BUDGET_EXHAUSTED (4000 ms elapsed, 2000 of them in line)"
                        + ": HTTP 503: java.io.IOException");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RetryEvent.builder(RetryEvent.Type.RETRY).status(42))
                .withMessageContaining("status");
    }
}
